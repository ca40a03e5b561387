"""Models in a user's own file, named as in `my_model.py:function`."""

import hashlib
import re
import sys
import traceback
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from eventlab.errors import EventlabError

#: A file's path and, unless it has only one model, a function's name.
ADDRESS = re.compile(r"(?P<path>.+\.py)(?::(?P<function>[\w-]*))?", re.IGNORECASE)


@dataclass(frozen=True)
class Script:
    """A Python file as it was when it was named. Workers get the text, so need no file."""

    path: Path
    source: bytes

    @classmethod
    def read(cls, path: Path) -> Script:
        try:
            return cls(path.absolute(), path.read_bytes())
        except OSError as error:
            raise EventlabError(f"Cannot read the model {path}: {error.strerror}.") from error

    def names(self) -> dict[str, Any]:
        """What running it defines. It is run once in each process."""
        return vars(_run(self))


@cache
def _run(script: Script) -> ModuleType:
    # Under its own name, a file called random.py would hide the library.
    digest = hashlib.sha256(bytes(script.path) + script.source).hexdigest()[:12]
    name, path = f"eventlab_script_{digest}", str(script.path)
    module = module_from_spec(ModuleSpec(name, SourceFileLoader(name, path), origin=path))
    module.__file__ = path
    sys.modules[module.__name__] = module
    if (folder := str(script.path.parent)) not in sys.path:
        sys.path.append(folder)  # So that it can import the files beside it.
    try:
        with redirect_stdout(sys.stderr):  # Standard output may be a log, or JSON.
            exec(compile(script.source, script.path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [each.lineno for each in frames if each.filename == module.__file__]
        place = f" at line {lines[-1]}" if lines else ""
        raise EventlabError(
            f"{script.path.name} fails{place}: {type(error).__name__}: {error}"
        ) from error
    return module
