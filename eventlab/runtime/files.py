"""Writing files that appear whole or not at all, and that cost the user no other file."""

import os
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from eventlab.errors import EventlabError

PathLike = str | os.PathLike[str]

_STANDARD_INPUT, _STANDARD_OUTPUT = 0, 1


@dataclass(frozen=True)
class Kind:
    """A kind of output, such as "a report". It may replace only a file that it `recognises`."""

    name: str
    recognises: Callable[[Path], bool]


def check_output(path: PathLike, inputs: Iterable[PathLike] = (), kind: Kind | None = None) -> None:
    """Refuse, before any work is done, an output that cannot be written or would cost a file.

    `inputs` are the files, folders and globs that are read.
    """
    path = Path(path)
    with failing_to_write(path):
        if path.is_dir():
            raise EventlabError(f"{path} is a folder. Give a file's name.")
        if not path.parent.is_dir():
            raise EventlabError(f"Cannot write {path}: there is no folder {path.parent}.")
        if _is_stream(path):
            return
        check_apart(path, inputs)
        if path.exists():
            _check_replaceable(path, kind)
        else:
            with suppress(FileNotFoundError):
                path.stat()  # Unlike `exists`, this objects to a name that is too long.
        check_writable(path.resolve().parent)


def check_apart(path: Path, inputs: Iterable[PathLike]) -> None:
    """Refuse a place that is an input, or that the next run would read as part of one."""
    place, exists = path.resolve(), path.exists()
    for each in map(Path, inputs):
        if each.is_dir():
            if place.is_relative_to(each.resolve()):
                raise EventlabError(
                    f"{path} is in {each}, the folder that is the input. Write it elsewhere."
                )
        elif each.exists():
            if exists and path.samefile(each):
                raise EventlabError(f"{path} is the input, and would be lost. Choose another name.")
        elif set("*?[") & set(str(each)) and place.full_match(each.resolve()):
            raise EventlabError(f"{path} matches {each}, which is the input. Choose another name.")


def check_writable(folder: Path) -> None:
    """Raise `OSError` unless the folder takes a new file with something in it."""
    with tempfile.TemporaryFile(dir=folder, buffering=0) as trial:
        trial.write(b"\0")


def _check_replaceable(path: Path, kind: Kind | None) -> None:
    found = path.stat()
    for stream, role in ((_STANDARD_INPUT, "the input"), (_STANDARD_OUTPUT, "standard output")):
        if (other := _file_behind(stream)) and os.path.samestat(found, other):
            raise EventlabError(f"{path} is {role}, and would be lost. Choose another name.")
    if not (found.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise EventlabError(f"Cannot write {path}: it is read-only.")
    if kind and found.st_size and not kind.recognises(path):
        raise EventlabError(
            f"{path} exists and is not {kind.name}, so it would be lost. "
            "Choose another name, or remove it first."
        )


def _file_behind(stream: int) -> os.stat_result | None:
    with suppress(OSError):
        if stat.S_ISREG((found := os.fstat(stream)).st_mode):
            return found
    return None


def _is_stream(path: Path) -> bool:
    """A pipe or a device is written to, and must not be replaced."""
    return path.exists() and (not path.is_file() or path.parent in (Path("/dev"), Path("/dev/fd")))


@contextmanager
def whole_file(
    path: PathLike,
    inputs: Iterable[PathLike] = (),
    kind: Kind | None = None,
    *,
    holds_ids: bool = False,
) -> Iterator[Path]:
    """Give a temporary path to write, which takes the place of `path` if the block ends well.

    Nobody may read it who could not read the file that it replaces or, if it `holds_ids`, `inputs`.
    """
    inputs, final = list(inputs), Path(path)
    check_output(final, inputs, kind)
    with failing_to_write(path):
        if _is_stream(final):
            yield final
            return
        final = final.resolve()
        partial = final.with_name(f".partial-{os.getpid()}-{final.name[-50:]}")
        try:
            partial.touch(mode=_mode_for(final, inputs if holds_ids else None))
            yield partial
            partial.replace(final)
        finally:
            partial.unlink(missing_ok=True)


def _mode_for(final: Path, sources: list[PathLike] | None) -> int:
    """The widest mode that lets in nobody whom the old file, or the sources, keep out."""
    guards = [final.stat()] if final.exists() else []
    if sources is not None:
        guards += filter(None, [_file_behind(_STANDARD_INPUT)])
        # A closed folder guards its files, unless it holds the output too.
        files = [Path(each).resolve() for each in sources]
        places = {each for file in files for each in (file, *file.parents)} - set(final.parents)
        guards += [each.stat() for each in places if each.exists()]
    mode, folder = 0o666, final.parent.stat()
    group = folder.st_gid if folder.st_mode & stat.S_ISGID else getattr(os, "getegid", int)()
    for guard in guards:
        allowed = guard.st_mode & (0o111 if stat.S_ISDIR(guard.st_mode) else 0o444)
        if not allowed & stat.S_IRWXO:
            mode &= 0o660 if allowed & stat.S_IRWXG and guard.st_gid == group else 0o600
    return mode


@contextmanager
def failing_to_write(path: PathLike) -> Iterator[None]:
    """Turn the system's refusal, such as a full disk, into a message that names `path`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise EventlabError(f"Cannot write {path}: {error.strerror or error}.") from error


def write_bytes(
    path: PathLike, content: bytes, inputs: Iterable[PathLike] = (), kind: Kind | None = None
) -> None:
    with whole_file(path, inputs, kind) as partial:
        partial.write_bytes(content)
