"""What is measured on a log and on its twin, alike."""

from collections.abc import Iterable

import numpy as np

from eventlab.events import Clock, EventLog
from eventlab.events.clock import SECONDS
from eventlab.measuring.plan import make_plan, run_observables
from eventlab.network import Network
from eventlab.network.gaps import median_node_gap
from eventlab.network.ticks import ticks_of
from eventlab.results import Estimate


def motif_window(network: Network) -> float:
    """The span that `motifs` takes by default, in the log's own unit."""
    return _hour_in(network.log.clock) or 10 * (median_node_gap(network) or 1.0)


def _hour_in(clock: Clock) -> float | None:
    """An hour in the clock's unit, if it can tell one."""
    tells = clock.seconds is not None and clock.seconds <= SECONDS["h"]
    return round(SECONDS["h"] / SECONDS[str(clock.unit)], 6) if tells else None


def network_of(log: EventLog) -> Network:
    return Network(log, tests_claims=False)


def estimate(network: Network, names: Iterable[str], window: float) -> dict[str, Estimate]:
    """Those of these estimates that the log supports. Motifs are within the real log's `window`."""
    names = list(names)
    observables = list(dict.fromkeys(name.partition(".")[0] for name in names))
    typed = "1h" if _hour_in(network.log.clock) else np.format_float_positional(window, trim="-")
    plan = make_plan(observables, (), {"motifs.window": typed} if "motifs" in observables else {})
    found = {
        f"{observable}.{name}": each
        for observable, measurement in run_observables(plan, network).items()
        for name, each in measurement.estimates.items()
    }
    return {name: found[name] for name in names if name in found and found[name].value is not None}


def samples(network: Network) -> dict[str, np.ndarray]:
    """Final degrees; and the gaps between the distinct times of each node and edge, all pooled."""
    log, ticks = network.log, network.derive(ticks_of)
    actors = [log.source] if log.directed else [log.source, log.target]
    return {
        "degrees": network.graph.degree,
        "node_gaps": _gaps(np.column_stack(actors).ravel(), ticks.repeat(len(actors))),
        "edge_gaps": _gaps(network.edges.of_event, ticks),
    }


def ks_distance(one: np.ndarray, other: np.ndarray) -> float | None:
    """The greatest gap between two samples' cumulative distributions.

    >>> ks_distance(np.array([1, 2, 3, 4]), np.array([1, 2]))
    0.5
    """
    if not (len(one) and len(other)):
        return None
    values = np.union1d(one, other)
    below = [np.searchsorted(np.sort(each), values, "right") / len(each) for each in (one, other)]
    return float(np.abs(below[0] - below[1]).max())


def _gaps(owner: np.ndarray, ticks: np.ndarray) -> np.ndarray:
    order = np.argsort(owner, kind="stable")
    gaps = np.diff(ticks[order])[np.diff(owner[order]) == 0]
    return gaps[gaps > 0]
