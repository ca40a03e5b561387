"""What an observable is: a function from a `Network` and its settings to a `Measurement`."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

from eventlab.errors import Unsupported
from eventlab.parameters import Declaration, declarations, resolve
from eventlab.results.claim import Claim
from eventlab.results.curves import as_column
from eventlab.results.measurement import Estimate, Measurement

if TYPE_CHECKING:
    from eventlab.network import Network
    from eventlab.nulls.models import Aspect


@dataclass(frozen=True)
class Observable:
    """A measurement that can be made of any log. The `observable` decorator makes these."""

    function: Callable[..., Measurement]
    name: str
    settings: dict[str, Declaration]
    estimates: Mapping[str, str]
    position: int
    slow: bool
    cites: tuple[str, ...]
    rests_on: Mapping[str, Aspect]
    needs_triangles: bool
    claims: Mapping[str, str]

    @property
    def summary(self) -> str:
        """The first line of the function's docstring."""
        return (inspect.getdoc(self.function) or "").partition("\n")[0]

    def aspect_of(self, estimate: str) -> Aspect | None:
        """The one aspect of a log that decides an estimate, if one does."""
        matches = (
            each for pattern, each in self.rests_on.items() if fnmatchcase(estimate, pattern)
        )
        return next(matches, None)

    def resolve(self, given: Mapping[str, object]) -> dict[str, Any]:
        """Every setting's value, checked."""
        return resolve(self.settings, given, f"setting of {self.name} called")

    def __call__(self, network: Network, **given: object) -> Measurement:
        settings = self.resolve(given)
        try:
            if self.needs_triangles and network.log.bipartite:
                raise Unsupported("needs triangles, which a two-mode log cannot have")
            measurement = self.function(network, **settings)
        except Unsupported as reason:
            measurement = Measurement(
                dict.fromkeys(_named(self.estimates), Estimate.missing(reason))
            )
            measurement.claims = dict.fromkeys(_named(self.claims), Claim.undecided("", reason))
        if not network.tests_claims:
            measurement.claims = {}
        measurement.columns = {
            name: {key: as_column(values) for key, values in curve.items()}
            for name, curve in measurement.columns.items()
        }
        measurement.settings = settings
        return measurement


def _named(declared: Iterable[str]) -> list[str]:
    return [name for name in declared if "*" not in name]


def observable(
    *,
    estimates: Mapping[str, str],
    position: int = 1000,
    slow: bool = False,
    cites: Iterable[str] = (),
    rests_on: Mapping[str, Aspect] | None = None,
    needs_triangles: bool = False,
    claims: Mapping[str, str] | None = None,
) -> Callable[[Callable[..., Measurement]], Observable]:
    """Declare an observable. The function takes a `Network`, then its settings by keyword.

    If it raises `Unsupported`, every estimate is missing and every claim undecided, with that
    reason.

    Args:
        estimates: Each estimate's name, and a few words that say what it is. Names that depend on
            the log can be declared by a pattern with a `*`.
        position: Where it stands in tables and reports; lower comes first.
        slow: Whether null models leave it out unless it is named.
        cites: The works that a report of it should list.
        rests_on: For patterns of estimates, the first that matches, the aspect of a log that alone
            decides them, as in `{"*": "graph"}`. A null that keeps it gives them no p-value.
        needs_triangles: Whether it means nothing on a two-mode log.
        claims: Each claim's name, and a few words that say what it asserts.

    >>> import eventlab
    >>> @observable(estimates={"most": "the largest degree"}, rests_on={"most": "degrees"})
    ... def hub(network):
    ...     return Measurement({"most": Estimate(network.graph.degree.max())})
    >>> eventlab.measure({"source": [1, 1], "target": [2, 3]}, only=[hub]).estimates
    {'hub.most': Estimate(value=2, error=None, reason=None, limit=None)}
    """

    def declare(function: Callable[..., Measurement]) -> Observable:
        settings = declarations(function)
        return Observable(
            function,
            function.__name__,
            settings,
            estimates,
            position,
            slow,
            tuple(cites),
            rests_on or {},
            needs_triangles,
            claims or {},
        )

    return declare
