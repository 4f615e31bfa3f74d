"""Which positions are worth the same, and so how many a search must visit.

A suit matters only while someone can still hold five of it. Until then it is told apart by
its cards, never by its name, and afterwards its cards count by rank alone.
"""

import math

import numpy as np

from nopeek_env.core.cards import ALL_RANKS, EVERY_SUIT, NUM_RANKS, NUM_SUITS
from nopeek_env.core.engine.arrays import Floats, Record, Records
from nopeek_env.core.engine.bits import count_bits, every_seat, has_bit, lowest_bit, next_bit
from nopeek_env.core.engine.compiled import compiled, inlined
from nopeek_env.core.engine.rng import blend
from nopeek_env.games.no_peek.engine import kernel
from nopeek_env.games.no_peek.engine.equity import choose
from nopeek_env.games.no_peek.engine.position import BETTING
from nopeek_env.games.no_peek.engine.ranking import strength, suit_ranks
from nopeek_env.games.no_peek.engine.table_stakes import behind, with_chips

_FLUSH = 5
_SECOND_HALF = 0x5851F42D4C957F2D  # Any odd constant: it separates the two halves of a key.
_NEXT_SEAT = 0x2545F4914F6CDD1D  # Likewise: it separates the seats' draws.
_CARD_COST = 0.05
_LEVEL_COST = 0.001
_CROWD_COST = 0.35
_SUITED_SHARE = 0.5


@inlined
def rival_of(position: Record, seat: int) -> int:
    return lowest_bit(position.live & ~(1 << seat))


@inlined
def _most_to_come(position: Record, seat: int) -> int:
    bonus = min(count_bits(position.unseen & position.rules.bonus_cards), position.stock_left)
    return position.cards_left[seat] + bonus if position.cards_left[seat] else 0


@inlined
def _spare_cards(position: Record, seat: int, suit: int) -> int:
    """How many cards to come may miss a flush in this suit; negative if none can be made."""
    useful = ALL_RANKS << NUM_RANKS * suit | position.rules.wild_cards
    needed = _FLUSH - count_bits(position.showing[seat] & useful)
    if position.cards_left[seat] == 0 or count_bits(position.unseen & useful) < needed:
        return -1
    return _most_to_come(position, seat) - needed


@inlined
def _by_rank(cards: int) -> int:
    """How many of each rank, as three rank masks: the binary digits of the counts."""
    ones = twos = fours = 0
    for suit in range(NUM_SUITS):
        ranks = suit_ranks(cards, suit)
        fours |= twos & ones & ranks
        twos ^= ones & ranks
        ones ^= ranks
    return ones | twos << NUM_RANKS | fours << 2 * NUM_RANKS


@inlined
def _hand(position: Record, seat: int) -> int:
    """A finished hand is just its strength."""
    if position.cards_left[seat] == 0:
        return int(position.strength[seat])
    return _by_rank(position.showing[seat]) | int(position.cards_left[seat]) << 4 * NUM_RANKS


@compiled
def describe(position: Record, seat: int, salt: int) -> tuple[int, int, int]:
    """A 128-bit key for the cards as `seat` sees them, and the unseen cards whose suit is idle."""
    live, naturals = position.live, ~position.rules.wild_cards
    idle, low, high = position.unseen, 0, 0
    for suit in range(NUM_SUITS):
        draws, each = 0, seat
        for _ in range(count_bits(live)):
            draws *= _NEXT_SEAT
            if _spare_cards(position, each, suit) >= 0:
                draws += 1 << NUM_RANKS | suit_ranks(position.showing[each] & naturals, suit)
            each = next_bit(live, each)
        if draws:
            draws = draws * _NEXT_SEAT + suit_ranks(position.unseen & naturals, suit)
            idle &= ~(ALL_RANKS << NUM_RANKS * suit & naturals)
            low += blend(0, draws)  # A sum does not care which suit is which.
            high += blend(_SECOND_HALF, draws)

    acts_first_in_a_tie = position.rules.split_ties and seat == lowest_bit(live)
    stock = position.stock_left if position.rules.bonus_cards else 0
    unseen = _by_rank(position.unseen) << 7 | stock << 1 | acts_first_in_a_tie
    low, high = blend(low, salt), blend(high + _SECOND_HALF, salt)
    for _ in range(count_bits(live)):
        hand, seat = _hand(position, seat), next_bit(live, seat)
        low, high = blend(low, hand), blend(high, hand)
    return blend(low, unseen), blend(high, unseen), idle


@compiled
def value_key(position: Record, salt: int) -> tuple[int, int, int]:
    """`describe`, with all else that can change what the live seats get from here on."""
    key = blend(salt, position.up_strength << 32 | position.pot)
    turn = position.phase << 16 | (position.leader + 1) << 8 | position.turner
    key = blend(key, position.live << 24 | turn)
    if position.phase == BETTING:
        players = position.acted << 16 | position.yet_to_act << 8 | position.to_act
        key = blend(key, players << 16 | position.bets << 8 | position.min_size)
        key = blend(key, position.last_full_wager)
    has_side_pots = with_chips(position) != position.live
    for seat in every_seat(position):
        if has_bit(position.live, seat):
            left = behind(position, seat) if position.rules.stack else 0
            chips = left << 24 | position.stake - position.committed[seat]
            key = blend(key, chips << 8 | position.tie_order[seat])
        if has_side_pots:
            key = blend(key, position.committed[seat])
    return describe(position, lowest_bit(position.live), key)


