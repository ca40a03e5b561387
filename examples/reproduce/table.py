"""The rows of every part that has run, as one Markdown file."""

import json
import re
from dataclasses import asdict

import facts
from claims import Row

import eventlab

WORDS = {True: "yes", False: "**no**", None: "undecided"}
MARKS = {True: "✓", False: "✗"}


def keep(study, part, rows):
    kept = {"format": 1, "version": eventlab.__version__, "scale": study.scale}
    text = json.dumps(kept | {"rows": [asdict(row) for row in rows]}, ensure_ascii=False, indent=1)
    (study.folder / f"{part}.json").write_text(text + "\n", encoding="utf-8")


def assemble(folder, titles):
    blocks = []
    for part, title in titles.items():
        if (path := folder / f"{part}.json").exists():
            kept = json.loads(path.read_text(encoding="utf-8"))
            rows = [Row(**row) for row in kept["rows"]]
            blocks.append(f"## {title}")
            if kept["scale"] != 1:
                blocks.append(f"Run at {kept['scale']:g} times the standard sizes.")
            blocks += _by_log(rows) if part == "logs" else _by_claim(rows)
    return "\n\n".join(blocks) + "\n"


def _by_claim(rows):
    held, failed, undecided = (sum(row.holds is each for row in rows) for each in WORDS)
    yield f"Of {len(rows)} claims: {held} hold, {failed} do not, {undecided} undecided."
    yield _markdown(
        ["setting", "claim", "published", "ours", "holds", "rule"],
        [[r.subject, r.claim, r.published, r.ours, WORDS[r.holds], r.rule] for r in rows],
    )


def _by_log(rows):
    cells = {(row.subject, row.claim): row for row in rows if row.claim}
    logs = list(dict.fromkeys(log for log, _ in cells))
    for claims in (facts.TESTED, facts.UBALDI, facts.LI):
        columns = [[cells[log, each.text] for log in logs] for each in claims]
        yield _markdown(
            ["claim", "published", "holds on", "rule"],
            [
                [each.text, each.published, _tally(column), each.rule]
                for each, column in zip(claims, columns, strict=True)
            ],
        )
        yield _markdown(
            ["log", *(each.text for each in claims)],
            [[_plain(log), *(_cell(cells[log, each.text]) for each in claims)] for log in logs],
        )
    if gaps := [row for row in rows if row.holds is None]:
        yield _markdown(
            ["log", "undecided", "because"],
            [[_plain(row.subject), row.claim or "all: not read", _plain(row.ours)] for row in gaps],
        )


def _tally(rows):
    decided = [row.holds for row in rows if row.holds is not None]
    return f"{sum(decided)} of {len(decided)}"


def _cell(row):
    return "–" if row.holds is None else f"{MARKS[row.holds]} {row.ours}".strip()


def _plain(text):
    """A file's name, or a message that quotes one, with nothing that Markdown would act on."""
    return re.sub(r"([\\`*_\[\]<>|&~])", r"\\\1", " ".join(text.split()))


def _markdown(header, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
