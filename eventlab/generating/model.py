"""What a model is: one function from a random generator and its parameters to events."""

import inspect
import pkgutil
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, overload

from eventlab import plugins
from eventlab.errors import EventlabError, unknown_name
from eventlab.generating.scripts import ADDRESS, Script
from eventlab.parameters import Declaration, declarations, resolve

Function = Callable[..., Iterable[Any]]

#: Where a model without a size of its own stops, unless told otherwise.
DEFAULT_EVENTS = 100_000

#: `generate` has arguments or options of these names.
_RESERVED = ("events", "help", "model", "output", "seed", "threads")


@dataclass(frozen=True, repr=False)
class Model:
    """A way to make logs. The `generator` decorator makes these.

    Attributes:
        address: What names it on a command line; None if it was given as an object.
        script: The user's file that it came from, if it was named by one.
    """

    function: Function
    name: str
    parameters: dict[str, Declaration]
    size: str | None
    takes_events: bool
    address: str | None = None
    script: Script | None = None

    @property
    def summary(self) -> str:
        """The first line of the function's docstring."""
        return (inspect.getdoc(self.function) or "").partition("\n")[0]

    @property
    def files(self) -> tuple[Path, ...]:
        """The files that it was read from, which no output may replace."""
        return (self.script.path,) if self.script else ()

    def resolve(self, given: Mapping[str, object]) -> dict[str, Any]:
        """Every parameter's value, checked.

        The size is left out unless it is given, since its default yields to a number of events.
        """
        values = resolve(self.parameters, given, f"parameter of {self.name} called")
        if self.size and self.size not in {*given, *(n.replace("-", "_").lower() for n in given)}:
            del values[self.size]
        return values

    def __repr__(self) -> str:
        return f"<Model {self.name}({', '.join(self.parameters)})>"

    def __reduce__(self) -> tuple[Any, ...]:
        if self.script:
            return _from_script, (self.script, self.name.rpartition(":")[2])
        # A worker that imports the model finds its compiled code in the cache.
        module, attribute = self.function.__module__, self.function.__name__
        at_home = getattr(sys.modules.get(module), attribute, None)
        if module != "__main__" and getattr(at_home, "function", None) is self.function:
            return _imported, (f"{module}:{attribute}", self.name, self.address)
        return Model, tuple(vars(self).values())


def _imported(path: str, name: str, address: str | None) -> Model:
    return replace(pkgutil.resolve_name(path), name=name, address=address)


@overload
def generator(function: Function, /) -> Model: ...
@overload
def generator(*, size: str | None = None) -> Callable[[Function], Model]: ...
def generator(function: Function | None = None, /, *, size: str | None = None) -> Any:
    """Declare a model. The function takes a numpy `Generator`, then its parameters by keyword.

    It yields `(source, target)` or `(time, source, target)`, as numbers or as arrays of one
    length. Nodes are whole numbers from 0 to 2^31 − 1. It may go on for ever. It may also
    yield a `Group` for the events of one paper or email, and a `Node` for a node's attributes.

    To plan its memory, it may take a second positional argument: the number of events after
    which it will be stopped, or None if only its size ends the run.

    Args:
        size: The parameter that ends a growing model's run, such as "nodes". If the user asks
            for a number of events and not for a size, the size is set out of reach.

    >>> @generator
    ... def star(rng, *, leaves: int = 10):
    ...     while True:
    ...         yield 0, 1 + rng.integers(leaves)
    >>> star
    <Model star(leaves)>
    """

    def declare(function: Function) -> Model:
        name, parameters = function.__name__.replace("_", "-"), declarations(function)
        positional = len(inspect.signature(function).parameters) - len(parameters)
        if positional not in (1, 2):
            raise EventlabError(
                f"The model {name} must take a random generator, then its parameters after a *, "
                f"as in `def {function.__name__}(rng, *, p: float = 0.5)`."
            )
        if taken := [each for each in parameters if each in _RESERVED]:
            raise EventlabError(f"A model cannot have a parameter {taken[0]!r}. Rename it.")
        if size and (size not in parameters or parameters[size].kind is not int):
            raise EventlabError(f"The size of {name}, {size!r}, must be one of its int parameters.")
        return Model(function, name, parameters, size, takes_events=positional == 2)

    return declare if function is None else declare(function)


def find(model: str | Model | Function) -> Model:
    """A registered model by its name, in any case; one in a file; or the one that is given.

    A file's model is named as in "my_model.py:function", and the file is run to find it.

    >>> find("Activity_Driven")
    <Model activity-driven(nodes, exponent, beta, c)>
    """
    if not isinstance(model, str):
        return model if isinstance(model, Model) else generator(model)
    if address := ADDRESS.fullmatch(model):
        path = Path(address["path"])
        found = _from_script(Script.read(path), (address["function"] or "").replace("-", "_"))
        # A result holds no absolute path.
        folder = Path() if path.is_absolute() else path.parent
        return replace(found, address=(folder / found.name).as_posix())
    name = model.lower()
    if name not in (known := plugins.names("generators")):
        name = name.replace("_", "-")
    if name not in known:
        raise unknown_name("generator", model, known)
    return replace(plugins.load("generators", name, Model), name=name, address=name)


def _from_script(script: Script, function: str) -> Model:
    names, file = script.names(), script.path.name
    declared = [name for name, each in names.items() if isinstance(each, Model)]
    if not function and len(declared) != 1:
        example = declared[-1] if declared else "FUNCTION"
        raise EventlabError(f"Say which function of {file} is the model, as in {file}:{example}.")
    function = function or declared[0]
    functions = [name for name, each in names.items() if inspect.isfunction(each)]
    if function not in declared + functions:
        raise unknown_name(f"function in {file} called", function, declared or functions)
    return replace(find(names[function]), name=f"{file}:{function}", script=script)
