"""The stylised facts at the four best-fit settings. Each is the best of ten runs."""

import facts
import numpy as np
import ubaldi_figures
from claims import Claim, claim, curve, estimate, listed
from urns import ONE_SIDED, WINNERS, costs, replicas

import eventlab

OBSERVABLES = [
    *facts.UBALDI_OBSERVABLES,
    "one_sided_triangles",
    "node_heaps",
    "tails",
    "core_periphery",
]
SETTINGS = {"tails.replicas": 0, "core_periphery.test": False}
HEAPS_PEAKS = {"aps": 0.9, "phone": 0.4, "twitter": 0.7}
FITTED = {
    "β": ["strengthening.paper_exponent"],
    "γ": ["growth.edge_exponent"],
    "c, OO, OC, NO, NC": ONE_SIDED,
}


def matches(result, target, names):
    (ours, our_errors), (theirs, errors) = (
        np.array([estimate(each, name) for name in names]).T for each in (result, target)
    )
    return listed(ours), np.all(np.abs(ours - theirs) <= 3 * np.hypot(errors, our_errors))


def misses(*evidence):
    text, holds = matches(*evidence)
    return text, not holds


def heaps_peak(result, published):
    exponents = curve(result, "node_heaps", "exponents")
    peak = exponents["exponent"][exponents["density"].idxmax()]
    median, _ = estimate(result, "node_heaps.median")
    return f"{peak:.2f} (median {median:.2f})", round(abs(peak - published), 6) <= 0.1


@claim("The constants c peak near 1", "≈ 1", "within a factor of 3")
def scale_peak(result):
    scales = curve(result, "strengthening", "scales")
    peak = scales["scale"][scales["share"].idxmax()]
    return f"{peak:.2g}", 1 / 3 <= peak <= 3


def within_runs(results, name, published, form):
    values = [estimate(result, name)[0] for result in results]
    return f"{min(values):{form}} to {max(values):{form}}", min(values) <= published <= max(values)


def against_data(subject, name, result, target):
    for text, names in FITTED.items():
        published = listed([estimate(target, each)[0] for each in names], "g")
        # The paper itself says that the urn cannot make the cliques of raw co-authorship.
        if name == "aps" and names == ONE_SIDED:
            fitted = Claim(
                f"Misses the log's {text}", published, "some gap > 3 combined errors", misses
            )
        else:
            fitted = Claim(
                f"Matches the log's {text}", published, "within 3 combined errors", matches
            )
        yield fitted.on(subject, result, target, names)


def scatter(study, subject, urn):
    """At ρ > ν one run says little, so the published figures are also set against all ten."""
    rule = "within the range of our runs"
    runs = replicas(study, urn, urn.length(study))
    beta = Claim("Some runs reach the log's β", "1.97", rule, within_runs)
    yield beta.on(subject, runs, "strengthening.paper_exponent", 1.97, ".2f")
    events = study.size(10**7, 3000)
    nodes = Claim(f"Nodes after {events:,} events", "≈ 2,500", rule, within_runs)
    yield nodes.on(subject, replicas(study, urn, events), "summary.nodes", 2500, ",.0f")


def run(study):
    results, comparisons = {}, {}
    for name, urn in WINNERS.items():
        subject = f"{name}: {urn}"
        seed = int(np.argmin(list(costs(study, name, urn))))
        result = study.measure(urn.generate(urn.length(study), seed), OBSERVABLES, SETTINGS)
        results[subject] = result = eventlab.Result.from_dict(result.to_dict())
        comparisons[subject] = eventlab.compare(
            f"published:{name}", result, names=["published", "ours"]
        )

        yield from against_data(subject, name, result, comparisons[subject].results["published"])
        if urn.rho > urn.nu:
            yield from scatter(study, subject, urn)
        yield from (fact.on(subject, result) for fact in (*facts.UBALDI, scale_peak))
        if peak := HEAPS_PEAKS.get(name):
            local = Claim(
                "The peak of the nodes' Heaps exponents", f"≈ {peak}", "within 0.1", heaps_peak
            )
            yield local.on(subject, result, peak)

    ubaldi_figures.growth(study, results)
    ubaldi_figures.taylor(study, results)
    ubaldi_figures.radars(study, comparisons)
    ubaldi_figures.topology(study, results)
    ubaldi_figures.closure(study, results)
