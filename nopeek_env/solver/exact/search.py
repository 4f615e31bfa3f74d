"""Backward induction for two live players with no stack, for every pot at once.

A value is a vector by level: the chips that a player expects from the pot and from later
betting, less half the pot. That makes the two players' values opposite, whatever dead seats
left behind. Against a finished hand the cards are a *race*: no betting is left, so one number,
the share of half the pot, stands for the vector.

The search keeps its own stack, so that it can pause to report progress.
"""

from typing import NamedTuple

import numpy as np

from nopeek_env.core.engine.arrays import NOBODY, Floats, Ints, Record, Records
from nopeek_env.core.engine.bits import count_bits, has_bit, lowest_bit
from nopeek_env.core.engine.compiled import compiled, inlined
from nopeek_env.games.no_peek.engine import kernel
from nopeek_env.games.no_peek.engine.position import BETTING, OVER
from nopeek_env.solver.exact.betting import CLOSES, FOLDS, ILLEGAL, Round, check_down
from nopeek_env.solver.exact.symmetry import alike_cards, describe, rival_of, settling_cards

WAYS = 4  # Slots in which a key may lie.

SLOT = np.dtype(
    [
        ("low", np.int64),
        ("high", np.int64),
        ("written_at", np.int64),  # Counts on as the ring wraps, which shows what is stale.
        ("first_level", np.int32),
        ("levels", np.int32),
    ]
)
FRAME = np.dtype(
    [
        ("low", np.int64),
        ("high", np.int64),
        ("untried", np.int64),
        ("idle", np.int64),  # Cards that stand for others of their rank.
        ("short", np.int64),  # This and the next are `settling_cards`.
        ("passing", np.int64),
        ("is_race", np.int64),
        ("chance", np.float64),  # Of the card being tried, and those that it stands for.
        ("opener", np.int64),  # Of the round that follows that card, if one does.
        ("showdowns", np.float64),  # The chance to win at once, less that to lose.
    ]
)
CURSOR = np.dtype(
    [
        ("salt", np.int64),  # Keeps different rules apart in one memo.
        ("written", np.int64),
        ("cards_tried", np.int64),
        ("table", np.int64),
        ("depth", np.int64),  # -1 between tables.
        ("levels", np.int64),  # At depth 0. Each card may bring a round, and so more.
    ]
)


class Workspace(NamedTuple):
    """The memo's values lie in a ring, so that it forgets the oldest instead of growing."""

    cursor: Records
    slots: Records
    ring: Floats
    positions: Records  # This and the next two are the stack.
    frames: Records
    totals: Floats
    node_values: Floats  # A row for each node of the round, and a last for when it closes.


@compiled
def solve_tables(
    tables: Records, order: Ints, betting: Round, space: Workspace, pause_at: int, values: Floats
) -> bool:
    """Fill in `values[table, action, seat]` for the tables in `order`. If False, call again."""
    cursor = space.cursor[0]
    while cursor.table < len(order):
        table = order[cursor.table]
        position, root = tables[table], space.positions[0]
        if cursor.depth < 0:
            space.positions[0] = position
            check_down(root)
            most_per_bet = betting.headroom[0] // (position.rules.max_raises + 1)
            cursor.levels = kernel.bets_left(position) * most_per_bet + 1
        if root.phase == OVER:
            for level in range(cursor.levels):
                half_pot = root.pot / 2 + level * betting.step
                space.totals[0, level] = half_pot * _verdict(root, position.to_act)
            sign = 1.0
        elif _search(betting, space, pause_at):
            sign = 1.0 if root.turner == position.to_act else -1.0
        else:
            return False
        _solve_round(betting, space.totals, 0, cursor.levels, sign, root.pot, space.node_values)
        _read_actions(position, betting, space, values[table])
        cursor.table += 1
    return True


@compiled
def solve_closings(tables: Records, betting: Round, space: Workspace, values: Floats) -> None:
    """Fill in seat 0's `values[table, level]` for when each table's round has closed."""
    for table in range(len(tables)):
        space.positions[0] = tables[table]
        root = space.positions[0]
        check_down(root)
        space.cursor[0].levels = values.shape[1]
        _search(betting, space, 1 << 62)
        for level in range(values.shape[1]):
            values[table, level] = (1 - 2 * root.turner) * space.totals[0, level]


