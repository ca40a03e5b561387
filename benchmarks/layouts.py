"""A table of `time, source, target`, saved in the layout of each reader and format.

Run as a script, it prints the CPU time of the readers of records at two sizes, and beside it that
of polars reading only the same fields of the JSON.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import eventlab

DAY = (pl.date(2000, 1, 1) + pl.duration(days=pl.col("time") * 365 // pl.len())).cast(pl.String)
ENDS = pl.col("source").cast(pl.String), pl.col("target").cast(pl.String)


def _plain(table, path, separator=" "):
    table.write_csv(path, include_header=False, separator=separator)


def _daily(table, folder):
    folder.mkdir()
    for (day,), part in table.with_columns(time=DAY).group_by("time"):
        _plain(part.drop("time"), folder / f"timed-net-{day}.dat")


def _papers(table, folder):
    """One, two and three authors in turn: pairs alone would be read as a table."""
    authors = pl.concat_list(*ENDS, ENDS[0].shift(1, fill_value="0"))
    lines = table.select(day=DAY, line=authors.list.head(pl.col("time") % 3 + 1).list.join("\t"))
    folder.mkdir()
    for (day,), part in lines.group_by("day"):
        _plain(part.drop("day"), folder / f"{day}.txt")


def _aps(table, folder):
    """A file for each article, so each holds ten rows' authors to keep the files few."""
    people = pl.concat_list(pl.struct(name=end) for end in ENDS)
    rows = table.select(date=DAY, authors=people, paper=pl.col("time") // 10).head(len(table) // 38)
    articles = rows.group_by("paper").agg(pl.col("date").first(), pl.col("authors").explode())
    folder.mkdir()
    for number, line in enumerate(articles.write_ndjson().splitlines()):
        (folder / f"{number}.json").write_text(line)


def _unwanted(count):
    """Fields that no reader needs: texts, numbers, flags and small objects in turn."""
    kinds = (
        pl.format('Some "words" about {}, as long as a short sentence or a link is', "time"),
        pl.col("time"),
        pl.lit(False),
        pl.struct(name=ENDS[0], score=pl.col("time") / 7, indices=pl.concat_list("time", "time")),
    )
    return {f"other_field_{n}": kinds[n % len(kinds)] for n in range(count)}


def _tweets(table, path, extra=0):
    mentions = pl.concat_list(pl.struct(id_str=ENDS[1], **_unwanted(extra // 8)))
    table.select(
        id_str=pl.col("time").cast(pl.String),
        created_at=pl.from_epoch(pl.col("time") + 10**9).dt.strftime("%a %b %d %T +0000 %Y"),
        user=pl.struct(id_str=ENDS[0], **_unwanted(extra)),
        entities=pl.struct(user_mentions=mentions),
        **_unwanted(extra),
    ).write_ndjson(path)


def _openalex(table, path, extra=0):
    authorships = pl.concat_list(
        pl.struct(author=pl.struct(id="A" + end), **_unwanted(extra // 4)) for end in ENDS
    )
    works = table.select(
        id=pl.format("W{}", "time"),
        publication_date=DAY,
        authorships=authorships,
        **_unwanted(extra),
    )
    works.write_parquet(path) if path.suffix == ".parquet" else works.write_ndjson(path)


def _records(template, heading=""):
    """A tenth as many records as rows. `template` takes two people, a year and a number."""

    def write(table, path):
        year = 1990 + pl.col("time") * 30 // pl.len()
        texts = table.head(len(table) // 10).select(pl.format(template, *ENDS, year, "time"))
        path.write_text(heading + "".join(texts.to_series()))

    return write


_WORDS = "Some words of an abstract or a letter. " * 25
_scopus = _records(
    f'"{{}};{{}};",{{}},2-s2.0-{{}},"{_WORDS}"\n', "Author(s) ID,Year,EID,Abstract\n"
)
_wos = _records(f"J\tA, {{}}; A, {{}}\t{{}}\tWOS:{{}}\t{_WORDS}\t\n", "PT\tAF\tPY\tUT\tAB\n")
_ris = _records(
    f"TY  - JOUR\nAU  - A, {{}}\nAU  - A, {{}}\nPY  - {{}}\nDO  - 10.1/{{}}\n"
    f"AB  - {_WORDS}\nER  - \n"
)
_mbox = _records(
    "From - Thu Jan 28 09:00:00 2021\nFrom: Pat <p{}@x.org>\nTo: Bo <p{}@x.org>\n"
    f"Date: 28 Jan {{}} 09:00:00 +0100\nMessage-ID: <{{}}@x.org>\n\n{_WORDS}\n\n"
)


def _full(write, extra):
    """Records of about 3 kB, as real ones are. A tenth as many, to keep the file small."""
    return lambda table, path: write(table.head(len(table) // 10), path, extra)


def _nested(table, path):
    ends = {"from": pl.struct(id="source"), "to": pl.struct(id="target")}
    table.select("time", **ends).write_ndjson(path)


def _tables(table, folder):
    folder.mkdir()
    for (day,), part in table.with_columns(day=DAY).group_by("day"):
        part.drop("day").write_csv(folder / f"{day}.csv")


def _workbook(table, path):
    """A tenth of the rows, since a sheet holds only a million."""
    table.head(len(table) // 10).write_excel(path)


def _simplices(table, folder):
    folder.mkdir()
    _plain(table.select(pl.repeat(2, pl.len())), folder / "log-nverts.txt")
    _plain(table.select(pl.concat_list("source", "target").explode()), folder / "log-simplices.txt")
    _plain(table.select("time"), folder / "log-times.txt")


def _konect(table, path):
    with path.open("wb") as file:
        file.write(b"% asym positive\n")
        file.flush()
        _plain(table.select("source", "target", pl.lit(1), pl.col("time") + 10**9), file)


#: Each layout's file or folder, and how to write it.
LAYOUTS = {
    "parquet": ("log.parquet", pl.DataFrame.write_parquet),
    "jsonl": ("log.jsonl", pl.DataFrame.write_ndjson),
    "nested-jsonl": ("log.jsonl", _nested),
    "xlsx": ("log.xlsx", _workbook),
    "csv-folder": ("tables", _tables),
    "daily": ("days", _daily),
    "papers": ("papers", _papers),
    "aps": ("articles", _aps),
    "tweets": ("tweets.jsonl", _tweets),
    "full-tweets": ("tweets.jsonl", _full(_tweets, 28)),
    "full-openalex": ("works.jsonl", _full(_openalex, 40)),
    "openalex": ("works.jsonl", _openalex),
    "simplices": ("simplices", _simplices),
    "konect": ("out.log", _konect),
    "openalex-parquet": ("works.parquet", _openalex),
    "scopus": ("scopus.csv", _scopus),
    "wos": ("savedrecs.txt", _wos),
    "ris": ("library.ris", _ris),
    "mbox": ("mail.mbox", _mbox),
}

_USER = pl.Struct({"id_str": pl.String})
#: The least that polars must read to give the same events.
_FIELDS = {
    "tweets": {
        "created_at": pl.String,
        "user": _USER,
        "entities": pl.Struct({"user_mentions": pl.List(_USER)}),
    },
    "openalex": {
        "publication_date": pl.String,
        "authorships": pl.List(pl.Struct({"author": pl.Struct({"id": pl.String})})),
    },
}


def _cpu_seconds(work, *args, **options):
    """The better of two runs, so that imports and compiling don't count."""
    times = []
    for _ in range(2):
        start = time.process_time()
        work(*args, **options)
        times.append(time.process_time() - start)
    return min(times)


def main(rows, names):
    print(f"{'layout':18}{'records':>10}{'CPU s':>8}{'x a tenth':>11}{'polars/ours':>13}")
    for layout in names:
        name, write = LAYOUTS[layout]
        seconds = []
        for count in (rows // 10, rows):
            source, target = np.random.default_rng(0).integers(count // 10, size=(2, count))
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, name)
                write(
                    pl.DataFrame({"time": range(count), "source": source, "target": target}), path
                )
                seconds.append(_cpu_seconds(eventlab.read, path))
                if count < rows:
                    continue
                records, ratio = eventlab.read(path).origin.record["rows"], ""
                if fields := _FIELDS.get(layout.removeprefix("full-")):
                    ratio = f"{_cpu_seconds(pl.read_ndjson, path, schema=fields) / seconds[1]:.1f}"
        print(
            f"{layout:18}{records:10,}{seconds[1]:8.2f}{seconds[1] / seconds[0]:11.1f}{ratio:>13}"
        )


if __name__ == "__main__":
    json = ["tweets", "full-tweets", "openalex", "full-openalex", "openalex-parquet"]
    size, *chosen = sys.argv[1:] or ["1e6"]
    main(int(float(size)), chosen or [*json, "scopus", "wos", "ris", "mbox"])
