"""The errors and claims of the final graph's observables, on more kinds of graph.

It prints the tables of docs/structure.md.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from _battery import Battery
from _shared import finish

import eventlab

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import planted_graphs as planted
from planted_logs import CORES, HEAVY, MIXES, MODULAR, STRONG_TIES

OBSERVABLES = "clustering,overlap,mixing,communities,core_periphery,tails,paths"
SETTINGS = {
    "tails.replicas": 0,
    "communities.trials": 4,
    "core_periphery.runs": 4,
    "core_periphery.rewirings": 2,
}
CLAIMS = (STRONG_TIES, MIXES, MODULAR, CORES)


def model(name, directed=True, **parameters):
    def run(rng, events):
        log = eventlab.generate(name, events=events, seed=int(rng.integers(1e9)), **parameters)
        return replace(log, directed=directed and log.directed)

    return run


#: Each generator, and for each of the claims whether it is true (+), false (−) or open (?).
GENERATORS = {
    "uniform pairs": (planted.uniform, "----"),
    "crowded": (planted.crowded, "----"),
    "sparse": (planted.sparse, "----"),
    "unequal activity": (planted.unequal, "----"),
    "crowded and unequal": (planted.crowded_unequal, "----"),
    "two modes": (planted.two_mode, "----"),
    "growing": (planted.growing, "----"),
    "repeats": (planted.repeats, "----"),
    "random papers": (planted.papers, "----"),
    "blocks": (planted.blocks, "+?+-"),
    "sparse blocks": (planted.sparse_blocks, "??+-"),
    "unequal blocks": (planted.unequal_blocks, "??+-"),
    "cores": (planted.cores, "??++"),
    "assortative": (planted.assortative, "?+?-"),
    "activity-driven": (model("activity-driven", nodes=1000), "-?--"),
    "attachment": (model("attachment", nodes=10**6), "----"),
    "attachment, undirected": (model("attachment", directed=False, nodes=10**6, m=3), "----"),
    "uniform attachment": (model("attachment", nodes=10**6, alpha=0), "----"),
    "triadic closure": (model("attachment", nodes=10**6, closure=0.8), "-???"),
    "urn, wsw 5/5": (model("urn"), "????"),
    "urn, ssw 6/15": (model("urn", rho=6, nu=15, strategy="ssw"), "????"),
}


def draw(name, events, seed):
    return GENERATORS[name][0](np.random.default_rng(seed), events)


def planted_and_open(signs):
    marked = dict(zip(CLAIMS, signs, strict=True)) | {HEAVY: "?"}
    return tuple(tuple(claim for claim in marked if marked[claim] == sign) for sign in "+?")


if __name__ == "__main__":
    truths = {name: planted_and_open(signs) for name, (_, signs) in GENERATORS.items()}
    finish(Battery(draw, truths, {10_000: 20}, OBSERVABLES, SETTINGS).as_asked(__doc__).check())