@compiled
def _read_actions(position: Record, betting: Round, space: Workspace, values: Floats) -> None:
    matched, child = space.positions[0], space.positions[1]
    for action in range(len(values)):
        if not has_bit(kernel.legal_actions(position), action):
            continue
        space.positions[1] = position
        kernel.act(child, action)
        value = space.node_values[-1, 0]
        if child.phase == BETTING:
            wager = child.stake - position.stake
            node = betting.node_at[1, child.bets, child.min_size]
            value = space.node_values[node, wager // betting.step]
        for seat in range(values.shape[1]):
            if child.phase == OVER or not has_bit(child.live, seat):
                values[action, seat] = kernel.result(child, seat)
            else:
                own = value if seat == position.to_act else -value
                values[action, seat] = own + matched.pot / 2 - matched.stake


@compiled
def _search(betting: Round, space: Workspace, pause_at: int) -> bool:
    """Leave the value of `positions[0]` to its turner in `totals[0]`, or pause."""
    cursor, slots, ring, positions, frames, totals, node_values = space
    here = cursor[0]
    depth, span, step = here.depth, betting.headroom[0], betting.step
    pot = positions[0].pot
    salt = here.salt + pot % (2 * step)
    arriving = depth < 0
    depth = max(depth, 0)
    while True:
        position, frame = positions[depth], frames[depth]
        rival = rival_of(position, position.turner)
        frame.is_race = position.cards_left[rival] == 0
        levels = 1 if frame.is_race else here.levels + depth * span
        first_level = 0 if frame.is_race else pot // (2 * step)
        # With one card left in all, looking it up costs more than working it out.
        worth_keeping = position.cards_left[position.turner] + position.cards_left[rival] > 1
        known = False
        if arriving:
            if here.cards_tried >= pause_at:
                here.depth = depth
                frame.untried = -1
                return False
            arriving = False
            frame.untried = -1
        if frame.untried < 0:
            frame.low, frame.high, frame.idle = describe(position, position.turner, salt)
            at = _find(slots, len(ring), here, frame, first_level, levels) if worth_keeping else -1
            known = at >= 0
            if known:
                for level in range(levels):
                    totals[depth, level] = ring[np.uint64(at + level)]
            else:
                for level in range(levels):
                    totals[depth, level] = 0.0
                frame.short, frame.passing = settling_cards(position, frame.idle)
            frame.untried = 0 if known else position.unseen
            frame.showdowns = 0.0

        child = positions[depth + 1]
        each_card = 1 / count_bits(position.unseen)
        while frame.untried and not arriving:
            card = lowest_bit(frame.untried)
            alike = alike_cards(card, frame)
            frame.untried ^= alike
            frame.chance = count_bits(alike) * each_card
            here.cards_tried += 1
            positions[depth + 1] = positions[depth]
            kernel.turn_card(child, card)
            if child.phase == OVER:
                frame.showdowns += frame.chance * _verdict(child, position.turner)
            else:
                frame.opener = child.to_act
                check_down(child)
                arriving = True
        if arriving:
            depth += 1
            continue

        if not known:
            for level in range(levels):
                half_pot = 1.0 if frame.is_race else pot / 2 + level * step
                totals[depth, level] += frame.showdowns * half_pot
            if worth_keeping:
                at = _claim(slots, len(ring), here, frame, first_level, levels)
                for level in range(levels):
                    ring[np.uint64(at + level)] = totals[depth, level]
        if depth > 0 and frames[depth - 1].is_race:
            depth -= 1
            totals[depth, 0] += frames[depth].chance * totals[depth + 1, 0]
            continue
        if frame.is_race:
            share, levels = totals[depth, 0], here.levels + depth * span
            for level in range(levels):
                totals[depth, level] = share * (pot / 2 + level * step)
        if depth == 0:
            here.depth = -1
            return True

        depth -= 1
        parent, seat = frames[depth], positions[depth].turner
        if parent.opener == NOBODY:
            for level in range(levels - span):
                totals[depth, level] += parent.chance * totals[depth + 1, level]
        else:
            sign = 1.0 if position.turner == parent.opener else -1.0
            _solve_round(betting, totals, depth + 1, levels, sign, pot, node_values)
            weight = parent.chance if parent.opener == seat else -parent.chance
            for level in range(levels - span):
                totals[depth, level] += weight * node_values[0, level]


@inlined
def _verdict(position: Record, seat: int) -> float:
    """1 if the seat won the finished hand, -1 if it lost, and 0 for a split."""
    share: float = (kernel.result(position, seat) + position.committed[seat]) / position.pot
    return 2 * share - 1


@inlined
def _solve_round(
    betting: Round, totals: Floats, depth: int, levels: int, sign: float, pot: int, values: Floats
) -> None:
    """Value each node for the opener, who gets `sign * totals[depth]` if the round closes."""
    closed = len(betting.side)
    for level in range(levels):
        values[closed, level] = sign * totals[depth, level]
    for node in range(closed - 1, -1, -1):
        count = levels - betting.headroom[node]
        mine = -1.0 if betting.side[node] else 1.0
        for level in range(count):
            values[node, level] = -np.inf * mine
        for action in range(betting.target.shape[1]):
            target, rise = betting.target[node, action], betting.rise[node, action]
            if target == FOLDS:
                saved, step = betting.price[node] - pot / 2, betting.step
                for level in range(count):
                    best = max(mine * values[node, level], saved - level * step)
                    values[node, level] = mine * best
            elif target != ILLEGAL:
                row = closed if target == CLOSES else target
                for level in range(count):
                    onward = values[row, np.uint64(level + rise)]
                    values[node, level] = mine * max(mine * values[node, level], mine * onward)


@inlined
def _find(
    slots: Records, ring_size: int, cursor: Record, frame: Record, first_level: int, levels: int
) -> int:
    """Where in the ring the frame's values lie, or -1."""
    bucket = frame.low & (len(slots) - WAYS)
    for way in range(WAYS):
        slot = slots[bucket + way]
        if slot.low == frame.low and slot.high == frame.high:
            skipped = first_level - slot.first_level
            fresh = cursor.written - slot.written_at <= ring_size
            if fresh and 0 <= skipped <= slot.levels - levels:
                return int(slot.written_at % ring_size + skipped)
    return -1


@inlined
def _claim(
    slots: Records, ring_size: int, cursor: Record, frame: Record, first_level: int, levels: int
) -> int:
    """Where in the ring to write the frame's values. The bucket's oldest entry makes way."""
    bucket = oldest = frame.low & (len(slots) - WAYS)
    for index in range(bucket, bucket + WAYS):
        if slots[index].written_at < slots[oldest].written_at:
            oldest = index
    at: int = cursor.written % ring_size
    if at + levels > ring_size:
        cursor.written += ring_size - at
        at = 0
    slot = slots[oldest]
    slot.low, slot.high, slot.written_at = frame.low, frame.high, cursor.written
    slot.first_level, slot.levels = first_level, levels
    cursor.written += levels
    return at
