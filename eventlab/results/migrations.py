"""Bringing what earlier releases saved up to today's format."""

import re
from collections.abc import Mapping
from typing import Any

#: In format 1, these names held the papers' own statistics.
_PAPERS_OWN = re.compile(
    r"(strengthening|common_neighbours)\.exponent|attachment\.(balance|distant|all)_(degree|out|in)"
)
#: The observables whose sentences, in format 1, asserted what had not been tested.
_UNTESTED = (
    "strengthening",
    "attachment",
    "common_neighbours",
    "overlap",
    "mixing",
    "bursts",
    "communities",
    "core_periphery",
)
UNTESTED_NOTE = (
    "The release that saved this did not test its sentences against chance. "
    "Measure the log again before quoting them."
)


def name_from_format_1(name: str) -> str:
    """Today's full name for an estimate of format 1.

    >>> name_from_format_1("strengthening.exponent"), name_from_format_1("taylor.exponent")
    ('strengthening.paper_exponent', 'taylor.exponent')
    """
    return name.replace(".", ".paper_") if _PAPERS_OWN.fullmatch(name) else name


def result_from_format_1(data: Mapping[str, Any]) -> dict[str, Any]:
    """A result's JSON in format 2: every number is kept, the papers' under `paper_` names."""
    observables = {name: _measurement(name, each) for name, each in data["observables"].items()}
    migrated = {**data, "format": 2, "observables": observables}
    if "by_type" in data:
        migrated["by_type"] = {
            name: result_from_format_1(each) for name, each in data["by_type"].items()
        }
    return migrated


def _measurement(observable: str, data: Mapping[str, Any]) -> dict[str, Any]:
    def renamed(holder: Mapping[str, Any]) -> dict[str, Any]:
        estimates = {
            name_from_format_1(f"{observable}.{name}").removeprefix(f"{observable}."): each
            for name, each in holder["estimates"].items()
        }
        return {**holder, "estimates": estimates}

    migrated: dict[str, Any] = renamed(data) | {"claims": {}}
    if data.get("null"):
        migrated["null"] = renamed(data["null"])
    if observable in _UNTESTED and data.get("findings"):
        migrated["notes"] = [*data["notes"], UNTESTED_NOTE]
    return migrated
