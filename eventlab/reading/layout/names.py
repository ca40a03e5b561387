"""What the usual names of columns mean."""

import re
from functools import lru_cache

#: Names that go together, as source and target.
PAIRS = [
    ("source", "target"), ("source", "destination"), ("src", "dst"), ("src", "tgt"),
    ("src", "dest"), ("src", "trg"), ("from", "to"), ("sender", "receiver"),
    ("sender", "recipient"), ("sender", "addressee"), ("caller", "callee"), ("caller", "called"),
    ("calling", "called"), ("origin", "destination"), ("i", "j"), ("u", "v"), ("ego", "alter"),
    ("user", "mention"), ("user", "mentioned"), ("follower", "followee"), ("citing", "cited"),
    ("rater", "ratee"), ("anumber", "bnumber"), ("aparty", "bparty"),
]  # fmt: skip
SOURCES = {source for source, _ in PAIRS}
TARGETS = {target for _, target in PAIRS}
#: Names of two kinds of node: who acts, and on what.
ACTORS = {"user", "customer", "editor", "viewer", "reviewer", "buyer", "visitor", "listener"}
ITEMS = {
    "item", "movie", "film", "product", "page", "article", "book", "song", "track", "artist",
    "video", "game", "business", "venue", "tag", "hashtag", "subreddit", "repo", "course",
}  # fmt: skip
ROLES = ((SOURCES, TARGETS), (ACTORS, ITEMS))

#: Names of a moment, and of a period that an exact moment beside it overrules.
TIMES = {
    "time", "timestamp", "ts", "t", "datetime", "createdat", "created", "unixtime", "unixts",
    "epoch", "when", "sentat", "starttime", "eventtime", "timestep", "step", "timeutc",
    "elapsed", "elapsedtime", "timeelapsed", "elapsedseconds", "secondselapsed",
}  # fmt: skip
PERIODS = {
    "date", "day", "week", "month", "year", "publicationyear", "publicationdate", "pubyear", "py",
}  # fmt: skip
#: The most that a part of a date can be.
DATE_PARTS = {"day": 31, "week": 53, "month": 12}
CLOCK_PARTS = ("hour", "minute", "second")
WEIGHTS = {"weight", "w", "count", "n", "freq", "frequency", "strength", "value", "total"}
MEMBERS = {"author", "authors", "member", "members", "participants", "mentions", "recipients", "au"}
#: What people belong to or choose, and do not meet.
THINGS = {
    "paper", "article", "publication", "work", "doi", "group", "meeting", "event", "email",
    "message", "thread", "item", "product", "movie", "page", "project",
}  # fmt: skip

_MEASURE = re.compile(
    r"duration|length|size|bytes|amount|cost|price|rating|score|index|unnamed"
    r"|phone|number|id$|^row$|^no$"
)
_NO_NODE = re.compile(
    r"volume|^vol$|issue$|^(start|end|first|last)?pages?(start|end|count)?$|^[be]p$|year$|^age\d?$"
    r"|(?<!ac)count$|^(times)?cited|citations|duration|amount|price|rating|score|^(hour|minute|second)s?$"
)
_FILLER = re.compile(r"(?<=.)(node|user|screen)?(id|name|number|no|node|user|address)$")


@lru_cache(1 << 10)
def key(name: str) -> str:
    """A name without its case, punctuation or unit.

    >>> key("Time (s)"), key("created_at")
    ('time', 'createdat')
    """
    return re.sub(r"[\W_]", "", re.sub(r"(?<=.)[(\[].*[)\]]", "", name)).casefold()


def end_key(name: str) -> str:
    """
    >>> end_key("FromNodeId"), end_key("caller_number"), end_key("A number")
    ('from', 'caller', 'anumber')
    """
    plain = key(name)
    return plain if plain in SOURCES | TARGETS else _FILLER.sub("", plain)


def is_measure(name: str) -> bool:
    """Whether the name says that the column's numbers are not times."""
    return key(name) in WEIGHTS or bool(_MEASURE.search(key(name)))


def is_no_node(name: str) -> bool:
    """Whether the name says that the column holds something else than nodes."""
    return key(name) in TIMES | PERIODS | WEIGHTS or bool(_NO_NODE.search(key(name)))


def are_two_modes(source: str, target: str) -> bool:
    """
    >>> are_two_modes("userId", "movieId"), are_two_modes("user", "mention")
    (True, False)
    """
    ends = {end_key(source), end_key(target)}
    return bool(ends & ACTORS and ends & ITEMS)


def is_known(name: str) -> bool:
    return end_key(name) in SOURCES | TARGETS or key(name) in TIMES | PERIODS | WEIGHTS | MEMBERS