@inlined
def alike_in_rank(card: int, idle: int) -> int:
    """The card, with the others of its rank if their suits are all idle."""
    return idle & EVERY_SUIT << card % NUM_RANKS if idle >> card & 1 else 1 << card


@inlined
def alike_cards(card: int, frame: Record) -> int:
    """All that the card stands for, given a search frame's `idle` cards and `settling_cards`."""
    alike = alike_in_rank(card, frame.idle)
    if alike & frame.short:
        return int(frame.short)
    return int(frame.passing) if alike & frame.passing else alike


@inlined
def settling_cards(position: Record, idle: int) -> tuple[int, int]:
    """With two live: last cards that fall short, and cards that pass a finished hand.

    All of either kind end the hand alike, so the kernel need be asked about only one.
    """
    seat = position.turner
    is_last = position.cards_left[seat] == 1
    rival_is_finished = position.cards_left[rival_of(position, seat)] == 0
    untried = position.unseen if is_last or rival_is_finished else 0
    to_beat, short, passing = kernel.hand_to_beat(position), 0, 0
    while untried:
        card = lowest_bit(untried)
        alike = alike_in_rank(card, idle)
        untried ^= alike
        made = strength(position.showing[seat] | 1 << card, position.rules.wild_cards)
        short |= alike * (made < to_beat)
        passing |= alike * (made > to_beat)
    return (short & ~position.rules.bonus_cards) * is_last, passing * rival_is_finished


@compiled
def _flush_draws(position: Record, seat: int, drawn: int) -> float:
    """The patterns of suits in `drawn` more cards that keep a flush alive."""
    if drawn == position.cards_left[seat]:  # A finished hand draws to nothing.
        return 0.0
    patterns, fresh_suit_counted = 0.0, False
    for suit in range(NUM_SUITS):
        spare = _spare_cards(position, seat, suit)
        fresh = suit_ranks(position.showing[seat], suit) == 0
        if spare >= 0 and not (fresh and fresh_suit_counted):
            fresh_suit_counted |= fresh
            for missed in range(min(spare, drawn) + 1):
                patterns += choose(drawn, missed)
    return patterns


@inlined
def _crowd_work(position: Record, ranks: int) -> float:
    """For three or more. The powers were fitted to searches: it is 0.5 to 8 times their cost."""
    rules, cards = position.rules, count_bits(position.unseen)
    hands, rounds, deepest, callable_chips = 1.0, 0, 0, 0
    for seat in every_seat(position):
        if has_bit(position.live, seat):
            left = position.cards_left[seat]
            suited = 1 + _flush_draws(position, seat, max(left - 1, 0))
            hands *= min(choose(ranks + left, left) * suited, choose(cards + left, left))
            cards, rounds = max(cards - left, 0), rounds + left
            chips = behind(position, seat)
            deepest, callable_chips = max(deepest, chips), max(callable_chips, min(deepest, chips))
    step = 0
    for size in range(rules.num_bet_sizes):
        step = math.gcd(step, rules.bet_sizes[size])
    wagers, sizes = rules.max_raises + 1.0, 1.0 * rules.num_sizes
    pots = rounds * wagers * kernel.largest_bet(position) / step
    if rules.stack:
        wagers = min(wagers, np.ceil((callable_chips + 1) / rules.bet_sizes[0]))
        sizes = min(sizes, max(callable_chips / 2, 1))
        pots = callable_chips if rules.num_pot_bets else min(pots, callable_chips / step)
    lines = sizes ** (0.45 * wagers) * (1 + wagers) ** (0.6 * count_bits(position.live))
    return float(_CROWD_COST * hands**0.9 * (1 + pots) * lines)


@compiled
def estimate_work(positions: Records, span: int, nodes: int, work: Floats) -> None:
    """Roughly the microseconds to solve each position afresh, from a count of what can follow.

    Between two, a round has `nodes` nodes, and adds at most `span` levels.
    """
    for table in range(len(positions)):
        position = positions[table]
        if position.phase != BETTING:
            work[table] = np.inf
            continue
        bonus = position.unseen & position.rules.bonus_cards if position.stock_left else 0
        plain = position.unseen & ~bonus
        cards, ranks = count_bits(plain), 0
        bonus_splits = 1.0
        for rank in range(NUM_RANKS):
            ranks += plain & EVERY_SUIT << rank != 0
            bonus_splits *= choose(count_bits(bonus & EVERY_SUIT << rank) + 2, 2)

        if count_bits(position.live) > 2:
            work[table] = bonus_splits * _crowd_work(position, ranks)
            continue
        seat = lowest_bit(position.live)
        rival = rival_of(position, seat)
        total = 1.0 + _LEVEL_COST * span * nodes
        for mine in range(position.cards_left[seat] + 1):
            my_draws = _flush_draws(position, seat, mine)
            for theirs in range(position.cards_left[rival] + 1):
                if mine == position.cards_left[seat] and theirs == position.cards_left[rival]:
                    continue
                their_draws = _flush_draws(position, rival, theirs)
                by_rank = choose(ranks + mine - 1, mine) * choose(ranks + theirs - 1, theirs)
                suited = my_draws * 2.0**theirs + their_draws * 2.0**mine
                count = by_rank * (1 + _SUITED_SHARE * (suited + my_draws * their_draws))
                if not bonus or position.stock_left >= count_bits(bonus):
                    count = min(count, choose(cards, mine) * choose(cards - mine, theirs))
                levels = span * (mine + theirs + count_bits(bonus) / 2 + 1)
                total += count * bonus_splits * (_CARD_COST * ranks + _LEVEL_COST * levels * nodes)
        work[table] = total
