"""The command line: options in, calls out. Nothing here imports a numerical library early."""

import ctypes
import gc
import os
import signal
import sys
from importlib import import_module
from typing import NoReturn

import typer

from eventlab.errors import EventlabError
from eventlab.runtime.warm_up import warm_up_without_scipy
from eventlab.version import __version__

#: Each has a module in `commands`, with a `register(app)`.
COMMANDS = (
    "measure", "explain", "timeline", "forecast", "twin", "compare", "fit", "sweep",
    "generate", "shuffle", "convert", "list",
)  # fmt: skip

_INTERRUPTED, _PIPE_CLOSED = 130, 141
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"eventlab {__version__}")
        raise typer.Exit


def _eventlab(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    """Measure temporal event logs, and find the growth model that explains them."""


def run(arguments: list[str]) -> int:
    """Run one command, and give its exit status. A user's mistake gets no traceback."""
    from eventlab.cli.console import say

    app = typer.Typer(
        callback=_eventlab,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS:
        import_module(f"eventlab.cli.commands.{name}").register(app)
    for command in app.registered_commands:  # Or the list of commands cuts each one's line short.
        command.short_help = (command.callback.__doc__ or "").partition("\n")[0]
    try:
        status = app(arguments or ["--help"], prog_name="eventlab", standalone_mode=False)
        sys.stdout.flush()
        return status or 0
    except EventlabError as error:
        say(f"Error: {error}")
        return 1
    except typer.TyperException as error:
        say(f"Error: {error.format_message()}")
        return 2
    except BrokenPipeError:
        raise
    except OSError as error:  # Such as a full disk behind standard output.
        say(f"Error: {error.filename or 'cannot go on'}: {error.strerror or error}.")
        return 1
    except MemoryError:
        say("Error: out of memory. Try fewer events, or fewer observables.")
        return 1


def main() -> NoReturn:
    _settle_in()
    try:
        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except BrokenPipeError:
        status = _PIPE_CLOSED
    if status == _INTERRUPTED:  # All is cleaned up, but a thread may be deep in a library's call.
        sys.stderr.flush()
        os._exit(status)
    if status:  # Or Python would try again to flush what could not be written, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()  # The last collections would walk all of numba's objects, to free nothing of use.
    sys.exit(status)


def _settle_in() -> None:
    """Choices about the whole process, which a command may make and a library may not."""
    # We use our own threads; BLAS's would only add start-up time and vary the rounding.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # LightGBM's threads would spin while they wait, and starve each other on a busy machine.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    # Arrow's own allocator reserves a gigabyte, which a cap on memory would count.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        # Let threads reuse each other's freed memory: glibc would keep a heap for each.
        libc.mallopt(_M_ARENA_MAX, 1)
        # And keep some that is freed, since the system clears every page that it hands out anew.
        libc.mallopt(_M_MMAP_THRESHOLD, 1 << 24)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 26)
    # A polite kill cleans up as Ctrl-C does.
    for name in {"SIGTERM", "SIGHUP"} & set(vars(signal)):
        if signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:  # As under nohup.
            signal.signal(getattr(signal, name), signal.default_int_handler)
    # Imports make many objects and no garbage; collecting as often as usual slows them by a fifth.
    gc.set_threshold(500_000)
    warm_up_without_scipy()
