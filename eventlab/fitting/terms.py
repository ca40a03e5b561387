"""Which estimates a fit's cost sums over, and how to measure them and the rest."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

from eventlab import observables
from eventlab.errors import EventlabError, unknown_name
from eventlab.observables import Observable
from eventlab.report.tables import declared

if TYPE_CHECKING:
    from eventlab.comparing import Reference
    from eventlab.measuring import Plan
    from eventlab.results.result import Result

#: A model's time counts steps, so these are set against a real clock only if they are terms.
_OF_THE_CLOCK = ("timing", "motifs", "reach")


@dataclass(frozen=True)
class Terms:
    """Estimates by their full names, and the observables that give them."""

    names: list[str]
    observables: list[Observable]


def parse_terms(given: observables.Choice, signature: Iterable[str]) -> Terms:
    """Estimates such as "mixing.assortativity". An observable stands for all of its own.

    Those leave out a `paper_` estimate where the plain name has a better one.

    >>> parse_terms("Growth, signature", ["clustering.average"]).names
    ['growth.edge_exponent', 'growth.node_exponent', 'clustering.average']
    """
    items = [given] if isinstance(given, str | Observable) else list(given)
    own = {each.name: each for each in items if isinstance(each, Observable)}
    typed: list[str] = []
    for item in items:
        for word in (item.name if isinstance(item, Observable) else item).split(","):
            typed += signature if word.strip().lower() == "signature" else word.split()
    names: list[str] = []
    used = {}
    for word in typed:
        name, dot, estimate = word.partition(".")
        observable = own.get(name) or _observable(name, word)
        used[observable.name] = observable
        known = {
            f"{observable.name}.{e}".lower(): f"{observable.name}.{e}" for e in observable.estimates
        }
        if not dot:
            names += (each for each in known.values() if _stands_for_it(each, known))
        elif (key := f"{observable.name}.{estimate}".lower()) in known:
            names.append(known[key])
        elif "*" not in estimate and any(fnmatchcase(key, each) for each in known):
            names.append(f"{observable.name}.{estimate}")  # One of a family, as of an attribute.
        else:
            raise unknown_name("estimate", word, known.values())
    if not names:
        raise EventlabError("--terms needs an estimate, such as clustering.average.")
    return Terms(list(dict.fromkeys(names)), list(used.values()))


def _stands_for_it(name: str, known: Iterable[str]) -> bool:
    succeeded = ".paper_" in name and name.replace(".paper_", ".").lower() in known
    return not succeeded and "*" not in name


def _observable(name: str, word: str) -> Observable:
    try:
        return observables.find(name)
    except EventlabError:
        # "assortativity" alone is a likely slip.
        for each in observables.choose():
            if word.lower() in each.estimates:
                raise unknown_name("estimate", word, [f"{each.name}.{word.lower()}"]) from None
        raise


def without_resampling(
    plan: Plan, terms: Iterable[str], reference: Reference, measured: Result
) -> Plan:
    """`plan` with each setting called "replicas" at 0, where the reference shows that it may be.

    The cost takes no errors from a simulation, so resampling that leaves the terms' values as
    they are would only take time.
    """

    def quickest(observable: Observable, settings: dict[str, Any]) -> dict[str, Any]:
        if reference.log is None or not settings.get("replicas"):
            return settings
        try:
            quick = observable.resolve(settings | {"replicas": 0})
        except EventlabError:  # It cannot do without.
            return settings
        after = reference.measured([(observable, quick)], measured.seed).estimates
        same = all(after[t].value == measured.estimate(t).value for t in terms if t in after)
        return quick if same else settings

    return [(observable, quickest(observable, settings)) for observable, settings in plan]


def full_plan(
    reference: Reference, fitted: Iterable[Observable], settings: Mapping[str, object] | None
) -> Plan:
    """The fitted observables, and every other quick one that the reference has or can have."""
    names = observables.built_in_names() if reference.result is None else reference.result
    others = [
        each
        for each in map(declared, names)
        if each and not each.slow and each.name not in _OF_THE_CLOCK
    ]
    return reference.plan([*others, *fitted], settings)
