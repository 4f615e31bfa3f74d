"""What a stack adds to each observation. It follows the fields that every table has."""

import numpy as np

from nopeek_env.core.engine.arrays import Floats, Ints, Observations, Record, Records
from nopeek_env.core.engine.bits import count_bits, every_seat, has_bit, next_bit, seat_from
from nopeek_env.core.engine.compiled import compiled, inlined
from nopeek_env.core.layout import Field, offsets
from nopeek_env.games.no_peek.engine import kernel, table_stakes
from nopeek_env.games.no_peek.engine.card_view import most_chip_units, most_committed
from nopeek_env.games.no_peek.engine.feature_view import clipped, recall_equity
from nopeek_env.games.no_peek.engine.position import BETTING, MAX_PLAYERS


def exact_fields(unit: str) -> tuple[tuple[Field, ...], tuple[Field, ...], tuple[Field, ...]]:
    """For the table, each seat and each size, in `cards` (chip units) or `compact` (chips)."""
    one_seat = most_committed if unit == "chips" else most_chip_units
    table = (
        Field("last_full_wager", f"the least that a full wager adds, in {unit}", high=one_seat),
        Field(
            "pots",
            f"the main pot and then the side pots, as all-ins divide them, in {unit}",
            MAX_PLAYERS,
            high=lambda rules: MAX_PLAYERS * one_seat(rules),
        ),
    )
    seat = (
        Field("behind", f"what it has not put in, in {unit}", high=one_seat),
        Field("acted", "1 if it has acted this round"),
        Field("equals_ahead", "live hands that equal its own, and outrank it", high=MAX_PLAYERS),
    )
    size = (Field("amount", f"what it adds to a call, in {unit}; 0 unless legal", high=one_seat),)
    return table, seat, size


TABLE, SEAT, _ = (offsets("StakesOffsets", fields) for fields in exact_fields("chips"))

SUMMARY_FIELDS = (
    Field("takings", "the observer's equity in the chips that it can win, pot by pot"),
    Field("call_margin", "8 × (takings − pot odds), clipped", low=-1.0),
    Field("price_share", "the price, over what the observer has behind"),
    Field("behind", "the observer's chips, as x / (x + pot)"),
    Field("at_risk", "those of them that another live player can match, likewise"),
    Field("pots", "each pot's share of all the chips put in, the main pot first", MAX_PLAYERS),
    Field("pot_equities", "the observer's equity in each", MAX_PLAYERS),
    Field("others_behind", "each other live player's chips, clockwise, likewise", MAX_PLAYERS - 1),
)
SIZE_FIELDS = (
    Field("amount", "what it adds to a call, as x / (x + pot); 0 unless legal"),
    Field("stack_share", "the same, over what the observer has behind"),
)
SUMMARY = offsets("StakesSummaryOffsets", SUMMARY_FIELDS)
SIZE = offsets("StakesSizeOffsets", SIZE_FIELDS)


@compiled
def encode_all_exact(
    positions: Records, observers: Ints, rows: Observations, start: int, in_chips: bool
) -> None:
    for table in range(len(positions)):
        position, legal = positions[table], kernel.legal_actions(positions[table])
        encode_exact(position, observers[table], legal, rows[table, start:], in_chips)


@inlined
def encode_exact(
    position: Record, observer: int, legal: int, row: Observations, in_chips: bool
) -> None:
    players = position.rules.num_players
    per_chip = 1.0 if in_chips else 1.0 / position.rules.chip_unit
    for index in range(len(row)):
        row[index] = 0
    deepest = 0
    for seat in every_seat(position):
        at = (TABLE.size + (seat_from(observer, seat, players) - 1) * SEAT.size) & 0xFF
        row[at + SEAT.behind] = max(table_stakes.behind(position, seat), 0) * per_chip
        row[at + SEAT.acted] = has_bit(position.acted, seat)
        if position.tie_order[seat]:
            row[at + SEAT.equals_ahead] = _equals_ahead(position, seat)
        deepest = max(deepest, position.stacks[seat])
    # A session's bets can outgrow every stack.
    row[TABLE.last_full_wager] = min(position.last_full_wager, deepest) * per_chip
    pot = ceiling = 0
    while ceiling < position.stake and pot < MAX_PLAYERS:
        ceiling, chips, contenders = table_stakes.pot_above(position, ceiling, True)
        row[TABLE.pots + pot] = chips * per_chip * (contenders != 0)
        pot += 1
    at = TABLE.size + players * SEAT.size
    for size in range(min(position.rules.num_sizes, len(row) - at)):
        row[at + size] = _legal_amount(position, legal, size) * per_chip


@compiled
def encode_summary(
    positions: Records,
    observers: Ints,
    rows: Observations,
    start: int,
    run_outs: int,
    memo: Records,
) -> None:
    equities = np.empty(MAX_PLAYERS)
    for table in range(len(positions)):
        _summarise(
            positions[table], observers[table], rows[table, start:], run_outs, memo, equities
        )


@inlined
def _summarise(
    position: Record,
    observer: int,
    row: Observations,
    run_outs: int,
    memo: Records,
    equities: Floats,
) -> None:
    row[:] = 0
    ceiling, takings = 0, 0.0
    for pot in range(MAX_PLAYERS):
        ceiling, chips, contenders = table_stakes.pot_above(position, ceiling, True)
        if not contenders:
            break
        row[SUMMARY.pots + pot] = chips / position.pot
        if has_bit(contenders, observer):
            recall_equity(position, contenders, run_outs, memo, equities)
            row[SUMMARY.pot_equities + pot] = equities[observer]
            takings += chips * equities[observer]

    price, winnable = kernel.price(position, observer), table_stakes.winnable(position, observer)
    own, seat, deepest = max(table_stakes.behind(position, observer), 0), observer, 0
    row[SUMMARY.takings] = min(takings / winnable, 1.0)
    row[SUMMARY.call_margin] = clipped(8 * (takings / winnable - price / (winnable + price)))
    row[SUMMARY.price_share] = min(price / max(own, 1), 1.0)
    row[SUMMARY.behind] = own / (own + position.pot)
    others = position.live & ~(1 << observer)
    for block in range(count_bits(others)):
        seat = next_bit(others, seat)
        theirs = max(table_stakes.behind(position, seat), 0)
        row[SUMMARY.others_behind + block] = theirs / (theirs + position.pot)
        deepest = max(deepest, position.stacks[seat] - position.committed[observer])
    row[SUMMARY.at_risk] = min(own, deepest) / (min(own, deepest) + position.pot)

    legal = kernel.legal_actions(position) if observer == position.to_act else 0
    for size in range(min(position.rules.num_sizes, (len(row) - SUMMARY.size) // SIZE.size)):
        at, amount = SUMMARY.size + size * SIZE.size, _legal_amount(position, legal, size)
        row[at + SIZE.amount] = amount / (amount + position.pot)
        row[at + SIZE.stack_share] = min(amount / max(own, 1), 1.0)


@inlined
def _legal_amount(position: Record, legal: int, size: int) -> int:
    if position.phase != BETTING:
        return 0
    either = 1 << kernel.wager(size, False) | 1 << kernel.wager(size, True)
    return table_stakes.wager_amount(position, size) * (legal & either != 0)


@inlined
def _equals_ahead(position: Record, seat: int) -> int:
    count = 0
    for other in every_seat(position):
        if has_bit(position.live, other) and position.strength[other] == position.strength[seat]:
            count += table_stakes.outranks(position, other, seat)
    return count if has_bit(position.live, seat) else 0
