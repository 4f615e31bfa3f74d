"""Subtract the luck of the cards from a hand's result: a control variate.

Turning cards changes equity by zero on average, so `pot * (equity after - equity before)`,
summed over a hand's challenges and its pots, has mean zero whatever the players do. That needs
both equities over the same seats, in the same order, from samples that nothing else sees.
"""

import numpy as np

from nopeek_env.core.engine.arrays import Floats, Ints, Record
from nopeek_env.core.engine.bits import count_bits, every_seat, has_bit
from nopeek_env.core.engine.compiled import compiled, inlined
from nopeek_env.core.engine.rng import blend, next_word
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
_SEATS, _CHIPS = range(2)  # The columns of an array of pots.


@compiled
def open_ledger(position: Record, opening: Record, ledger: Record) -> None:
    """Start counting for a hand just dealt up to its first decision. `opening` is a spare copy."""
    _forget_estimates(ledger)
    for seat in range(MAX_PLAYERS):
        ledger.luck[seat] = 0.0
    if position.rules.up_card:
        return  # Redeals skew the opening cards, so their luck does not average zero.

    kernel.start_hand(opening)
    pots = _pots(opening)
    if not equity.stock_can_run_out(opening):  # All the piles are alike.
        ledger.estimates = len(pots)
        for pot in range(len(pots)):
            seats = ledger.contenders[pot] = pots[pot, _SEATS]
            for seat in range(MAX_PLAYERS):
                ledger.equity[pot, seat] = has_bit(seats, seat) / count_bits(seats)
    _add_takings(opening, ledger, pots, opening.turner, -1.0, ledger.luck[:])
    _forget_estimates(ledger)
    _add_takings(position, ledger, pots, opening.turner, 1.0, ledger.luck[:])


@compiled
def turn_cards(position: Record, deal: Record, ledger: Record) -> None:
    """Like `dealing.turn_cards`, booking the luck of each challenge."""
    while position.phase == TURNING:
        pots, challenger = _pots(position), position.turner
        _add_takings(position, ledger, pots, challenger, -1.0, ledger.luck[:])
        dealing.turn_challenge(position, deal)
        _forget_estimates(ledger)
        _add_takings(position, ledger, pots, challenger, 1.0, ledger.luck[:])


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
def _forget_estimates(ledger: Record) -> None:
    """Until then all come from one stream, so that some of their errors cancel across a fold."""
    ledger.estimates, ledger.stream = 0, next_word(ledger.stream)[0]


@inlined
def _pots(position: Record) -> Ints:
    pots, count, ceiling = np.empty((MAX_PLAYERS, 2), np.int64), 0, 0
    while ceiling < position.stake:
        ceiling, chips, seats = table_stakes.pot_above(position, ceiling, True)
        pots[count, _SEATS], pots[count, _CHIPS] = seats, chips
        count += 1
    return pots[:count]


@compiled
def _add_takings(
    position: Record, ledger: Record, pots: Ints, first: int, sign: float, totals: Floats
) -> None:
    """Add each seat's equity in each pot, times its chips. Estimates are made only as needed."""
    count = len(pots)
    is_stale = ledger.estimates > 0 and first != ledger.first and equity.stock_can_run_out(position)
    for pot in range(count):
        is_stale |= _estimate_for(position, ledger, pots[pot, _SEATS]) < 0
    if is_stale:
        stream = blend(ledger.stream, 1)
        ledger.estimates, ledger.first = count, first
        seats, equities = np.empty(count, np.int64), np.empty((count, MAX_PLAYERS))
        for pot in range(count):
            seats[pot] = ledger.contenders[pot] = equity.contenders(position, pots[pot, _SEATS])
        equity.estimate_pots(position, seats, first, ledger.run_outs, stream, equities)
        for pot in range(count):
            for seat in range(MAX_PLAYERS):
                ledger.equity[pot, seat] = equities[pot, seat]
    for pot in range(count):
        row = _estimate_for(position, ledger, pots[pot, _SEATS])
        for seat in every_seat(position):
            totals[seat] += sign * pots[pot, _CHIPS] * ledger.equity[row, seat]


@inlined
def _estimate_for(position: Record, ledger: Record, seats: int) -> int:
    """The row of the ledger that covers these seats, or -1."""
    contenders = equity.contenders(position, seats)
    for row in range(ledger.estimates):
        if ledger.contenders[row] == contenders:
            return row
    return -1
