"""The real logs in the folder `shared` beside the clone, and how to read each."""

from pathlib import Path

import eventlab

DATA = Path(__file__).parents[2] / "shared/data"
SECONDS = {"time_unit": "s"}
LOGS = {
    "calls.csv": SECONDS,
    "CollegeMsg.txt.gz": {},
    "email-Eu-core-temporal.txt.gz": SECONDS,
    "email-Enron": {"time_unit": "ms"},
    "workplace_InVS15_tij.dat.gz": SECONDS | {"undirected": True},
    "sx-mathoverflow.txt.gz": {},
    "out.munmun_digg_reply": {},
    "soc-sign-bitcoinotc.csv.gz": {},
    "twitter.csv": {},
    "aps.csv": {},
    "EuroVis-author-articles.csv": {"members": "author", "member_sep": "::", "time": "year"},
    "wikipedia-edits.txt.gz": SECONDS
    | {"bipartite": True, "source": "1", "target": "2", "time": "3"},
    "social-evolution-calls.csv": {},
}


def real_logs(names=LOGS):
    for name in names:
        yield name, eventlab.read(DATA / name, **LOGS[name])
