"""Whether partners are alike in an attribute (Newman 2003, Physical Review E 67, 026126)."""

from typing import TYPE_CHECKING, Any

import numpy as np

from eventlab.errors import Unsupported
from eventlab.estimators.errors import node_jackknife
from eventlab.network import Graph
from eventlab.network.leave_one_out import Sum, edge_sum, over_partners
from eventlab.results.measurement import Estimate

if TYPE_CHECKING:
    import polars as pl

#: Whole numbers with up to this many values may be codes, such as those of departments.
_MOST_CODES = 50


def readings(column: pl.Series) -> dict[str, bool]:
    """The ways to read a column: a suffix for the name of each, and whether it is as numbers.

    >>> import polars as pl
    >>> readings(pl.Series(["a", "b"])), readings(pl.Series([1, 2, 3]))
    ({'': False}, {'': True, '_classes': False})
    """
    if not (column.dtype.is_numeric() or column.dtype.is_temporal()):
        return {"": False}
    distinct = column.drop_nulls().unique().to_physical().cast(float).drop_nans()
    whole = column.dtype.is_numeric() and (distinct == distinct.floor()).all()
    # Of two values, both readings give the same r.
    return (
        {"": True, "_classes": False} if whole and 2 < len(distinct) <= _MOST_CODES else {"": True}
    )


def assortativity_by(
    graph: Graph, column: pl.Series, numeric: bool, *, error: bool = True
) -> Estimate:
    """r over the edges whose ends both have a value.

    For numbers it is Pearson's. For classes it is (Σ e_cc − Σ a_c²)/(1 − Σ a_c²), where e_cc is the
    share of edges within class c, and a_c its share of the ends of edges.
    """
    column = column.fill_nan(None) if column.dtype.is_float() else column
    coded = column.to_physical() if numeric else column.rank("dense")
    values = coded.cast(float).to_numpy()
    known = np.isfinite(values)
    part = graph if known.all() else graph.with_edges(known[graph.source] & known[graph.target])
    if not part.edges:
        raise Unsupported("needs an edge whose ends both have a value")
    linked = part.degree > 0
    part, values = (part, values) if linked.all() else (part.with_nodes(linked), values[linked])
    if values.min() == values.max():
        raise Unsupported("needs values that differ")
    if not numeric and np.bincount(values.astype(int)).max() == 1:
        raise Unsupported("needs a value that two nodes share")
    formula = pearson if numeric else _agreement
    sums = _number_sums(part, values) if numeric else _class_sums(part, values.astype(int))
    value = float(np.clip(formula(*(total for total, _ in sums)), -1, 1))
    return Estimate(value, node_jackknife(formula, *sums, graph=part) if error else None)


def pearson(count: Any, total: Any, squares: Any, products: Any) -> Any:
    """From sums over both directions of each edge. NaN where only rounding makes ends differ."""
    spread = count * squares - total**2
    return (count * products - total**2) / np.where(spread > 1e-12 * total**2, spread, np.nan)


def _number_sums(graph: Graph, values: np.ndarray) -> list[Sum]:
    values = values - np.average(values, weights=graph.degree)
    values /= np.abs(values).max()
    degree, partners = graph.degree.astype(float), over_partners(graph, values)
    return [
        (degree.sum(), 2 * degree),
        ((degree * values).sum(), degree * values + partners),
        ((degree * values**2).sum(), degree * values**2 + over_partners(graph, values**2)),
        ((values * partners).sum(), 2 * values * partners),
    ]


def _agreement(edges: Any, within: Any, squares: Any) -> Any:
    expected = squares / (2 * edges) ** 2
    return (within / edges - expected) / np.where(expected < 1 - 1e-12, 1 - expected, np.nan)


def _class_sums(graph: Graph, kind: np.ndarray) -> list[Sum]:
    """Edges; those within a class; and the sum over classes of their squared number of ends."""
    degree, ends = graph.degree.astype(float), np.bincount(kind, graph.degree)
    within = edge_sum(graph, (kind[graph.source] == kind[graph.target]).astype(float))
    # A class that has A ends and loses d of them takes 2·A·d − d² from the squares. A node's own
    # class loses its degree, and every class one end for each partner that the node has in it.
    node, partner = np.append(graph.source, graph.target), np.append(graph.target, graph.source)
    key, count = np.unique(node.astype(np.int64) * len(ends) + kind[partner], return_counts=True)
    squared = np.bincount(key // len(ends), count.astype(float) ** 2, graph.nodes)
    squared += degree * (degree + 2 * within[1])
    lost = 2 * (degree * ends[kind] + over_partners(graph, ends[kind])) - squared
    return [(graph.edges, degree), within, ((ends**2).sum(), lost)]
