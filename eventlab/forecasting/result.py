"""All that can be published of a forecast: what was read, what was learned, and how well it did."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from eventlab.forecasting.evaluation import Evaluation
from eventlab.results import Reportable
from eventlab.version import __version__

FORMAT = 1


@dataclass(eq=False, repr=False)
class ForecastResult(Reportable):
    """It holds no id, so a saved one can be shown again but makes no forecast.

    Attributes:
        learned: The `learner`, its `trees`, the `events` and `choices` that it learned from, its
            `held_out_bits`, its `reliance` on each kind of feature, and the `attributes` used.
        evaluation: With `evaluate=True`, how a model of the first 70% did on the last 15%.
    """

    input: dict[str, Any]
    seed: int
    learned: dict[str, Any]
    evaluation: Evaluation | None
    version: str = __version__

    json_name = "forecast.json"

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.input['source']}>"

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": self.version,
            "seed": self.seed,
            "input": self.input,
            "forecaster": self.learned,
            "evaluation": self.evaluation and self.evaluation.to_dict(),
        }

    @staticmethod
    def from_dict(data: Mapping[str, Any]) -> ForecastResult:
        evaluation = data["evaluation"] and Evaluation.from_dict(data["evaluation"])
        learned = dict(data["forecaster"])
        return ForecastResult(data["input"], data["seed"], learned, evaluation, data["version"])
