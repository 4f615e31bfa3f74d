"""Expectimax for two live players at table stakes, where the betting depends on the pot.

No one graph serves every round here, so this walks the kernel through every bet and card, and
remembers the positions at which a card is due. It keeps its own stack, so that it can pause.
"""

import numpy as np

from nopeek_env.core.engine.arrays import Floats, Ints, Record, Records
from nopeek_env.core.engine.bits import count_bits, every_seat, has_bit, lowest_bit
from nopeek_env.core.engine.compiled import compiled, inlined
from nopeek_env.core.engine.rng import blend
from nopeek_env.games.no_peek.engine import kernel
from nopeek_env.games.no_peek.engine.position import BETTING, OVER
from nopeek_env.solver.exact.symmetry import alike_in_rank, describe, rival_of

SLOT = np.dtype([("low", np.int64), ("high", np.int64), ("value", np.float64)])
FRAME = np.dtype(
    [
        ("low", np.int64),
        ("high", np.int64),
        ("idle", np.int64),  # Cards that stand for others of their rank.
        ("untried", np.int64),  # Actions or cards.
        ("trying", np.int64),  # An action, or the cards that the one being tried stands for.
        ("value", np.float64),  # For the lower of the two seats.
    ]
)


@compiled
def solve_tables(
    tables: Records, order: Ints, space: tuple[Records, ...], pause_at: int, values: Floats
) -> bool:
    """As in `search`, but that a newer position overwrites an older one's slot."""
    cursors, slots, positions, frames = space
    cursor = cursors[0]
    while cursor.table < len(order):
        table, depth = order[cursor.table], cursor.depth
        root = tables[table]
        seat = lowest_bit(root.live)
        rival = rival_of(root, seat)
        if depth < 0:
            positions[0], depth = root, 0
            _enter(positions, frames, 0, seat, cursor.salt, slots)
            for action in range(values.shape[1]):
                values[table, action] = -np.inf
        while depth or frames[0].untried:
            position, frame = positions[depth], frames[depth]
            if frame.untried:
                if cursor.cards_tried >= pause_at:
                    cursor.depth = depth
                    return False
                cursor.cards_tried += 1
                depth += 1
                positions[depth] = position
                _move(positions[depth], frame)
                _enter(positions, frames, depth, seat, cursor.salt, slots)
                continue

            if position.phase < BETTING:
                slot = slots[frame.low & len(slots) - 1]
                slot.low, slot.high, slot.value = frame.low, frame.high, frame.value
            depth -= 1
            before, parent = positions[depth], frames[depth]
            if before.phase != BETTING:
                parent.value += frame.value * count_bits(parent.trying) / count_bits(before.unseen)
            elif before.to_act == seat:
                parent.value = max(parent.value, frame.value)
            else:
                parent.value = min(parent.value, frame.value)
            if depth == 0:
                dead_money = root.pot - root.committed[seat] - root.committed[rival]
                own = frame.value if root.to_act == seat else dead_money - frame.value
                values[table, parent.trying] = own
        cursor.table, cursor.depth = cursor.table + 1, -1
    return True


@inlined
def _move(position: Record, frame: Record) -> None:
    """Play the frame's next untried action or card."""
    choice = lowest_bit(frame.untried)
    if position.phase == BETTING:
        frame.trying, frame.untried = choice, frame.untried ^ 1 << choice
        kernel.act(position, choice)
    else:
        frame.trying = alike_in_rank(choice, frame.idle)
        frame.untried ^= frame.trying
        kernel.turn_card(position, choice)


@inlined
def _enter(
    positions: Records, frames: Records, depth: int, seat: int, salt: int, slots: Records
) -> None:
    position, frame = positions[depth], frames[depth]
    if position.phase == OVER:
        frame.untried, frame.value = 0, kernel.result(position, seat)
    elif position.phase == BETTING:
        frame.untried = kernel.legal_actions(position)
        frame.value = -np.inf if position.to_act == seat else np.inf
    else:
        chips = blend(salt, position.turner)
        for each in every_seat(position):
            order = position.tie_order[each] + 1 if has_bit(position.live, each) else 0
            chips = blend(
                chips, (position.stacks[each] << 24 | position.committed[each]) << 8 | order
            )
        frame.low, frame.high, frame.idle = describe(position, seat, chips)
        slot = slots[frame.low & len(slots) - 1]
        known = slot.low == frame.low and slot.high == frame.high
        frame.untried, frame.value = (0, slot.value) if known else (position.unseen, 0.0)
