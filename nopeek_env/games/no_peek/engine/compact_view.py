"""The `compact` observation: the whole position in small integers, for embedding layers.

A seat is given as 1 for the observer, 2 for the next one clockwise and so on, with 0 for nobody.
"""

import numpy as np

from nopeek_env.core.cards import NUM_CARDS
from nopeek_env.core.engine.arrays import NO_CARD, Observations, Record
from nopeek_env.core.engine.bits import every_seat, has_bit, seat_from
from nopeek_env.core.engine.compiled import inlined
from nopeek_env.core.layout import Field, offsets
from nopeek_env.games.no_peek.engine import card_view, kernel
from nopeek_env.games.no_peek.engine.card_view import most_committed
from nopeek_env.games.no_peek.engine.position import MAX_BET_SIZES, MAX_PLAYERS, OVER

_UP_CARD = MAX_PLAYERS + 1

TABLE_FIELDS = (
    Field(
        "holder",
        "by card, at 13 × suit + rank: the seat that shows it, 8 for the up-card, or else 0",
        NUM_CARDS,
        high=_UP_CARD,
    ),
    Field("phase", "0 if the up-card is due, 1 if a card is, 2 in the betting, 3 after", high=OVER),
    Field("first_seat", "seat 0, from which ties for the lead are broken", high=MAX_PLAYERS),
    Field("leader", "the seat that leads", high=MAX_PLAYERS),
    Field("turned_last", "the last to turn cards", high=MAX_PLAYERS),
    Field("to_act", "the seat to act", high=MAX_PLAYERS),
    Field("bets", "bets and raises so far this round", high=lambda rules: rules.max_raises + 1),
    Field("min_wager", "the index in `bet_sizes` of the smallest legal size", high=MAX_BET_SIZES),
    Field("stock_left", "cards in the stock", high=NUM_CARDS),
    Field("up_card_stands", "1 until the up-card is beaten"),
    Field("price", "the chips that the observer must add to stay in", high=most_committed),
)
SEAT_FIELDS = (
    Field("status", "0 out of cards, 1 folded, 2 live, 3 live and yet to act", high=3),
    Field("cards_left", "its face-down cards", high=7),
    Field("committed", "the chips it has put in", high=most_committed),
)
TABLE = offsets("CompactTableOffsets", TABLE_FIELDS)
SEAT = offsets("CompactSeatOffsets", SEAT_FIELDS)
IN_CHIPS = True

encode_mask = card_view.encode_mask


@inlined
def encode(position: Record, observer: int, row: Observations) -> None:
    players = position.rules.num_players
    # `seat_from` again, in bytes that wrap round and with no branch, so that the loop vectorises.
    own, wrap = np.uint8(observer + 1), np.uint8(players)
    for card in range(NUM_CARDS):
        holder = position.holder[card]
        places_on = np.uint8(holder - own)
        seen_as = np.uint8(min(places_on, np.uint8(places_on + wrap)) + 1)
        row[TABLE.holder + card] = min(seen_as, np.uint8(holder << 4))  # Or 0, with no holder.
    if position.up_card != NO_CARD:
        row[TABLE.holder + position.up_card] = _UP_CARD

    row[TABLE.phase] = position.phase
    row[TABLE.first_seat] = seat_from(observer, 0, players)
    row[TABLE.leader] = seat_from(observer, position.leader, players)
    row[TABLE.turned_last] = seat_from(observer, position.turner, players)
    row[TABLE.to_act] = seat_from(observer, position.to_act, players)
    row[TABLE.bets] = position.bets
    row[TABLE.min_wager] = position.min_size
    row[TABLE.stock_left] = position.stock_left
    row[TABLE.up_card_stands] = position.up_strength > 0
    row[TABLE.price] = kernel.price(position, observer & 7)

    live, folded_or_due = position.live, position.folded | position.yet_to_act
    for seat in every_seat(position):
        at = TABLE.size + (seat_from(observer, seat, players) - 1) * SEAT.size
        row[at + SEAT.status] = 2 * has_bit(live, seat) + has_bit(folded_or_due, seat)
        row[at + SEAT.cards_left] = position.cards_left[seat]
        row[at + SEAT.committed] = position.committed[seat]
