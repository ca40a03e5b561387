"""Keeping finished simulations in SQLite, so that a killed run loses none of them.

A search is a function of its simulations, so it resumes by starting again and finding them here.
"""

import hashlib
import inspect
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from eventlab.errors import EventlabError
from eventlab.results.migrations import name_from_format_1
from eventlab.runtime.files import Kind, PathLike, check_output
from eventlab.simulations.simulation import Outcome, Setup, Simulation
from eventlab.simulations.space import Space
from eventlab.version import __version__

FORMAT = 2
#: SQLite's `application_id`, which tells a store from any other database, and its place in a file.
_APPLICATION, _APPLICATION_AT = b"evlb", slice(68, 72)
_ABOUT = "CREATE TABLE about (name TEXT PRIMARY KEY, value TEXT NOT NULL)"
_SIMULATIONS = (
    "CREATE TABLE simulations (model TEXT, parameters TEXT, replica INTEGER, setup INTEGER, "
    "seed INTEGER, outcome TEXT NOT NULL, format INTEGER NOT NULL, "
    "PRIMARY KEY (model, parameters, replica, setup))"
)
_PUT = "INSERT OR REPLACE INTO simulations VALUES (?, ?, ?, ?, ?, ?, ?)"
_VERSION = {"version": __version__}
_DAMAGE = (ValueError, KeyError, TypeError, AttributeError)


class Store:
    """Outcomes by simulation. Each is on disk once `put` returns."""

    def __init__(self, database: sqlite3.Connection, path: PathLike | None) -> None:
        self._database, self._path = database, path

    def get(self, simulation: Simulation) -> Outcome | None:
        """None also for a run of format 1 that lacks what is now needed, and so is made again."""
        outcome, found = self._find(simulation)
        if outcome is None or found == FORMAT or outcome.failure:
            return outcome
        lacking = simulation.needs_shape or {*simulation.setup.wanted} - outcome.estimates.keys()
        return None if lacking else outcome

    def put(self, simulation: Simulation, outcome: Outcome) -> Outcome:
        """Keep an outcome, added to what was known of its run, and give the whole."""
        if earlier := self._find(simulation)[0]:
            known = outcome.estimates | earlier.estimates
            outcome = earlier if outcome.failure else replace(outcome, estimates=known)
        key = (*simulation.key, simulation.setup.number)
        self._database.execute(_PUT, (*key, simulation.seed, outcome.to_json(), FORMAT))
        return outcome

    def _find(self, simulation: Simulation) -> tuple[Outcome | None, int]:
        row = self._database.execute(
            "SELECT outcome, format FROM simulations "
            "WHERE (model, parameters, replica, setup) = (?, ?, ?, ?)",
            (*simulation.key, simulation.setup.number),
        ).fetchone()
        try:
            return (Outcome.from_json(row[0]), row[1]) if row else (None, FORMAT)
        except _DAMAGE as error:
            raise _damaged(self._path) from error


def _damaged(path: PathLike | None) -> EventlabError:
    return EventlabError(f"The store {path} is damaged. Start a new one.")


