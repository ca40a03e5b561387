"""--json, --report and --out, for every command that gives a result."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eventlab.cli.console import say, showing_progress
from eventlab.cli.options import bundling
from eventlab.errors import EventlabError
from eventlab.runtime.files import PathLike, check_output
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

    json: str | None = None
    report: str | None = None
    out: str | None = None

    def check(self, inputs: Iterable[PathLike] = ()) -> None:
        """Refuse, before any work, a destination that cannot be written or is one of `inputs`."""
        inputs = list(inputs)
        for option, given in vars(self).items():
            if given == "" or (given == "-" and option != "json"):
                raise EventlabError(f"--{option} needs a name: --{option} {_OPTIONS[option][0]}.")
        files = [Path(each) for each in (self.json, self.report) if each and each != "-"]
        places = [Path(each).resolve() for each in (*files, self.out) if each]
        if len(set(places)) < len(places):
            raise EventlabError("--json, --report and --out each need a name of their own.")
        if self.out:
            from eventlab.report.folder import check_folder

            check_folder(Path(self.out), inputs)
        for path in files:
            # A file may go into the folder that --out is about to make.
            if path.parent.exists() or not self.out or path.parent.resolve() != places[-1]:
                check_output(path, inputs)
        if self.report and Path(self.report).suffix.lower() not in ("", ".html", ".htm"):
            raise EventlabError("--report writes HTML, so end its name in .html. --out gives PDFs.")

    def deliver(self, result: Reportable, threads: int | None) -> None:
        """Print the result, write the files, and name them on standard error."""
        if self.json == "-":
            sys.stdout.write(result.to_json())
        written = []
        try:
            with showing_progress():
                if self.out:
                    files = result.export(self.out, threads=threads)
                    written.append(f"{counted(len(files), 'file')} in {self.out}")
                if self.json and self.json != "-":
                    result.save(self.json)
                    written.append(self.json)
                if self.report:
                    result.report(self.report, threads=threads)
                    written.append(self.report)
        finally:  # A full disk must not lose the numbers of a long run.
            if self.json != "-":
                encoding = sys.stdout.encoding or "utf-8"
                print(str(result).encode(encoding, "replace").decode(encoding), flush=True)
        for each in written:
            say(f"Wrote {each}")


#: Gives a command's parameter `outputs` an `Outputs`.
takes_output_options = bundling(
    "outputs",
    {
        name: Annotated[str | None, typer.Option(f"--{name}", metavar=value, help=text)]
        for name, (value, text) in _OPTIONS.items()
    },
    Outputs,
)
