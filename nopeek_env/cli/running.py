"""How every command runs: plain help, JSON on standard output, no traceback for a mistake."""

import contextlib
import json
import multiprocessing.util
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator

import typer

from nopeek_env.bots.hosting import WorkingFolder, adopt_orphans, end_descendants
from nopeek_env.core.display.terminal import new_console, tolerate_any_encoding
from nopeek_env.core.errors import InputError, MissingExtraError

_json_descriptor: int | None = None  # The real standard output, once --json has reserved it.


def new_app(summary: str | None = None) -> typer.Typer:
    return typer.Typer(
        help=summary,
        no_args_is_help=summary is not None,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )


def run(app: Callable[[], object]) -> None:
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    tolerate_any_encoding()
    # Not when a program, such as a notebook or a test, calls a command with streams of its own.
    owns_process = sys.stdout is not None and sys.stdout is sys.__stdout__
    try:
        with _owning_process() if owns_process else contextlib.nullcontext():
            app()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (InputError, MissingExtraError, OSError) as error:
        # A file's name may hold control characters, which a terminal would obey.
        plain = re.sub(r"[\0-\t\v-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], str(error))
        print(f"error: {plain}", file=sys.stderr)
        sys.exit(2)


@contextlib.contextmanager
def _owning_process() -> Iterator[None]:
    """Bots that play in this process neither write into its JSON nor leave processes behind."""
    global _json_descriptor
    if ("--json" in sys.argv or sys.argv[1:2] == ["pipe"]) and _json_descriptor is None:
        # For good: C code, a child or an exit handler can write at any time.
        _json_descriptor = os.dup(1)
        os.dup2(2, 1)
    adopt_orphans()
    # At exit, after the bots' own handlers, and after any pool has closed: a killed one would hang.
    multiprocessing.util.Finalize(None, end_descendants, (os.getpid(),), exitpriority=-1000)
    try:
        yield
    finally:
        for child in multiprocessing.active_children():
            if not child.daemon:  # Python would wait for it for ever.
                child.kill()


@contextlib.contextmanager
def hosting_bots() -> Iterator[None]:
    """Let module:Class name a module in this folder, and send what bots print to standard error."""
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    with contextlib.redirect_stdout(sys.stderr), WorkingFolder():
        yield


def show(json: bool, facts: object, *lines: object) -> None:
    """A command's result, as JSON or for people."""
    if json:
        print_json(facts)
    else:
        new_console().print(*lines, sep="\n")


def print_json(value: object) -> None:
    print_json_pieces([json.dumps(value, indent=2, allow_nan=False), "\n"])


def print_json_pieces(pieces: Iterable[str]) -> None:
    """With --json, nothing else reaches standard output."""
    if _json_descriptor is None:
        sys.stdout.writelines(pieces)
    else:
        with open(_json_descriptor, "w", encoding="ascii", closefd=False) as output:
            output.writelines(pieces)
