"""The past as one source sees it at one moment."""

import numpy as np

from eventlab.choice.attributes import Attributes
from eventlab.choice.kernels import DEGREE, PARTNERS_AT
from eventlab.forecasting import features, proposals
from eventlab.forecasting.past import OWN, Past
from eventlab.forecasting.surroundings import PROPOSED, empty_near, survey

#: Up to this many nodes, all are scored.
FEW_NODES = 2000
_MOST_ATTRIBUTES = 8


def attribute_codes(past: Past) -> dict[str, np.ndarray]:
    """For each categorical column of the node table, a code for the log's nodes and its own."""
    if past.log.node_table is None:
        return {}
    attributes = Attributes(past.log, silent=True)
    return {name: attributes.codes(name) for name in attributes.categorical()[:_MOST_ATTRIBUTES]}


class Viewpoint:
    """Call `look`, and then ask about options. Each thread needs one of its own."""

    def __init__(self, past: Past, codes: dict[str, np.ndarray]) -> None:
        self.past, self._codes = past, codes
        self.width = len(features.NAMES) + len(codes)
        self._near, self._totals = empty_near(0), np.zeros(8)

    def look(self, chooser: int, time: float) -> None:
        past, state = self.past, self.past.history.state
        if len(self._near.value) < len(state.node):
            self._near = empty_near(len(state.node))
        self.chooser, self.time = chooser, time
        ends = state.source, state.target
        survey(*ends, state.node, state.partner, past.pace, chooser, past.now, self._near)

    def features(self, options: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """A row for each option. A node that has had no event looks like any other newcomer."""
        past, state, chooser = self.past, self.past.history.state, self.chooser
        x = np.empty((len(options), self.width), np.float32) if out is None else out
        edges = past.history.edges(chooser, options)
        known = state.node, state.edge, past.pace, self._near.value, past.now, float(self.time)
        features.describe(*known, chooser, options, edges, x)
        for column, code in enumerate(self._codes.values(), len(features.NAMES)):
            own = code[chooser] if chooser < len(code) else -1
            alike = code.take(options, mode="clip") == own
            x[:, column] = (
                alike & (own >= 0) & (past.pace.last[options, OWN] > 0) & (options < len(code))
            )
        return x

    def draw(self, chosen: int, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chosen option and a few rivals, with the offsets that correct for their drawing."""
        past, state = self.past, self.past.history.state
        proposals.weigh(past.pace, self.chooser, self._near, self._totals)
        options, offsets = np.empty(len(chances) + 1, np.int64), np.zeros(len(chances) + 1)
        chosen = chosen if past.pace.last[chosen, OWN] else past.nodes
        known = state.source, state.target, past.pace, self._near, past.now
        count = proposals.draw(*known, self.chooser, chosen, past.nodes, chances, options, offsets)
        return options[:count], offsets[:count]

    def short_list(self, length: int = 300) -> tuple[np.ndarray, np.ndarray]:
        """The nodes that have appeared and might be chosen, and how many nodes each stands for.

        In a large log these are the partners, the near, the recent and the busy, about `length` of
        each, for themselves; and as many others, evenly spaced, for all the rest.
        """
        past, state, near = self.past, self.past.history.state, self._near
        offer = past.pace.offer[: past.pace.offered[0]]
        if len(offer) <= max(FEW_NODES, 6 * length):
            offer = offer[offer != self.chooser].astype(np.int64)
            return offer, np.ones(len(offer))
        proposals.weigh(past.pace, self.chooser, near, self._totals)
        listed = near.listed[: near.length[0]]
        chance = near.value[listed, PROPOSED]
        nearest = listed[np.argsort(-chance, kind="stable")[: min(2 * length, (chance > 0).sum())]]
        at, degree = state.node[self.chooser, [PARTNERS_AT, DEGREE]]
        lags = np.r_[np.geomspace(1, past.now, length), np.linspace(1, past.now, length // 2)]
        events = past.now - np.rint(lags).astype(np.int64)
        parts = [nearest, state.partner[at : at + degree][-length:], state.target[events]]
        sure = np.unique(np.concatenate(parts + [state.source[events]] * (not past.log.bipartite)))
        sure = sure[sure != self.chooser]
        rest = offer[:: len(offer) // length]
        rest = rest[(rest != self.chooser) & ~np.isin(rest, sure)]
        is_offered = not past.log.bipartite and past.pace.last[self.chooser, OWN] > 0
        others = (len(offer) - len(sure) - is_offered) / max(len(rest), 1)
        return np.r_[sure, rest], np.r_[np.ones(len(sure)), np.full(len(rest), others)]
