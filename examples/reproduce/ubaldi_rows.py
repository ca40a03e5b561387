"""The four runs whose figures Ubaldi et al. saved, against ten of ours each."""

import numpy as np
from claims import Claim, estimate, listed
from urns import ONE_SIDED, TWO_SIDED, Urn, replicas

EVENTS = 500_000
#: Edges, β, γ, q, then c, OO, OC, NO and NC. None is a figure that was not saved.
PUBLISHED = {
    Urn("ssw", 6, 15): (351_350, 0.18, 0.997, 0.452, [0.071, 0.212, 0.085, 0.600, 0.102]),
    Urn("asw", 5, 15): (377_900, 0.14, None, 0.379, [0.053, 0.197, 0.048, 0.678, 0.078]),
    Urn("asw", 4, 10): (350_800, 0.18, None, None, [0.077, 0.215, 0.083, 0.594, 0.107]),
    Urn("ws", 1, 5): (395_700, 0.13, None, 0.57, [0.082, 0.129, 0.0805, 0.633, 0.158]),
}
# A published figure is of one run, and some are rounded to two decimals.
RULE = "within 3 sd of our runs, plus 0.005"


def comes_back(results, names, published, form):
    values = np.array([[estimate(result, name)[0] for name in names] for result in results])
    mean, sd = values.mean(axis=0), values.std(axis=0, ddof=1)
    text = listed(mean, form) + (f" ± {sd[0]:{form}}" if len(names) == 1 else "")
    return text, np.all(np.abs(mean - published) <= 3 * sd + 0.005)


def run(study):
    for urn, (edges, beta, gamma, q, triangles) in PUBLISHED.items():
        results = replicas(study, urn, study.size(EVENTS, 3000))
        for text, names, published in [
            ("Edges", ["summary.edges"], [edges]),
            ("β", ["strengthening.paper_exponent"], [beta]),
            ("γ, of nodes as published", ["growth.node_exponent"], [gamma]),
            ("γ, of edges as defined", ["growth.edge_exponent"], [gamma]),
            ("q, over our range", ["degree_growth.exponent"], [q]),
            ("c, OO, OC, NO, NC, one-sided as published", ONE_SIDED, triangles),
            ("c, OO, OC, NO, NC, as defined", TWO_SIDED, triangles),
        ]:
            if None not in published:
                form = ",.0f" if text == "Edges" else ".3f"
                figures = Claim(text, listed(published, ",g"), RULE, comes_back)
                yield figures.on(str(urn), results, names, published, form)
