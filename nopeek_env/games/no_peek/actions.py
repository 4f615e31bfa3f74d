"""The actions, and their names."""

import enum

from nopeek_env.games.no_peek.engine import position
from nopeek_env.games.no_peek.rules import Rules


class Action(enum.IntEnum):
    """Bet and raise use the first bet size. Size k adds 3 + 2k to bet and 4 + 2k to raise."""

    CHECK = position.CHECK
    BET = position.BET
    CALL = position.CALL
    RAISE = position.RAISE
    FOLD = position.FOLD


def action_names(rules: Rules) -> tuple[str, ...]:
    """By action number. Bets and raises carry their size where there is a choice."""
    first, *further = rules.bet_sizes
    size = f" {first}" if further else ""
    sized = (f"{verb} {chips}" for chips in further for verb in ("bet", "raise"))
    return ("check", f"bet{size}", "call", f"raise{size}", "fold", *sized)
