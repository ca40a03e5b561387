"""The ways to spell one id."""

import polars as pl

_FLOAT = r"^(-?(?:0|[1-9][0-9]*))(?:\.0+|,00?)$"
_SCIENTIFIC = r"^-?[0-9](?:[.,][0-9]+)?[eE]\+[0-9]{2}$"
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
        numbers = as_floats(text.gather(rows))
        spelled = numbers.cast(pl.Int64, strict=False).cast(pl.String)
        text = text.scatter(rows, spelled.zip_with(numbers % 1 == 0, text.gather(rows)))
    return text


def as_floats(text: pl.Series) -> pl.Series:
    return text.str.replace(",", ".").cast(pl.Float64)
