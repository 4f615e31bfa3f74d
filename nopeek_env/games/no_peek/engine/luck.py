"""Subtract the luck of the cards from a hand's result: a control variate.

Turning cards changes equity by zero on average, so `pot * (equity after - equity before)`,
summed over a hand's challenges and its pots, has mean zero whatever the players do. That needs
both equities over the same seats, in the same order, from samples that nothing else sees.
"""

import numpy as np

from nopeek_env.core.engine.arrays import Floats, Ints, Record
from nopeek_env.core.engine.bits import count_bits, every_seat, has_bit
from nopeek_env.core.engine.compiled import compiled, inlined
from nopeek_env.core.engine.rng import next_word
from nopeek_env.games.no_peek.engine import dealing, equity, kernel, table_stakes
from nopeek_env.games.no_peek.engine.position import MAX_PLAYERS, OVER, TURNING

LEDGER = np.dtype(
    [
        ("stream", np.int64),
        ("run_outs", np.int64),
        ("luck", np.float64, (MAX_PLAYERS,)),
        # The latest estimates, and whom each covers. Reusing them lets their errors cancel.
        ("estimates", np.int64),
        ("first", np.int64),
        ("contenders", np.int64, (MAX_PLAYERS,)),
        ("equity", np.float64, (MAX_PLAYERS, MAX_PLAYERS)),
    ],
    align=True,
)
_SEATS, _CHIPS = range(2)  # The rows of an array of pots.


@compiled
def open_ledger(position: Record, opening: Record, ledger: Record) -> None:
    """Start counting for a hand just dealt up to its first decision. `opening` is a spare copy."""
    ledger.estimates = 0
    for seat in range(MAX_PLAYERS):
        ledger.luck[seat] = 0.0
    if position.rules.up_card:
        return  # Redeals skew the opening cards, so their luck does not average zero.

    kernel.start_hand(opening)
    pots = _pots(opening)
    if not equity.stock_can_run_out(opening):  # All the piles are alike.
        ledger.estimates = pots.shape[1]
        for pot in range(pots.shape[1]):
            seats = ledger.contenders[pot] = pots[_SEATS, pot]
            for seat in range(MAX_PLAYERS):
                ledger.equity[pot, seat] = has_bit(seats, seat) / count_bits(seats)
    _add_takings(opening, ledger, pots, opening.turner, -1.0, ledger.luck)
    ledger.estimates = 0
    _add_takings(position, ledger, pots, opening.turner, 1.0, ledger.luck)


@compiled
def turn_cards(position: Record, deal: Record, ledger: Record) -> None:
    """Like `dealing.turn_cards`, booking the luck of each challenge."""
    while position.phase == TURNING:
        pots, challenger = _pots(position), position.turner
        _add_takings(position, ledger, pots, challenger, -1.0, ledger.luck)
        dealing.turn_challenge(position, deal)
        ledger.estimates = 0
        _add_takings(position, ledger, pots, challenger, 1.0, ledger.luck)


@compiled
def standings(position: Record, ledger: Record, chips: Floats) -> None:
    """Fill zeroed `chips` with the potential `equity * pot - chips put in`, less the luck so far.

    It ends at `result - luck`, and luck-free rewards are its changes.
    """
    if position.phase != OVER:
        _add_takings(position, ledger, _pots(position), equity.first_to_turn(position), 1.0, chips)
    for seat in every_seat(position):
        if position.phase == OVER:
            chips[seat] = kernel.result(position, seat)
        else:
            chips[seat] -= position.committed[seat]
        chips[seat] -= ledger.luck[seat]


@inlined
def _pots(position: Record) -> Ints:
    pots, count, ceiling = np.empty((2, MAX_PLAYERS), np.int64), 0, 0
    while ceiling < position.stake:
        ceiling, chips, seats = table_stakes.pot_above(position, ceiling, True)
        pots[_SEATS, count], pots[_CHIPS, count] = seats, chips
        count += 1
    return pots[:, :count]


@compiled
def _add_takings(
    position: Record, ledger: Record, pots: Ints, first: int, sign: float, totals: Floats
) -> None:
    """Add each seat's equity in each pot, times its chips. Estimates are made only as needed."""
    count = pots.shape[1]
    is_stale = ledger.estimates > 0 and first != ledger.first and equity.stock_can_run_out(position)
    for pot in range(count):
        is_stale |= _estimate_for(position, ledger, pots[_SEATS, pot]) < 0
    if is_stale:
        ledger.stream, stream = next_word(ledger.stream)
        ledger.estimates, ledger.first = count, first
        seats, equities = np.empty(count, np.int64), np.empty((count, MAX_PLAYERS))
        for pot in range(count):
            seats[pot] = ledger.contenders[pot] = equity.contenders(position, pots[_SEATS, pot])
        equity.estimate_pots(position, seats, first, ledger.run_outs, stream, equities)
        for pot in range(count):
            for seat in range(MAX_PLAYERS):
                ledger.equity[pot, seat] = equities[pot, seat]
    for pot in range(count):
        row = _estimate_for(position, ledger, pots[_SEATS, pot])
        for seat in every_seat(position):
            totals[seat] += sign * pots[_CHIPS, pot] * ledger.equity[row, seat]


@inlined
def _estimate_for(position: Record, ledger: Record, seats: int) -> int:
    """The row of the ledger that covers these seats, or -1."""
    contenders = equity.contenders(position, seats)
    for row in range(ledger.estimates):
        if ledger.contenders[row] == contenders:
            return row
    return -1
