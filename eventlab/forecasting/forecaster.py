"""What `forecast` gives: a fitted model, and a past that new events can be added to."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import batched
from typing import TYPE_CHECKING, Any

import numpy as np

from eventlab.errors import EventlabError
from eventlab.events import EventLog
from eventlab.forecasting.evaluation import FITTED, OBSERVED, evaluate
from eventlab.forecasting.features import NAMES
from eventlab.forecasting.model import Model
from eventlab.forecasting.names import SOURCE, TARGET, Ids, as_text, is_many, listed, ticks
from eventlab.forecasting.past import OWN_SENT, Past
from eventlab.forecasting.result import ForecastResult
from eventlab.forecasting.viewpoint import Viewpoint, attribute_codes
from eventlab.parameters import parse_count
from eventlab.runtime.files import PathLike
from eventlab.runtime.progress import task
from eventlab.runtime.threads import parallel_map, using_threads

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

COLUMNS = ("source", "rank", "target", "probability")
_MET = NAMES.index("met")


class Forecaster(ForecastResult):
    """Scores whom a source will contact, from all that happened strictly before a moment.

    Its JSON and its report describe the model and any evaluation, and hold no id. It is not made
    for use from several threads at once.
    """

    def __init__(self, log: EventLog, evaluated: bool, seed: int, threads: int | None) -> None:
        self.log, self.seed, self._threads = log, seed, threads
        self._ids, self._past = Ids(log), Past(log)
        self._past.nodes = self._ids.count
        self._codes = attribute_codes(self._past)
        self._view = Viewpoint(self._past, self._codes)
        #: The times of the log's last moment and of all that was observed since, event by event.
        self._since = int(self._past.known_before(np.array([len(log) - 1]))[0])
        ends = [ticks(log, t) for t in ([1, len(log)] if log.time is None else log.time[[0, -1]])]
        self._first, last = ends[0], ends[1]
        self._times: list[int | float] = [last] * (len(log) - self._since)
        evaluation = None
        if evaluated:
            # No cut falls among events that tie, so nothing is fitted on a scored event's moment.
            cuts = (np.array([FITTED, OBSERVED]) * len(log)).astype(int)
            fitted, observed = self._past.known_before(cuts).tolist()
            evaluation = evaluate(model := self._fit(fitted), self._view, observed, seed)
        else:
            model = self._model
        learned = model.to_dict() | {"attributes": list(self._codes)}
        super().__init__(log.provenance(), seed, learned, evaluation)

    @cached_property
    def _model(self) -> Model:
        """Fitted on the whole log. After an evaluation, that waits until it is needed."""
        return self._fit(len(self.log))

    def _fit(self, events: int) -> Model:
        with using_threads(self._threads):
            return Model.fit(self._view, events, self.seed)

    def observe(self, source: Any, target: Any, time: Any = None) -> None:
        """Add an event, or sequences of them, in the order of time. The model is not refitted.

        New ids are welcome, and an event from a node to itself is passed over, as in reading. If
        any event is refused, none is added. In a log without times, `time` numbers the events
        from 1, and may be left out.
        """
        sources, targets = (
            [as_text(each) for each in self._ids.spelled(end)] for end in (source, target)
        )
        count = len(targets) if is_many(target) else len(sources)
        sources, targets = (
            ends if is_many(given) else ends * count
            for ends, given in ((sources, source), (targets, target))
        )
        times = self._checked_times(time, count)
        if not len(sources) == len(targets) == len(times):
            raise EventlabError("observe() needs as many sources as targets and times.")
        for one, other, moment in zip(sources, targets, times, strict=True):
            if one != other or self.log.bipartite:
                ends = self._ids.number(one, SOURCE), self._ids.number(other, TARGET)
                self._past.add(*ends, self._on_scale(moment, len(self._past)))
                self._times.append(moment)
        self._past.nodes = self._ids.count

    def _checked_times(self, time: Any, count: int) -> list[int | float]:
        if time is None and self.log.time is None:
            return [self._times[-1] + later for later in range(1, count + 1)]
        if time is None:
            raise EventlabError(f"{self.log.name} has times, so observe() needs time= too.")
        given, latest = listed(time), self._times[-1]
        times = [ticks(self.log, each) for each in given]
        for moment, typed in zip(times, given, strict=True):
            if moment < latest:
                raise EventlabError(
                    f"The event at {typed} is out of order: a later one is already known. "
                    "Observe events in the order of time."
                )
            latest = moment
        return times if is_many(time) else times * count

    def _on_scale(self, moment: float, known: int) -> float:
        return float(known) if self.log.time is None else (moment - self._first) / self._past.tick

    def _seek(self, time: Any) -> float:
        """Go to the moment `time`, and give it on the past's scale."""
        past = self._past
        if time is None:
            past.seek(len(past))
            return past.next_moment()
        if (moment := ticks(self.log, time)) < self._times[0]:
            raise EventlabError(
                f"The time {time} lies within the log that the model was fitted on, so it is no "
                "forecast. Fit on an earlier part, and observe the rest."
            )
        past.seek(self._since + bisect_left(self._times, moment))
        return self._on_scale(moment, past.now)

    def scores(self, source: Any, candidates: Any, time: Any = None) -> np.ndarray:
        """A score for each candidate; the higher, the likelier `source` is to contact it at `time`.

        A difference of scores is a log ratio of chances. Only events strictly before `time` count;
        by default it is just after them all. Ids that were never seen are allowed, at either end.
        """
        model, moment, newcomer = self._model, self._seek(time), self._past.nodes
        [chooser] = self._ids.find([source], SOURCE, newcomer).tolist()
        options = self._ids.find(candidates, TARGET, newcomer)
        self._view.look(chooser, moment)
        scores = model.scores(self._view, options)
        if chooser != newcomer and (itself := options == chooser).any():
            scores[itself] = np.finfo(np.float32).min  # Nobody contacts themselves.
        return scores

    def top(
        self, n: int = 10, sources: Any = None, *, new: bool = False, time: Any = None
    ) -> pd.DataFrame:
        """The `n` likeliest next targets of each source: `source`, `rank`, `target`, `probability`.

        A probability is that of the source's next event going there, were it to come at `time`.
        With `new`, only nodes that the source has not met are listed, and the probability is among
        first contacts. What is left of 1 belongs to other nodes and to newcomers.
        By default, `sources` are all the nodes that have acted.
        """
        return self.table(n, sources, new=new, time=time).to_pandas()

    def table(
        self, n: int = 10, sources: Any = None, *, new: bool = False, time: Any = None
    ) -> pl.DataFrame:
        """`top`, for polars."""
        import polars as pl

        n, model, moment = parse_count("--top", n), self._model, self._seek(time)
        if sources is None:
            choosers = np.flatnonzero(self._past.pace.last[:, OWN_SENT])
        else:
            choosers = check_sources(self._ids, sources, self.log)

        def of_some(some: Sequence[int]) -> list[tuple[str, int, str, float]]:
            view = self._view if len(some) == len(choosers) else Viewpoint(self._past, self._codes)
            rows = []
            for chooser in some:
                view.look(chooser, moment)
                best = enumerate(zip(*_likeliest(model, view, n, new), strict=True), 1)
                rows += [(text[chooser], rank, text[node], p) for rank, (node, p) in best]
                progress.advance()
            return rows

        text = self._ids.text
        with using_threads(self._threads), task("Forecasting", len(choosers)) as progress:
            parts = parallel_map(of_some, batched(choosers.tolist(), 500, strict=False))
        schema = dict(zip(COLUMNS, (pl.String, pl.Int64, pl.String, pl.Float64), strict=True))
        return pl.DataFrame([row for part in parts for row in part], schema, orient="row")

    @property
    def input_files(self) -> Sequence[PathLike]:
        return self.log.origin.files


def check_sources(ids: Ids, sources: Any, log: EventLog) -> np.ndarray:
    """The numbers of the nodes to forecast for, each once."""
    given = list(dict.fromkeys(map(as_text, ids.spelled(sources))))
    numbers = ids.find(given, SOURCE, -1)
    if (numbers < 0).any():
        kind = "source" if log.bipartite else "node"
        raise EventlabError(
            f"{log.name} has no {kind} {given[numbers.argmin()]!r} to forecast for. "
            "Spell the id as the log does."
        )
    return numbers


def _likeliest(model: Model, view: Viewpoint, n: int, new: bool) -> tuple[list[int], list[float]]:
    options, stands_for = view.short_list(max(300, 5 * n))
    x = view.features(np.r_[options, view.past.nodes])
    scores = model.raw_scores(x)
    if new:
        scores[x[:, _MET] > 0] = -np.inf
    chance = np.exp(scores - scores.max())
    chance = chance[:-1] / (chance[:-1] @ stands_for + chance[-1])
    best = np.lexsort((options, -chance))[: min(n, np.isfinite(scores[:-1]).sum())]
    return options[best].tolist(), chance[best].tolist()
