"""The kinds of contact, the choices that make one, and the features that an option has.

A saved model refers to these by name or by position, so a change here is a new format.
"""

import numpy as np

#: An edge is old or new; its ends share a neighbour or not; and one or both may be newcomers.
KINDS = ("old_open", "old_closed", "balance", "distant", "new_target", "new_source", "both_new")
OLD_OPEN, OLD_CLOSED, BALANCE, DISTANT, NEW_TARGET, NEW_SOURCE, BOTH_NEW = range(len(KINDS))

#: An act opens with a pair that is at most two steps apart, or else with a source and then its
#: target. Others may then join it.
STAGES = ("pair", "source", "target", "join")
PAIR, SOURCE, TARGET, JOIN = range(len(STAGES))
#: A choice's number is its stage × len(KINDS) + its kind. Not all of them occur.
CHOICES = tuple(f"{stage} {kind}" for stage in STAGES for kind in KINDS)

#: Of the node that is chosen; and, with "source_" before them, of a pair's source.
NODE_FEATURES = (
    "plan",  # the degree that it is to end with
    "degree",
    "room",  # plan − degree
    "progress",  # degree / plan
    "lag",  # on the clock, since its last event
    "sent_lag",  # on the clock, since it last acted
    "turn",  # in events, since its last event
    "gain_turn",  # in events, since its last new partner
    "heat",  # its events of about the last hour
    "warmth",  # its events in about the last fiftieth of the log
    "age",  # t / its entrance
    "repeats",  # events / degree
    "sent_share",
    "size",  # its last act's size, against this one's
    "slack",  # room, less the strangers that this act has yet to bring
    "reach",  # degree, against the old partners that this act has yet to bring
)
PAIR_FEATURES = (
    "pair_lag",
    "pair_turn",  # of strangers: since their latest path of two steps was used
    "pair_heat",
    "weight",
    "direction",  # never used this way; last used the other way; last used this way
    "arc_share",
    "likeness",  # the ratio of the two plans
    "product",  # of the two plans
    "common",
    "clustering",  # what a new edge's triangles add to the final sum of local clustering
    "known",  # the share of a team that it has met
    "together",  # whether it was last addressed along with the member before it
    "bond",  # its events with the member before it
    "pair_size",  # the largest act that the pair was in, against this one
    "unmet",  # the members of a team that it has not met
    "beyond",  # the edges by which it would take itself or others past their plans
    "longest_lag",  # on the clock, since it met any one member of a team
)
FEATURES = (*NODE_FEATURES, *(f"source_{name}" for name in NODE_FEATURES), *PAIR_FEATURES)
#: A feature's value is one of this many levels, mostly two to each doubling.
LEVELS = 48

#: Classes of an act's size begin at these numbers of slots: each up to 12, then six to a doubling.
SIZES = np.unique((2 ** np.arange(0, 27, 1 / 6)).round().astype(np.int64))
#: No class of degree, and no cohort, has fewer nodes than this.
FEWEST_ALIKE = 5
