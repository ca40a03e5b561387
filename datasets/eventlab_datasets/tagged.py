"""Records of tagged lines, as in RIS and Web of Science's plain text. rispy parses them."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import rispy

from eventlab.errors import EventlabError

_AUTHOR_TAGS = ["AU", "A1", "AF"]


class RisParser(rispy.RisParser):
    """Some publishers write one space before the dash, where the format has two."""

    _LINE = re.compile(r"([A-Z][A-Z0-9])(?:  -|[ \t]{1,3}-(?!\S))(.*)")

    def parse_line(self, line: str) -> tuple[str | None, str]:
        found = self._LINE.match(line)
        return (found[1], found[2].strip()) if found else (None, line.strip())


def tagged_records(
    lines: Iterable[str], name: str, dialect: type[rispy.RisParser], tags: Iterable[str]
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each record's first line, and those of `tags` that it has. Authors come as lists.

    rispy would join a record that lacks its end to the next, and lose one that lacks its start.
    So it gets one whole record at a time.
    """
    start, end = dialect.START_TAG, dialect.END_TAG
    parser = dialect(
        mapping={tag: tag for tag in (start, *tags)}, list_tags=_AUTHOR_TAGS, skip_unknown_tags=True
    )

    def lacks(tag: str, line: int) -> EventlabError:
        return EventlabError(
            f"{name}, line {line}: this record has no {tag} line, so the file is cut off or "
            "damaged. Export it again."
        )

    watched, first, record = (start, end, *_AUTHOR_TAGS), 0, list[str]()
    for number, line in enumerate(lines, 1):
        line = line.removeprefix("\ufeff")  # Exports that were joined keep their marks.
        tag = parser.parse_line(line)[0] if line.startswith(watched) else None
        if tag == start:
            if record:
                raise lacks(end, first)
            first, record = number, [line]
        elif record:
            record.append(line)
            if tag == end:
                yield first, parser.parse_lines(iter(record))[0]
                record = []
        elif tag in _AUTHOR_TAGS:
            raise lacks(start, number)
    if record:
        raise lacks(end, first)
