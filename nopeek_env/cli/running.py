"""How every command runs: plain help, JSON on standard output, no traceback for a mistake."""

import contextlib
import json
import os
import re
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import typer

from nopeek_env.core.errors import InputError, MissingExtraError
from nopeek_env.core.terminal import tolerate_any_encoding


def new_app(summary: str | None = None) -> typer.Typer:
    return typer.Typer(
        help=summary,
        no_args_is_help=summary is not None,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )


def run(app: typer.Typer) -> None:
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    tolerate_any_encoding()
    try:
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
def hosting_bots() -> Iterator[None]:
    """Let module:Class name a module in this folder, and keep what bots print out of the JSON."""
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    with contextlib.redirect_stdout(sys.stderr):
        yield


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))
