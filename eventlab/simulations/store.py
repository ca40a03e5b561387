"""Keeping finished simulations in SQLite, so that a killed run loses none of them.

A search is a function of its simulations, so it resumes by starting again and finding them here.
"""

import hashlib
import inspect
import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from eventlab.errors import EventlabError
from eventlab.runtime.files import PathLike, check_output
from eventlab.simulations.simulation import Outcome, Setup, Simulation
from eventlab.simulations.space import Space
from eventlab.version import __version__

FORMAT = 1
#: SQLite's `application_id`, which tells a store from any other database.
_APPLICATION = int.from_bytes(b"evlb")
_TABLES = (
    "CREATE TABLE about (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE simulations (model TEXT, parameters TEXT, replica INTEGER, seed INTEGER, "
    "outcome TEXT NOT NULL, PRIMARY KEY (model, parameters, replica))",
)


class Store:
    """Outcomes by simulation. Each is on disk once `put` returns."""

    def __init__(self, database: sqlite3.Connection, path: PathLike) -> None:
        self._database, self._path = database, path

    def get(self, simulation: Simulation) -> Outcome | None:
        query = "SELECT outcome FROM simulations WHERE (model, parameters, replica) = (?, ?, ?)"
        row = self._database.execute(query, simulation.key).fetchone()
        try:
            return Outcome.from_json(row[0]) if row else None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise EventlabError(f"The store {self._path} is damaged. Start a new one.") from error

    def put(self, simulation: Simulation, outcome: Outcome) -> None:
        row = (*simulation.key, simulation.seed, outcome.to_json())
        self._database.execute("INSERT OR IGNORE INTO simulations VALUES (?, ?, ?, ?, ?)", row)


@contextmanager
def open_store(path: PathLike, about: Mapping[str, Any]) -> Iterator[Store]:
    """Make a store, or open one that was made for the same `about`. Any other file is refused."""
    check_output(path)
    try:
        # An absolute path keeps SQLite from finding a meaning in names such as ":memory:".
        with closing(
            sqlite3.connect(Path(path).absolute(), timeout=30, isolation_level=None)
        ) as database:
            _prepare(database, path, {name: json.dumps(each) for name, each in about.items()})
            yield Store(database, path)
    except sqlite3.Error as error:
        raise EventlabError(f"Cannot use {path} as a store: {error}.") from error


def _prepare(database: sqlite3.Connection, path: PathLike, about: dict[str, str]) -> None:
    def ask(query: str) -> Any:
        return database.execute(query).fetchone()[0]

    version = json.dumps(__version__)
    database.execute("BEGIN IMMEDIATE")
    if not ask("SELECT count(*) FROM sqlite_master"):
        database.execute(f"PRAGMA application_id = {_APPLICATION}")
        database.execute(f"PRAGMA user_version = {FORMAT}")
        for table in _TABLES:
            database.execute(table)
        database.executemany(
            "INSERT INTO about VALUES (?, ?)", [*about.items(), ("version", version)]
        )
    if ask("PRAGMA application_id") != _APPLICATION:
        raise EventlabError(f"{path} is not a store of eventlab's. Choose another name.")
    if ask("PRAGMA user_version") > FORMAT:
        raise EventlabError(f"{path} was made by a later eventlab. Upgrade to open it.")
    saved = dict(database.execute("SELECT name, value FROM about"))
    if name := next((name for name in about if saved.get(name) != about[name]), None):
        then = saved.get(name, "")
        detail = f" ({then}, not {about[name]})" if len(then + about[name]) < 40 else ""
        raise EventlabError(
            f"The store {path} was made for another run: it differs in the {name}{detail}. "
            "Repeat the first command exactly, or choose another store."
        )
    database.execute("COMMIT")


def _own_packages() -> set[str]:
    """The packages that come in eventlab's own distribution."""
    return {each.module.partition(".")[0] for each in distribution("eventlab").entry_points}


def describe_setup(setup: Setup, spaces: Sequence[Space]) -> dict[str, Any]:
    """All that decides which simulations are run and what they give, as a store records it."""
    plan, models = setup.plan(), [space.model for space in spaces]
    code, ours = hashlib.sha256(), _own_packages()
    for function in [each.function for each in models] + [each.function for each, _ in plan]:
        # A user's edit is noticed wherever the source can be seen. A release may reword its own.
        if function.__module__.partition(".")[0] in ours:
            continue
        with suppress(OSError, TypeError):
            code.update(inspect.getsource(function).encode())
    return {
        "models": [model.name for model in models],
        "parameters": [space.to_dict() for space in spaces],
        "events": setup.events,
        "seed": setup.seed,
        "observables": [observable.name for observable, _ in plan],
        "settings": [settings for _, settings in plan],
        "code": code.hexdigest()[:32],
    }
