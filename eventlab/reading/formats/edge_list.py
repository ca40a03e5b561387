"""The edge lists of NetworkX."""

import re
from collections.abc import Collection
from pathlib import Path

import polars as pl

from eventlab.errors import EventlabError
from eventlab.reading.formats.json_lines import lines_table
from eventlab.reading.table import Batch, Table

#: A line as NetworkX writes it: two ids, and a dict of the edge's attributes.
EDGE_WITH_DICT = r"^\s*([^\s,;]+)[\s,;]+([^\s,;]+)[\s,;]+(\{(?:'.*)?\})\s*$"


def edge_list_table(path: Path, top: bytes) -> Table:
    """Lines such as `7 1 {'time': 1612252800}`, as source, target and a column for each key."""
    keys = dict.fromkeys(re.findall(r"(?:\{|, )'([\w ]+)': ", top.decode()))

    def parse(line: int, block: bytes, needed: Collection[str], _: Collection[str]) -> Batch:
        lines = pl.Series(block.decode().split("\n")[:-1], dtype=pl.String)
        rows = (~lines.str.contains(r"^\s*([#%]\s.*)?$")).arg_true()
        source, target, data = lines.gather(rows).str.extract_groups(EDGE_WITH_DICT).struct.unnest()
        if data.has_nulls():
            place = f"{path.name}, line {line + rows[data.is_null().arg_true()[0]]}"
            raise EventlabError(f"{place}: this is not two ids and a dict. Mend or remove it.")
        cells = {"source": source, "target": target}
        for key in set(needed) - cells.keys():
            value = data.str.extract(rf"'{key}': ('[^']*'|[\w.]+\([^)]*\)|[^,}}]*)")
            cells[key] = value.str.replace(r"^[\w.]+\(([^,]*)\)$", "$1").str.strip_chars("'")
        frame = pl.DataFrame(cells).select(needed)
        return Batch(frame, lambda row: f"{path.name}, line {line + rows[row]}")

    return lines_table(path, top, list({"source": None, "target": None} | keys), parse)
