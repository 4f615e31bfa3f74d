"""The `cards` and `features` observations of a Golf position, as seen from one seat."""

from nopeek_env.core.cards import NUM_CARDS, NUM_RANKS, NUM_SUITS
from nopeek_env.core.engine.arrays import NOBODY, Ints, Masks, Observations, Record, Records
from nopeek_env.core.engine.bits import count_bits, every_seat, has_bit, lowest_bit
from nopeek_env.core.engine.compiled import compiled, inlined
from nopeek_env.core.layout import Field, offsets
from nopeek_env.games.golf.engine import expectation, kernel
from nopeek_env.games.golf.engine.expectation import Odds
from nopeek_env.games.golf.engine.position import (
    DRAW_STOCK,
    DRAWING,
    FACE_DOWN,
    NUM_ACTIONS,
    OVER,
    SCORING,
    SLOTS,
)

_CARD = NUM_RANKS + NUM_SUITS
WORST_SCORE = 60
_UNIT = 10  # Points to 1.0 in `features`.

_PHASE = Field("phase", "one-hot: opening, to draw, holds a stock card, holds a discard", SCORING)
_TURNS = Field("turns", "turns played this hole, over the limit")

TABLE_FIELDS = (
    _PHASE,
    _TURNS,
    Field("holes_played", "over `holes`"),
    Field("stock_left", "cards in the stock, over 52"),
    Field("held", "the card just drawn or taken", _CARD),
    Field("top_discard", "the card on top of the discard pile", _CARD),
    Field("discards", "1 for each card in the discard pile, at 13 × suit + rank", NUM_CARDS),
    Field("restocked", "likewise, for past discards that now lie in a remade stock", NUM_CARDS),
)
SEAT_FIELDS = (
    Field("to_act", "1 if it is to act"),
    Field("first_seat", "1 if it played first this hole"),
    Field("went_out", "1 if it was the first with six cards up"),
    Field("total", "its points in finished holes, over 60 × `holes`", low=-1),
    Field("grid", "the card in each of its six slots", SLOTS * _CARD),
)
SUMMARY_FIELDS = (
    _PHASE,
    _TURNS,
    Field("last_turn", "1 once a player has gone out"),
    Field("offer", "the points of the card on offer", low=-1),
    Field("offer_gain", "the observer's best gain from that card", high=3),
    Field("offer_gift", "the next player's best gain from it", high=3),
    Field("stock_gain", "the mean best gain from a stock card, when it is time to draw", high=3),
    Field("expected", "the observer's expected score", low=-2, high=6),
    Field("margin", "the opponents' mean expected score less the observer's", low=-8, high=8),
    Field("own_down", "the observer's face-down cards, over 6"),
    Field("fewest_down", "the fewest that an opponent has, over 6"),
    Field("mean_down", "the opponents' mean, over 6"),
    Field("opponents", "their number, over 3"),
)
SLOT_FIELDS = (
    Field("face_down", "1 if the card is face down"),
    Field("partner_down", "1 if the other card of its column is"),
    Field("goes_out", "1 if it is the observer's last face-down card"),
    Field("points", "its points; 0 if face down", low=-1),
    Field("gain", "the gain from swapping the card on offer for it", low=-3, high=3),
    Field("gift", "the next player's best gain from it; 0 if face down", high=3),
)
TABLE = offsets("GolfTableOffsets", TABLE_FIELDS)
SEAT = offsets("GolfSeatOffsets", SEAT_FIELDS)
SUMMARY = offsets("GolfSummaryOffsets", SUMMARY_FIELDS)
SLOT = offsets("GolfSlotOffsets", SLOT_FIELDS)


@compiled
def encode_cards(positions: Records, observers: Ints, rows: Observations, masks: Masks) -> None:
    for table in range(len(positions)):
        position, seat, row = positions[table], observers[table], rows[table]
        _encode_common(position, seat, row, masks[table])
        _encode_table(position, row)
        for place in every_seat(position):
            _encode_seat(position, seat, row, TABLE.size + place * SEAT.size)
            seat = kernel.left_of(position, seat)


@compiled
def encode_features(positions: Records, observers: Ints, rows: Observations, masks: Masks) -> None:
    for table in range(len(positions)):
        position, seat, row = positions[table], observers[table], rows[table]
        odds = expectation.odds_of(position.unseen)
        _encode_common(position, seat, row, masks[table])
        _encode_summary(position, seat, odds, row)
        for slot in range(SLOTS):
            _encode_slot(position, seat, slot, odds, row[SUMMARY.size + slot * SLOT.size :])


