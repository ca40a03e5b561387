"""How the models' loops are compiled."""

from collections.abc import Callable
from typing import Any

from eventlab.runtime.kernels import kernel


def lean_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A `kernel` that allocates nothing, and is merged into the kernels that call it.

    It need not count references to its arrays, where each count is an atomic instruction that
    waits for every cache miss under way; and a call does not copy the arrays' descriptions.
    """
    compiled: Any = kernel(function)
    # There are no options to set where NUMBA_DISABLE_JIT leaves plain functions.
    getattr(compiled, "targetoptions", {}).update(_nrt=False, forceinline=True)
    return compiled
