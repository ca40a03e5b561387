"""How the chance of a new partner falls with degree (Ubaldi et al. 2021, Figs. 1d-f and 5a)."""

import math
from typing import Annotated

import numpy as np

from eventlab.errors import Unsupported
from eventlab.estimators.bins import log_bin, log_bin_in_order
from eventlab.estimators.memory import Histories, fit_memory
from eventlab.estimators.strengthening import SCALE_BOUNDS, Trials, fit_strengthening
from eventlab.network import Network
from eventlab.network.trials import count_by_degree
from eventlab.observables import against_null, observable
from eventlab.observables._chance import beyond_chance, is_long
from eventlab.observables._claims import in_part
from eventlab.observables._parts import MOST_SHUFFLED, beginning
from eventlab.observables._strengthening_figures import FIGURES, curves
from eventlab.papers import UBALDI
from eventlab.parameters import Parameter
from eventlab.results import Claim, Estimate, Measurement
from eventlab.runtime.memory import event_array
from eventlab.runtime.progress import spans
from eventlab.text import counted, number, percent

#: For speed, a node's degrees are pooled in log bins of this base. That moves β by about 0.001.
_POOLING = 1.15
#: Fewer nodes cannot show how c varies between them.
_LEAST_NODES = 10
_PLAIN = 0.002


@observable(
    position=60,
    cites=[UBALDI],
    estimates={
        "exponent": "β: the chance of a new partner goes as (1 + k/c)^−β",
        "paper_exponent": "β by the paper's classes of final degree, which lower it",
    },
    claims={"memory": "nodes return to old partners more than their activity explains"},
)
def strengthening(
    network: Network,
    *,
    cohort_base: Annotated[float, Parameter("base of the log bins of entrance", 1.05)] = 1.5,
    degree_base: Annotated[float, Parameter("base of the log bins of final degree", 1.05)] = 1.25,
    min_degrees: Annotated[int, Parameter("distinct degrees needed in a class", at_least=2)] = 5,
    min_classes: Annotated[int, Parameter("classes needed", at_least=1)] = 3,
    min_repeats: Annotated[int, Parameter("events on old edges needed", at_least=1)] = 30,
    max_nodes: Annotated[int, Parameter("nodes beyond which β is of a sample", 100)] = 100_000,
) -> Measurement:
    """How the chance that a node's next contact is new goes with its degree.

    Fits p(k) = (1 + k/c)^(−β) by maximum likelihood. For `exponent`, each node has its own c,
    which is integrated out. For `paper_exponent`, each class of entrance and final degree has one.
    """
    measurement = Measurement({})
    estimates = measurement.estimates
    if network.wants_every_estimate:
        estimates["exponent"] = Estimate.attempt(
            _exponent, network, min_degrees, min_repeats, max_nodes
        )
        if (acting := np.count_nonzero(network.activity)) > max_nodes:
            measurement.notes.append(
                f"β is of a sample of {max_nodes:,} of the {acting:,} nodes that act, and its "
                "error is the sample's. Raise strengthening.max_nodes to take them all."
            )
    try:
        trials, nodes = count_trials(network, cohort_base, degree_base, min_degrees)
        if len(nodes) < min_classes:
            raise Unsupported(
                f"needs {min_classes} classes of nodes that act at {min_degrees} degrees; "
                f"has {len(nodes)}"
            )
        _require_repeats(trials, min_repeats)
    except Unsupported as reason:
        estimates["paper_exponent"] = Estimate.missing(reason)
    else:
        peak, scale = fit_strengthening(trials, interval=network.needs_errors)
        estimates["paper_exponent"] = peak.estimate
        measurement.columns, measurement.figures = curves(trials, nodes, peak.value, scale), FIGURES
        measurement.notes += peak.notes("the paper's β")
        measurement.findings.append(
            f"the paper's fit of (1 + k/c)^−β to the chance of a new partner gives β = "
            f"{number(peak.value)}, over {counted(len(nodes), 'class', 'classes')}; "
            f"{np.isin(scale, SCALE_BOUNDS).sum()} have their c on a bound"
        )
    memory = measurement.claims["memory"] = _memory(network)
    if memory.holds is not None:
        measurement.findings[:0] = _findings(memory, estimates["exponent"])
    return measurement


