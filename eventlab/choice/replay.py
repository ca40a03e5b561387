"""Going through a log, and listing the options of each choice as they were just before it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from eventlab.choice import kernels
from eventlab.choice.history import History
from eventlab.choice.kernels import FACTS, STEPS, TURN, Classes, Rules, Sheet
from eventlab.choice.options import Options
from eventlab.events import EventLog
from eventlab.runtime.progress import task

type Choices = Literal["new", "old", "all"]

#: A block ends at this many entries or rows, so that its rows stay in the processor's cache.
_ENTRIES, _ROWS = 1 << 20, 1 << 16


class Listing(NamedTuple):
    """A block of choices. It is an `Options` whose rows hold facts, not yet effects."""

    facts: dict[str, np.ndarray]
    starts: np.ndarray
    row: np.ndarray
    counts: np.ndarray
    chosen: np.ndarray
    #: Each row's node; None if options that are alike share a row.
    option: np.ndarray | None
    #: For each choice: its event, who chose, who was chosen, and among how many.
    event: np.ndarray
    chooser: np.ndarray
    partner: np.ndarray
    among: np.ndarray
    #: The work that it took, in steps through the graph.
    steps: int

    def options(self, x: np.ndarray) -> Options:
        """The block for the logit, given a row of effects for each row of facts."""
        return Options(x, self.starts, self.row, self.counts, self.chosen)


@dataclass(frozen=True, eq=False)
class Replay:
    """The choices of a log: the events whose target was an option, and not the only one.

    In an undirected log each end chooses the other in turn. There, unless the log has groups or
    `among_all` is set, a node is no option while every event since its first has been its own:
    a newcomer's first links are its own doing. In a two-mode log, sources choose among targets.

    Attributes:
        choices: Whether the options are the chooser's strangers ("new"), its partners, or both.
        facts: The names of the `FACTS` to record.
        among_all: Whether every node is on offer from the start, or only once it has appeared.
        kinds: Each node's kind. Any beyond the log's own nodes have no events.
        alike: For some attributes, each node's value as a number from 0, or −1. Some draws then
            come from among those with the chooser's own value.

    >>> log = EventLog.from_codes([0, 1, 3, 0], [1, 2, 2, 2])
    >>> block = next(Replay(log, "new", ["degree", "common"]).blocks())
    >>> block.event.tolist(), block.facts["common"][block.chosen].tolist()
    ([2, 3], [0, 1])
    """

    log: EventLog
    choices: Choices
    facts: Collection[str]
    among_all: bool = False
    kinds: np.ndarray | None = None
    alike: Sequence[np.ndarray] = field(default_factory=list)
    seed: int = 0

    @property
    def in_turn(self) -> bool:
        """Whether both ends of an event choose."""
        return not (self.log.directed or self.log.bipartite)

    def blocks(
        self, draws: int = 0, share: float = 1.0, events: slice = np.s_[:]
    ) -> Iterator[Listing]:
        """The choices of a random `share` of the acts among these `events`, in order.

        With `draws`, a choice with more options than that has the chosen one and so many draws.
        """
        log, rules = self.log, self._rules(draws, share)
        counts = rules.partners and rules.with_common and not rules.with_two_paths
        # Exact lags change at every event, so no running count can follow them.
        tallied = rules.strangers and not draws and "partner_lag" not in self.facts
        start, stop, _ = events.indices(len(log))
        history = History.before(log.head(stop), common=counts and not tallied, kinds=self.kinds)
        nodes = len(rules.offered)
        history.reserve(nodes)
        # Only draws among partners read a node's own events.
        history.state = history.state._replace(keeps_own=bool(draws) and rules.partners)
        sheet = _sheet(len(rules.wanted), max(nodes, 2 * draws) + 2, start, stop)
        with task(f"Listing {self.choices} choices", stop) as progress:
            steps = 0
            while sheet.used[TURN] < 2 * stop:
                history.make_room()
                sheet.used[1:] = 0
                if tallied:
                    kernels.tally_options(history.state, rules, sheet, self._classes(rules, sheet))
                else:
                    kernels.list_options(history.state, rules, sheet)
                advanced = history.now - int(progress.done)
                steps += int(history.state.totals[STEPS]) - kernels.STEPS_PER_EVENT * advanced
                progress.advance(advanced)
                if sheet.used[kernels.CHOICES]:
                    yield self._listing(sheet, tallied, steps)
                    steps = 0

    def _rules(self, draws: int, share: float) -> Rules:
        log, facts = self.log, self.facts
        offered = np.ones(log.nodes if self.kinds is None else len(self.kinds), bool)
        if log.bipartite:
            offered[:] = False
            offered[log.target] = True
        offer = np.flatnonzero(offered).astype(np.int32)
        strangers, partners = self.choices != "old", self.choices != "new"
        columns = self.alike if draws and strangers else []
        alike = np.zeros((len(columns), len(offer)), np.int32)
        span = np.zeros((len(columns), len(offered), 2), np.int32)
        for column, values in enumerate(columns):
            alike[column] = offer[np.argsort(values[offer], kind="stable")]
            for end, side in enumerate(("left", "right")):
                found = np.searchsorted(values[alike[column]], values, side)  # type: ignore[call-overload]
                span[column, :, end] = np.where(values < 0, 0, found)
        return Rules(
            strangers=strangers,
            partners=partners,
            among_all=self.among_all,
            in_turn=self.in_turn,
            bars_fresh=self.in_turn and log.group is None and not self.among_all,
            offer=offer,
            offered=offered,
            wanted=np.array([at for at, name in enumerate(FACTS) if name in facts], np.int64),
            with_common="common" in facts and not log.bipartite,
            with_two_paths="two_paths" in facts and not log.bipartite,
            share=float(share),
            draws=draws,
            seed=int(np.random.default_rng(self.seed).integers(2**63)),
            mix=self._mix(strangers, partners, bool(columns)),
            alike=alike,
            alike_span=span,
        )

    def _mix(self, strangers: bool, partners: bool, alike: bool) -> np.ndarray:
        """How to draw: a sample tells most if its options are about as likely as chosen ones."""

        def uses(*names: str) -> bool:
            return any(name in self.facts for name in names)

        mix = np.zeros(8)
        if strangers:
            mix[kernels.ANY] = 2
            mix[kernels.BY_DEGREE] = 2 * uses("degree", "in_degree", "out_degree", "activity")
            mix[kernels.RECENT] = 4 * uses("partner_age", "partner_lag")
            mix[kernels.WALK] = 2 * (uses("common", "two_paths") and not self.log.bipartite)
            mix[kernels.ALIKE] = 2 * alike
        if partners:
            mix[kernels.PARTNER] = 2
            mix[kernels.BY_WEIGHT] = 2 * uses("weight", "sent", "received")
            mix[kernels.LATELY] = 4 * uses("pair_age", "pair_lag")
        return mix / mix.sum()

    def _classes(self, rules: Rules, sheet: Sheet) -> Classes:
        def table(items: int) -> np.ndarray:
            return np.zeros((1 << (2 * items).bit_length(), 2), np.int64)

        nodes = len(rules.offered)
        room = nodes + 2048
        factor = np.zeros(len(FACTS), np.int64)
        # Two different rows have the same key about once in 2⁶³ times.
        factor[rules.wanted] = np.random.default_rng(0).integers(2**63, size=len(rules.wanted)) | 1
        levels = len(self.log).bit_length() if "partner_age" in self.facts else 1
        return Classes(
            factor=factor,
            of_node=np.full(nodes, -1, np.int32),
            key=np.empty(room, np.int64),
            size=np.zeros(room, np.int32),
            facts=np.empty((room, len(FACTS)), np.int32),
            class_table=table(room),
            row_table=table(len(sheet.facts)),
            entry_of=np.zeros(len(sheet.facts), np.int32),
            cursor=np.zeros(levels, np.int64),
            near=np.zeros((nodes, 2), np.int32),
        )

    def _listing(self, sheet: Sheet, tallied: bool, steps: int) -> Listing:
        _, choices, entries, rows = sheet.used
        turn, chosen, stops, among = sheet.choice[:choices].T
        event, ends = turn >> 1, (self.log.source, self.log.target)
        source, target = (end[event] for end in ends)
        names = [name for name in FACTS if name in self.facts]
        return Listing(
            facts=dict(zip(names, sheet.facts[:rows].T.copy(), strict=True)),
            starts=np.append(0, stops),
            row=sheet.row[:entries].copy(),
            counts=sheet.counts[:entries].copy(),
            chosen=chosen.astype(np.int32),
            option=None if tallied else sheet.option[:rows].copy(),
            event=event.astype(np.int32),
            chooser=np.where(turn & 1, target, source),
            partner=np.where(turn & 1, source, target),
            among=among.astype(np.int32),
            steps=steps,
        )


def _sheet(facts: int, longest: int, start: int, stop: int) -> Sheet:
    """A sheet with room for one more choice of the `longest` kind, when it is all but full."""
    return Sheet(
        used=np.array([2 * start, 0, 0, 0], np.int64),
        choice=np.empty((_ROWS, 4), np.int64),
        row=np.empty(_ENTRIES + longest, np.int32),
        counts=np.empty(_ENTRIES + longest, np.float32),
        facts=np.empty((_ROWS + longest, facts), np.int32),
        option=np.empty(_ROWS + longest, np.int32),
        stop=stop,
        most_entries=_ENTRIES,
        most_rows=_ROWS,
        fact=np.zeros(len(FACTS), np.int32),
        picked=np.empty((longest, 4), np.int32),
    )
