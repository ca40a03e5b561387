"""Li et al.'s Figs. 1 to 6, with the model in place of their data."""

from study import draw, finish, overlay

SYMBOLS = {"phi0": "φ0", "theta": "Θ"}
LOG_LOG = {"xscale": "log", "yscale": "log"}


def _against_m(ax, table, level, label, title):
    for (value, values), marker in zip(table.items(), "os^v", strict=False):
        ax.plot(values, marker=marker, label=f"{SYMBOLS[table.columns.name]} = {value:g}")
    ax.axhline(level, color="black", linewidth=0.6, linestyle=":")
    finish(ax, xlabel="m", ylabel=label, title=title)


def _densities(ax, results, title):
    labels = {"xlabel": "Degree k", "ylabel": "P(k)", "title": title}
    overlay(ax, results, "tails", "degree_density", "x", "density", **labels, **LOG_LOG)


def links(study, result):
    with study.sheet("li-1", "Li, Fig. 1: how the model's links form", 1, 3) as (a, b, c):
        draw(a, result, "attachment.degree", "(a–b) Gains against degree")
        draw(b, result, "attachment.degree_sum", "(a–b) Their running sum")
        draw(c, result, "common_neighbours.kernel", "(c) Common neighbours")


def potentials(study, table):
    with study.sheet("li-2", "Li, Fig. 2d–f: φ of three nodes", 1, 3) as panels:
        for ax, letter, (degree, values) in zip(panels, "def", table.items(), strict=True):
            ax.plot(values, linewidth=0.7)
            ax.set(xlabel="Step", ylabel="φ", title=f"({letter}) Final degree {degree}")


def degrees(study, results):
    with study.sheet("li-3", "Li, Fig. 3: degree distributions", 1, 1) as (ax,):
        _densities(ax, results, "")
    with study.sheet("li-6", "Li, Fig. 6: the neighbours' mean degree", 1, 1) as (ax,):
        columns = ("neighbour_degree", "degree", "neighbour_degree")
        overlay(ax, results, "mixing", *columns, xlabel="Degree k", ylabel="k_nn(k)", **LOG_LOG)


def exponents(study, results, tables, shown):
    with study.sheet("li-4", "Li, Fig. 4: from sparse to dense", 2, 3) as panels:
        for row, (m, by, letter) in enumerate(zip(shown, SYMBOLS, "bc", strict=True)):
            sizes, exponent, p = panels[3 * row : 3 * row + 3]
            runs = {f"N = {size:,}": each for (its_m, size), each in results.items() if its_m == m}
            _densities(sizes, runs, f"(a) m = {m}")
            _against_m(
                exponent, tables["tails.degree_exponent", by], 2, "Degree exponent", f"({letter})"
            )
            _against_m(p, tables["tails.degree_p", by], 0.25, "Mean p", f"({letter}, inset)")


def mixing(study, results, tables):
    with study.sheet("li-5", "Li, Fig. 5: from assortative to disassortative", 1, 3) as (a, b, c):
        _against_m(a, tables["mixing.assortativity", "phi0"], 0, "Assortativity r", "(a)")
        _against_m(b, tables["mixing.assortativity", "theta"], 0, "Assortativity r", "(b)")
        c.axhline(0, color="black", linewidth=0.6, linestyle=":")
        labels = {"xlabel": "Nodes so far", "ylabel": "Assortativity r", "title": "(c)"}
        limits = {"xscale": "log", "xlim": (100, None), "ylim": (-0.5, 0.4)}
        overlay(c, results, "mixing", "history", "nodes", "assortativity", **labels, **limits)
