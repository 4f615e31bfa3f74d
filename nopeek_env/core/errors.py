"""Errors that a user can fix, and the checks that raise them."""

import difflib
import importlib.util
import numbers
import reprlib
from collections.abc import Iterable

import numpy as np


class InputError(ValueError):
    """Bad input. The message names the cause, and commands print it without a traceback."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""


def quoted(value: object) -> str:
    """A value for a message, cut short if it is long."""
    shortener = reprlib.Repr()
    shortener.maxstring = shortener.maxother = 80
    try:
        return shortener.repr(value)
    except ValueError:  # Python refuses to print an integer of thousands of digits.
        return "a huge number"


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """An error for a name that is not among `known`, with the nearest one that is."""
    choices = list(known)
    typed = name[:100].lower() if isinstance(name, str) else ""
    nearest = difflib.get_close_matches(typed, choices, n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"unknown {kind} {quoted(name)}.{hint} Choose from: {', '.join(choices)}")


def not_for(game: str, what: str, reason: str) -> InputError:
    return InputError(f"{what} does not apply to {game.replace('_', ' ').title()}: {reason}")


def one_of(kind: str, name: object, known: Iterable[str]) -> str:
    choices = list(known)
    if isinstance(name, str) and name in choices:
        return name
    raise unknown(kind, name, choices)


def whole_number(name: str, value: object, low: int, high: int) -> int:
    is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if is_whole and low <= int(value) <= high:  # type: ignore[call-overload]
        return int(value)  # type: ignore[call-overload,no-any-return]
    raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {quoted(value)}")


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise MissingExtraError(
                f"this needs the '{extra}' extra ({module} is missing): "
                f'run pip install ".[{extra}]" in the nopeek-env checkout'
            )


def check_switch(name: str, value: object) -> bool:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    raise InputError(f"{name} must be true or false, not {quoted(value)}")
