"""The ways to spell one id, and the spellings that have lost what told ids apart."""

from typing import cast

import polars as pl

from eventlab.errors import EventlabError
from eventlab.reading.table import Place, shown

_FLOAT = r"^(-?(?:0|[1-9][0-9]*))(?:\.0+|,00?)$"
_SCIENTIFIC = r"^-?[0-9](?:[.,][0-9]+)?[eE]\+[0-9]{2}$"
# Anchored, so that a long id of other text is passed over at its first letter.
_ROUNDED = r"^\s*-?(?:[0-9.,]+[eE]\+[0-9]{2}|[0-9]{16,}[.,]0+)\s*$"
#: An email address, and one in the forms that mail programs give it.
ADDRESS = r"[\w.+%=&#-][\w.+%=&#'-]*@[\w-]+(?:\.[\w-]+)*"
_MAILBOX = (
    rf"""^(?:(?:"[^"]*"|[^@<>;]*|{ADDRESS}) ?[<\[]|['"])?\s*(?i:mailto:|smtp:)?({ADDRESS})"""
    r"""\s*[>\]'"]?(?: ?\([^()@]*\))?[;,]?$"""
)
#: A whole number as a float, and one with full-width digits.
AS_FLOAT, FULL_WIDTH = f"{_FLOAT}|{_SCIENTIFIC}", r"^[0-9]*[０-９][0-9０-９]*$"


def usual_spelling(text: pl.Series) -> pl.Series:
    """One spelling for all that can be the same id, to compare what a user types with a log.

    >>> usual_spelling(pl.Series(["７", "7.0", "Pat <P@x.org>", "007"])).to_list()
    ['7', '7', 'p@x.org', '007']
    """
    return plain_encoding(addresses(whole_floats(plain_digits(text))))


def spelled_as(ids: pl.Series, names: pl.Series) -> pl.Series:
    """Each name as a log's `ids` have it, or null if they do not."""
    if (known := names.is_in(ids.implode())).all():
        return names
    others = ids.filter(~ids.is_in(names.implode()))
    usual = usual_spelling(others)
    first = usual.arg_unique()
    found = usual_spelling(names.set(known, None)).replace_strict(
        usual[first], others[first], default=None, return_dtype=pl.String
    )
    return names.zip_with(known, found)


def plain_digits(text: pl.Series) -> pl.Series:
    wide = text.str.contains(FULL_WIDTH).arg_true()
    return text.clone().scatter(wide, text.gather(wide).str.normalize("NFKC"))


def plain_encoding(text: pl.Series) -> pl.Series:
    """Each accent and each space in its usual encoding."""
    foreign = (text.str.len_bytes() != text.str.len_chars()).arg_true()
    usual = text.gather(foreign).str.normalize("NFC").str.replace_all("\u00a0", " ")
    return text.clone().scatter(foreign, usual)


def addresses(text: pl.Series) -> pl.Series:
    """Each email address without its display name, in lower case. Other text stays.

    >>> addresses(pl.Series(['"Lee, Pat" <P@x.org>', "@Pat", "p@x.org (Pat)"])).to_list()
    ['p@x.org', '@Pat', 'p@x.org']
    """
    if not text.str.contains("@", literal=True).any():
        return text
    rows = text.str.contains(r"""[\p{Lu}\s<'";,:]""").arg_true()
    found = text.gather(rows).str.extract(_MAILBOX).str.to_lowercase()
    return text.clone().scatter(rows, found.fill_null(text.gather(rows)))


def whole_floats(text: pl.Series) -> pl.Series:
    """Whole numbers that were saved as floats, spelled as integers. Other text stays.

    >>> whole_floats(pl.Series(["7.0", "1e+05", "1e3", "007"])).to_list()
    ['7', '100000', '1e3', '007']
    """
    text = text.str.replace(_FLOAT, "$1")
    if len(rows := text.str.contains(_SCIENTIFIC).arg_true()):
        numbers = _as_floats(text.gather(rows))
        spelled = numbers.cast(pl.Int64, strict=False).cast(pl.String)
        text = text.scatter(rows, spelled.zip_with(numbers % 1 == 0, text.gather(rows)))
    return text


def _as_floats(text: pl.Series) -> pl.Series:
    return text.str.replace(",", ".").cast(pl.Float64)


def refuse_rounded(labels: pl.Series, place: Place) -> None:
    if not len(labels) or (cast(str, labels.min()) >= "A" and cast(str, labels.max()) < "~"):
        return  # All start with a letter.
    suspects = labels.str.contains(_ROUNDED).arg_true()
    if not len(suspects):
        return
    text = labels.gather(suspects).str.strip_chars()
    numeric = text.str.contains(AS_FLOAT)
    suspects, text = suspects.filter(numeric), text.filter(numeric)
    size = _as_floats(text).abs()
    digits = text.str.replace(r"[eE].*", "").str.count_matches(r"\d")
    # R writes 100000 as 1e+05, which is exact. A spreadsheet's 4.47912E+11 is not.
    short = (digits <= 3) & (size < 1e11) & text.str.contains("e")
    lossy = (size >= 2.0**53) | ~(short | (size < 10.0 ** digits.cast(pl.Float64)))
    if lossy.any():
        row = cast(int, lossy.arg_true()[0])
        raise lost_digits(text[row], place(suspects[row]))


def refuse_fifteen_digits(ids: pl.Series, name: str) -> None:
    """Refuse long ids that a spreadsheet has cut to 15 digits and filled with zeros."""
    long = ids.filter(ids >= 10**15 if ids.dtype.is_integer() else ids.str.len_bytes() > 15)
    long = long.head(10_000).cast(pl.String)
    long = long.filter(long.str.contains(r"^[1-9][0-9]+$"))
    cut = long.filter(long.str.contains(r"^[0-9]{15}0+$") & ~long.str.contains(r"^[0-9]{9}0+$"))
    # Six such zeros are one chance in a million.
    if len(cut) >= 0.4 * len(long) and (cut.str.len_bytes() - 15).sum() >= 6:
        raise lost_digits(cut[0], name)


def lost_digits(value: object, place: str) -> EventlabError:
    return EventlabError(
        f"{place}: the id {shown(value)} was stored as a float and has lost digits, so different "
        "nodes may have merged. Export the ids again, as text."
    )
