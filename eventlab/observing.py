"""What an observable is: a function from a `Network` and its settings to a `Measurement`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from eventlab.errors import Unsupported
from eventlab.measurement import Estimate, Measurement
from eventlab.parameters import Declaration, declarations, resolve

if TYPE_CHECKING:
    from eventlab.network import Network


@dataclass(frozen=True)
class Observable:
    """A measurement that can be made of any log. The `observable` decorator makes these."""

    function: Callable[..., Measurement]
    name: str
    settings: dict[str, Declaration]
    estimates: Mapping[str, str]
    position: int
    slow: bool

    @property
    def summary(self) -> str:
        """The first line of the function's docstring."""
        return (inspect.getdoc(self.function) or "").partition("\n")[0]

    def resolve(self, given: Mapping[str, object]) -> dict[str, Any]:
        """Every setting's value, checked."""
        return resolve(self.settings, given, f"setting of {self.name} called")

    def __call__(self, network: Network, **given: object) -> Measurement:
        settings = self.resolve(given)
        try:
            measurement = self.function(network, **settings)
        except Unsupported as reason:
            measurement = Measurement(dict.fromkeys(self.estimates, Estimate.missing(reason)))
        measurement.settings = settings
        return measurement


def observable(
    *,
    estimates: Mapping[str, str],
    position: int = 1000,
    slow: bool = False,
) -> Callable[[Callable[..., Measurement]], Observable]:
    """Declare an observable. The function takes a `Network`, then its settings by keyword.

    If it raises `Unsupported`, every estimate is missing with that reason.

    Args:
        estimates: Each estimate's name, and a few words that say what it is.
        position: Where it stands in tables and reports; lower comes first.
        slow: Whether null models leave it out unless it is named.
    """

    def declare(function: Callable[..., Measurement]) -> Observable:
        settings = declarations(function)
        return Observable(function, function.__name__, settings, estimates, position, slow)

    return declare
