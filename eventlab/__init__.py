"""Measure temporal event logs, and find the growth model that explains them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from eventlab.version import __version__ as __version__

if TYPE_CHECKING:
    from eventlab.choice import effect as effect
    from eventlab.comparing import Target as Target
    from eventlab.comparing import compare as compare
    from eventlab.errors import EventlabError as EventlabError
    from eventlab.errors import Unsupported as Unsupported
    from eventlab.events import Clock as Clock
    from eventlab.events import EventLog as EventLog
    from eventlab.explaining import explain as explain
    from eventlab.fitting import fit as fit
    from eventlab.fitting import fit_each as fit_each
    from eventlab.forecasting import Forecaster as Forecaster
    from eventlab.forecasting import forecast as forecast
    from eventlab.generating import Group as Group
    from eventlab.generating import Node as Node
    from eventlab.generating import generate as generate
    from eventlab.generating import generator as generator
    from eventlab.loading import load as load
    from eventlab.measuring import measure as measure
    from eventlab.network import Network as Network
    from eventlab.nulls import shuffle as shuffle
    from eventlab.observables import against_null as against_null
    from eventlab.observables import observable as observable
    from eventlab.parameters import Parameter as Parameter
    from eventlab.reading import Reader as Reader
    from eventlab.reading import Rows as Rows
    from eventlab.reading import TextFile as TextFile
    from eventlab.reading import read as read
    from eventlab.reading import reader as reader
    from eventlab.results import SIGNATURE as SIGNATURE
    from eventlab.results import Claim as Claim
    from eventlab.results import Estimate as Estimate
    from eventlab.results import Figure as Figure
    from eventlab.results import Measurement as Measurement
    from eventlab.results import Result as Result
    from eventlab.results import Series as Series
    from eventlab.sweeps import sweep as sweep
    from eventlab.timelines import timeline as timeline
    from eventlab.twins import twin as twin
    from eventlab.writing.logs import write as write
    from eventlab.writing.tables import edge_table as edge_table
    from eventlab.writing.tables import node_table as node_table

# Each name is imported on first use, so that `eventlab --help` loads no numerical library.
_EXPORTS = {
    "choice": ["effect"],
    "comparing": ["Target", "compare"],
    "errors": ["EventlabError", "Unsupported"],
    "events": ["Clock", "EventLog"],
    "explaining": ["explain"],
    "fitting": ["fit", "fit_each"],
    "forecasting": ["Forecaster", "forecast"],
    "generating": ["Group", "Node", "generate", "generator"],
    "loading": ["load"],
    "measuring": ["measure"],
    "network": ["Network"],
    "nulls": ["shuffle"],
    "observables": ["against_null", "observable"],
    "parameters": ["Parameter"],
    "reading": ["Reader", "Rows", "TextFile", "read", "reader"],
    "results": ["SIGNATURE", "Claim", "Estimate", "Figure", "Measurement", "Result", "Series"],
    "sweeps": ["sweep"],
    "timelines": ["timeline"],
    "twins": ["twin"],
    "writing.logs": ["write"],
    "writing.tables": ["edge_table", "node_table"],
}
_HOME = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOME)


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'eventlab' has no attribute {name!r}")
    return getattr(import_module(f"eventlab.{_HOME[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
