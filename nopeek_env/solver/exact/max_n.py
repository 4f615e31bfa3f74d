"""Backward induction at any table: the seat to act takes what is best for itself (max^n).

With a stack the betting depends on the pot, and in a crowd a fold changes who turns cards. So this
walks the kernel through every bet and card, and remembers the positions that it has valued. It
keeps its own stack, so that it can pause to report progress.
"""

from typing import NamedTuple

import numpy as np

from nopeek_env.core.engine.arrays import Floats, Ints, Record, Records
from nopeek_env.core.engine.bits import count_bits, every_seat, has_bit, lowest_bit
from nopeek_env.core.engine.compiled import compiled, inlined
from nopeek_env.games.no_peek.engine import kernel
from nopeek_env.games.no_peek.engine.position import BETTING, FOLD, OVER
from nopeek_env.solver.exact.symmetry import alike_cards, settling_cards, value_key

TIE = 1e-11  # Values closer than this, for each chip that a fold gives up, differ by rounding.
CROWD = 4  # With so many live, a round has too many lines to walk each afresh.

FRAME = np.dtype(
    [
        ("low", np.int64),
        ("high", np.int64),
        ("idle", np.int64),  # Cards that stand for others of their rank.
        ("short", np.int64),  # This and the next are `settling_cards`.
        ("passing", np.int64),
        ("untried", np.int64),  # Actions or cards.
        ("trying", np.int64),  # An action, or the cards that the one being tried stands for.
        ("is_new", np.int64),  # Whether its values are to go in the memo.
    ]
)


class Workspace(NamedTuple):
    """In the memo, a newer position overwrites an older one's slot."""

    cursor: Records
    keys: Ints  # [slot, half]
    takings: Floats  # [slot, live seat]: its result, leaving out what it has already put in.
    positions: Records  # The rest are the stack.
    frames: Records
    values: Floats  # [depth, seat]
    outcomes: Floats  # [depth, action, seat]
    own: Floats  # [depth, action]: the outcomes of the seat to act.


@inlined
def best_action(values: Floats, row: int) -> int:
    """The rule for ties: check or call, then the first size of wager, and fold last."""
    best = -np.inf
    for action in range(values.shape[1]):
        best = values[row, action] if values[row, action] > best else best
    at_risk = -values[row, FOLD] if values[row, FOLD] > -1e3 else 1e3
    for action in range(values.shape[1]):
        if action != FOLD and values[row, action] >= best - TIE * (1 + abs(at_risk)):
            return action
    return FOLD


@compiled
def choose_actions(values: Floats, actions: Ints) -> None:
    for row in range(len(values)):
        actions[row] = best_action(values, row)


@compiled
def solve_tables(
    tables: Records, order: Ints, space: Workspace, pause_at: int, answers: Floats
) -> bool:
    """Fill in `answers[table, action, seat]` for the tables in `order`. If False, call again."""
    cursors, keys, takings, positions, frames, values, outcomes, own = space
    cursor = cursors[0]
    while cursor.table < len(order):
        table, depth = order[cursor.table], cursor.depth
        if depth < 0:
            positions[0], depth = tables[table], 0
            _open(positions[0], frames[0], values, own, 0)
        while depth or frames[0].untried:
            position, frame = positions[depth], frames[depth]
            if frame.untried:
                if cursor.cards_tried >= pause_at:
                    cursor.depth = depth
                    return False
                cursor.cards_tried += 1
                depth += 1
                positions[depth] = position
                child, next_frame = positions[depth], frames[depth]
                _move(child, frame)
                if not _is_known(child, next_frame, cursor.salt, keys, takings, values, depth):
                    _open(child, next_frame, values, own, depth)
                continue

            if position.phase == BETTING and frame.trying >= 0:  # Not from the memo.
                best = best_action(own, depth)
                for seat in every_seat(position):
                    values[depth, seat] = outcomes[depth, best, seat]
            if frame.is_new:
                _remember(position, frame, keys, takings, values, depth)
            depth -= 1
            before, trying = positions[depth], frames[depth].trying
            if before.phase == BETTING:
                own[depth, trying] = values[depth + 1, before.to_act]
                for seat in every_seat(before):
                    outcomes[depth, trying, seat] = values[depth + 1, seat]
            else:
                chance = count_bits(trying) / count_bits(before.unseen)
                for seat in every_seat(before):
                    values[depth, seat] += chance * values[depth + 1, seat]

        for action in range(answers.shape[1]):
            if own[0, action] > -np.inf:
                for seat in range(answers.shape[2]):
                    answers[table, action, seat] = outcomes[0, action, seat]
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
        frame.trying = alike_cards(choice, frame)
        frame.untried ^= frame.trying
        kernel.turn_card(position, choice)


@inlined
def _open(position: Record, frame: Record, values: Floats, own: Floats, depth: int) -> None:
    if position.phase == BETTING:
        frame.untried = kernel.legal_actions(position)
        for action in range(own.shape[1]):
            own[depth, action] = -np.inf
        return
    frame.untried, frame.short, frame.passing = position.unseen, 0, 0
    if count_bits(position.live) == 2:
        frame.short, frame.passing = settling_cards(position, frame.idle)
    for seat in every_seat(position):
        values[depth, seat] = 0.0


@inlined
def _is_known(
    position: Record,
    frame: Record,
    salt: int,
    keys: Ints,
    takings: Floats,
    values: Floats,
    depth: int,
) -> bool:
    """Fill in the values of a position that is over, or in the memo."""
    frame.untried, frame.trying, frame.is_new = 0, -1, False
    if position.phase == OVER:
        # Results sum to 0, so a hand that one seat wins needs no pots shared out.
        winner, lost = lowest_bit(position.live), 0.0
        for seat in every_seat(position):
            values[depth, seat] = -position.committed[seat]
            if seat != winner:
                if has_bit(position.live, seat):
                    values[depth, seat] = kernel.result(position, seat)
                lost -= values[depth, seat]
        values[depth, winner] = lost
        return True
    if position.phase == BETTING and count_bits(position.live) < CROWD:
        return False
    frame.low, frame.high, frame.idle = value_key(position, salt)
    slot, column = frame.low & len(keys) - 1, 0
    frame.is_new = keys[slot, 0] != frame.low or keys[slot, 1] != frame.high
    if frame.is_new:
        return False
    for seat in every_seat(position):
        values[depth, seat] = -position.committed[seat]
        if has_bit(position.live, seat):
            values[depth, seat] += takings[slot, column]
            column += 1
    return True


@inlined
def _remember(
    position: Record, frame: Record, keys: Ints, takings: Floats, values: Floats, depth: int
) -> None:
    slot, column = frame.low & len(keys) - 1, 0
    keys[slot, 0], keys[slot, 1] = frame.low, frame.high
    for seat in every_seat(position):
        if has_bit(position.live, seat):
            takings[slot, column] = values[depth, seat] + position.committed[seat]
            column += 1
