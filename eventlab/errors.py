"""What eventlab raises when the cause lies with the input, not with a bug."""

from collections.abc import Iterable
from difflib import get_close_matches


class EventlabError(ValueError):
    """A mistake that the user can mend. The message names the cause and the fix."""


class Unsupported(Exception):
    """The log cannot support an estimate. The message is the reason, in plain words."""


class UnknownName(EventlabError, KeyError):
    """A name that does not exist. It is a `KeyError`, so that a mapping can raise it."""

    def __str__(self) -> str:
        return str(self.args[0])


def unknown_name(kind: str, name: str, known: Iterable[str]) -> UnknownName:
    """The error for a name that does not exist, suggesting the nearest one that does.

    >>> print(unknown_name("observable", "tailor", ["growth", "taylor"]))
    There is no observable 'tailor'. Did you mean 'taylor'?
    """
    choices = list(known)
    if nearest := get_close_matches(str(name).lower(), choices, n=1):
        advice = f"Did you mean {nearest[0]!r}?"
    elif choices:
        advice = f"Choose from: {', '.join(choices)}."
    else:
        advice = "There are none to choose from."
    return UnknownName(f"There is no {kind} {name!r}. {advice}")
