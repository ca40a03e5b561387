"""The command line: options in, calls out. Nothing here imports a numerical library early."""

import ctypes
import gc
import os
import signal
import sys
from importlib import import_module
from typing import NoReturn

import click

from eventlab.errors import EventlabError
from eventlab.runtime.warm_up import warm_up_without_scipy
from eventlab.version import __version__

#: Each has a module in `commands`, which holds it as `command`.
COMMANDS = (
    "measure", "explain", "timeline", "forecast", "twin", "compare", "fit", "sweep",
    "generate", "shuffle", "convert", "list",
)  # fmt: skip

_INTERRUPTED, _PIPE_CLOSED = 130, 141
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


class _Commands(click.Group):
    """Imports a command's module only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            raise click.NoSuchCommand(cmd_name, possibilities=COMMANDS)
        command = import_module(f"eventlab.cli.commands.{cmd_name}").command
        # Or the list of commands cuts each one's line short.
        command.short_help = (command.help or "").partition("\n")[0]
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="eventlab %(version)s", help="Show the version.")
def _eventlab() -> None:
    """Measure temporal event logs, and find the growth model that explains them."""


def run(arguments: list[str]) -> int:
    """Run one command, and give its exit status. A user's mistake gets no traceback."""
    from eventlab.cli.console import say

    try:
        # Not by click's `main`, which has its own ends for Ctrl-C and a closed pipe.
        with _eventlab.make_context("eventlab", [*arguments] or ["--help"]) as context:
            _eventlab.invoke(context)
        sys.stdout.flush()
        return 0
    except click.exceptions.Exit as shown:  # The help or the version.
        return shown.exit_code
    except EventlabError as error:
        say(f"Error: {error}")
        return 1
    except click.ClickException as error:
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
