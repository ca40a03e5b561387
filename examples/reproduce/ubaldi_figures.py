"""Ubaldi et al.'s Figs. 1, 2 and 4 to 6: the model's side of each."""

from study import draw, overlay

LOG_LOG = {"xscale": "log", "yscale": "log"}

#: An overlaid panel: its title; observable, curve and columns; and the axes' labels and scales.
FIRST_ROW = [
    ("(a)", ("tails", "activity_density", "x", "density"), "Activity a", "P(a)", LOG_LOG),
    ("(b)", ("tails", "degree_density", "x", "density"), "Degree k", "P(k)", LOG_LOG),
    ("(c)", ("growth", "growth", "time", "edges"), "Events t", "Edges", LOG_LOG),
    ("Nodes", ("growth", "growth", "time", "nodes"), "Events t", "Nodes", LOG_LOG),
]
TAYLOR = [
    ("(a–c)", ("taylor", "law", "mean", "sd"), "Mean degree μ", "Deviation σ", LOG_LOG),
    ("(d–f)", ("taylor", "law", "mean", "nodes"), "Mean degree μ", "Nodes averaged", LOG_LOG),
]
TOPOLOGY = [
    ("(a)", ("node_heaps", "exponents", "exponent", "density"), "Heaps exponent α", "P(α)", {}),
    (
        "(a, inset)",
        ("strengthening", "scales", "scale", "share"),
        "Constant c",
        "Share",
        {"xscale": "log"},
    ),
    ("(b)", ("tails", "weight_density", "x", "density"), "Weight w", "P(w)", LOG_LOG),
    (
        "(c)",
        ("overlap", "by_weight", "share", "from_on"),
        "Share of edges up to w",
        "Mean overlap from w on",
        {},
    ),
    (
        "(d)",
        ("overlap", "pruning", "dropped", "clustering"),
        "Share of edges dropped",
        "Clustering",
        {},
    ),
    ("(e)", ("communities", "sizes", "x", "density"), "Community size r", "P(r)", LOG_LOG),
    (
        "(f)",
        ("core_periphery", "core_shares", "core_share", "share"),
        "Core share of a pair",
        "Share of pairs",
        {},
    ),
    (
        "c(k)",
        ("clustering", "by_degree", "degree", "clustering"),
        "Degree k",
        "Clustering",
        {"xscale": "log"},
    ),
]


def _overlays(axes, results, panels):
    for ax, (title, columns, x_label, y_label, scales) in zip(axes, panels, strict=True):
        overlay(ax, results, *columns, title=title, xlabel=x_label, ylabel=y_label, **scales)


def _each(axes, sources, figure, prefix=""):
    for ax, (label, source) in zip(axes, sources.items(), strict=True):
        draw(ax, source, figure, prefix + label)


def growth(study, results):
    with study.sheet("ubaldi-1", "Ubaldi, Fig. 1: stylised facts", 3, 4) as axes:
        _overlays(axes[:4], results, FIRST_ROW)
        _each(axes[4:8], results, "strengthening.collapse", "(d–f) ")
        _each(axes[8:], results, "degree_growth.cohorts", "(g–i) ")


def taylor(study, results):
    with study.sheet("ubaldi-2", "Ubaldi, Fig. 2: Taylor's law", 1, 2) as axes:
        axes[0].plot([1, 100], [0.3, 30], ":", color="black", label="δ = 1")
        _overlays(axes, results, TAYLOR)


def radars(study, comparisons):
    title = "Ubaldi, Fig. 4: the published logs and their urns"
    with study.sheet("ubaldi-4", title, 2, 2) as axes:
        _each(axes, comparisons, "radar")


def topology(study, results):
    with study.sheet("ubaldi-5", "Ubaldi, Fig. 5: topology", 2, 4) as axes:
        _overlays(axes, results, TOPOLOGY)


def closure(study, results):
    with study.sheet("ubaldi-6", "Ubaldi, Fig. 6: old and new, open and closed", 2, 4) as axes:
        _each(axes[:4], results, "one_sided_triangles.shares", "One-sided, ")
        _each(axes[4:], results, "closure.shares", "As defined, ")
