"""The part of the kernel that applies only with a stack: sized wagers, all-ins and side pots.

`kernel.py` calls these. A size is an index: `bet_sizes`, then `pot_bets`, then the all-in.
"""

from nopeek_env.core.engine.arrays import Record
from nopeek_env.core.engine.bits import count_bits, every_seat, has_bit, lowest_bit
from nopeek_env.core.engine.compiled import compiled, inlined


@inlined
def behind(position: Record, seat: int) -> int:
    return position.stacks[seat] - position.committed[seat]


@inlined
def reach(position: Record, seat: int) -> int:
    """What the seat will have put in if it stays in this round, and nobody raises."""
    return min(position.stake, position.stacks[seat]) if position.rules.stack else position.stake


@inlined
def with_chips(position: Record) -> int:
    """The live seats that are not all-in."""
    seats = position.live
    if position.rules.stack:
        for seat in every_seat(position):
            seats &= ~((behind(position, seat) == 0) << seat)
    return seats


@inlined
def wager_amount(position: Record, size: int) -> int:
    """What a wager of this size, by the seat to act, adds to the call."""
    rules, seat = position.rules, position.to_act
    left_after_calling = max(position.stacks[seat] - position.stake, 0)
    amount, fraction = left_after_calling, size - rules.num_bet_sizes
    if fraction < 0:
        amount = rules.bet_sizes[size]
    elif fraction < rules.num_pot_bets:
        pot = position.pot + position.stake - position.committed[seat]
        amount = pot * rules.pot_bet_tops[fraction] // rules.pot_bet_bottoms[fraction]
    return min(amount, left_after_calling) if rules.stack else amount


@compiled
def legal_sizes(position: Record) -> int:
    """The set of sizes that the seat to act may wager, if the round's cap allows any."""
    rules, seat = position.rules, position.to_act
    can_be_called = False
    for other in every_seat(position):
        is_rival = (other != seat) & has_bit(position.live, other)
        can_be_called |= is_rival & (position.stacks[other] > position.stake)
    reopened = position.stake - position.committed[seat] >= position.last_full_wager
    is_open = reopened | (not has_bit(position.acted, seat))
    if not (can_be_called & is_open & (position.stacks[seat] > position.stake)):
        return 0

    sizes, all_in = 0, position.stacks[seat] - position.stake
    remainders = 0  # Of the amounts so far, by 64: a new one spares the search for a repeat.
    for size in range(rules.num_sizes):
        amount = wager_amount(position, size)
        is_legal = (amount > 0) & ((amount >= position.last_full_wager) | (amount == all_in))
        for earlier in range(size * (is_legal & has_bit(remainders, amount & 63))):
            is_legal &= wager_amount(position, earlier) != amount
        sizes, remainders = sizes | is_legal << size, remainders | 1 << (amount & 63)
    return sizes


@compiled
def nearest_size(position: Record, size: int, sizes: int) -> int:
    """The one of `sizes` whose amount is closest to that of `size`."""
    wanted, nearest, least = wager_amount(position, size), 0, 1 << 62
    for other in range(position.rules.num_sizes):
        gap = abs(wager_amount(position, other) - wanted)
        if has_bit(sizes, other) and gap < least:
            nearest, least = other, gap
    return nearest


@compiled
def pot_above(position: Record, floor: int, once_called: bool) -> tuple[int, int, int]:
    """The next pot above `floor` chips a seat: its ceiling, its chips and its contenders.

    There are no contenders beyond the last pot. `once_called` counts a seat that has yet to call
    as a contender, as far as its stack goes, so that only all-ins divide the pots.
    """
    ceiling, chips, contenders = position.stake, 0, 0
    for seat in every_seat(position):
        level = reach(position, seat) if once_called else position.committed[seat]
        contends = has_bit(position.live, seat) & (level > floor)
        ceiling = min(ceiling, level if contends else ceiling)
        contenders |= contends << seat
    if not position.rules.stack and once_called:
        return ceiling, position.pot, contenders
    for seat in every_seat(position):
        chips += max(min(position.committed[seat], ceiling) - floor, 0)
    return ceiling, chips, contenders


@inlined
def winnable(position: Record, seat: int) -> int:
    """The chips now in the pot that the seat can win by staying in."""
    if not position.rules.stack:
        return position.pot
    chips = 0
    for other in every_seat(position):
        chips += min(position.committed[other], reach(position, seat))
    return chips


@inlined
def outranks(position: Record, seat: int, other: int) -> bool:
    """The better hand does, or of two equal hands the one that got there first."""
    return standing(position, seat) > standing(position, other)


@inlined
def standing(position: Record, seat: int) -> int:
    return (position.strength[seat] << 8) - position.tie_order[seat]


@compiled
def best_of(position: Record, seats: int) -> int:
    """Those of `seats` that none of the others outranks."""
    best = 0
    while seats:
        seat = lowest_bit(seats)
        seats &= seats - 1
        if not best or outranks(position, seat, lowest_bit(best)):
            best = 1 << seat
        elif not outranks(position, lowest_bit(best), seat):
            best |= 1 << seat
    return best


@compiled
def winnings(position: Record, seat: int) -> int:
    """The seat's whole chips from every pot. Odd ones go to the lowest seats."""
    if not has_bit(position.live, seat):
        return 0
    won = 0
    ceiling, chips, contenders = pot_above(position, 0, False)
    while has_bit(contenders, seat):
        winners = best_of(position, contenders)
        if has_bit(winners, seat):
            share, odd_chips = divmod(chips, count_bits(winners))
            won += share + (count_bits(winners & ((1 << seat) - 1)) < odd_chips)
        ceiling, chips, contenders = pot_above(position, ceiling, False)
    return won
