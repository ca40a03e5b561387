"""How well `fit` uses its cores and its simulations.

python benchmarks/fitting.py [LOG]             two cores against one, and the workers' efficiency
python benchmarks/fitting.py --grid [LOG ...]  the search against the full grid and against Optuna

The default log is a planted one. --grid runs thousands of simulations for each length of log, and
keeps them for the next time.
"""

import argparse
import tempfile
import time
from pathlib import Path

from harness import DATA, EVENTLAB, kept, print_header, print_row, run

import eventlab
from eventlab.comparing.cost import FLOOR
from eventlab.fitting.request import DEFAULT_BUDGET
from eventlab.fitting.search import REPLICAS, Search
from eventlab.fitting.trials import Goal
from eventlab.generating import find
from eventlab.measuring import make_plan
from eventlab.simulations import workers
from eventlab.simulations.runner import Runner, launch
from eventlab.simulations.simulation import Setup, simulate
from eventlab.simulations.space import search_spaces
from eventlab.simulations.store import open_store


def planted():
    """As long as the Twitter sample, so that the two share their simulations, and off the grid."""

    def make(path):
        log = eventlab.generate("urn", rho=7, nu=12, strategy="asw", events=99_616, seed=1)
        eventlab.write(log, path)

    return kept("urn-7-12-asw.parquet", make)


def cores(path):
    run([*EVENTLAB, "fit", path, "--budget", 40])  # Fills the caches of compiled code.
    one, two = (run([*EVENTLAB, "fit", path, "--threads", count]).seconds for count in (1, 2))
    print_header("log", "one core", "two cores", "ratio", "workers' time spent simulating")
    cells = f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}x", f"{efficiency(path, 2):.0%}"
    print_row(Path(path).name, *cells)


def efficiency(path, count):
    """The time inside simulations, as a share of `count` workers for the whole call."""
    log = eventlab.read(path)
    with tempfile.TemporaryDirectory() as folder:
        timings = Path(folder, "timings")

        def timed(simulation):
            began = time.perf_counter()
            outcome = simulate(simulation)
            with timings.open("a") as file:
                print(time.perf_counter() - began, file=file)
            return outcome

        workers.simulate = timed
        began = time.perf_counter()
        eventlab.fit(log, threads=count)
        seconds = time.perf_counter() - began
        return sum(map(float, timings.read_text().split())) / (count * seconds)


class TreeParzenSearch(Search):
    """The same search, but its new points come from Optuna's default sampler."""

    def _new_points(self, count, apart, rng):
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        axes = self.space.axes
        kinds = {
            axis.name: optuna.distributions.IntDistribution(1, 30, log=True)
            if axis.numeric
            else optuna.distributions.CategoricalDistribution(axis.values)
            for axis in axes
        }
        sampler = optuna.samplers.TPESampler(
            seed=int(rng.integers(2**31)), multivariate=True, constant_liar=True
        )
        study = optuna.create_study(sampler=sampler)
        for trial in self.trials.values():
            value = 1e9 if trial.cost is None else trial.cost
            made = optuna.trial.create_trial(
                params=trial.parameters, distributions=kinds, value=value
            )
            study.add_trial(made)
        asked = (study.ask(kinds).params for _ in range(count))
        return list({tuple(a.values.index(each[a.name]) for a in axes): 0 for each in asked})


def grid_best(search):
    """The trial that `--grid` would choose, without the runs that cannot change that.

    Costs are never negative, so a point is out once its sum so far exceeds a finished point's.
    """

    def total(point):
        trial = search.trials[point]
        mostly_flawed = 2 * (len(trial.runs) - len(trial.sound)) >= REPLICAS
        return float("inf") if mostly_flawed else sum(run.partial_cost for run in trial.sound)

    points = search.space.grid(REPLICAS)
    search._try(points)
    leaders = search.ranked()[:8]
    for _ in range(REPLICAS - 1):
        search._try(leaders)
    bound = REPLICAS * min(search.trials[point].standing for point in leaders)[1]
    for _ in range(REPLICAS - 1):
        search._try([point for point in points if point not in leaders and total(point) < bound])
    finished = (trial for trial in search.trials.values() if len(trial.runs) == REPLICAS)
    return min(finished, key=lambda trial: trial.standing), len(points) * REPLICAS


def against_grid(path):
    log = eventlab.read(path)
    measured = eventlab.measure(log, "signature")
    goal = Goal({term: measured.estimate(term) for term in eventlab.SIGNATURE}, FLOOR, len(log))
    setup = Setup.of(make_plan("signature"), len(log), log.directed, 0)
    (space,) = search_spaces([find("urn")], {}, {})

    def show(name, simulations, trial, best):
        above = (trial.cost - best.cost) / best.deviation
        winner = ", ".join(map(str, trial.parameters.values()))
        cost = f"{trial.cost:.1f} ± {trial.deviation:.1f}"
        print_row(Path(path).name, name, f"{simulations:,}", winner, cost, f"{above:+.1f}")

    DATA.mkdir(parents=True, exist_ok=True)
    store = DATA / f"urn-{len(log)}{'' if log.directed else '-undirected'}.sqlite"
    with open_store(store, {}) as kept, launch(None, None) as local:
        simulations = Runner(local, kept)
        best, size = grid_best(Search(space, goal, setup, simulations))
        show("grid", size, best, best)
        for name, kind in {"default": Search, "Optuna's TPE": TreeParzenSearch}.items():
            search = kind(space, goal, setup, simulations)
            search.adapt(DEFAULT_BUDGET)
            show(name, search.simulations, search.winner, best)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="*")
    parser.add_argument("--grid", action="store_true")
    options = parser.parse_args()
    if options.grid:
        print_header("log", "search", "simulations", "winner", "S", "deviations above the grid")
        for each in [*options.logs, planted()]:
            against_grid(each)
    else:
        for each in options.logs or [planted()]:
            cores(each)
