"""Showing results: in a terminal, a notebook, a page, or a folder of figures and tables.

Each kind of result has a module that registers with `summary` and `document`, and tells of it in
the pieces below. Importing this package is cheap: matplotlib and Jinja2 are loaded only to draw.
"""

from eventlab.report import measured
from eventlab.report.pieces import (
    Block,
    Document,
    Legend,
    Panel,
    Section,
    Table,
    Verbatim,
    document,
    summary,
)

__all__ = [
    "Block",
    "Document",
    "Legend",
    "Panel",
    "Section",
    "Table",
    "Verbatim",
    "document",
    "measured",
    "summary",
]
