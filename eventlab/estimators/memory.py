"""β of p(k) = (1 + k/c)^(−β), with each node's own c integrated out.

A node's log c is m + s·x + σ·z, where x is its log activity and z is standard normal. Its
likelihood is the mean over z, by Gauss–Hermite quadrature about its own likeliest z.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from eventlab.estimators.strengthening import EXPONENT_BOUNDS, Trials
from eventlab.results.measurement import Estimate
from eventlab.runtime import late_scipy
from eventlab.runtime.kernels import kernel
from eventlab.runtime.threads import checkpoint, cut_into_blocks, parallel_map

_POINTS = 9
#: With more cells than this, the search starts from the top of a thinned likelihood.
_MANY_CELLS, _THINNING = 30_000, 16
#: Cells in one thread's job: some tens of milliseconds of work.
_JOB = 1 << 15
#: Log β and the three numbers behind log c have normal priors this wide, about 0. They only keep
#: the search finite where a log cannot tell a large β from a large c.
_PRIOR_WIDTH = np.array([10.0, 30.0, 30.0, 30.0])


class Histories(NamedTuple):
    """Trials with a class for each distinct history of a node, and how many nodes have each."""

    trials: Trials
    log_activity: np.ndarray
    nodes: np.ndarray


class Surface(NamedTuple):
    """The log-likelihood at (log β, m, s, σ), each history's gradient, and the Hessian."""

    value: float
    scores: np.ndarray
    hessian: np.ndarray


def fit_memory(histories: Histories) -> Estimate:
    """β by maximum likelihood. The error is the larger of the Hessian's and that over nodes."""
    nodes = histories.nodes
    centred = histories.log_activity - np.average(histories.log_activity, weights=nodes)
    histories, start = histories._replace(log_activity=centred), np.array([math.log(0.5), 0, 0, 1])
    if len(histories.trials.degree) > _MANY_CELLS:
        start, *_ = _climb(_thinned(histories), start, 0.1)
    top, bend, scores = _climb(histories, start, 1e-4)
    row = np.linalg.pinv(bend)[0]
    over_nodes = np.sum(nodes * np.einsum("ij,j", scores, row) ** 2)
    spread = math.sqrt(max(row[0], over_nodes))
    low, high = np.log(EXPONENT_BOUNDS)
    value = math.exp(np.clip(top[0], low, high))
    limit: Any = "at least" if top[0] + spread >= high else None
    limit = "at most" if top[0] - spread <= low and top[0] < 0 else limit
    return Estimate(value, value * spread, limit=limit)


def _thinned(histories: Histories) -> Histories:
    """The histories that several nodes share, and one in `_THINNING` of the rest for them all."""
    (starts, *columns), log_activity, nodes = histories
    rare = nodes < _THINNING
    kept = ~rare | (np.arange(len(nodes)) % _THINNING == 0)
    sizes = np.diff(starts)
    trials = Trials(np.append(0, sizes[kept].cumsum()), *(x[kept.repeat(sizes)] for x in columns))
    return Histories(trials, log_activity[kept], np.where(rare, _THINNING * nodes, nodes)[kept])


