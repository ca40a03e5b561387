"""Reading logs.

Every input takes one path, in batches. `formats` opens it as tables, `layout` says which column is
what, `values` reads the cells, and `pipeline` makes a log of them. Importing this package is cheap.
"""

from eventlab.reading.account import describe
from eventlab.reading.api import read, read_beside
from eventlab.reading.formats.paths import files_in
from eventlab.reading.formats.records import first_records, json_records
from eventlab.reading.formats.text import first_text, open_bytes, open_text, text_blocks
from eventlab.reading.plugin import Reader, Rows, TextFile, reader

__all__ = [
    "Reader", "Rows", "TextFile", "describe", "files_in", "first_records", "first_text",
    "json_records", "open_bytes", "open_text", "read", "read_beside", "reader", "text_blocks",
]  # fmt: skip
