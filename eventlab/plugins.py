"""Finding generators, readers, observables, effects and targets through entry points."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Literal

from eventlab.errors import EventlabError, unknown_name

Group = Literal["generators", "readers", "observables", "effects", "targets"]


@cache
def _registered(group: Group) -> dict[str, list[EntryPoint]]:
    found: dict[str, list[EntryPoint]] = {}
    for entry in entry_points(group=f"eventlab.{group}"):
        found.setdefault(entry.name.lower(), []).append(entry)
    return found


def names(group: Group) -> list[str]:
    """The registered names, without importing anything."""
    return sorted(_registered(group))


def load(group: Group, name: str, expected: type) -> Any:
    """Import one plugin, named in any case. Its failure is an error about it alone."""
    kind = group.removesuffix("s")
    entries = _registered(group).get(name.lower())
    if not entries:
        raise unknown_name(kind, name, names(group))
    # A package that takes one of our own names must not change what that name computes.
    if len(entries) > 1:  # Only then, since finding a package's name parses its whole README.
        entries = [one for one in entries if one.dist and one.dist.name == "eventlab"] or entries
    if len({entry.value for entry in entries}) > 1:
        rivals = " and ".join(entry.value for entry in entries)
        raise EventlabError(f"Both {rivals} are registered as {kind} {name!r}. Uninstall one.")
    entry = entries[0]
    try:
        plugin = entry.load()
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        raise EventlabError(f"The {kind} {name!r} ({entry.value}) is broken. {cause}") from error
    if not isinstance(plugin, expected):
        raise EventlabError(
            f"The {kind} {name!r} ({entry.value}) is broken. It is not a {expected.__name__}."
        )
    return plugin
