"""The `features` observation: equities, pot odds and hand summaries, one size at every table.

Equity is sampled from a hash of the public cards, so a position always looks the same and
the sample says nothing about the deal.
"""

import numpy as np

from nopeek_env.core.cards import ALL_RANKS, EVERY_SUIT, NUM_CARDS, NUM_RANKS, NUM_SUITS
from nopeek_env.core.engine.arrays import Floats, Ints, Masks, Observations, Record, Records
from nopeek_env.core.engine.bits import count_bits, has_bit, lowest_bit, next_bit
from nopeek_env.core.engine.compiled import compiled, inlined
from nopeek_env.core.engine.rng import blend
from nopeek_env.core.layout import Field, offsets
from nopeek_env.games.no_peek.engine import equity, kernel, table_stakes
from nopeek_env.games.no_peek.engine.card_view import encode_mask
from nopeek_env.games.no_peek.engine.position import BETTING, MAX_PLAYERS
from nopeek_env.games.no_peek.engine.ranking import (
    CATEGORY_SHIFT,
    HIGHEST,
    STRAIGHT,
    strength,
    suit_ranks,
)

TABLE_FIELDS = (
    Field("equity", "the observer's equity"),
    Field("edge", "4 × (equity − 1 / live players), clipped", low=-1.0),
    Field("pot_odds", "price / (pot + price)"),
    Field("call_margin", "8 × (equity − pot odds), clipped", low=-1.0),
    Field("pot", "ln(1 + pot / smallest bet) / 6, clipped"),
    Field("pot_share", "the observer's equity × pot, over 8 smallest bets, clipped"),
    Field("price", "the price, over 4 largest bets, clipped"),
    Field("facing_bet", "1 if the round has a bet"),
    Field("bets_left", "bets and raises still allowed this round, over `max_raises` + 1"),
    Field("min_wager", "the smallest legal bet or raise, over the largest size"),
    Field("players", "players dealt in, over 7"),
    Field("live_players", "one-hot, from 1 to 7", MAX_PLAYERS),
    Field("yet_to_act", "players who must still act this round, over 7"),
    Field("unseen", "unseen cards, over 52"),
    Field("unseen_ranks", "unseen cards of each rank, deuce first, over 4", NUM_RANKS),
)
SEAT_FIELDS = (
    Field("live", "1 if a player fills this block"),
    Field("equity", "the player's equity"),
    Field("leader", "1 if the player leads"),
    Field("yet_to_act", "1 if the player must still act this round"),
    Field("turns_next", "1 if the player challenges next, should nobody fold"),
    Field("cards_left", "face-down cards, over 7"),
    Field("category", "the hand showing, from 0 for high card to 1 for five of a kind"),
)
HAND_FIELDS = (
    Field("category", "one-hot: high card, pair, two pair, trips, better; zero if no card", 5),
    Field("main_rank", "the highest rank that makes the hand, from 1/13 for a deuce to 1"),
    Field("kicker", "the highest rank beside it, likewise"),
    Field("ranks", "cards showing of each rank, over 2", NUM_RANKS, high=2.0),
    Field("cards_left", "one-hot, from 0 to 7", 8),
    Field("longest_suit", "cards showing in the longest suit, over 13"),
    Field("ahead", "1 if this hand beats the other of the two"),
    Field("pairing_cards", "the share of unseen cards that match a rank showing"),
    Field("winning_cards", "the share of unseen cards that would put it ahead of the other"),
)
TABLE = offsets("TableOffsets", TABLE_FIELDS)
SEAT = offsets("SeatOffsets", SEAT_FIELDS)
HAND = offsets("HandOffsets", HAND_FIELDS)
_FIRST_HAND = TABLE.size + MAX_PLAYERS * SEAT.size

# Cards stand still through a betting round, so recent estimates are worth keeping.
MEMO = np.dtype([("key", np.int64), ("equity", np.float64, (MAX_PLAYERS,))], align=True)


@compiled
def encode_all(
    positions: Records,
    observers: Ints,
    rows: Observations,
    masks: Masks,
    run_outs: int,
    memo: Records,
) -> None:
    equities = np.empty(MAX_PLAYERS)
    for table in range(len(positions)):
        position = positions[table]
        recall_equity(position, position.live, run_outs, memo, equities)
        encode(position, observers[table], equities, rows[table])
        encode_mask(position, observers[table], masks[table])


@compiled
def recall_equity(
    position: Record, seats: int, run_outs: int, memo: Records, equities: Floats
) -> None:
    """The equity of these seats, as a function of the public cards alone."""
    stream, first = equity.public_key(position), equity.first_to_turn(position)
    key = blend(stream, run_outs << MAX_PLAYERS | seats)
    entry = memo[key & len(memo) - 1]
    if entry.key != key:
        equity.estimate(position, seats, first, run_outs, stream, equities)
        entry.key = key
        for seat in range(MAX_PLAYERS):
            entry.equity[seat] = equities[seat]
    for seat in range(MAX_PLAYERS):
        equities[seat] = min(entry.equity[seat], 1.0)


