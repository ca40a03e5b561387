"""Small files of extreme shapes, as whole commands."""

import subprocess

from harness import EVENTLAB, best_seconds, kept, print_header, print_row


def one_paper():
    return "authors\n" + ";".join(f"Author {each}" for each in range(2200)) + "\n"


def wide_rows():
    header = ["time", "source", "target", *(f"x{each}" for each in range(19_997))]
    rows = ([row, row % 7, 7 + row % 11, *range(row, row + 19_997)] for row in range(200))
    return "".join(",".join(map(str, row)) + "\n" for row in (header, *rows))


def long_row():
    return "source,target\n1,2\n2," + "x" * 70_000_000 + "\n"


#: For each: the file's text, the options, and the exit status that is expected.
CASES = {
    "A bare `measure` of one paper of 2,200 authors": (
        one_paper,
        ["--members=authors", "--member-sep=;"],
        0,
    ),
    "The signature of 200 rows of 20,000 columns": (wide_rows, ["--only=signature"], 0),
    "Refusing a row of 70 MB": (long_row, [], 1),
}


def seconds(text, options, status):
    path = kept(f"{text.__name__}.csv", lambda path: path.write_text(text()))

    def command():
        arguments = [*EVENTLAB, "measure", path, *options]
        done = subprocess.run(arguments, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr

    return best_seconds(command)


if __name__ == "__main__":
    print_header("work", "seconds")
    for name, case in CASES.items():
        print_row(name, f"{seconds(*case):.1f}")
