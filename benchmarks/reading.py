"""Reading each kind of file, beside pandas doing the same job.

    python benchmarks/reading.py [EVENTS] [NAME ...]

The job ends with events in time order, without self-loops, and with numbered nodes. pandas uses
its pyarrow engine wherever that can read the file. Each side runs in a fresh process, and is
timed after its imports and a warm-up on a small file; the memory is that process's peak. The
sides take turns, and the best of three rounds counts.
"""

import gzip
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from harness import kept, print_header, print_row, python, run

TIMED = """
import sys, time
{}
job(sys.argv[1])
began = time.perf_counter()
events = job(sys.argv[2])
print(time.perf_counter() - began, events, file=open(sys.argv[3], "w"), flush=True)
"""
OURS = """
import eventlab
def job(path):
    return len(eventlab.read(path, **{options}))
"""
PANDAS = """
import numpy as np, pandas as pd
def csv(path, **options):
    return pd.read_csv(path, engine="pyarrow", **options)
def pairs(papers):
    members = papers.assign(id=papers.authors.str.split(";")).explode("id")[["time", "id"]]
    members = members.reset_index().drop_duplicates(["index", "id"])
    members["id"] = pd.factorize(members.id)[0]
    both = members.merge(members[["index", "id"]], on="index")
    return both.rename(columns={{"id_x": "source", "id_y": "target"}})
def job(path):
    events = {load}
    events = events[events.source != events.target]
    if not events.time.is_monotonic_increasing:
        events = events.sort_values("time", kind="stable")
    codes, ids = pd.factorize(pd.concat([events.source, events.target]))
    return len(events)
"""


def log(events):
    """A growing network, in which old nodes are the busiest."""
    rng = np.random.default_rng(0)
    present = 5 + 0.14 * np.arange(events)
    ends = [(present * rng.random(events) ** power).astype(np.int64) for power in (2, 1)]
    time = 1_600_000_000 + np.cumsum(rng.integers(0, 8, events))
    return pl.DataFrame({"time": time, "source": ends[0], "target": ends[1]})


def spelled(pattern):
    return lambda frame, path: frame.with_columns(
        pl.from_epoch("time").dt.strftime(pattern)
    ).write_csv(path)


def with_ids(spelling):
    return lambda frame, path: frame.with_columns(spelling(pl.exclude("time"))).write_csv(path)


def packed(frame, path):
    with tempfile.TemporaryFile() as plain, gzip.open(path, "wb", 1) as file:
        frame.write_csv(plain)
        plain.seek(0)
        shutil.copyfileobj(plain, file)


def papers(frame, path):
    """Four authors to a paper, so twelve events."""
    rows = frame.head(len(frame) // 3).with_row_index("paper")
    authors = ("Author " + pl.col("target").cast(pl.String)).str.join(";").alias("authors")
    grouped = rows.group_by(pl.col("paper") // 4, maintain_order=True)
    grouped.agg(pl.col("time").first(), authors).drop("paper").write_csv(path)


def dated(pattern):
    return f"csv(path).assign(time=lambda d: pd.to_datetime(d.time, format={pattern!r}))"


#: For each file: how to write it, how pandas loads it, and our options.
CASES = {
    "integers.csv": (pl.DataFrame.write_csv, "csv(path)", {}),
    "integers.csv.gz": (packed, "csv(path)", {}),
    "spaces.txt": (
        lambda frame, path: frame.select("source", "target", "time").write_csv(
            path, separator=" ", include_header=False
        ),
        "csv(path, sep=' ', names=['source', 'target', 'time'])",
        {},
    ),
    "phone-numbers.csv": (with_ids(lambda ids: ids * 7919 + 447_000_000_000), "csv(path)", {}),
    "text-ids.csv": (with_ids(lambda ids: ids.cast(pl.String) + "@example.org"), "csv(path)", {}),
    "iso-dates.csv": (spelled("%Y-%m-%d %H:%M:%S"), "csv(path)", {}),
    "iso-offsets.csv": (spelled("%Y-%m-%dT%H:%M:%S%.3f+02:00"), "csv(path)", {}),
    "day-first.csv": (
        spelled("%d/%m/%Y %H:%M"),
        dated("%d/%m/%Y %H:%M"),
        {"time_format": "day-first"},
    ),
    "unsorted.csv": (
        lambda frame, path: frame.sample(fraction=1, shuffle=True, seed=0).write_csv(path),
        "csv(path)",
        {},
    ),
    "groups.csv": (papers, "pairs(csv(path))", {"members": "authors", "member_sep": ";"}),
    "integers.parquet": (pl.DataFrame.write_parquet, "pd.read_parquet(path)", {}),
    "integers.jsonl": (
        pl.DataFrame.write_ndjson,
        "pd.read_json(path, lines=True, engine='pyarrow')",
        {},
    ),
}


def write(name, events, path):
    CASES[name][0](log(int(events)), path)


def file_of(name, events):
    # In a process of its own: a child's peak memory starts at its parent's.
    code = "import sys, reading; reading.write(*sys.argv[1:])"
    return kept(
        f"reading-{events}-{name}",
        lambda path: run(python(code, name, events, path), cwd=Path(__file__).parent),
    )


def timed(code, small, large):
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "answer")
        cost = run(python(TIMED.format(code), small, large, answer))
        seconds, events = answer.read_text().split()
    return float(seconds), cost.megabytes, int(events)


def main(events="1e7", *names):
    events = int(float(events))
    print_header(f"{events:,} events", "eventlab", "pandas", "speed", "memory")
    for name in names or CASES:
        _, load, options = CASES[name]
        files = [file_of(name, size) for size in (1200, events)]
        sides = OURS.format(options=options), PANDAS.format(load=load)
        rounds = [[timed(code, *files) for code in sides] for _ in range(3)]
        ours, theirs = map(min, zip(*rounds, strict=True))
        assert ours[2] == theirs[2], f"{name}: {ours[2]} events against {theirs[2]}"
        costs = (
            f"{seconds:.2f} s, {megabytes:,.0f} MB" for seconds, megabytes, _ in (ours, theirs)
        )
        print_row(name, *costs, f"{theirs[0] / ours[0]:.1f}x", f"{ours[1] / theirs[1]:.2f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
