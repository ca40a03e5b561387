"""`eventlab list`."""

from collections.abc import Callable, Iterator, Mapping

import click

from eventlab import plugins
from eventlab.errors import EventlabError, unknown_name
from eventlab.parameters import Declaration

#: The names of one kind of thing, and what to say of the one with a given name.
Listing = tuple[list[str], Callable[[str], str]]


@click.command("list")
@click.argument(
    "kind", required=False, help="generators, observables, effects, readers, nulls or targets."
)
def command(kind: str | None) -> None:
    """Show the installed models, observables, effects, readers, nulls and published targets."""
    from eventlab.report import Table
    from eventlab.report.terminal import as_text

    kinds = list(_KINDS) if kind is None else [kind.lower().removesuffix("s") + "s"]
    if kind is not None and kinds[0] not in _KINDS:
        raise unknown_name("kind of thing to list called", kind, _KINDS)
    print(as_text([Table([each, ""], list(_rows(*_KINDS[each]())), "ll") for each in kinds]))


def _rows(names: list[str], describe: Callable[[str], str]) -> Iterator[list[str]]:
    for name in names:
        try:
            yield [name, describe(name)]
        except EventlabError as error:
            yield [name, str(error)]


def _with_defaults(summary: str, label: str, declared: Mapping[str, Declaration]) -> str:
    defaults = ", ".join(f"{name}={each.default}" for name, each in declared.items())
    return f"{summary} {label}: {defaults}." if declared else summary


def _generators() -> Listing:
    from eventlab.generating import find

    def describe(name: str) -> str:
        model = find(name)
        return _with_defaults(model.summary, "Parameters", model.parameters)

    return plugins.names("generators"), describe


def _observables() -> Listing:
    from eventlab.observables import built_in_names, find

    def describe(name: str) -> str:
        observable = find(name)
        line = _with_defaults(observable.summary, "Settings", observable.settings)
        return line if name in built_in_names() else f"{line} Measured only when named."

    return list(dict.fromkeys(built_in_names() + plugins.names("observables"))), describe


def _effects() -> Listing:
    from eventlab.choice import effect_names, effect_summary

    return effect_names(), effect_summary


def _readers() -> Listing:
    from eventlab.reading import Reader

    return plugins.names("readers"), lambda name: plugins.load("readers", name, Reader).summary


def _nulls() -> Listing:
    from eventlab.nulls import NULLS

    return list(NULLS), lambda name: f"{NULLS[name].summary} Conserves {NULLS[name].conserves}."


def _targets() -> Listing:
    from eventlab.comparing import Target

    def describe(name: str) -> str:
        target = plugins.load("targets", name, Target)
        return f"Compare with it as published:{name}. {target.citation}"

    return plugins.names("targets"), describe


_KINDS = {
    "generators": _generators,
    "observables": _observables,
    "effects": _effects,
    "readers": _readers,
    "nulls": _nulls,
    "targets": _targets,
}
