"""Exact expected scores: what a grid would average if its cards were turned up now.

A face-down card is any unseen one. The *gain* of a swap is how far it lowers that average.
"""

from nopeek_env.core.cards import EVERY_SUIT, NUM_RANKS
from nopeek_env.core.engine.arrays import NO_CARD, Floats, Record, Records
from nopeek_env.core.engine.bits import count_bits, lowest_bit
from nopeek_env.core.engine.compiled import compiled, inlined
from nopeek_env.games.golf.engine import kernel
from nopeek_env.games.golf.engine.position import COLUMNS, FACE_DOWN, POINTS, SLOTS

# The unseen cards, their mean points, and the mean score of a column of two of them.
Odds = tuple[int, float, float]


@inlined
def of_rank(cards: int, card: int) -> int:
    """Those of `cards` that share this card's rank."""
    return cards & EVERY_SUIT << card % NUM_RANKS


@compiled
def odds_of(unseen: int) -> Odds:
    total = paired = 0
    for rank in range(NUM_RANKS):
        copies = count_bits(of_rank(unseen, rank))
        total += copies * POINTS[rank]
        paired += copies * (copies - 1) * POINTS[rank]
    count = count_bits(unseen)
    mean = total / max(count, 1)
    return unseen, mean, 2 * (mean - paired / max(count * (count - 1), 1))


@inlined
def expected_column(one: int, other: int, odds: Odds) -> float:
    unseen, mean_card, mean_column = odds
    if one != FACE_DOWN and other != FACE_DOWN:
        return kernel.column_score(one, other)
    showing = max(one, other)
    if showing == FACE_DOWN:
        return mean_column
    chance_of_pair = count_bits(of_rank(unseen, showing)) / count_bits(unseen)
    return mean_card + kernel.points(showing) * (1 - 2 * chance_of_pair)


@inlined
def partner(position: Record, seat: int, slot: int) -> int:
    """The other card of the slot's column."""
    return position.grids[seat, (slot + COLUMNS) % SLOTS]


@compiled
def expected_score(position: Record, seat: int, odds: Odds) -> float:
    score = 0.0
    for slot in range(COLUMNS):
        score += expected_column(position.grids[seat, slot], partner(position, seat, slot), odds)
    return score


@inlined
def gain(position: Record, seat: int, slot: int, card: int, odds: Odds) -> float:
    old, other = position.grids[seat, slot], partner(position, seat, slot)
    return expected_column(old, other, odds) - expected_column(card, other, odds)


@compiled
def best_gain(position: Record, seat: int, card: int, odds: Odds) -> float:
    """The most that the seat can gain with this card, which it is free to pass up."""
    best = 0.0
    for slot in range(SLOTS):
        best = max(best, gain(position, seat, slot, card, odds))
    return best


@inlined
def drawn_gain(position: Record, card: int) -> float:
    """The best gain for the seat to act if it draws this card from the stock."""
    return best_gain(position, position.to_act, card, odds_of(position.unseen & ~(1 << card)))


@compiled
def mean_drawn_gain(position: Record) -> float:
    candidates, total = kernel.stock_candidates(position), 0.0
    for rank in range(NUM_RANKS):
        copies = of_rank(candidates, rank)
        if copies:
            total += count_bits(copies) * drawn_gain(position, lowest_bit(copies))
    return total / count_bits(candidates)


@inlined
def on_offer(position: Record) -> int:
    """The card held, or else the top discard."""
    return max(kernel.top_discard(position), 0) if position.held == NO_CARD else position.held


@compiled
def expected_scores(positions: Records, scores: Floats) -> None:
    for table in range(len(positions)):
        odds = odds_of(positions[table].unseen)
        for seat in range(scores.shape[1]):
            scores[table, seat] = expected_score(positions[table], seat, odds)


@compiled
def swap_gains(positions: Records, gains: Floats) -> None:
    """By rank and slot, for the seat to act."""
    for table in range(len(positions)):
        position = positions[table]
        seat, odds = max(position.to_act, 0), odds_of(position.unseen)
        for rank in range(NUM_RANKS):
            for slot in range(SLOTS):
                gains[table, rank, slot] = gain(position, seat, slot, rank, odds)


@compiled
def stock_odds(positions: Records, chances: Floats) -> None:
    for table in range(len(positions)):
        candidates = kernel.stock_candidates(positions[table]) if positions[table].stock_left else 0
        for rank in range(NUM_RANKS):
            copies = count_bits(of_rank(candidates, rank))
            chances[table, rank] = copies / max(count_bits(candidates), 1)
