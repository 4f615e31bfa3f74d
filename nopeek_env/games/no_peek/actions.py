"""The actions, and their names."""

import enum

from nopeek_env.core.engine.arrays import Masks
from nopeek_env.games.no_peek.engine import position


class Action(enum.IntEnum):
    """Bet and raise use the first bet size. Size k adds 3 + 2k to bet and 4 + 2k to raise."""

    CHECK = position.CHECK
    BET = position.BET
    CALL = position.CALL
    RAISE = position.RAISE
    FOLD = position.FOLD


def hide_open_folds(masks: Masks) -> None:
    """Folding with no bet to face never gains, so learners are spared it."""
    masks[:, Action.FOLD] &= ~masks[:, Action.CHECK]
