"""Which of the papers' empirical claims hold on each log in a folder."""

import tomllib

import facts
from claims import Row

import eventlab

OBSERVABLES = sorted({*facts.UBALDI_OBSERVABLES, *facts.LI_OBSERVABLES, "bursts", "core_periphery"})


def run(study):
    default = study.logs / "options.toml"
    file = study.options or (default if default.exists() else None)
    options = tomllib.loads(file.read_text(encoding="utf-8")) if file else {}
    logs = {
        path.name: path
        for path in sorted(study.logs.iterdir(), key=lambda path: path.name.lower())
        if not path.name.startswith((".", "README")) and path.suffix != ".toml"
    }
    if unknown := sorted(options.keys() - logs.keys()):
        raise eventlab.EventlabError(
            f"{file} has options for {unknown[0]!r}, which is not in {study.logs}. "
            'Head each table with a quoted file name, as in ["calls.csv"].'
        )
    for name, path in logs.items():
        try:
            log = eventlab.read(path, **options.get(name, {}))
        except eventlab.EventlabError as error:
            yield Row(name, "", "", str(error), "", None)
            continue
        print(*log.origin.remarks, sep="\n", flush=True)
        result = study.measure(
            log, OBSERVABLES, {"tails.replicas": study.count(1000, 20)}, claims=True
        )
        yield from (fact.on(name, result) for fact in (*facts.TESTED, *facts.UBALDI, *facts.LI))
