"""What a model is: one function from a random generator and its parameters to events."""

import inspect
import pkgutil
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, overload

from eventlab import plugins
from eventlab.errors import EventlabError
from eventlab.parameters import Declaration, declarations, resolve

Function = Callable[..., Iterable[Any]]

#: Where a model without a size of its own stops, unless told otherwise.
DEFAULT_EVENTS = 100_000

#: `generate` has arguments or options of these names.
_RESERVED = ("events", "help", "model", "output", "seed", "threads")


@dataclass(frozen=True, repr=False)
class Model:
    """A way to make logs. The `generator` decorator makes these."""

    function: Function
    name: str
    parameters: dict[str, Declaration]
    size: str | None
    takes_events: bool

    @property
    def summary(self) -> str:
        """The first line of the function's docstring."""
        return (inspect.getdoc(self.function) or "").partition("\n")[0]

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
        # A worker that imports the model finds its compiled code in the cache.
        module, attribute = self.function.__module__, self.function.__name__
        at_home = getattr(sys.modules.get(module), attribute, None)
        if module != "__main__" and getattr(at_home, "function", None) is self.function:
            return _imported, (f"{module}:{attribute}", self.name)
        return Model, tuple(vars(self).values())


def _imported(path: str, name: str) -> Model:
    return replace(pkgutil.resolve_name(path), name=name)


@overload
def generator(function: Function, /) -> Model: ...
@overload
def generator(*, size: str | None = None) -> Callable[[Function], Model]: ...
def generator(function: Function | None = None, /, *, size: str | None = None) -> Any:
    """Declare a model. The function takes a numpy `Generator`, then its parameters by keyword.

    It yields `(source, target)` or `(time, source, target)`, as numbers or as arrays of one
    length. Nodes are whole numbers from 0 to 2^31 − 1. It may go on for ever.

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
    """A registered model by its name, in any case; or the model or the function that is given."""
    if not isinstance(model, str):
        return model if isinstance(model, Model) else generator(model)
    name = model.lower()
    if name not in plugins.names("generators"):
        name = name.replace("_", "-")
    return replace(plugins.load("generators", name, Model), name=name)
