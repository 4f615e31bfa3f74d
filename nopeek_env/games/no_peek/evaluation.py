"""How good a hand is: its strength as it stands, and its equity from Monte Carlo run-outs."""

from collections.abc import Iterable

import numpy as np

from nopeek_env.core.cards import card_mask, cards_of_ranks, parse_cards, tidy_ranks
from nopeek_env.core.engine.arrays import Flags, Floats, Ints, Records
from nopeek_env.core.engine.threads import in_slices
from nopeek_env.core.errors import InputError, whole_number
from nopeek_env.games.no_peek.engine import equity, ranking
from nopeek_env.games.no_peek.engine.position import UP_CARD

MAX_RUN_OUTS = 1_000_000_000
_RUN_OUTS_PER_THREAD = 8192


def hand_strength(cards: str | Iterable[str], wild_ranks: str = "") -> int:
    """Rank any number of different cards. Higher wins, equal ties, and no cards give 0."""
    wild_cards = cards_of_ranks(tidy_ranks(wild_ranks, "wild_ranks"))
    return ranking.strength(card_mask(parse_cards(cards)), wild_cards)


def estimate_equity(
    positions: Records, players: int, run_outs: int, seeds: Ints, threads: int = 1
) -> tuple[Floats, Flags]:
    """Each seat's equity at each position, and where that is exact."""
    run_outs = whole_number("run_outs", run_outs, 1, MAX_RUN_OUTS)
    if (positions["phase"] == UP_CARD).any():
        raise InputError("equity is not defined until the up-card is turned")
    shares, exact = np.empty((len(positions), players)), np.empty(len(positions), np.bool_)
    in_slices(
        lambda part, *rest: equity.estimate_all(part, run_outs, *rest),
        (positions, seeds, shares, exact),
        threads,
        max(1, _RUN_OUTS_PER_THREAD // run_outs),
    )
    return shares, exact
