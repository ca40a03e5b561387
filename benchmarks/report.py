"""What a report, an export and a comparison of saved results cost, beside a bare `measure`.

python benchmarks/report.py [LOG]

Without a LOG, it uses 100,000 events of the urn model.
"""

import sys
import tempfile
from pathlib import Path

from harness import EVENTLAB, kept, print_header, print_row, python, race, run

# Starting Python and loading matplotlib count as drawing.
DRAW = "import sys, eventlab; getattr(eventlab.load(sys.argv[1]), sys.argv[2])(sys.argv[3])"


def make_log(path):
    run([*EVENTLAB, "generate", "urn", "--events", "1e5", "-o", path])


def main():
    log = Path(sys.argv[1]) if len(sys.argv) > 1 else kept("urn-1e5.csv", make_log)
    with tempfile.TemporaryDirectory() as scratch:
        saved, page, overlay, out = (
            Path(scratch, name) for name in ("saved.json", "page.html", "overlay.html", "out")
        )
        compare = [*EVENTLAB, "compare", saved, saved]
        commands = {
            "a bare `measure`": [*EVENTLAB, "measure", log, "--json", saved],
            "its report": python(DRAW, saved, "report", page),
            "its export, with every figure as PDF and PNG": python(DRAW, saved, "export", out),
            "`compare` of two saved results": compare,
            "the same, with `--report`": [*compare, "--report", overlay],
        }
        costs = race(commands, rounds=2)
        bare = next(iter(costs.values())).seconds
        print_header(f"whole process, on {log.name}", "seconds", "against a bare `measure`")
        for name, cost in costs.items():
            print_row(name, f"{cost.seconds:.2f}", f"{cost.seconds / bare:.2f}x")
        print_header("page", "figures", "MB")
        for name, path in (("`measure`", page), ("`compare`", overlay)):
            html = path.read_bytes()
            print_row(name, html.count(b"<figure>"), f"{len(html) / 1e6:.2f}")


if __name__ == "__main__":
    main()
