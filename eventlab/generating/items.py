"""What a model may yield besides lone events."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Group:
    """The people of one paper, meeting or email, whose events happen at once.

    It gives an event for each ordered pair of `members`, as a paper that is read from a file does.
    With a `sender`, it gives one from the sender to each member.

    >>> import eventlab
    >>> def papers(rng):
    ...     yield Group([0, 1, 2], time=1999)
    ...     yield Group([1, 3], time=2001)
    >>> eventlab.generate(papers).group.tolist()
    [0, 0, 0, 0, 0, 0, 1, 1]
    """

    members: Sequence[int]
    _: KW_ONLY
    time: float | None = None
    sender: int | None = None


class Node:
    """The attributes of a node, or of an array of nodes, for the log's node table.

    Yield it before the node's events, since a run may end at any one. The last value stands.

    >>> import eventlab
    >>> def office(rng):
    ...     yield Node([0, 1], team=["sales", "legal"], floor=3)
    ...     yield 1, 0
    >>> eventlab.generate(office).attributes.rows()
    [('0', 'legal', 3), ('1', 'sales', 3)]
    """

    __slots__ = ("attributes", "node")

    def __init__(self, node: Any, /, **attributes: Any) -> None:
        self.node, self.attributes = _copied(node), {n: _copied(v) for n, v in attributes.items()}

    def __repr__(self) -> str:
        return f"Node({self.node!r}, **{self.attributes!r})"


def _copied(value: Any) -> Any:
    """Plain values in a list of our own, since a model may reuse its arrays."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(map(_copied, value)) if isinstance(value, list | tuple | range) else value
