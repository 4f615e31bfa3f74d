"""Each seat's chance of holding the best hand if everyone turned everything.

A k-way tie counts 1/k. Piles are run out in a given order, because bonus cards can empty
the stock.
"""

import numba
import numpy as np

from nopeek_env.core.cards import NUM_CARDS
from nopeek_env.core.engine.arrays import NOBODY, Flags, Floats, Ints, Record, Records
from nopeek_env.core.engine.bits import count_bits, every_seat, has_bit, lowest_bit, next_bit
from nopeek_env.core.engine.compiled import apart, compiled, inlined
from nopeek_env.core.engine.rng import blend
from nopeek_env.games.no_peek.engine import kernel
from nopeek_env.games.no_peek.engine.position import BETTING, MAX_PLAYERS, POSITION
from nopeek_env.games.no_peek.engine.run_outs import (
    BLOCK,
    award,
    deal_block,
    new_block,
    put_hand,
    rank_block,
)


@inlined
def contenders(position: Record, seats: int) -> int:
    """These seats, less any that is behind with no card left to turn."""
    best = 0
    for seat in every_seat(position):
        if has_bit(seats, seat):
            best = max(best, position.strength[seat])
    for seat in every_seat(position):
        if position.cards_left[seat] == 0 and position.strength[seat] < best:
            seats &= ~(1 << seat)
    return seats


@inlined
def stock_can_run_out(position: Record) -> bool:
    bonus_cards = count_bits(position.unseen & position.rules.bonus_cards)
    return 0 < position.stock_left < bonus_cards


@compiled
def first_to_turn(position: Record) -> int:
    """The seat whose pile a run-out from this position starts with."""
    challenger = kernel.next_challenger(position) if position.phase == BETTING else NOBODY
    return position.turner if challenger == NOBODY else challenger


@compiled
def clockwise(seats: int, first: int) -> Ints:
    order = np.empty(count_bits(seats), np.int64)
    seat = first - 1
    for turn in range(len(order)):
        seat = order[turn] = next_bit(seats, seat)
    return order


@compiled
def public_key(position: Record) -> int:
    """A hash of all that equity depends on. As a stream, it gives a position one estimate."""
    rules = position.rules
    seats = position.live << 16 | position.stock_left << 8 | first_to_turn(position)
    key = blend(blend(blend(blend(0, position.unseen), seats), rules.wild_cards), rules.bonus_cards)
    for seat in every_seat(position):
        if has_bit(position.live, seat):
            key = blend(key, position.showing[seat] << 3 | position.cards_left[seat])
    return key


@compiled
def estimate(
    position: Record, seats: int, first: int, run_outs: int, stream: int, equity: Floats
) -> bool:
    """Fill in the equity of `seats`, and say whether it is exact.

    It is exact if that takes no more than `run_outs` deals. `stream` must be a hashed value:
    nearby streams overlap.
    """
    pots, equities = np.empty(1, np.int64), np.empty((1, MAX_PLAYERS))
    pots[0] = contenders(position, seats)
    is_exact = estimate_pots(position, pots, first, run_outs, stream, equities)
    for seat in range(len(equity)):
        equity[seat] = equities[0, seat]
    return is_exact


@apart(
    numba.bool_(
        numba.from_dtype(POSITION), numba.int64[::1], *[numba.int64] * 3, numba.float64[:, ::1]
    )
)
def estimate_pots(
    position: Record, pots: Ints, first: int, run_outs: int, stream: int, equities: Floats
) -> bool:
    """`estimate` among each of several sets of `contenders`, a row each, from the same run-outs."""
    seats = 0
    for pot in pots:
        seats |= pot
    order = clockwise(seats, first)
    _clear(equities)
    if len(order) == 1:
        for pot in range(len(pots)):
            equities[pot, order[0]] = 1.0
        return True
    if _count_deals(position, order) <= run_outs and _enumerate(
        position, pots, order, run_outs, equities
    ):
        return True
    _clear(equities)
    hands, weights = new_block(len(order)), np.empty(BLOCK)
    for run_out in range(BLOCK):
        weights[run_out] = 1.0
    for start in range(0, run_outs, BLOCK):
        count = min(BLOCK, run_outs - start)
        stream = deal_block(position, order, stream, hands, count)
        strengths = rank_block(position, hands, count)
        for pot in range(len(pots)):
            award(pots[pot], order, strengths, weights, count, equities[pot])
    for pot in range(len(pots)):
        for seat in order:
            equities[pot, seat] /= run_outs
    return False


