"""A table of `time, source, target`, saved in the layout of each reader and format."""

import polars as pl

DAY = (pl.date(2000, 1, 1) + pl.duration(days=pl.col("time") * 365 // pl.len())).cast(pl.String)
ENDS = pl.col("source").cast(pl.String), pl.col("target").cast(pl.String)


def _plain(table, path, separator=" "):
    table.write_csv(path, include_header=False, separator=separator)


def _daily(table, folder):
    folder.mkdir()
    for (day,), part in table.with_columns(time=DAY).group_by("time"):
        _plain(part.drop("time"), folder / f"timed-net-{day}.dat")


def _papers(table, folder):
    folder.mkdir()
    for (day,), part in table.with_columns(time=DAY).group_by("time"):
        _plain(part.drop("time"), folder / f"{day}.txt", separator="\t")


def _aps(table, folder):
    """A file for each article, so each holds ten rows' authors to keep the files few."""
    people = pl.concat_list(pl.struct(name=end) for end in ENDS)
    rows = table.select(date=DAY, authors=people, paper=pl.col("time") // 10).head(len(table) // 38)
    articles = rows.group_by("paper").agg(pl.col("date").first(), pl.col("authors").explode())
    folder.mkdir()
    for number, line in enumerate(articles.write_ndjson().splitlines()):
        (folder / f"{number}.json").write_text(line)


def _tweets(table, path):
    mentions = pl.concat_list(pl.struct(id_str=ENDS[1]))
    table.select(
        id_str=pl.col("time").cast(pl.String),
        created_at=pl.from_epoch(pl.col("time") + 10**9).dt.strftime("%a %b %d %T +0000 %Y"),
        user=pl.struct(id_str=ENDS[0]),
        entities=pl.struct(user_mentions=mentions),
    ).write_ndjson(path)


def _openalex(table, path):
    authorships = pl.concat_list(pl.struct(author=pl.struct(id="A" + end)) for end in ENDS)
    table.select(publication_date=DAY, authorships=authorships).write_ndjson(path)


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
    "daily": ("days", _daily),
    "papers": ("papers", _papers),
    "aps": ("articles", _aps),
    "tweets": ("tweets.jsonl", _tweets),
    "openalex": ("works.jsonl", _openalex),
    "simplices": ("simplices", _simplices),
    "konect": ("out.log", _konect),
}
