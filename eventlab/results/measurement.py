"""What one observable gives: estimates, curves, findings, and figures described as data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

from eventlab.errors import Unsupported
from eventlab.results.claim import Claim
from eventlab.results.curves import Columns, curves_from_json, curves_to_json, date_columns, plain
from eventlab.results.reportable import Showable

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Estimate:
    """A number with its standard error, or the `reason` why the log cannot support one.

    An exact count has no error. `limit` says that the data bound it from one side only; `value`
    is still the best fit.
    """

    value: float | None
    error: float | None = None
    reason: str | None = None
    limit: Literal["at most", "at least"] | None = None

    def __post_init__(self) -> None:
        for name in ("value", "error"):
            number = plain(getattr(self, name))
            if not isinstance(number, int | float | None):
                raise TypeError(f"An estimate's {name} must be a number; got {number!r}.")
            object.__setattr__(self, name, number)
        if self.value is None:
            object.__setattr__(self, "error", None)
            object.__setattr__(self, "reason", self.reason or "is undefined for this log")

    @classmethod
    def missing(cls, reason: object) -> Estimate:
        return cls(None, None, str(reason))

    @classmethod
    def attempt(cls, estimator: Callable[..., Estimate], *arguments: Any) -> Estimate:
        """What `estimator` gives, or a missing estimate if it raises `Unsupported`."""
        try:
            return estimator(*arguments)
        except Unsupported as reason:
            return cls.missing(reason)

    def to_dict(self) -> dict[str, Any]:
        always = ("value", "error")
        return {key: each for key, each in asdict(self).items() if each or key in always}


@dataclass(frozen=True)
class Series:
    """One column of a curve to draw. Style "fit" is a fitted line, NaN outside its range."""

    y: str
    label: str = ""
    style: Literal["points", "line", "steps", "fit"] = "points"
    #: The curve that holds the column, if it is not the figure's own. It has the same x column.
    curve: str | None = None


@dataclass(frozen=True)
class Figure:
    """How to draw a curve. `caption` says in a sentence or two how to read it.

    With `by`, each value of that column gets its own shade, on a scale called `by_label`. An x
    column of dates gets a calendar axis.
    """

    name: str
    title: str
    curve: str
    x: str
    series: tuple[Series, ...]
    x_label: str
    y_label: str
    caption: str = ""
    x_scale: Literal["linear", "log"] = "log"
    y_scale: Literal["linear", "log"] = "log"
    by: str | None = None
    by_label: str = ""
    #: A column of text that names each x, such as weekdays. The x column stays numeric.
    labels: str | None = None
    #: Draw the first series as a table of shaded cells: a label's last word is its column, and
    #: the rest its row.
    grid: bool = False

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Figure:
        figure = cls(**data)
        return replace(figure, series=tuple(Series(**each) for each in data["series"]))


@dataclass(frozen=True)
class NullEstimate:
    """An estimate among a null model's replicas: their mean and 95% band, and a two-sided p.

    Where the null conserves the estimate, or too few replicas have it, `reason` replaces p.
    """

    mean: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    conserved: bool = False
    reason: str | None = None


@dataclass(eq=False)
class NullBand:
    """What a null model gives for one observable.

    `columns` has a table for each curve that is drawn, row for row beside the curve itself. For
    a drawn column y, it holds `y_low` and `y_high`, which are NaN where replicas lack the point.
    """

    name: str
    replicas: int
    estimates: dict[str, NullEstimate]
    columns: dict[str, Columns]
    #: The column of the node table within whose classes the null shuffled.
    within: str | None = None


@dataclass(eq=False)
class Measurement(Showable):
    """The outcome of one observable on one log.

    Attributes:
        estimates: The numbers, by name.
        columns: The curves, by name, as arrays. `curves` gives them as tables.
        findings: What the numbers mean, in plain sentences; the first is the headline.
        figures: How to draw the curves.
        notes: Caveats that apply to this log, such as the use of a sample.
        claims: The verdicts on what the findings might assert, by name.
        settings: The observable's settings, filled in by `measure`.
        null: With `null=`, the band of a null model.
        per_node, per_edge: Columns for the node and edge tables. They are never saved in JSON.
        name: The observable's name, filled in by the result that holds it.
    """

    estimates: dict[str, Estimate]
    columns: dict[str, Columns] = field(default_factory=dict)
    findings: list[str] = field(default_factory=list)
    figures: Sequence[Figure] = ()
    notes: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    null: NullBand | None = None
    per_node: Columns = field(default_factory=dict, repr=False)
    per_edge: Columns = field(default_factory=dict, repr=False)
    name: str = ""
    claims: dict[str, Claim] = field(default_factory=dict)

    @property
    def curves(self) -> dict[str, pd.DataFrame]:
        import pandas as pd

        return {name: pd.DataFrame(columns) for name, columns in self.columns.items()}

    def to_pandas(self) -> pd.DataFrame:
        """The estimates, one to a row."""
        import pandas as pd

        rows = {name: asdict(estimate) for name, estimate in self.estimates.items()}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("estimate")

    def to_dict(self) -> dict[str, Any]:
        data = {
            "estimates": {name: each.to_dict() for name, each in self.estimates.items()},
            "claims": {name: each.to_dict() for name, each in self.claims.items()},
            "curves": curves_to_json(self.columns),
            "settings": self.settings,
            "notes": self.notes,
            "findings": self.findings,
            "figures": [plain(asdict(figure)) for figure in self.figures],
        }
        if dates := date_columns(self.columns):
            data["dates"] = dates
        if self.null:
            data["null"] = {
                "name": self.null.name,
                "replicas": self.null.replicas,
                "estimates": {name: asdict(each) for name, each in self.null.estimates.items()},
                "curves": curves_to_json(self.null.columns),
            } | ({"within": self.null.within} if self.null.within else {})
        return data

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Measurement:
        if null := data.get("null"):
            estimates = {name: NullEstimate(**each) for name, each in null["estimates"].items()}
            bands = curves_from_json(null["curves"], {})
            null = NullBand(null["name"], null["replicas"], estimates, bands, null.get("within"))
        return cls(
            estimates={name: Estimate(**each) for name, each in data["estimates"].items()},
            columns=curves_from_json(data["curves"], data.get("dates", {})),
            findings=list(data.get("findings", ())),
            figures=[Figure.from_dict(each) for each in data.get("figures", ())],
            notes=list(data["notes"]),
            settings=dict(data["settings"]),
            null=null,
            claims={name: Claim(**each) for name, each in data.get("claims", {}).items()},
        )
