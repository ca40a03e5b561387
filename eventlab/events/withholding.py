"""Keeping node ids out of the record of how a log was read."""

import re
from collections.abc import Mapping
from typing import Any


def without_ids(record: Mapping[str, Any]) -> dict[str, Any]:
    """Withhold each option that may hold an id, also in the records of earlier files.

    Any column can hold ids, but a test for "> 0" names none.

    >>> without_ids({"options": {"where": ["owner in +4512, +4513", "duration > 0"]}})
    {'options': {'where': ['owner in (withheld)', 'duration > 0']}}
    """
    found = {k: without_ids(v) if isinstance(v, Mapping) else v for k, v in record.items()}
    if isinstance(options := found.get("options"), dict):
        options |= dict.fromkeys(options.keys() & {"exclude_nodes", "sheet"}, "(withheld)")
        if "where" in options:
            options["where"] = [
                re.sub(r"(?s)( (?:[=!]=|in|[<>]=?(?! 0$)) ).*", r"\1(withheld)", test)
                for test in options["where"]
            ]
    return found
