"""The `cards` observation: the whole position, as seen from one seat."""

from typing import TYPE_CHECKING

from nopeek_env.core.cards import NUM_CARDS, NUM_RANKS, NUM_SUITS
from nopeek_env.core.engine.arrays import (
    NO_CARD,
    NOBODY,
    Masks,
    Observations,
    Record,
    Records,
)
from nopeek_env.core.engine.bits import every_seat, has_bit, lowest_bit, seat_from
from nopeek_env.core.engine.compiled import compiled, inlined
from nopeek_env.core.layout import Field, offsets
from nopeek_env.games.no_peek.engine import kernel
from nopeek_env.games.no_peek.engine.position import CHECK, FOLD, MAX_CHIPS_IN_PLAY, OVER

if TYPE_CHECKING:
    from nopeek_env.games.no_peek.rules import Rules


def most_committed(rules: "Rules") -> int:
    """The most that a seat can put in: every betting round follows at least one new card."""
    if rules.stack:
        return MAX_CHIPS_IN_PLAY
    return rules.ante + len(rules.deck) * (rules.max_raises + 1) * rules.bet_sizes[-1]


def chip_unit(rules: "Rules") -> int:
    """About a stack, or sixteen bets. A power of two, so that dividing by it loses nothing."""
    return 1 << ((rules.stack or 16 * max(rules.ante, *rules.bet_sizes)) - 1).bit_length()


def most_chip_units(rules: "Rules") -> float:
    return rules.num_players * most_committed(rules) / chip_unit(rules)


TABLE_FIELDS = (
    Field("pot", "the pot, in chip units", high=most_chip_units),
    Field("price", "what the observer must add to stay in, in chip units", high=most_chip_units),
    Field("bets_left", "bets and raises still allowed this round, over `max_raises` + 1"),
    Field("min_wager", "the smallest legal bet or raise, over the largest size"),
    Field("stock_left", "cards in the stock, over 52"),
    Field("up_card_stands", "1 until the up-card is beaten"),
    Field("up_card_rank", "one-hot, deuce first; zero without an up-card", NUM_RANKS),
    Field("up_card_suit", "one-hot, in the order `cdhs`", NUM_SUITS),
)
SEAT_FIELDS = (
    Field("live", "1 while the seat is in the hand"),
    Field("leader", "1 if it leads"),
    Field("turned_last", "1 if it was the last to turn cards"),
    Field("to_act", "1 if it is to act"),
    Field("yet_to_act", "1 if it must still act this round"),
    Field("first_seat", "1 for seat 0, from which ties for the lead are broken"),
    Field("cards_left", "its face-down cards, over 7"),
    Field("committed", "the chips it has put in, in chip units", high=most_chip_units),
    Field("showing", "1 for each card it has turned, at 13 × suit + rank", NUM_CARDS),
)
TABLE = offsets("TableOffsets", TABLE_FIELDS)
SEAT = offsets("SeatOffsets", SEAT_FIELDS)
IN_CHIPS = False


@compiled
def encode_one(positions: Records, observer: int, row: Observations, mask: Masks) -> None:
    encode(positions[0], observer, row)
    encode_mask(positions[0], observer, mask)


@inlined
def encode_mask(position: Record, observer: int, mask: Masks) -> None:
    """Zero off turn. A finished hand offers a check, as some learners reject an empty mask."""
    legal = kernel.legal_actions(position) if observer == position.to_act else 0
    if position.phase == OVER:
        legal = 1 << CHECK
    for action in range(FOLD + 1):  # Every table has these, and a fixed loop is far quicker.
        mask[action] = has_bit(legal, action)
    for action in range(FOLD + 1, len(mask)):
        mask[action] = has_bit(legal, action)


@inlined
def encode(position: Record, observer: int, row: Observations) -> None:
    rules = position.rules
    players, per_chip = rules.num_players, 1.0 / rules.chip_unit
    for index in range(len(row)):
        row[index] = 0.0
    row[TABLE.pot] = position.pot * per_chip
    row[TABLE.price] = kernel.price(position, observer) * per_chip
    row[TABLE.bets_left] = kernel.bets_left(position) / (rules.max_raises + 1)
    row[TABLE.min_wager] = rules.bet_sizes[position.min_size] / kernel.largest_bet(position)
    row[TABLE.stock_left] = position.stock_left * (1 / NUM_CARDS)
    if position.up_card != NO_CARD:
        row[TABLE.up_card_stands] = position.up_strength > 0
        row[TABLE.up_card_rank + position.up_card % NUM_RANKS] = 1.0
        row[TABLE.up_card_suit + position.up_card // NUM_RANKS] = 1.0

    live, yet_to_act = position.live, position.yet_to_act
    for seat in every_seat(position):
        at = _block(observer, seat, players)
        row[at + SEAT.live] = has_bit(live, seat)
        row[at + SEAT.yet_to_act] = has_bit(yet_to_act, seat)
        row[at + SEAT.cards_left] = position.cards_left[seat] * (1 / 7)
        row[at + SEAT.committed] = position.committed[seat] * per_chip
    row[_block(observer, 0, players) + SEAT.first_seat] = 1.0
    row[_block(observer, position.turner, players) + SEAT.turned_last] = 1.0
    if position.leader != NOBODY:
        row[_block(observer, position.leader, players) + SEAT.leader] = 1.0
    if position.to_act != NOBODY:
        row[_block(observer, position.to_act, players) + SEAT.to_act] = 1.0

    showing = rules.deck ^ position.unseen
    if position.up_card != NO_CARD:
        showing ^= 1 << position.up_card
    while showing:
        card = lowest_bit(showing) & 63
        row[_block(observer, position.holder[card] - 1, players) + SEAT.showing + card] = 1.0
        showing &= showing - 1


@inlined
def _block(observer: int, seat: int, players: int) -> int:
    # The mask spares each later index a test for being negative.
    return (TABLE.size + (seat_from(observer, seat, players) - 1) * SEAT.size) & 0xFFFF
