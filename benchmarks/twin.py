"""How close twins are to the real logs, and how long they take. Times are of CPU, on all cores.

    python benchmarks/twin.py [--seeds N] [--speed] [PART_OF_A_NAME ...]

Each log's first 100,000 events are fitted and drawn with each seed, and the table has the means.
A star marks a missed target. `--speed` adds the time to draw a million events.
"""

import argparse
import time

import numpy as np
from real_logs import LOGS, real_logs

import eventlab
from eventlab.twins.closeness import BASES
from eventlab.twins.draw import draw
from eventlab.twins.narrative import far_estimates

#: Each column's format, and the range that it aims for.
COLUMNS = {
    "S": (".1f", 0, 10),
    "KS degrees": (".3f", 0, 0.04),
    "KS node gaps": (".3f", 0, 0.085),
    "KS edge gaps": (".3f", 0, 0.12),
    "motifs, twin / real": (".2f", 0.5, 2),
    "assortativity gap": (".3f", 0, 0.05),
    "earned, far": (".1f", 0, len(BASES["earned"])),
    "model kB": (".0f", 0, 300),
    "fit and draw s": (".0f", 0, 20),
}


def scores(log, seed):
    began = time.process_time()
    made = eventlab.twin(log, seed=seed)
    seconds, found = time.process_time() - began, made.closeness
    motifs, mixing = found.estimates["motifs.total"], found.estimates["mixing.assortativity"]
    return made.model, [
        found.cost,
        *(found.distances[name] for name in ("degrees", "node_gaps", "edge_gaps")),
        motifs.twin / motifs.real,
        abs(mixing.twin - mixing.real),
        len(far_estimates(found)),
        len(made.model.to_bytes()) / 1000,
        seconds,
    ]


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--speed", action="store_true")
    given = parser.parse_args()
    eventlab.twin(eventlab.generate("urn", events=2000))  # Compiles.
    header = ["log", *COLUMNS, *["draw 1e6 s"] * given.speed]
    print_row(*header)
    print_row(*["---"] * len(header))
    names = [name for name in LOGS if any(part in name for part in given.names or [""])]
    for name, whole in real_logs(names):
        log = whole.head(100_000)
        try:
            models, rows = zip(*(scores(log, seed) for seed in range(given.seeds)), strict=True)
        except eventlab.EventlabError as refusal:
            print_row(f"`{name}`", str(refusal))
            continue
        cells = [
            f"{mean:{style}}{'' if least <= mean <= most else ' *'}"
            for mean, (style, least, most) in zip(np.mean(rows, 0), COLUMNS.values(), strict=True)
        ]
        if given.speed:
            began = time.process_time()
            draw(models[0], 1_000_000, 0)
            cells.append(f"{time.process_time() - began:.0f}")
        print_row(f"`{name}`", *cells)


if __name__ == "__main__":
    main()