@compiled
def encode(position: Record, observer: int, equities: Floats, row: Observations) -> None:
    for index in range(len(row)):
        row[index] = 0.0
    _encode_table(position, observer, equities[observer], row)

    challenger = kernel.next_challenger(position)
    seats = position.live | 1 << observer
    seat = rival = observer
    for block in range(count_bits(seats)):
        at = TABLE.size + block * SEAT.size
        row[at + SEAT.live] = has_bit(position.live, seat)
        row[at + SEAT.equity] = equities[seat]
        row[at + SEAT.leader] = seat == position.leader
        row[at + SEAT.yet_to_act] = has_bit(position.yet_to_act, seat)
        row[at + SEAT.turns_next] = seat == challenger
        row[at + SEAT.cards_left] = position.cards_left[seat] / 7
        row[at + SEAT.category] = (position.strength[seat] >> CATEGORY_SHIFT) / 9
        if rival == observer or equities[seat] > equities[rival]:
            rival = seat
        seat = next_bit(seats, seat)
    encode_hand(position, observer, rival, row, _FIRST_HAND)
    encode_hand(position, rival, observer, row, _FIRST_HAND + HAND.size)


@inlined
def clipped(value: float) -> float:
    return min(max(value, -1.0), 1.0)


@inlined
def _encode_table(position: Record, observer: int, share: float, row: Observations) -> None:
    rules = position.rules
    smallest, largest = rules.bet_sizes[0], kernel.largest_bet(position)
    price, live = kernel.price(position, observer), count_bits(position.live)
    pot_odds = price / (table_stakes.winnable(position, observer) + price)
    row[TABLE.equity] = share
    row[TABLE.edge] = clipped(4 * (share - 1 / live))
    row[TABLE.pot_odds] = pot_odds
    row[TABLE.call_margin] = clipped(8 * (share - pot_odds))
    row[TABLE.pot] = clipped(np.log1p(position.pot / smallest) / 6)
    row[TABLE.pot_share] = clipped(share * position.pot / (8 * smallest))
    row[TABLE.price] = clipped(price / (4 * largest))
    row[TABLE.facing_bet] = position.phase == BETTING and kernel.facing_bet(position)
    row[TABLE.bets_left] = kernel.bets_left(position) / (rules.max_raises + 1)
    row[TABLE.min_wager] = rules.bet_sizes[position.min_size] / largest
    row[TABLE.players] = rules.num_players / MAX_PLAYERS
    row[TABLE.live_players + live - 1] = 1.0
    row[TABLE.yet_to_act] = count_bits(position.yet_to_act) / MAX_PLAYERS
    row[TABLE.unseen] = count_bits(position.unseen) / NUM_CARDS
    for rank in range(NUM_RANKS):
        row[TABLE.unseen_ranks + rank] = count_bits(position.unseen & EVERY_SUIT << rank) / 4


@inlined
def rank_level(ranks: int) -> float:
    return (lowest_bit(HIGHEST[1, ranks]) + 1) / NUM_RANKS if ranks else 0.0


@compiled
def encode_hand(position: Record, seat: int, other: int, row: Observations, at: int) -> None:
    """Fill one zeroed block of HAND_FIELDS."""
    cards, value = position.showing[seat], position.strength[seat]
    if cards:
        row[at + HAND.category + min(value >> CATEGORY_SHIFT, STRAIGHT)] = 1.0
    main, kickers = (value >> NUM_RANKS) & ALL_RANKS, value & ALL_RANKS
    if main == 0:
        main = HIGHEST[1, kickers]
    row[at + HAND.main_rank] = rank_level(main)
    row[at + HAND.kicker] = rank_level((main | kickers) ^ HIGHEST[1, main])
    for rank in range(NUM_RANKS):
        row[at + HAND.ranks + rank] = count_bits(cards & EVERY_SUIT << rank) / 2
    row[at + HAND.cards_left + position.cards_left[seat]] = 1.0
    row[at + HAND.ahead] = value > position.strength[other]

    held = longest = 0
    for suit in range(NUM_SUITS):
        held |= suit_ranks(cards, suit)
        longest = max(longest, count_bits(suit_ranks(cards, suit)))
    row[at + HAND.longest_suit] = longest / NUM_RANKS
    if position.cards_left[seat] == 0:
        return
    unseen, winning = position.unseen, 0
    row[at + HAND.pairing_cards] = count_bits(unseen & EVERY_SUIT * held) / count_bits(unseen)
    if value > position.strength[other]:
        winning, unseen = count_bits(unseen), 0
    suits_matter = longest + count_bits(cards & position.rules.wild_cards) >= 4
    while unseen:
        alike = unseen & (-unseen if suits_matter else EVERY_SUIT << lowest_bit(unseen) % NUM_RANKS)
        drawn = strength(cards | (unseen & -unseen), position.rules.wild_cards)
        winning += count_bits(alike) * (drawn > position.strength[other])
        unseen ^= alike
    row[at + HAND.winning_cards] = winning / count_bits(position.unseen)
