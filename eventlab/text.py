"""Numbers and users' text, as they are shown to people."""

import math
import unicodedata

#: Text that a spreadsheet would run as a formula; in a CSV file, an apostrophe before it stops
#: that. A signed number, such as a phone number, runs nothing and does not match.
FORMULA = r"^\s*(?:[=@]|[+-][0-9]*[^0-9])"
#: The ids that get that apostrophe. One that starts with its own gets another, so none is mistaken.
GUARDED = f"{FORMULA}|^'"


def printable(text: object) -> str:
    r"""`text` with its control characters spelled out, so that it cannot drive a terminal.

    >>> print(printable("a\x1b[2Jb"))
    a\x1b[2Jb
    """
    return "".join(
        ascii(each)[1:-1] if unicodedata.category(each) in ("Cc", "Cf", "Cs") else each
        for each in str(text)
    )


def number(value: float | None) -> str:
    """A count in full, and any other number to about three significant digits.

    >>> [number(each) for each in (26141, 1.20422, 0.09429, 0.0, 1234.56, 2.5e-7, None)]
    ['26,141', '1.20', '0.0943', '0', '1,235', '2.5e-07', '–']
    """
    if value is None or not math.isfinite(value):
        return "–"
    if isinstance(value, int) or value == 0 or abs(value) >= 99.95:
        return f"{round(value):,}"
    return f"{value:#.3g}" if abs(value) >= 1e-4 else f"{value:.2g}"


def percent(share: float) -> str:
    """
    >>> [percent(each) for each in (0.3743, 0.0063, 0.0001, 0, 0.9991)]
    ['37%', '0.6%', '<0.1%', '0%', '>99%']
    """
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.995 <= share < 1:
        return ">99%"
    return f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"


def counted(count: int, noun: str, plural: str = "") -> str:
    """
    >>> counted(1, "node"), counted(1200, "node"), counted(2, "class", "classes")
    ('1 node', '1,200 nodes', '2 classes')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
