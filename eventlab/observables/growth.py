"""Heaps' law for the whole network (Ubaldi et al. 2021, Fig. 1c)."""

from typing import Annotated

import numpy as np

from eventlab.errors import Unsupported
from eventlab.estimators.bins import time_grid
from eventlab.estimators.errors import standard_error
from eventlab.estimators.slopes import fit_line
from eventlab.network import Network
from eventlab.observables import observable
from eventlab.papers import UBALDI
from eventlab.parameters import Parameter
from eventlab.results.measurement import Estimate, Figure, Measurement, Series
from eventlab.text import number

FIGURE = Figure(
    "growth",
    "Growth of edges and nodes",
    curve="growth",
    x="time",
    series=(
        Series("edges", "edges"),
        Series("edges_fit", style="fit"),
        Series("nodes", "nodes"),
        Series("nodes_fit", style="fit"),
    ),
    x_label="Intrinsic time t (events)",
    y_label="Number so far",
    caption="A straight line is a power law, and its slope is the exponent. A slope below 1 means "
    "that ever more events repeat an old edge.",
)


@observable(
    position=20,
    cites=[UBALDI],
    rests_on={"edge_exponent": "edge times"},
    estimates={"edge_exponent": "γ: edges grow as t^γ", "node_exponent": "the same for nodes"},
)
def growth(
    network: Network,
    *,
    points: Annotated[int, Parameter("last points of the time grid to fit", at_least=5)] = 21,
    min_events: Annotated[int, Parameter("events needed", at_least=10)] = 100,
) -> Measurement:
    """How fast edges and nodes accumulate.

    Each exponent is the slope of the count against t, in log-log, over the last decade of the
    log. Its error is the standard error of the slopes of that stretch's four quarters.
    """
    if network.events < min_events:
        raise Unsupported(f"needs {min_events} events; has {network.events}")
    time = time_grid(network.events)
    fitted = np.arange(len(time))[-points:]
    cuts = fitted[np.arange(5) * (len(fitted) - 1) // 4]
    quarters = [slice(cuts[each], cuts[each + 1] + 1) for each in range(4)]
    curve = {
        "time": time,
        "edges": np.searchsorted(network.edges.first, time),
        "nodes": np.searchsorted(network.entrance, time, "right"),
    }
    estimates = {}
    for name in ("edge", "node"):
        count = curve[f"{name}s"]
        line = fit_line(time[fitted], count[fitted])
        slopes = np.array([fit_line(time[each], count[each]).slope for each in quarters])
        estimates[f"{name}_exponent"] = Estimate(line.slope, standard_error(slopes))
        curve[f"{name}s_fit"] = line.at(time, time >= time[fitted[0]])
    edges, nodes = (number(each.value) for each in estimates.values())
    finding = f"edges grow as t^{edges} and nodes as t^{nodes}, where t counts events"
    return Measurement(estimates, {"growth": curve}, [finding], [FIGURE])
