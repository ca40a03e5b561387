"""The parts of scipy that we use, each imported on first use, by one thread at a time.

They take longer to import than a small log's signature to measure. And they import each other in a
circle, so two threads that begin with different ones can deadlock.

>>> from eventlab.runtime import late_scipy
>>> float(late_scipy.special.ndtr(0))
0.5
"""

import threading
from importlib import import_module
from types import ModuleType

_PARTS = ("optimize", "sparse", "special")
_importing = threading.Lock()


def __getattr__(part: str) -> ModuleType:
    if part not in _PARTS:
        raise AttributeError(part)
    with _importing:
        module = globals()[part] = import_module(f"scipy.{part}")
    return module


def import_now() -> None:
    """Leave nothing to import beside code that does not take turns, such as a plugin."""
    for part in _PARTS:
        __getattr__(part)
