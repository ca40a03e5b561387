"""A log as a series of acts: a contact, a message to many, or a team whose members all meet."""

from typing import NamedTuple

import numpy as np

from eventlab.network import Network
from eventlab.twins.model import Shape

#: Groups are teams if this share of events lie in groups that hold all their members' pairs.
_MOSTLY = 0.9


class Acts(NamedTuple):
    shape: Shape
    #: Each act's first event, and its first slot. `starts` ends with the number of slots.
    first: np.ndarray
    starts: np.ndarray
    #: Each slot's source, and the member that it brings.
    truth: np.ndarray


def find_acts(network: Network) -> Acts:
    """Without groups, a message is one source's run of different targets at one time.

    >>> from eventlab import EventLog
    >>> log = EventLog.from_codes([0, 0, 0, 1], [1, 2, 1, 0], time=[5, 5, 6, 6])
    >>> find_acts(Network(log)).first.tolist()
    [0, 2, 3]
    """
    log = network.log
    ends = np.column_stack([log.source, log.target])
    opens_group = np.ones(len(log), bool)
    if log.group is not None:
        opens_group = _changes(log.group)
        if not log.bipartite and (teams := _teams(network, ends, opens_group)):
            return teams
    elif log.time is not None and (log.directed or log.bipartite):
        opens_group = _changes(log.time)
    opens = opens_group | _changes(log.source)
    # A target that comes again opens another message.
    again = np.ones(len(log), bool)
    again[np.unique(opens.cumsum() * log.nodes + log.target, return_index=True)[1]] = False
    first = np.flatnonzero(opens | again)
    continued = None if log.group is None else round(1 - float(opens_group[first].mean()), 4)
    shape = Shape(log.directed, log.bipartite, "messages", continued)
    return Acts(shape, first, np.append(first, len(log)), ends)


def events_of(shape: Shape, slots: np.ndarray) -> np.ndarray:
    """The events of acts with so many slots."""
    if shape.acts == "messages":
        return slots
    return slots * (slots + 1) // (1 if shape.acts == "teams, both ways" else 2)


def _changes(values: np.ndarray) -> np.ndarray:
    return np.append(True, values[1:] != values[:-1])


def _teams(network: Network, ends: np.ndarray, opens: np.ndarray) -> Acts | None:
    """A team gathers from its core: those who have met most of the others come first."""
    log, edges = network.log, network.edges
    group, first = opens.cumsum() - 1, np.flatnonzero(opens)
    _, listed, seat = np.unique(group[:, None] * log.nodes + ends, True, True)
    team, member = group[listed // 2], ends.ravel()[listed]
    unmet = np.bincount(seat.ravel(), (edges.first[edges.of_event] >= first[group]).repeat(2))
    member = member[np.lexsort([listed, network.entrance[member] > first[team], unmet, team])]
    slots, events = np.bincount(team) - 1, np.bincount(group)
    for acts in ("teams, both ways", "teams"):
        shape = Shape(log.directed, False, acts, 0.0)
        whole = events == events_of(shape, slots)
        # The last group may have been cut short, however large it is.
        if events[:-1][whole[:-1]].sum() >= _MOSTLY * first[-1] > 0:
            leads = _changes(team)
            truth = np.column_stack([member[leads][team], member])[~leads]
            if not whole[-1]:  # It would be replayed in full.
                first, slots, truth = first[:-1], slots[:-1], truth[: -slots[-1]]
            if events[whole].max() > 1:
                return Acts(shape, first, np.append(0, slots.cumsum()), truth)
    return None
