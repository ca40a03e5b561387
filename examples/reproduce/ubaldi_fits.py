"""`fit` against each published target, and where the paper's winner ranks."""

import numpy as np
from claims import claim, require
from urns import WINNERS, Urn, costs

import eventlab

#: A search makes 600 runs, so they are short. The winners then meet at the paper's lengths.
EVENTS = 100_000
RULE = "its mean S is at most 2 sd above that of our winner"


@claim("The paper's urn is among the best, in short runs", "rank 1", RULE)
def among_the_best(fit, theirs):
    ours = fit.best
    require(ours.cost is not None and theirs.cost is not None, "the runs lack a term")
    # The search may not have tried the paper's urn, so its fresh runs place it among the others.
    others = [
        each for each in fit.to_dict()["candidates"] if each["parameters"] != theirs.parameters
    ]
    rank = 1 + sum(each["cost"] is not None and each["cost"] < theirs.cost for each in others)
    text = (
        f"rank {rank} of {len(others) + 1}, S = {theirs.cost:.0f} ± {theirs.deviation:.0f}; "
        f"{Urn(**ours.parameters)} has {ours.cost:.0f} ± {ours.deviation:.0f}"
    )
    return text, theirs.cost <= ours.cost + 2 * ours.deviation


@claim("The same, at the paper's lengths", "rank 1", RULE)
def at_full_length(study, target, winner):
    theirs, ours = (np.array(list(costs(study, target, urn))) for urn in (WINNERS[target], winner))
    require(np.isfinite([theirs, ours]).all(), "some runs lack a term")
    text = (
        f"S = {theirs.mean():.0f} ± {theirs.std(ddof=1):.0f}; "
        f"{winner} has {ours.mean():.0f} ± {ours.std(ddof=1):.0f}"
    )
    return text, theirs.mean() <= ours.mean() + 2 * ours.std(ddof=1)


def _adequacy(fit):
    require(fit.adequate is not None, "the runs scatter too widely to tell")
    return f"our winner is {'adequate' if fit.adequate else 'not adequate'}", fit.adequate


@claim("Some urn fits the log", "it fits", "`fit` finds its winner adequate")
def fits(fit):
    return _adequacy(fit)


@claim("No urn fits the log", "it fails", "`fit` finds its winner not adequate")
def fails(fit):
    text, adequate = _adequacy(fit)
    return text, not adequate


def run(study):
    shared = {"events": study.size(EVENTS, 3000), "threads": study.threads}
    for target, urn in WINNERS.items():
        subject, reference = f"{target}: {urn}", f"published:{target}"
        fit = eventlab.fit(reference, "urn", budget=study.count(600, 20), **shared)
        fit.save(study.folder / f"fit-{target}.json")
        theirs = eventlab.fit(
            reference, "urn", fix=urn._asdict(), budget=study.count(120, 20), **shared
        )
        yield among_the_best.on(subject, fit, theirs.best)
        yield at_full_length.on(subject, study, target, Urn(**fit.best.parameters))
        yield (fails if target == "aps" else fits).on(subject, fit)
