"""Putting into errors and verdicts what the order of rows that tie in time leaves open."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eventlab.events import EventLog
from eventlab.measuring.plan import Plan, run_observables
from eventlab.network import Network
from eventlab.observables import Observable
from eventlab.results import SIGNATURE, Claim, Estimate, Measurement
from eventlab.runtime.memory import available_bytes, format_bytes
from eventlab.runtime.progress import spans
from eventlab.text import number

#: Ties matter once an event shares its time with this many others, or this share of the log.
_MANY, _SHARE = 10, 1 / 1000
#: Other orders are tried up to this number, and to about this many events in all; one at least.
_ORDERS, _MOST_EVENTS = 5, 1_000_000


def ties_matter(log: EventLog) -> bool:
    """Whether the typical event, or group, lies in a long enough run of equal times."""
    if log.time is None:
        return False
    units = pairs = run = 0
    for start, stop in spans(len(log), "Counting ties"):
        part = slice(max(start - 1, 0), stop)
        time = log.time[part]
        tied = time[1:] == time[:-1]
        if log.group is not None:
            tied = tied[np.diff(log.group[part]) != 0]
        # Each unit ties with those of its run before it, and a run may go on from the last span.
        place = np.arange(1, len(tied) + 1)
        earlier = place - np.maximum.accumulate(np.where(tied, -run, place))
        units, pairs = units + len(tied), pairs + int(earlier.sum())
        run = int(earlier[-1]) if len(tied) else run
    return pairs > 0 and 2 * pairs / units >= min(_MANY, max(_SHARE * units, 0.5))


def allow_for_ties(plan: Plan, network: Network, measured: dict[str, Measurement]) -> None:
    """Measure what depends on order again, with the ties in other orders, and let that count."""
    plan = [step for step in plan if _ordered_estimates(step[0], measured[step[0].name])]
    if not plan or not ties_matter(network.log):
        return
    from eventlab import nulls
    from eventlab.nulls.models import BYTES_PER_EVENT

    if (needed := BYTES_PER_EVENT * network.events) > 1e8 and needed > available_bytes():
        for observable, _ in plan:
            _leave_open(observable, measured[observable.name], needed)
        return
    asserting = {name for name in measured if any(c.holds for c in measured[name].claims.values())}
    others: defaultdict[str, list[Measurement]] = defaultdict(list)
    orders = min(_ORDERS, max(_MOST_EVENTS // network.events, 1))
    for order, _ in spans(orders, "Trying other orders of ties", 1):
        log = nulls.find("ties").replica(network, order)
        # Only a claim that holds needs testing again.
        reordered = Network(
            log, network.seed, keeps_estimates=True, original=_numbers_in(network.log, log)
        )
        for tests in (True, False):
            steps = [step for step in plan if (step[0].name in asserting) == tests]
            reordered.tests_claims = tests
            for name, each in run_observables(steps, reordered).items():
                others[name].append(Measurement(each.estimates, claims=each.claims))
    for observable, _ in plan:
        _widen_errors(observable, measured[observable.name], others[observable.name])
        _withdraw_claims(observable, measured[observable.name], others[observable.name])


def _numbers_in(log: EventLog, reordered: EventLog) -> np.ndarray | None:
    """The number that each node of the reordered log has in the log."""
    if reordered.labels is None:
        return None
    if log.labels is None:
        return reordered.labels.to_numpy()
    numbers = np.empty(log.nodes, np.int64)
    numbers[reordered.labels.arg_sort().to_numpy()] = log.labels.arg_sort().to_numpy()
    return numbers


def _ordered_estimates(observable: Observable, measurement: Measurement) -> list[str]:
    return [
        name
        for name, estimate in measurement.estimates.items()
        if estimate.error is not None and observable.aspect_of(name) in (None, "edge times")
    ]


def _widen_errors(
    observable: Observable, measurement: Measurement, others: Sequence[Measurement]
) -> None:
    """Add how far other orders lie from the file's own, which may be no typical one.

    The signature's errors make the cost, so they stay the paper's in every result.
    """
    doubled = []
    for name in _ordered_estimates(observable, measurement):
        estimate = measurement.estimates[name]
        values = np.array(
            [each.estimates.get(name, Estimate(None)).value for each in others], float
        )
        if np.isnan(values).all() or estimate.value is None or estimate.error is None:
            continue
        move = math.sqrt(np.nanmean((values - estimate.value) ** 2))
        large = move > max(estimate.error, 1e-9)
        if f"{observable.name}.{name}" not in SIGNATURE:
            measurement.estimates[name] = replace(estimate, error=math.hypot(estimate.error, move))
            doubled += [name] if large else []
        elif large:
            measurement.notes.append(
                f"The order of rows that tie in time moves {name} by about {number(move)}. "
                "Its error is the paper's, and leaves that out."
            )
    if doubled:
        measurement.notes.append(
            f"The error of {', '.join(doubled)} is mostly from the order of rows that tie in time."
        )


def _leave_open(observable: Observable, measurement: Measurement, needed: int) -> None:
    reason = f"another order of the rows that tie in time needs {format_bytes(needed)} of memory"
    measurement.notes.append(f"The errors leave out the order of ties, since {reason}.")
    for name, claim in measurement.claims.items():
        if claim.holds:
            measurement.claims[name] = Claim.undecided(claim.against, reason)
            asserts = observable.claims.get(name, f"the claim “{name}” holds")
            measurement.findings = [f"whether {asserts} may depend on the order of tied rows"]


def _withdraw_claims(
    observable: Observable, measurement: Measurement, others: Sequence[Measurement]
) -> None:
    for name, claim in measurement.claims.items():
        if claim.holds and not all(each.claims.get(name, claim).holds for each in others):
            reason = "it holds in the file's order of the rows that tie in time, but not in others"
            measurement.claims[name] = Claim.undecided(claim.against, reason)
            asserts = observable.claims.get(name, f"the claim “{name}” holds")
            measurement.findings = [f"whether {asserts} depends on the order of tied rows"]
