"""Bringing a fit that an earlier release saved up to today's format."""

from collections.abc import Mapping
from typing import Any

from eventlab.comparing import Target
from eventlab.comparing.comparison import keys_from_format_1
from eventlab.results import Estimate

_NOTE = (
    "The release that saved this judged a model on the fitted terms alone, and kept no curves. "
    "Fit again before you call the model adequate."
)


def fit_from_format_1(data: Mapping[str, Any]) -> dict[str, Any]:
    """A fit's JSON in format 2. Every number and verdict is kept, the papers' under `paper_`."""
    ranking = [
        each
        | {"terms": keys_from_format_1(each["terms"]), "matches_terms": each["adequate"]}
        | {"checks": {}}
        for each in data["ranking"]
    ]
    not_fitted = keys_from_format_1(data["not_fitted"])

    def result(rows: Mapping[str, Any], side: str, facts: Mapping[str, Any]) -> dict[str, Any]:
        estimates = {name: Estimate(**each[side]) for name, each in rows.items()}
        settings = {
            f"{observable}.{name}": value
            for observable, chosen in data["settings"].items()
            for name, value in chosen.items()
        }
        made = Target("", estimates, settings=settings).as_result().to_dict()
        return made | {"input": dict(facts), "seed": data["seed"], "version": data["version"]}

    run = {"source": "best run", "events": data["events"], "directed": data["input"]["directed"]}
    return {
        **data,
        "ranking": ranking,
        "left_out": keys_from_format_1(data["left_out"]),
        "findings": [*data["findings"], _NOTE],
        "results": {
            "reference": result(ranking[0]["terms"] | not_fitted, "reference", data["input"]),
            "best_run": result(not_fitted, "model", run),
        },
    }