@inlined
def _encode_common(position: Record, observer: int, row: Observations, mask: Masks) -> None:
    """Both layouts start with the phase and the turns."""
    row[:] = 0
    if position.phase < SCORING:
        row[TABLE.phase + position.phase] = 1
    row[TABLE.turns] = position.turns / (position.rules.max_turns * position.rules.num_players)
    encode_mask(position, observer, mask)


@inlined
def encode_mask(position: Record, observer: int, mask: Masks) -> None:
    """Zero off turn."""
    legal = kernel.legal_actions(position) if observer == position.to_act else 0
    if position.phase == OVER:
        legal = 1 << DRAW_STOCK  # Some learners reject an empty mask.
    for action in range(NUM_ACTIONS):
        mask[action] = has_bit(legal, action)


@inlined
def _encode_card(card: int, row: Observations, start: int) -> None:
    if card >= 0:
        row[start + card % NUM_RANKS] = 1
        row[start + NUM_RANKS + card // NUM_RANKS] = 1


@inlined
def _encode_table(position: Record, row: Observations) -> None:
    row[TABLE.holes_played] = position.holes_played / position.rules.holes
    row[TABLE.stock_left] = position.stock_left / NUM_CARDS
    _encode_card(position.held, row, TABLE.held)
    _encode_card(kernel.top_discard(position), row, TABLE.top_discard)
    for depth in range(position.num_discards):
        row[TABLE.discards + position.discards[depth]] = 1
    restocked = position.restocked
    while restocked:
        row[TABLE.restocked + lowest_bit(restocked)] = 1
        restocked &= restocked - 1


@inlined
def _encode_seat(position: Record, seat: int, row: Observations, start: int) -> None:
    row[start + SEAT.to_act] = seat == position.to_act
    row[start + SEAT.first_seat] = seat == position.first_seat
    row[start + SEAT.went_out] = seat == position.went_out
    row[start + SEAT.total] = position.totals[seat] / (WORST_SCORE * position.rules.holes)
    for slot in range(SLOTS):
        _encode_card(position.grids[seat, slot], row, start + SEAT.grid + slot * _CARD)


@inlined
def _encode_summary(position: Record, seat: int, odds: Odds, row: Observations) -> None:
    offer, next_seat = expectation.on_offer(position), kernel.left_of(position, seat)
    row[SUMMARY.last_turn] = position.went_out != NOBODY
    row[SUMMARY.offer] = kernel.points(offer) / _UNIT
    row[SUMMARY.offer_gain] = expectation.best_gain(position, seat, offer, odds) / _UNIT
    row[SUMMARY.offer_gift] = expectation.best_gain(position, next_seat, offer, odds) / _UNIT
    if position.phase == DRAWING and seat == position.to_act:
        row[SUMMARY.stock_gain] = expectation.mean_drawn_gain(position) / _UNIT

    their_score, their_down, fewest_down = 0.0, 0, SLOTS
    for other in every_seat(position):
        if other != seat:
            down = count_bits(kernel.face_down(position, other))
            their_score += expectation.expected_score(position, other, odds)
            their_down += down
            fewest_down = min(fewest_down, down)
    own_score = expectation.expected_score(position, seat, odds)
    opponents = position.rules.num_players - 1
    row[SUMMARY.expected] = own_score / _UNIT
    row[SUMMARY.margin] = (their_score / opponents - own_score) / _UNIT
    row[SUMMARY.own_down] = count_bits(kernel.face_down(position, seat)) / SLOTS
    row[SUMMARY.fewest_down] = fewest_down / SLOTS
    row[SUMMARY.mean_down] = their_down / (opponents * SLOTS)
    row[SUMMARY.opponents] = opponents / 3


@inlined
def _encode_slot(position: Record, seat: int, slot: int, odds: Odds, block: Observations) -> None:
    card, offer = position.grids[seat, slot], expectation.on_offer(position)
    block[SLOT.face_down] = card == FACE_DOWN
    block[SLOT.partner_down] = expectation.partner(position, seat, slot) == FACE_DOWN
    block[SLOT.goes_out] = kernel.face_down(position, seat) == 1 << slot
    block[SLOT.gain] = expectation.gain(position, seat, slot, offer, odds) / _UNIT
    if card != FACE_DOWN:
        next_seat = kernel.left_of(position, seat)
        block[SLOT.points] = kernel.points(card) / _UNIT
        block[SLOT.gift] = expectation.best_gain(position, next_seat, card, odds) / _UNIT
