"""Writing files that appear whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from eventlab.errors import EventlabError

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, an output that cannot be written or is an input."""
    path = Path(path)
    if path.is_dir():
        raise EventlabError(f"{path} is a folder. Give a file's name.")
    if not path.parent.is_dir():
        raise EventlabError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.exists() and any(Path(each).exists() and path.samefile(each) for each in inputs):
        raise EventlabError(f"{path} is the input, and would be lost. Choose another name.")


@contextmanager
def whole_file(path: PathLike) -> Iterator[Path]:
    """Give a temporary path to write, which takes the place of `path` if the block ends well."""
    check_output(path)
    final = Path(path)
    try:
        if final.exists() and not final.is_file():  # A pipe or a device must not be replaced.
            yield final
            return
        final = final.resolve()
        partial = final.with_name(f".partial-{os.getpid()}-{final.name[-100:]}")
        try:
            if final.exists():  # A private file stays private.
                partial.touch(mode=final.stat().st_mode)
            yield partial
            partial.replace(final)
        finally:
            partial.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise EventlabError(f"Cannot write {path}: {error.strerror or error}.") from error


def write_text(path: PathLike, text: str, inputs: Iterable[PathLike] = ()) -> None:
    """Save `text` as UTF-8, whole or not at all."""
    check_output(path, inputs)
    with whole_file(path) as partial:
        partial.write_bytes(text.encode())