def check_store(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse a place that cannot be written, or that holds anything but a store or nothing.

    SQLite is not asked: it would take some files for empty databases, and write into them.
    """
    if Path(path).exists() and not Path(path).is_file():
        raise EventlabError(f"{path} is not a file, so it cannot be a store. Give a file's name.")
    check_output(path, inputs, Kind("a store of eventlab's", _is_store))


def _is_store(path: Path) -> bool:
    with path.open("rb") as file:
        top = file.read(100)
    return top.startswith(b"SQLite format 3") and top[_APPLICATION_AT] == _APPLICATION


@contextmanager
def open_store(path: PathLike | None, about: Mapping[str, Any]) -> Iterator[Store]:
    """Make a store, or open one that was made for the same `about`. With no path, use memory."""
    if path is not None:
        check_store(path)
    # An absolute path keeps SQLite from finding a meaning in a user's name.
    place = ":memory:" if path is None else Path(path).absolute()
    try:
        with closing(sqlite3.connect(place, timeout=30, isolation_level=None)) as database:
            # One transaction, so that a store which is refused stays as it was.
            database.execute("BEGIN IMMEDIATE")
            _bring_up_to_date(database, path)
            _claim(database, path, json.loads(json.dumps(about)))
            database.execute("COMMIT")
            yield Store(database, path)
    except sqlite3.Error as error:
        raise EventlabError(f"Cannot use {path} as a store: {error}.") from error


def _bring_up_to_date(database: sqlite3.Connection, path: PathLike | None) -> None:
    (found,) = database.execute("PRAGMA user_version").fetchone()
    if found > FORMAT:
        raise EventlabError(f"{path} was made by a later eventlab. Upgrade to open it.")
    if found == 0:
        database.execute(f"PRAGMA application_id = {int.from_bytes(_APPLICATION)}")
        database.execute(_ABOUT)
        database.execute(_SIMULATIONS)
    elif found == 1:
        try:
            _from_format_1(database)
        except _DAMAGE as error:
            raise _damaged(path) from error
    if found != FORMAT:
        database.execute(f"PRAGMA user_version = {FORMAT}")


def _from_format_1(database: sqlite3.Connection) -> None:
    """Keep every run, with the papers' statistics under their present names."""
    database.execute("ALTER TABLE simulations RENAME TO earlier")
    database.execute(_SIMULATIONS)
    for *key, seed, text in database.execute("SELECT * FROM earlier"):
        data = json.loads(text)
        estimates = {name_from_format_1(name): each for name, each in data["estimates"].items()}
        outcome = json.dumps(data | {"estimates": estimates, "shape": {}})
        database.execute(_PUT, (*key, 0, seed, outcome, 1))
    database.execute("DROP TABLE earlier")
    for (text,) in database.execute("SELECT value FROM about WHERE name = 'terms'").fetchall():
        terms = json.dumps([name_from_format_1(each) for each in json.loads(text)])
        database.execute("UPDATE about SET value = ? WHERE name = 'terms'", (terms,))


def _claim(database: sqlite3.Connection, path: PathLike | None, about: dict[str, Any]) -> None:
    """Record what the store is for or, once it has runs, refuse it for anything else."""
    if not database.execute("SELECT 1 FROM simulations LIMIT 1").fetchone():
        rows = [(name, json.dumps(each)) for name, each in (about | _VERSION).items()]
        database.execute("DELETE FROM about")
        database.executemany("INSERT INTO about VALUES (?, ?)", rows)
    try:
        saved = {name: json.loads(text) for name, text in database.execute("SELECT * FROM about")}
    except _DAMAGE as error:
        raise _damaged(path) from error
    for name in dict.fromkeys([*about, *saved]):
        then, now = saved.get(name), about.get(name)
        if name in _VERSION or then == now:
            continue
        advice = "Repeat the first command exactly"
        if name == "terms" and all(isinstance(each, str) for each in then or [None]):
            advice = f"Give --terms {','.join(then or ())}"
        if name == "settings" and (changed := _changed_settings(saved, about)) is not None:
            if not changed:  # A later release has more settings, at their defaults.
                continue
            advice = f"Give --set {' --set '.join(changed)}"
        detail = f" ({json.dumps(then)}, not {json.dumps(now)})"
        raise EventlabError(
            f"The store {path} was made for another run: it differs in the {name}"
            f"{detail if len(detail) < 50 else ''}. {advice}, or choose another store."
        )


def _changed_settings(saved: dict[str, Any], about: dict[str, Any]) -> list[str] | None:
    """The stored settings that now have other values, which a release's new default can cause."""
    with suppress(*_DAMAGE):
        steps = zip(about["observables"], saved["settings"], about["settings"], strict=True)
        return [
            f"{observable}.{name}={value}"
            for observable, then, now in steps
            for name, value in then.items()
            if now.get(name, value) != value
        ]
    return None


def _own_packages() -> set[str]:
    """The packages that come in eventlab's own distribution."""
    return {each.module.partition(".")[0] for each in distribution("eventlab").entry_points}


def describe_setup(setup: Setup, spaces: Sequence[Space]) -> dict[str, Any]:
    """All that decides which simulations are run and what they give, as a store records it."""
    plan, models = setup.plan(), [space.model for space in spaces]
    code, ours = hashlib.sha256(), _own_packages()
    for model in models:
        code.update(model.script.source if model.script else b"")
    for function in [each.function for each in models if not each.script] + [
        each.function for each, _ in plan
    ]:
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
