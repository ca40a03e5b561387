"""--json, --report and --out, for every command that gives a result."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from eventlab.cli.console import say, showing_progress
from eventlab.cli.options import bundling
from eventlab.errors import EventlabError
from eventlab.runtime.files import PathLike, check_output
from eventlab.saved import PAGE, PAGE_KIND, check_folder, saved_by
from eventlab.text import counted

if TYPE_CHECKING:
    from eventlab.results import Reportable

_OPTIONS = {
    "json": ("FILE", "Save the result as JSON. '-' prints only the JSON."),
    "report": ("FILE.html", "Write one self-contained page, with every figure."),
    "out": ("DIR", "Write the JSON, the page, each curve as CSV, each figure as PDF and PNG."),
}


@dataclass(frozen=True)
class Outputs:
    """Where the user wants a result to go."""

    command: str
    json: str | None = None
    report: str | None = None
    out: str | None = None

    def check(self, inputs: Iterable[PathLike] = (), others: Iterable[PathLike] = ()) -> None:
        """Refuse, before any work, a destination that cannot be written or would cost a file.

        `others` are the command's further outputs, such as a table or a store.
        """
        inputs = list(inputs)
        for option in _OPTIONS:
            if (given := getattr(self, option)) == "" or (given == "-" and option != "json"):
                raise EventlabError(f"--{option} needs a name: --{option} {_OPTIONS[option][0]}.")
        files = [None if self.json == "-" else self.json, self.report]
        self._check_distinct([*(each for each in files if each), *others])
        if self.out:
            check_folder(Path(self.out), inputs)
        for path, kind in zip(files, (saved_by(self.command), PAGE_KIND), strict=True):
            if path and not self.will_make(Path(path).parent):
                check_output(path, inputs, kind)
        if self.report and Path(self.report).suffix.lower() not in ("", ".html", ".htm"):
            raise EventlabError("--report writes HTML, so end its name in .html. --out gives PDFs.")

    def will_make(self, folder: Path) -> bool:
        """Whether --out is about to make this folder, so that a file may go into it."""
        return not folder.exists() and folder.resolve() == Path(self.out or ".").resolve()

    def _check_distinct(self, files: list[PathLike]) -> None:
        places = [Path(each).resolve() for each in files if str(each) != "-"]
        if self.out:
            folder = Path(self.out).resolve()
            # An export has a CSV file for each curve, called OBSERVABLE.CURVE.csv.
            taken = ("*.*.csv", "estimates.csv", "*.pdf", "*.png", PAGE)
            page = self.report and Path(self.report).resolve()
            within = [each for each in places if each.parent == folder and each != page]
            places += [folder, *(each for each in within if any(map(each.match, taken)))]
        if len(set(places)) < len(places):
            raise EventlabError("Each output needs a name of its own, which --out does not use.")

    def deliver(
        self, result: Reportable, threads: int | None, screen: TextIO | None = None
    ) -> None:
        """Print the result, write the files, and name them on standard error."""
        if self.json == "-":
            sys.stdout.write(result.to_json())
        written = []
        try:
            with showing_progress():
                # The JSON comes first, as all else can be made again from it.
                if self.json and self.json != "-":
                    if self.will_make(Path(self.json).parent):
                        Path(self.json).parent.mkdir(parents=True)
                    result.save(self.json)
                    written.append(self.json)
                if self.out:
                    files = result.export(self.out, threads=threads)
                    written.append(f"{counted(len(files), 'file')} in {self.out}")
                if self.report:
                    result.report(self.report, threads=threads)
                    written.append(self.report)
        finally:  # A full disk must not lose the numbers of a long run.
            if self.json != "-":
                encoding = (screen := screen or sys.stdout).encoding or "utf-8"
                text = str(result).encode(encoding, "replace").decode(encoding)
                print(text, file=screen, flush=True)
            say(*(f"Wrote {each}" for each in written))


def _outputs(**given: str) -> Outputs:
    return Outputs(click.get_current_context().command.name or "", **given)


#: Gives a command's parameter `outputs` an `Outputs`.
output_options = bundling(
    "outputs",
    {
        name: click.option(f"--{name}", metavar=value, help=text)
        for name, (value, text) in _OPTIONS.items()
    },
    _outputs,
)
