"""Numbering nodes by first appearance, so that no result depends on how ids are spelled."""

import numpy as np

from eventlab.runtime.kernels import kernel
from eventlab.runtime.memory import event_array
from eventlab.runtime.progress import spans


def number_by_appearance(
    source: np.ndarray, target: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Both ends as int32 node numbers, and the code of each node. Codes index a table.

    >>> [each.tolist() for each in number_by_appearance(np.array([7, 2]), np.array([5, 7]))]
    [[0, 2], [1, 0], [7, 5, 2]]
    """
    code_count = 1 + int(max(source.max(initial=-1), target.max(initial=-1)))
    number_of = np.zeros(code_count, np.int32)
    code_of = np.empty(min(code_count, 2 * len(source)), np.int32)
    numbered = event_array(len(source), np.int32), event_array(len(source), np.int32)
    nodes = 0
    for start, stop in spans(len(source), "Numbering nodes"):
        pieces = [each[start:stop] for each in numbered]
        pieces[0][:], pieces[1][:] = source[start:stop], target[start:stop]
        nodes = _renumber(pieces[0], pieces[1], number_of, code_of, nodes)
    return numbered[0], numbered[1], code_of[:nodes].copy()


@kernel
def _renumber(
    source: np.ndarray, target: np.ndarray, number_of: np.ndarray, code_of: np.ndarray, nodes: int
) -> int:
    # number_of holds a node's number plus one, so that 0 means unseen.
    for event in range(len(source)):
        for end in (source, target):
            code = end[event]
            if number_of[code] == 0:
                code_of[nodes] = code
                nodes += 1
                number_of[code] = nodes
            end[event] = number_of[code] - 1
    return nodes