def _memory(network: Network) -> Claim:
    if not (network.tests_claims and is_long(network)):
        return against_null(network, "targets", repeat_share)
    # Past this length the log's own share goes unused, so its beginning's stands in.
    observed = _share_with_error(beginning(network, MOST_SHUFFLED).network)
    claim = beyond_chance(network, "targets", repeat_share, observed, with_error=_share_with_error)
    # Large groups make that error far too wide, so it settles only what is plain.
    if network.log.group is not None and claim.replicas == 1 and _PLAIN < (claim.p or 0) < 0.5:
        return against_null(network, "targets", repeat_share, observed=observed.value)
    return claim


def repeat_share(network: Network) -> float:
    """The share of events that are not their edge's first."""
    if network.log.group is None:
        return 1 - network.graph.edges / network.events
    return float(network.borrow(_repeats_by_group)[0].sum() / network.events)


def _share_with_error(network: Network) -> Estimate:
    """The error takes the rarer of new events and repeats for a Poisson count, in which those of
    a group come together. Dealing varies less, since it keeps who acts."""
    squares = min(network.graph.edges, network.events - network.graph.edges)
    if network.log.group is not None:
        squares = np.square(network.borrow(_repeats_by_group), dtype=float).sum(axis=1).min()
    return Estimate(repeat_share(network), math.sqrt(squares + 1) / network.events)


def _repeats_by_group(network: Network) -> np.ndarray:
    """A row of each group's repeats, and one of its other events."""
    edges, group = network.edges, network.log.group
    assert group is not None
    repeat = event_array(network.events, np.bool_)
    for start, stop in spans(network.events, "Counting repeats", 1 << 16):
        # A group may hold an edge both ways, which is no return.
        part = slice(start, stop)
        repeat[part] = edges.first.take(edges.of_event[part]) < network.before(part)
    starts = np.append(0, 1 + np.flatnonzero(group[1:] != group[:-1]))
    repeats = np.add.reduceat(repeat, starts, dtype=np.int64)
    return np.stack([repeats, np.diff(starts, append=network.events) - repeats])


def _findings(memory: Claim, exponent: Estimate) -> list[str]:
    law = "" if exponent.value is None else f" (β = {number(exponent.value)})"
    shares = (
        f"{percent(memory.observed or 0)} of events repeat an edge{in_part(memory)}, against "
        f"{percent(memory.expected or 0)} if those active at the time met at random"
    )
    if memory.holds:
        return [f"nodes return to old partners more than by chance{law}", shares]
    return [
        f"repeats are not clearly above what activity and a finite crowd would give{law}",
        shares,
    ]


def _require_repeats(trials: Trials, least: int, nodes: np.ndarray | int = 1) -> None:
    by_class = np.add.reduceat(trials.old, trials.starts[:-1])
    if (repeats := int(np.sum(by_class * nodes))) < least:
        raise Unsupported(f"needs {least} events on old edges; has {repeats}")


def _exponent(network: Network, min_degrees: int, min_repeats: int, max_nodes: int) -> Estimate:
    histories = count_histories(network, max_nodes)
    trials = histories.trials
    varied = int(histories.nodes[np.diff(trials.starts) > 1].sum())
    if varied < _LEAST_NODES:
        raise Unsupported(f"needs {_LEAST_NODES} nodes that act at 2 degrees; has {varied}")
    if (degrees := len(np.unique(trials.degree))) < min_degrees:
        raise Unsupported(f"needs events at {min_degrees} degrees; has {degrees}")
    _require_repeats(trials, min_repeats, histories.nodes)
    if not trials.new.any():
        raise Unsupported("needs a node that turns to a stranger once it has a partner")
    return fit_memory(histories)


