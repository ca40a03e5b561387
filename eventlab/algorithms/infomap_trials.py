"""Infomap trials on a file of links. Also a script, so it imports nothing of eventlab.

python infomap_trials.py FOLDER SEED...
"""

import sys
from collections.abc import Iterable
from pathlib import Path

LINKS = "links.txt"


def run_trials(folder: Path, seeds: Iterable[int]) -> None:
    """Read the folder's links, and write each seed's communities to SEED.clu beside them."""
    import infomap

    for seed in seeds:
        network = infomap.Network()
        network.read_file(str(folder / LINKS))
        result = network.run(two_level=True, seed=seed, num_trials=1, num_threads=1)
        result.write_clu(str(folder / f"{seed}.clu"))


if __name__ == "__main__":
    run_trials(Path(sys.argv[1]), map(int, sys.argv[2:]))
