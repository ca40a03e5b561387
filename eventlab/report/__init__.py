"""Showing results: in a terminal, a notebook, a page, or a folder of figures and tables.

A result subclasses `Reportable` and describes itself with the pieces in `document`. Importing
this package is cheap: matplotlib and Jinja2 are loaded only when something is drawn.
"""

from eventlab.report.document import Block, Document, Legend, Panel, Section, Table
from eventlab.report.reportable import Reportable

__all__ = ["Block", "Document", "Legend", "Panel", "Reportable", "Section", "Table"]
