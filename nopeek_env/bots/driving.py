"""The loop that takes bots through hands: in contests, reviews and play with a person."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from nopeek_env.core.engine.arrays import Ints

Decider = TypeVar("Decider")


def play_bots(
    due: Callable[[], list[tuple[Decider, Ints]]],
    decide: Callable[[Decider, Ints], Ints],
    play: Callable[[Ints, Ints], object],
) -> None:
    """While any batches of tables are `due`, have each decided, and play them all.

    What a seed gives depends on the batches and their order, as bots draw random numbers.
    """
    while batches := due():
        actions = [decide(decider, tables) for decider, tables in batches]
        play(np.concatenate([tables for _, tables in batches]), np.concatenate(actions))
