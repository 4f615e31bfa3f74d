"""Subtract the luck of the cards from a hand's result.

Turning cards changes equity by zero on average, so `pot * (equity after - equity before)`,
summed over a hand's challenges, has mean zero whatever the players do. That needs both
equities over the same seats, in the same order, from samples that nothing else sees.
"""

import numpy as np

from nopeek_env.core.arrays import Record
from nopeek_env.core.bits import has_bit
from nopeek_env.core.compiled import expanded
from nopeek_env.core.rng import next_word
from nopeek_env.games.no_peek.engine import dealing, equity, kernel
from nopeek_env.games.no_peek.engine.position import MAX_PLAYERS, OVER, POSITION, TURNING

LEDGER = np.dtype(
    [
        ("stream", np.int64),
        ("run_outs", np.int64),
        ("luck", np.float64, (MAX_PLAYERS,)),
        # The latest estimate, and whom it covers. Reusing it lets its error cancel.
        ("equity", np.float64, (MAX_PLAYERS,)),
        ("contenders", np.int64),
        ("first", np.int64),
    ],
    align=True,
)


@expanded
def open_ledger(position: Record, ledger: Record) -> None:
    """Start counting for a hand that has just been dealt up to its first decision."""
    players = position.rules.num_players
    ledger.contenders = 0
    for seat in range(players):
        ledger.luck[seat] = 0.0
    if position.rules.up_card:
        return  # Redeals skew the opening cards, so their luck does not average zero.

    before = np.empty(1, POSITION)
    before[0] = position
    opening = before[0]
    kernel.start_hand(opening)
    if equity.stock_can_run_out(opening):
        _update(opening, ledger, opening.live, opening.turner)
    else:
        for seat in range(players):
            ledger.equity[seat] = 1.0 / players
    _book(position, ledger, opening.live, opening.turner)


@expanded
def turn_cards(position: Record, deal: Record, ledger: Record) -> None:
    """Like `dealing.turn_cards`, booking the luck of each challenge."""
    while position.phase == TURNING:
        seats, challenger = position.live, position.turner
        _refresh(position, ledger)
        dealing.turn_challenge(position, deal)
        _book(position, ledger, seats, challenger)


@expanded
def standing(position: Record, ledger: Record, seat: int) -> float:
    """The potential `equity * pot - chips put in`, less the luck so far.

    It ends at `result - luck`, and luck-free rewards are its changes.
    """
    if position.phase == OVER or not has_bit(position.live, seat):
        potential = kernel.result(position, seat)
    else:
        _refresh(position, ledger)
        potential = ledger.equity[seat] * position.pot - position.committed[seat]
    return potential - ledger.luck[seat]  # type: ignore[no-any-return]


@expanded
def _book(position: Record, ledger: Record, seats: int, challenger: int) -> None:
    for seat in range(position.rules.num_players):
        ledger.luck[seat] -= position.pot * ledger.equity[seat]
    _update(position, ledger, seats, challenger)
    for seat in range(position.rules.num_players):
        ledger.luck[seat] += position.pot * ledger.equity[seat]


@expanded
def _refresh(position: Record, ledger: Record) -> None:
    first = equity.first_to_turn(position)
    reordered = first != ledger.first and equity.stock_can_run_out(position)
    if reordered or ledger.contenders != position.live:
        _update(position, ledger, position.live, first)


@expanded
def _update(position: Record, ledger: Record, seats: int, first: int) -> None:
    ledger.stream, stream = next_word(ledger.stream)
    ledger.contenders = equity.contenders(position, seats)
    ledger.first = first
    shares = np.empty(position.rules.num_players)
    equity.estimate(position, seats, first, ledger.run_outs, stream, shares)
    for seat in range(len(shares)):
        ledger.equity[seat] = shares[seat]
