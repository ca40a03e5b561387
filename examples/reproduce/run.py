"""Redraw the figures of Ubaldi et al. (2021) and Li et al. (2014), and test their claims."""

import argparse
import math
import sys
import tomllib
from pathlib import Path

import li
import real_logs
import table
import ubaldi_facts
import ubaldi_fits
import ubaldi_rows
from study import Study

import eventlab

PARTS = {
    "rows": ("Ubaldi: the four saved runs", ubaldi_rows),
    "facts": ("Ubaldi: the best-fit settings", ubaldi_facts),
    "fits": ("Ubaldi: fitting the published targets", ubaldi_fits),
    "li": ("Li: the model", li),
    "logs": ("Real logs", real_logs),
}


def parse():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="where to write table.md, the figures and each part's rows")
    add("--logs", type=Path, metavar="FOLDER", help="real logs, one to a file or subfolder")
    add(
        "--options", type=Path, metavar="FILE", help="how to read them; default FOLDER/options.toml"
    )
    add("--only", nargs="*", choices=PARTS, help="run these parts, and keep the others' rows")
    add("--scale", type=float, default=1.0, help="multiply the length of every run by this")
    add("--threads", type=int, help="the most cores to use")
    given = parser.parse_args()
    if given.only is None:
        given.only = [part for part in PARTS if part != "logs" or given.logs]
    if (given.logs or given.options or "logs" in given.only) and not (
        given.logs and given.logs.is_dir()
    ):
        parser.error("--logs must name a folder of logs")
    if given.options and not given.options.is_file():
        parser.error("--options must name a TOML file")
    if not 0 < given.scale < math.inf:
        parser.error("--scale must be above 0")
    return given


def main():
    given = parse()
    study = Study(given.folder, given.scale, given.threads, given.logs, given.options)
    study.folder.mkdir(parents=True, exist_ok=True)
    # Real logs go first, so that a slip in their options shows at once.
    for part in sorted(given.only, key=lambda part: part != "logs"):
        title, module = PARTS[part]
        print(f"{title} ...", flush=True)
        table.keep(study, part, list(module.run(study)))
    text = table.assemble(study.folder, {part: title for part, (title, _) in PARTS.items()})
    (study.folder / "table.md").write_text(text, encoding="utf-8")
    print(f"Wrote {study.folder / 'table.md'}")


if __name__ == "__main__":
    try:
        main()
    except tomllib.TOMLDecodeError as error:
        sys.exit(f"The logs' options are not valid TOML: {error}")
    except eventlab.EventlabError as error:
        sys.exit(str(error))
