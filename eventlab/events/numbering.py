"""Numbering nodes by first appearance, so that no result depends on how ids are spelled."""

from typing import Any

import numpy as np

from eventlab.errors import EventlabError
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.memory import event_array, extended
from eventlab.runtime.progress import spans


def number_by_appearance(source: Any, target: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Both ends as int32 node numbers, and the code of each node.

    >>> [each.tolist() for each in number_by_appearance([7, 2], [5, 7])]
    [[0, 2], [1, 0], [7, 5, 2]]
    """
    given = np.asarray(source), np.asarray(target)
    if given[0].ndim != 1 or given[0].shape != given[1].shape:
        raise EventlabError("Sources and targets must be flat arrays of one length.")
    length, distinct = len(given[0]), None
    if length and any(end.dtype.kind not in "iu" or end.min() < 0 for end in given):
        raise EventlabError("Codes must be whole numbers from 0 up; eventlab.read takes any ids.")
    # Codes index a table, so very sparse ones are ranked first.
    if length and max(end.max() for end in given) >= min(max(4 * length, 1 << 26), 2**31 - 1):
        distinct, ranks = np.unique(
            np.concatenate(given, dtype=np.uint64, casting="unsafe"), return_inverse=True
        )
        given = ranks[:length], ranks[length:]
    ends = event_array(length, np.int32), event_array(length, np.int32)
    for start, stop in spans(length, "Numbering nodes"):
        ends[0][start:stop], ends[1][start:stop] = given[0][start:stop], given[1][start:stop]
    codes = number_in_place(*ends)
    return *ends, codes if distinct is None else distinct[codes]


def number_in_place(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Turn int32 codes into node numbers where they lie, and give the code of each node."""
    numbering = Numbering()
    numbering.apply(source, target)
    return numbering.code_of[: numbering.nodes].copy()


class Numbering:
    """The numbers given so far, for a log that comes in pieces."""

    def __init__(self) -> None:
        self.nodes = 0
        self.code_of, self._number_of = np.zeros(0, np.int32), np.zeros(0, np.int32)

    def apply(self, source: np.ndarray, target: np.ndarray) -> None:
        """Number the next events' ends where they lie."""
        for start, stop in spans(len(source), "Numbering nodes"):
            ends = source[start:stop], target[start:stop]
            codes = 1 + int(max(ends[0].max(), ends[1].max()))
            self._number_of = _with_room(self._number_of, codes)
            most = min(len(self._number_of), self.nodes + 2 * (stop - start))
            self.code_of = _with_room(self.code_of, most)
            self.nodes = _renumber(*ends, self._number_of, self.code_of, self.nodes)


def _with_room(table: np.ndarray, length: int) -> np.ndarray:
    return table if length <= len(table) else extended(table, length + length // 2)


@kernel
def _renumber(
    source: np.ndarray, target: np.ndarray, number_of: np.ndarray, code_of: np.ndarray, nodes: int
) -> int:
    # number_of holds a node's number plus one, so that 0 means unseen.
    for event in range(len(source)):
        ahead = np.uint64(min(event + 24, len(source) - 1))
        prefetch(number_of, source[ahead])
        prefetch(number_of, target[ahead])
        for end in (source, target):
            code = np.uint32(end[event])
            if number_of[code] == 0:
                code_of[nodes] = code
                nodes += 1
                number_of[code] = nodes
            end[event] = number_of[code] - 1
    return nodes
