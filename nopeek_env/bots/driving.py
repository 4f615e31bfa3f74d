"""The loop that takes bots through hands: in contests, reviews and play with a person."""

from collections.abc import Callable

import numpy as np

from nopeek_env.core.engine.arrays import NOBODY, Ints


def play_bots(
    due: Callable[[], Ints],
    decide: Callable[[int, Ints], Ints],
    play: Callable[[Ints, Ints], object],
) -> None:
    """Go on until no table is due a bot's action.

    `due()` numbers the batch that each table is in, with NOBODY where it is to wait.
    `decide(batch, tables)` gives a batch's actions, and `play(tables, actions)` plays them all.
    A bot that draws random numbers depends on these batches and their order, so seeds do too.
    """
    while numbers := sorted(set((batch_of := due()).tolist()) - {NOBODY}):
        batches = [np.flatnonzero(batch_of == number) for number in numbers]
        actions = [decide(*each) for each in zip(numbers, batches, strict=True)]
        play(np.concatenate(batches), np.concatenate(actions))
