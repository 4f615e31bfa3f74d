"""Equity as one would first write it in numba: shuffle, deal, and rank each hand in turn.

It ranks with the engine's own `strength`, so only the way of running out differs.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from nopeek_env import Tables
from nopeek_env.games.no_peek.engine.ranking import strength


def estimator(tables: Tables) -> Callable[[int], Any]:
    """From a number of run-outs to equities, for classic tables where everyone is live."""
    showing = tables.records()["showing"][:, : tables.rules.num_players].copy()
    cards_left = tables.cards_left
    return lambda run_outs: _equities(showing, cards_left, run_outs)


@numba.njit
def _equities(showing: Any, cards_left: Any, run_outs: int) -> Any:
    equities, strengths = np.zeros(showing.shape), np.empty(showing.shape[1], np.int64)
    state = 0  # Of a bare generator, as numba's own would take most of the time.
    for table in range(len(showing)):
        seen = showing[table].sum()
        deck = np.array([card for card in range(52) if not seen >> card & 1])
        for _ in range(run_outs):
            dealt, best, winners = 0, 0, 0
            for seat in range(len(strengths)):
                hand = showing[table, seat]
                for _ in range(cards_left[table, seat]):
                    state = state * 6364136223846793005 + 1442695040888963407
                    pick = dealt + ((state >> 33 & 0xFFFFFF) * (len(deck) - dealt) >> 24)
                    deck[dealt], deck[pick] = deck[pick], deck[dealt]
                    hand |= 1 << deck[dealt]
                    dealt += 1
                strengths[seat] = strength(hand, 0)
                winners = 1 if strengths[seat] > best else winners + (strengths[seat] == best)
                best = max(best, strengths[seat])
            for seat in range(len(strengths)):
                equities[table, seat] += (strengths[seat] == best) / winners
    return equities / run_outs