def _climb(
    histories: Histories, start: np.ndarray, close: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A point within √`close` errors of the top, minus the Hessian there, and the scores."""
    nodes, surface = histories.nodes, likelihood(histories)

    def slope(at: np.ndarray) -> np.ndarray:
        return at / _PRIOR_WIDTH**2 - np.einsum("i,ij", nodes, surface(*at).scores)

    def bend(at: np.ndarray) -> np.ndarray:
        return np.diag(_PRIOR_WIDTH**-2) - surface(*at).hessian

    def stop_at_the_top(at: np.ndarray) -> None:
        values, axes = np.linalg.eigh(bend(at))
        if values[0] > 0 and np.sum((slope(at) @ axes) ** 2 / values) < close:
            raise StopIteration

    top = late_scipy.optimize.minimize(
        lambda at: np.sum((at / _PRIOR_WIDTH) ** 2) / 2 - surface(*at).value,
        start,
        method="trust-exact",
        jac=slope,
        hess=bend,
        callback=stop_at_the_top,
        options={"maxiter": 50},
    ).x
    return top, bend(top), surface(*top).scores


def likelihood(histories: Histories) -> Callable[..., Surface]:
    """The `Surface` as a function of log β, m, s and σ."""
    trials, log_activity, nodes = histories
    points, weights = hermegauss(_POINTS)
    rule = points, np.log(weights / math.sqrt(2 * math.pi)) + points**2 / 2
    jobs, likeliest = cut_into_blocks(trials.starts, _JOB), np.zeros(len(nodes))

    @lru_cache(4)
    def surface(log_exponent: float, mean: float, slope: float, spread: float) -> Surface:
        checkpoint()
        centre, exponent = mean + slope * log_activity, math.exp(log_exponent)
        moments = np.zeros((len(nodes), 10))

        def integrate(job: tuple[int, int]) -> None:
            _integrate(*trials, *job, exponent, centre, spread, *rule, likeliest, moments)

        parallel_map(integrate, jobs)
        # The kernel differentiates by log β, a node's centre and σ; m and s both act by the centre.
        by, one = [0, 1, 1, 2], np.ones(len(nodes))
        chain = np.column_stack([one, one, log_activity, one])
        second = moments[:, 4:][:, np.array([[0, 1, 2], [1, 3, 4], [2, 4, 5]])[np.ix_(by, by)]]
        hessian = np.einsum("ij,ik,ijk->jk", chain * nodes[:, None], chain, second)
        return Surface(np.sum(nodes * moments[:, 0]), moments[:, 1:4][:, by] * chain, hessian)

    return surface


@kernel
def _node(
    degree: np.ndarray, new: np.ndarray, old: np.ndarray, exponent: float, log_scale: float
) -> tuple[float, float, float, float, float, float]:
    """One node's log-likelihood, and its first and second derivatives by log β (b) and log c."""
    scale = math.exp(min(max(log_scale, -200.0), 200.0))
    value = b = c = bb = bc = cc = 0.0
    for cell in range(len(degree)):
        # With a = −log p, `pull` and `bend` are the cell's first two derivatives in a.
        a, share = (
            exponent * math.log1p(degree[cell] / scale),
            degree[cell] / (scale + degree[cell]),
        )
        pull, bend = -new[cell], 0.0
        value -= new[cell] * a
        if old[cell]:
            odds = 1 / math.expm1(a)
            value -= old[cell] * math.log1p(odds)
            pull += old[cell] * odds
            bend = -old[cell] * odds * (1 + odds)
        a_by_c = -exponent * share
        b += pull * a
        c += pull * a_by_c
        bb += (bend * a + pull) * a
        bc += (bend * a + pull) * a_by_c
        cc += (bend * a_by_c - pull * (1 - share)) * a_by_c
    return value, b, c, bb, bc, cc


@kernel
def _integrate(
    starts: np.ndarray,
    degree: np.ndarray,
    new: np.ndarray,
    old: np.ndarray,
    first: int,
    last: int,
    exponent: float,
    centre: np.ndarray,
    spread: float,
    points: np.ndarray,
    log_weights: np.ndarray,
    likeliest: np.ndarray,
    moments: np.ndarray,
) -> None:
    # A node's gradient is the posterior mean of the gradient at fixed z, and its Hessian the mean
    # Hessian plus the gradient's covariance (Louis 1982).
    for node in range(first, last):
        cells = slice(starts[node], starts[node + 1])
        trials = degree[cells], new[cells], old[cells]
        # Newton's method for the likeliest z. The posterior is log-concave, so a bracket holds it.
        mode, below, above = likeliest[node], -math.inf, math.inf
        for _ in range(60):
            peak, _, c, _, _, cc = _node(*trials, exponent, centre[node] + spread * mode)
            slope, sharpness = spread * c - mode, max(1 - spread * spread * cc, 1.0)
            if slope * slope < 1e-4 * sharpness:
                break
            below, above = (mode, above) if slope > 0 else (below, mode)
            mode += slope / sharpness
            mode = mode if below < mode < above else (below + above) / 2
        likeliest[node], total, sums = mode, 0.0, moments[node]
        for point in range(len(points)):
            z = mode + points[point] / math.sqrt(sharpness)
            value, b, c, bb, bc, cc = _node(*trials, exponent, centre[node] + spread * z)
            weight = math.exp(value - peak + (mode * mode - z * z) / 2 + log_weights[point])
            bc, cc = bc + b * c, cc + c * c
            total += weight
            for place, each in enumerate(
                (b, c, z * c, bb + b * b, bc, z * bc, cc, z * cc, z * z * cc)
            ):
                sums[1 + place] += weight * each
        sums[0] = peak - mode * mode / 2 + math.log(total / math.sqrt(sharpness))
        place = 4
        for one in range(1, 4):
            for other in range(one, 4):
                sums[place] = (sums[place] - sums[one] * sums[other] / total) / total
                place += 1
        for one in range(1, 4):
            sums[one] /= total
