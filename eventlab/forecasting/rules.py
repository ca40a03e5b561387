"""Three rules of thumb that a forecast should beat."""

from typing import Any

import numpy as np

from eventlab.choice.kernels import DEGREE, PARTNERS_AT
from eventlab.forecasting.past import LAST_GOT, LAST_SENT, Pace, Past
from eventlab.runtime.kernels import kernel

RULES = {
    "recency": "the source's latest partners, either way, then the latest active nodes",
    "degree": "the most partners",
    "common_neighbours": "the most common neighbours, then the latest active nodes",
}


class Rules:
    def __init__(self, past: Past) -> None:
        self._past, self._keys = past, np.zeros((past.nodes, 2), np.int64)

    def ranks(self, chooser: int, chosen: int, unseen: int) -> np.ndarray:
        """The middle rank of `chosen` by each rule: among all nodes, and among the strangers.

        `unseen` nodes other than `chooser` are yet to appear. Every rule puts them last.
        """
        state, counts = self._past.history.state, np.zeros((2, len(RULES), 2))
        graph = state.node, state.partner, state.partner_edge
        _count_rivals(*graph, self._past.pace, chooser, chosen, self._keys, counts)
        above, level = counts[..., 0], counts[..., 1]
        return above + (level + unseen * (state.node[chosen, DEGREE] == 0) + 1) / 2


@kernel
def _count_rivals(
    node: np.ndarray,
    partner: np.ndarray,
    partner_edge: np.ndarray,
    pace: Pace,
    chooser: int,
    chosen: int,
    keys: np.ndarray,
    counts: np.ndarray,
) -> None:
    # `keys` gets 1 + each node's last event with the chooser, and their common neighbours.
    def scores(other: int) -> tuple[Any, Any, Any]:
        latest = np.int64(max(pace.last[other, LAST_SENT], pace.last[other, LAST_GOT]))
        degree = np.int64(node[other, DEGREE])
        return keys[other, 0] << 31 | latest, degree, keys[other, 1] << 31 | latest

    keys[:] = 0
    for place in range(
        node[chooser, PARTNERS_AT], node[chooser, PARTNERS_AT] + node[chooser, DEGREE]
    ):
        middle, marks = partner[place], pace.edge[partner_edge[place]]
        keys[middle, 0] = max(marks[0], marks[1])
        at = node[middle, PARTNERS_AT]
        for other in partner[at : at + node[middle, DEGREE]]:
            keys[other, 1] += 1
    own = scores(chosen)
    for other in pace.offer[: pace.offered[0]]:
        if other != chooser:
            theirs = scores(other)
            for rule in range(len(own)):
                if theirs[rule] >= own[rule]:
                    level = np.int64(theirs[rule] == own[rule])
                    counts[0, rule, level] += 1
                    counts[1, rule, level] += keys[other, 0] == 0