def count_histories(network: Network, max_nodes: int) -> Histories:
    """Each acting node's events by its degree. Nodes that are alike in all of that count once."""
    rng, final = network.rng("strengthening"), network.graph.degree
    nodes = np.flatnonzero(network.activity)
    if len(nodes) > max_nodes:
        nodes = np.sort(rng.choice(nodes, max_nodes, replace=False))
    # Nodes outside the sample share the first rows, which are then passed over.
    cells, shared = final[nodes] + 1, final.max() + 1
    origin = np.zeros(network.nodes, np.int64)
    origin[nodes] = shared + np.cumsum(cells) - cells
    counts = count_by_degree(network, origin, shared + cells.sum())
    used = shared + np.flatnonzero(counts[shared:].any(axis=1))
    owner = np.searchsorted(origin[nodes], used, "right") - 1
    degree = used - origin[nodes[owner]]
    owner, degree, (old, new) = owner[degree > 0], degree[degree > 0], counts[used[degree > 0]].T

    pool = np.cumsum(np.diff(owner << 16 | log_bin(degree, _POOLING), prepend=-1) != 0) - 1
    events, new, logs = (
        np.bincount(pool, each) for each in (old + new, new, (old + new) * np.log(degree))
    )
    owner = owner[np.searchsorted(pool, np.arange(len(events)))]
    return _merge_alike(owner, np.exp(logs / events), new, events - new, network.activity[nodes])


def _merge_alike(
    owner: np.ndarray, degree: np.ndarray, new: np.ndarray, old: np.ndarray, activity: np.ndarray
) -> Histories:
    """Most nodes have one of a few short histories."""
    starts = np.flatnonzero(np.diff(owner, prepend=-1, append=-1))
    # Histories are known by a hash, in whose order no sum depends on how nodes are numbered.
    mixed = np.zeros(len(owner), np.uint64)
    for column in (activity[owner], degree, new, old):
        mixed ^= column.astype(float).view(np.uint64)
        for _ in range(2):
            mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    hashes = np.add.reduceat(mixed ^ mixed >> np.uint64(32), starts[:-1]) if len(owner) else mixed
    _, kept, nodes = np.unique(hashes, return_index=True, return_counts=True)
    sizes = np.diff(starts)[kept]
    merged = np.append(0, sizes.cumsum())
    cells = np.repeat(starts[kept] - merged[:-1], sizes) + np.arange(merged[-1])
    trials = Trials(merged, *(each[cells].astype(float) for each in (degree, new, old)))
    return Histories(trials, np.log(activity[owner[starts[kept]]]), nodes.astype(float))


def count_trials(
    network: Network, cohort_base: float, degree_base: float, min_degrees: int
) -> tuple[Trials, np.ndarray]:
    """The events by class and degree, and each kept class's number of nodes."""
    final = network.graph.degree
    degree_bin = log_bin(np.arange(1, final.max() + 1), degree_base)
    bins = degree_bin[-1] + 1
    class_of = log_bin_in_order(network.entrance, cohort_base) * bins + degree_bin[final - 1]
    nodes = np.bincount(class_of)
    # A class has a cell for each degree that its nodes can have, so a node's cell just goes up
    # by one with its degree.
    largest = np.searchsorted(degree_bin, np.arange(len(nodes)) % bins, "right")
    cells = np.where(nodes > 0, largest + 1, 0)
    origin = np.cumsum(cells) - cells
    counts = count_by_degree(network, origin[class_of], cells.sum())

    owner = np.repeat(np.arange(len(nodes)), cells)
    degree = np.arange(len(counts)) - origin[owner]
    passed = degree < (degree_base ** np.arange(float(bins)))[owner % bins]
    used = (degree >= 1) & passed & (counts[:, 0] + counts[:, 1] > 0)
    sizes = np.bincount(owner[used], minlength=len(nodes))
    kept = sizes >= min_degrees
    used &= kept[owner]
    starts = np.concatenate([[0], np.cumsum(sizes[kept])])
    columns = degree[used], counts[used, 1], counts[used, 0]
    return Trials(starts, *(each.astype(float) for each in columns)), nodes[kept]
