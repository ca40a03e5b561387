"""How close a twin is to the real log, and how much of that the model was simply told."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from eventlab.comparing.cost import cost
from eventlab.events import EventLog
from eventlab.network import Network
from eventlab.results import SIGNATURE, Estimate
from eventlab.twins.estimates import estimate, ks_distance, network_of, samples
from eventlab.twins.model import Model

type Basis = Literal["construction", "steered", "earned"]

#: What is compared. The model stores the counts behind the first; the draw is steered, or the
#: fit corrected, towards the second; and the fit never aims at the third.
BASES: dict[Basis, tuple[str, ...]] = {
    "construction": (
        *("summary.nodes", "summary.edges", "growth.edge_exponent", "growth.node_exponent"),
        *(name for name in SIGNATURE if name.startswith("closure.")),
        "degrees",
    ),
    "steered": (
        *("strengthening.paper_exponent", "degree_growth.exponent", "clustering.average"),
        *("mixing.assortativity", "summary.reciprocity", "motifs.total", "node_gaps", "edge_gaps"),
    ),
    "earned": (
        *("clustering.transitivity", "overlap.mean", "overlap.weight_correlation"),
        *("taylor.exponent", "timing.node_burstiness", "timing.node_local_variation"),
        *("timing.edge_burstiness", "timing.edge_local_variation"),
    ),
}
#: The other names are of whole distributions.
ESTIMATES = tuple(name for names in BASES.values() for name in names if "." in name)
_POINTS = 60


class Match(NamedTuple):
    """One estimate on both logs, with the real one's error."""

    real: float
    error: float
    twin: float | None


@dataclass(frozen=True)
class Closeness:
    """The twin's first `events` events against as many real ones. With 0, nothing was compared."""

    events: int = 0
    #: S of `compare`, and its terms.
    cost: float | None = None
    terms: dict[str, float] = field(default_factory=dict)
    estimates: dict[str, Match] = field(default_factory=dict)
    #: The Kolmogorov–Smirnov distance of each distribution. It needs the real log.
    distances: dict[str, float] = field(default_factory=dict)
    #: For each of those, both logs' shares above some values.
    curves: dict[str, dict[str, list[float]]] = field(default_factory=dict)


def judge(model: Model, twin: EventLog, real: Network | None) -> Closeness:
    """With the model alone, the real log is known by the estimates that it stores."""
    events, window = min(len(twin), model.events), model.scales.window
    reference = {name: Estimate(*each) for name, each in model.measured.items()}
    if events < model.events:
        if real is None:
            return Closeness()
        real = network_of(real.log.head(events))
        reference = estimate(real, ESTIMATES, window)
    drawn = network_of(twin.head(events))
    found = estimate(drawn, ESTIMATES, window)
    total = cost(reference, found)
    closeness = Closeness(events, total.total, total.terms)
    for name in ESTIMATES:
        if name in reference:
            own, value = reference[name], found[name].value if name in found else None
            closeness.estimates[name] = Match(own.value or 0, own.error or 0, value)
    if real is not None:
        for (name, ours), theirs in zip(
            samples(real).items(), samples(drawn).values(), strict=True
        ):
            if (distance := ks_distance(ours, theirs)) is not None:
                closeness.distances[name], closeness.curves[name] = distance, _curve(ours, theirs)
    return closeness


def _curve(real: np.ndarray, twin: np.ndarray) -> dict[str, list[float]]:
    """On a grid of its own, so that no point is one node's or one event's value."""
    ends = np.log2([min(real.min(), twin.min()), max(real.max(), twin.max())])
    grid = 2 ** np.linspace(np.floor(ends[0]), np.floor(ends[1]) + 1, _POINTS)
    curve = {"value": grid.tolist()}
    for name, sample in (("real", real), ("twin", twin)):
        curve[name] = (1 - np.searchsorted(np.sort(sample), grid) / len(sample)).tolist()
    return curve
