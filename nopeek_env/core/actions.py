"""Check what a caller passes as an action."""

import operator
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from nopeek_env.core.engine.arrays import Ints
from nopeek_env.core.errors import InputError, quoted

IllegalAction = Literal["raise", "nearest"]


def check_action(action: Any, num_actions: int) -> int:
    """The action as an int, if it is an integer of the action space."""
    try:
        if isinstance(action, bool | np.bool_):
            raise TypeError
        number = operator.index(action)
    except TypeError:
        raise TypeError(
            f"an action is an integer from 0 to {num_actions - 1}, not {quoted(action)}"
        ) from None
    if not 0 <= number < num_actions:
        raise InputError(f"action {quoted(number)} is out of range: use 0 to {num_actions - 1}")
    return int(number)


def illegal_action(
    action: int, legal: Iterable[int], names: tuple[str, ...], where: str = ""
) -> InputError:
    allowed = ", ".join(f"{int(each)} ({names[each]})" for each in legal) or "none"
    return InputError(
        f"action {action} ({names[action]}) is not legal{where}; the legal actions are {allowed}"
    )


def check_integers(values: ArrayLike, count: int, limit: int, noun: str) -> Ints:
    """One integer below `limit` for each of `count` tables."""
    array = np.asarray(values)
    if array.dtype.kind not in "iu" and array.size:
        raise TypeError(f"{noun}s must be integers from 0 to {limit - 1}, not {array.dtype}")
    if array.shape != (count,):
        raise InputError(f"expected one {noun} a table, shape ({count},), not {array.shape}")
    numbers = array.astype(np.int64)
    if count and numbers.view(np.uint64).max() >= limit:
        table = int(np.argmax(numbers.view(np.uint64) >= limit))
        raise InputError(
            f"{noun} {array[table]} at table {table} is out of range: use 0 to {limit - 1}"
        )
    return numbers


def check_actions(actions: ArrayLike, count: int, num_actions: int) -> Ints:
    return check_integers(actions, count, num_actions, "action")