@inlined
def _clear(equities: Floats) -> None:
    for pot in range(len(equities)):
        for seat in range(MAX_PLAYERS):
            equities[pot, seat] = 0.0


@compiled
def estimate_all(
    positions: Records, run_outs: int, streams: Ints, equities: Floats, exact: Flags
) -> None:
    for table in range(len(positions)):
        position = positions[table]
        first = first_to_turn(position)
        exact[table] = estimate(
            position, position.live, first, run_outs, streams[table], equities[table]
        )


@inlined
def choose(cards: int, count: int) -> float:
    """The ways to pick `count` of so many cards."""
    ways = 1.0
    for taken in range(count):
        ways = ways * (cards - taken) / (taken + 1)
    return ways


@inlined
def _count_deals(position: Record, order: Ints) -> float:
    """The ways to fill the piles as they stand; bonus cards can only add to them."""
    unseen, deals = count_bits(position.unseen), 1.0
    for seat in order:
        deals *= choose(unseen, position.cards_left[seat])
        unseen -= position.cards_left[seat]
    return deals


@compiled
def _enumerate(position: Record, pots: Ints, order: Ints, budget: int, equities: Floats) -> bool:
    """Weigh every deal, depth first. Gives up if bonus cards take it past `budget` deals.

    A level draws one set of cards for one seat: its pile, or the bonus cards that it earned.
    """
    depth = MAX_PLAYERS + NUM_CARDS
    turn_at, due_at = np.empty(depth, np.int64), np.empty(depth, np.int64)
    unseen_at, stock_at = np.empty(depth, np.int64), np.empty(depth, np.int64)
    pick_at, drawn_at = np.empty(depth, np.int64), np.empty(depth, np.int64)
    weight_at = np.empty(depth)
    hands, weights = new_block(len(order)), np.empty(BLOCK)

    level, deals, hand = -1, 0, 0
    turn, due = 0, position.cards_left[order[0]]
    unseen, stock, weight = position.unseen, position.stock_left, 1.0
    while True:
        if turn < len(order):
            level += 1
            turn_at[level], due_at[level] = turn, due
            unseen_at[level], stock_at[level] = unseen, stock
            weight_at[level] = weight / choose(count_bits(unseen), due)
            pick_at[level] = (1 << due) - 1
        else:
            if deals == budget:
                return False
            slot = deals % BLOCK
            for each in range(level + 1):
                if each == 0 or turn_at[each] != turn_at[each - 1]:
                    hand = position.showing[order[turn_at[each]]]
                hand |= drawn_at[each]
                put_hand(hands, turn_at[each], slot, hand)
            weights[slot] = weight
            deals += 1
            while level >= 0:
                pick_at[level] = _next_pick(pick_at[level])
                if pick_at[level] >> count_bits(unseen_at[level]) == 0:
                    break
                level -= 1
            if level < 0 or slot == BLOCK - 1:
                strengths = rank_block(position, hands, slot + 1)
                for pot in range(len(pots)):
                    award(pots[pot], order, strengths, weights, slot + 1, equities[pot])
            if level < 0:
                return True

        drawn = drawn_at[level] = _picked_cards(pick_at[level], unseen_at[level])
        due = min(count_bits(drawn & position.rules.bonus_cards), stock_at[level])
        unseen, stock, weight = unseen_at[level] ^ drawn, stock_at[level] - due, weight_at[level]
        turn = turn_at[level] + (due == 0)
        if due == 0 and turn < len(order):
            due = position.cards_left[order[turn]]


@inlined
def _next_pick(pick: int) -> int:
    """The next larger mask with as many bits set."""
    if pick == 0:
        return 1 << NUM_CARDS
    carried = pick + (pick & -pick)
    return carried | ((pick ^ carried) >> (lowest_bit(pick) + 2))


@inlined
def _picked_cards(pick: int, cards: int) -> int:
    """Bit i of `pick` selects the i-th lowest of `cards`."""
    picked = 0
    while pick:
        picked |= (cards & -cards) * (pick & 1)
        cards &= cards - 1
        pick >>= 1
    return picked
