"""Estimates in words and in tables."""

import math
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from functools import cache
from typing import TYPE_CHECKING

from eventlab.defaults import NULL_REPLICAS
from eventlab.errors import EventlabError
from eventlab.report.pieces import Prose, Table
from eventlab.text import counted, number

if TYPE_CHECKING:
    from eventlab.observables import Observable
    from eventlab.results.claim import Claim
    from eventlab.results.measurement import Estimate, NullBand

LIMITS = {None: "", "at most": " (only an upper limit)", "at least": " (only a lower limit)"}


def shown(estimate: Estimate | None) -> str:
    """An estimate with its error, both to the same decimal place.

    >>> from eventlab import Estimate
    >>> [shown(Estimate(*each)) for each in [(1.49612, 0.1034), (0.09429, 0.0012), (26141,)]]
    ['1.50 ± 0.10', '0.0943 ± 0.0012', '26,141']
    """
    if estimate is None or estimate.value is None:
        return "–"
    value, error = estimate.value, estimate.error
    if not error:
        return number(value) + LIMITS[estimate.limit]
    decimals = min(max(1 - math.floor(math.log10(abs(error))), 0), 6)
    return f"{value:z,.{decimals}f} ± {error:,.{decimals}f}{LIMITS[estimate.limit]}"


def verdict(name: str, claim: Claim, asserts: str = "") -> Prose:
    """A claim in words.

    >>> from eventlab import Claim
    >>> print(verdict("bursty", Claim(False, 0.4, "times", replicas=4), "gaps are uneven"))
    Claim “bursty” (gaps are uneven): not shown; p = 0.4 against 4 replicas of the null “times”.
    """
    subject = f"Claim “{name}”" + (f" ({asserts})" if asserts else "")
    if claim.holds is None:
        return Prose(
            f"{subject}: this log cannot say" + (f"; {claim.reason}." if claim.reason else ".")
        )
    evidence = []
    if claim.p is not None:
        evidence.append("p < 0.001" if claim.p < 0.001 else f"p = {claim.p:.2g}")
    if claim.replicas:
        evidence.append(
            f"against {counted(claim.replicas, 'replica')} of the null “{claim.against}”"
        )
    elif claim.against:
        evidence.append(
            "by the errors" if claim.against == "errors" else f"against “{claim.against}”"
        )
    said = ["holds" if claim.holds else "not shown", " ".join(evidence), claim.reason]
    return Prose(f"{subject}: {'; '.join(filter(None, said))}.")


def band_name(null: NullBand) -> str:
    """Too few replicas cannot make a band that a further one leaves only one time in 20."""
    within = f" within {null.within}" if null.within else ""
    return f"“{null.name}” null{within}, {'95%' if null.replicas >= NULL_REPLICAS else 'range'}"


@cache
def declared(name: str) -> Observable | None:
    """The observable of this name. A saved result may hold one that is not installed here."""
    from eventlab import observables

    try:
        return observables.find(name)
    except EventlabError:
        return None


def meaning(name: str) -> str:
    """A few words for an estimate such as "closure.old_open", where its observable gives any."""
    observable, _, estimate = name.partition(".")
    found = declared(observable)
    return Prose(described(found.estimates, estimate) if found else "")


def described(meanings: Mapping[str, str], name: str) -> str:
    """The meaning of a name, which may be declared by a pattern such as "assortativity_*"."""
    matches = (each for pattern, each in meanings.items() if fnmatchcase(name, pattern))
    return meanings.get(name) or next(matches, "")


def side_by_side(
    sides: Mapping[str, Mapping[str, Estimate]],
    names: Iterable[str] | None = None,
    caption: str = "",
) -> Table:
    """A column for each side, and a row for each of `names` (by default, all) that any side has."""
    if names is None:
        names = dict.fromkeys(name for estimates in sides.values() for name in estimates)
    rows = [[name, *(shown(each.get(name)) for each in sides.values())] for name in names]
    rows = [row for row in rows if set(row[1:]) != {shown(None)}]
    return Table(["estimate", *sides], rows, "l" + "r" * len(sides), caption)


def listed(items: Iterable[str]) -> str:
    """
    >>> listed("a"), listed("ab"), listed("abc")
    ('a', 'a and b', 'a, b and c')
    """
    *most, last = items
    return f"{', '.join(most)} and {last}" if most else last


def capital(text: str) -> str:
    """`text` with a capital, unless it opens with a symbol or a name.

    >>> capital("hubs avoid hubs"), capital("β is 0.5"), capital("a.csv differs")
    ('Hubs avoid hubs', 'β is 0.5', 'a.csv differs')
    >>> capital("partners' degrees")
    "Partners' degrees"
    """
    word = text.partition(" ")[0].rstrip(",:;").replace("-", "").replace("'", "")
    is_word = word.isascii() and word.isalpha() and (len(word) > 1 or word == "a")
    return text[0].upper() + text[1:] if is_word else text


def sentence(text: str) -> Prose:
    return Prose(capital(text) + ("" if text.endswith((".", "?", "!")) else "."))
