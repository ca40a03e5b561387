"""Loading numba, which is half of a short command's time."""

import sys
from contextvars import ContextVar

_warming: ContextVar[bool] = ContextVar("warming", default=False)


def warm_up() -> None:
    """Have numba load now what the first kernel to run would wait for."""
    with _warming.set(True):
        from eventlab.runtime.kernels import do_nothing

        do_nothing()


def warm_up_without_scipy() -> None:
    """Spare `warm_up` an import of scipy's BLAS, which takes a tenth of a second.

    To numba, scipy is optional. It looks for it at the start only to speed up `np.convolve` and
    `np.correlate`, and again whenever a kernel needs it. Every other import is left alone.
    """
    sys.meta_path.insert(0, _WithoutBlas())


class _WithoutBlas:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "scipy.linalg" and _warming.get():
            raise ModuleNotFoundError(name=name)
