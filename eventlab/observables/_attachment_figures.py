"""The figures of `attachment`, which vary with what the log supports."""

from collections.abc import Mapping, Sequence

from eventlab.results.measurement import Figure, Series
from eventlab.text import number

KINDS = ("balance", "distant", "all")
#: What links do for a node in each role, and the size that this is measured against.
ROLES = {
    "degree": ("are gained", "degree"),
    "out": ("are made", "out-degree"),
    "in": ("are received", "in-degree"),
}

OFFER = Figure(
    "offer",
    "Balance links for each second neighbour on offer",
    curve="offer",
    x="size",
    series=(Series("per_offer"),),
    x_label="Degree k",
    y_label="Relative gains per second neighbour",
    caption="A hub has more second neighbours, so it gains more balance links even if nobody seeks "
    "it out. This divides that away: a level line means no further preference for hubs.",
)


def kernels(role: str, one_window: Mapping[str, float]) -> list[Figure]:
    """The kernel and its running sum, for the kinds that have a one-window exponent here."""
    verb, size = ROLES[role]
    readings = ", ".join(f"{kind} {number(value)}" for kind, value in one_window.items())
    return [
        Figure(
            role,
            f"Attachment by {size}",
            curve=role,
            x="size",
            series=tuple(
                each
                for kind in one_window
                for each in (Series(kind, kind), Series(f"{kind}_fit", style="fit"))
            ),
            x_label=f"{size.capitalize()} k",
            y_label="Relative rate of links Π(k)",
            caption=f"How the rate at which links {verb} grows with {size}. A slope of 0 is "
            "indifference, and 1 is linear. This is the paper's kernel, in which every node is a "
            "rival: a hub has more second neighbours, so balance links look steep in any log.",
        ),
        Figure(
            f"{role}_sum",
            f"Cumulative attachment by {size}",
            curve=role,
            x="up_to",
            series=tuple(Series(f"{kind}_sum", kind) for kind in one_window),
            x_label=f"{size.capitalize()} k",
            y_label="Running sum κ(k)",
            caption="The running sum of Π has slope α + 1. Read that way from a single window, as "
            f"Li et al. do, α is: {readings}.",
        ),
    ]


def types(series: Sequence[Series]) -> Figure:
    return Figure(
        "types",
        "Attachment by type of link",
        curve="types",
        x="size",
        series=tuple(series),
        x_label="Degree k in the whole log",
        y_label="Relative rate of links Π(k)",
        caption="Each edge has the type of its first event. The types share one scale, so a higher "
        "curve means more links of that type for nodes of that degree.",
    )
