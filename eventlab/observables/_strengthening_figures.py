"""The curves and figures of `strengthening`. They follow the paper's classes, and its β."""

import numpy as np

from eventlab.estimators.bins import log_bin
from eventlab.estimators.strengthening import SCALE_BOUNDS, Trials
from eventlab.results import Columns, Figure, Series

#: Drawing every class would hide the pattern, and bloat a result.
_CLASSES_DRAWN = 40

FIGURES = (
    Figure(
        "classes",
        "Chance of a new partner, by class",
        curve="classes",
        x="scaled_degree",
        series=(Series("p"), Series("p_fit", "(1 + k/c)^−β", "fit", "average")),
        x_label="Rescaled degree k / c",
        y_label="Chance p of a new partner",
        by="nodes",
        by_label="Nodes in the class",
        caption="A class is the nodes of like entrance and final degree; the busiest classes are "
        "shown. If the law holds, all fall on the line once degree is divided by the class's c.",
    ),
    Figure(
        "collapse",
        "Chance of a new partner, with β scaled out",
        curve="classes",
        x="scaled_degree",
        series=(Series("root"), Series("root_fit", "1 / (1 + k/c)", "fit", "average")),
        x_label="Rescaled degree k / c",
        y_label="p to the power 1/β",
        by="nodes",
        by_label="Nodes in the class",
        caption="The same points, raised to 1/β so that every log has the same line. A small β "
        "magnifies their scatter.",
    ),
    Figure(
        "average",
        "Chance of a new partner, over all classes",
        curve="average",
        x="scaled_degree",
        series=(Series("p"), Series("p_fit", "(1 + k/c)^−β", "fit")),
        x_label="Rescaled degree k / c",
        y_label="Chance p of a new partner",
        caption="All classes pooled. The slope at the right is minus the paper's β. Nodes that "
        "keep to old partners make it steep, and so does running out of strangers.",
    ),
    Figure(
        "scales",
        "Strengthening constants",
        curve="scales",
        x="scale",
        series=(Series("share", style="steps"),),
        x_label="Strengthening constant c",
        y_label="Share of classes",
        y_scale="linear",
        caption="c is the degree at which a class starts to repeat its partners. The two end bins "
        "hold the classes whose c lies on a bound.",
    ),
)


def curves(
    trials: Trials, nodes: np.ndarray, exponent: float, scale: np.ndarray
) -> dict[str, Columns]:
    owner = np.repeat(np.arange(len(nodes)), np.diff(trials.starts))
    events, log_x = trials.new + trials.old, np.log(trials.degree / scale[owner])

    def pooled(
        chosen: np.ndarray | slice, key: np.ndarray
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        total, new, x = (
            np.bincount(key, weights=each[chosen]) for each in (events, trials.new, events * log_x)
        )
        keys = np.flatnonzero(total)
        p = new[keys] / total[keys]
        x = np.exp(x[keys] / total[keys])
        count = total[keys].astype(np.int64)
        return keys, {"scaled_degree": x, "p": p, "root": p ** (1 / exponent), "events": count}

    _, average = pooled(slice(None), (2 * (log_x - log_x.min())).astype(int))
    # A bin that expects only a few new partners is noise, and would look like a misfit.
    expected = average["events"] * (1 + average["scaled_degree"]) ** -exponent
    firm = expected >= min(max(20, expected.sum() / 1000), np.median(expected))
    average = {name: column[firm] for name, column in average.items()}
    average["root_fit"] = 1 / (1 + average["scaled_degree"])
    average["p_fit"] = average["root_fit"] ** exponent

    busiest = np.argsort(-np.bincount(owner, weights=events), kind="stable")[:_CLASSES_DRAWN]
    drawn = np.isin(owner, busiest)
    keys, classes = pooled(drawn, owner[drawn] * 64 + log_bin(trials.degree[drawn], 1.5))

    half_decade = np.rint(2 * np.log10(scale / SCALE_BOUNDS[0])).astype(int)
    counts = np.bincount(half_decade, minlength=17)
    return {
        "classes": {"class": keys // 64, "nodes": nodes[keys // 64]} | classes,
        "average": average,
        "scales": {
            "scale": np.geomspace(*SCALE_BOUNDS, len(counts)),
            "classes": counts,
            "share": counts / len(scale),
        },
    }
