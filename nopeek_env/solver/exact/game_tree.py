"""Every way that a hand can go, a move at a time, with equal positions merged.

A move is an action, or a card if one is due.
"""

import enum
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from nopeek_env.core.cards import NUM_CARDS
from nopeek_env.core.engine.arrays import Flags, Floats, Ints, Record, Records
from nopeek_env.core.engine.bits import every_seat
from nopeek_env.core.engine.compiled import compiled, inlined
from nopeek_env.core.engine.rng import blend
from nopeek_env.games.no_peek.engine import kernel
from nopeek_env.games.no_peek.engine.position import BETTING, OVER, POSITION
from nopeek_env.games.no_peek.table import Table
from nopeek_env.solver.exact.symmetry import value_key

_WORDS = POSITION.itemsize // 8
_RULES_WORDS = POSITION["rules"].itemsize // 8
_WORD_SALT = 0x2545F4914F6CDD1D  # Any odd constant: it tells a record's words apart.
_WHOLE = 420  # A pot that up to seven seats share is a whole number of such parts.


class Detail(enum.IntEnum):
    """What tells two positions apart."""

    VALUE = 0  # Only what can change the result.
    SUITS = 1  # All but the order in which the cards came.
    ORDER = 2


class Frontier(NamedTuple):
    """Positions that all await a card, or all an action."""

    positions: Records
    paths: Ints  # The start that each came from. Those of different starts never merge.
    seats: Ints  # The set of seats whose results from there are wanted.

    def take(self, rows: Ints | Flags) -> "Frontier":
        rows = np.arange(len(self.paths))[rows]  # Records are far quicker to take than to index.
        return Frontier(self.positions.take(rows), self.paths[rows], self.seats[rows])

    @classmethod
    def starting(cls, positions: Records) -> "Frontier":
        everyone = positions["live"].astype(np.int64)
        return cls(positions, np.arange(len(positions)), everyone)


class Step(NamedTuple):
    """Some moves from a frontier, and the different positions that they lead to."""

    chances: "scipy.sparse.coo_array"  # [position, successor], with an entry for each move.
    moves: NDArray[np.int8]
    firsts: NDArray[np.int32]  # By successor: the first of the moves that leads there.
    ended: Flags  # By successor: the hand is over, or nobody's result is wanted.
    betting: Flags

    def successors(self, positions: Records) -> Records:
        return _played(positions, self.chances.row[self.firsts], self.moves[self.firsts])

    @property
    def waiting(self) -> Flags:
        """By successor: a card is due."""
        return ~(self.ended | self.betting)


def follow(
    frontier: Frontier, parents: Ints, moves: Ints, chances: Floats, seats: Ints, detail: Detail
) -> tuple[Step, Frontier]:
    """Make each move from its parent, for the sake of its `seats`."""
    keys, paths = np.empty(len(moves), np.int64), frontier.paths[parents]
    _keys_after(frontier.positions, parents, moves, paths, seats, int(detail), keys)
    firsts, children, seats = _distinct(keys, seats)
    positions = _played(frontier.positions, parents[firsts], moves[firsts])
    ended = (positions["phase"] == OVER) | (seats == 0)
    matrix = scipy.sparse.coo_array(
        (chances, (parents.astype(np.int32), children.astype(np.int32))),
        (len(frontier.paths), len(firsts)),
    )
    betting = (positions["phase"] == BETTING) & ~ended
    step = Step(matrix, moves.astype(np.int8), firsts.astype(np.int32), ended, betting)
    return step, Frontier(positions, paths[firsts], seats)


def turn_every_card(frontier: Frontier, detail: Detail) -> tuple[Step, Frontier]:
    """For positions with equally many cards showing."""
    unseen = frontier.positions["unseen"].astype("<i8")
    bits = np.unpackbits(unseen.view(np.uint8).reshape(-1, 8), axis=1, bitorder="little")
    parents, cards = np.divmod(np.flatnonzero(bits), 64)
    chances = np.full(len(cards), len(unseen) / len(cards))
    return follow(frontier, parents, cards, chances, frontier.seats[parents], detail)


def merge(parts: list[Frontier], detail: Detail) -> tuple[Frontier, Ints, Ints]:
    """The different positions among these, where each first comes, and which each one is."""
    positions = np.concatenate([part.positions for part in parts], dtype=POSITION)
    paths = np.concatenate([part.paths for part in parts])
    seats = np.concatenate([part.seats for part in parts])
    parts.clear()  # They can take gigabytes.
    firsts, kinds, seats = _distinct(keys_of(positions, detail, paths), seats)
    return Frontier(positions.take(firsts), paths[firsts], seats), firsts, kinds


def keys_of(positions: Records, detail: Detail, paths: Ints | None = None) -> Ints:
    """Keys that are equal where positions are, in this detail."""
    keys, rows = np.empty(len(positions), np.int64), np.arange(len(positions))
    paths = np.zeros_like(rows) if paths is None else paths
    _keys_after(positions, rows, np.full_like(rows, -1), paths, rows + 1, int(detail), keys)
    return keys


def first_decisions(start: Table) -> tuple[Records, Floats]:
    """The different positions at which betting starts, and their chances given that it does."""
    frontier, chances = Frontier.starting(start.records()), np.ones(1)
    found, weights = [], []
    while len(chances):
        step, following = turn_every_card(frontier, Detail.VALUE)
        chances = step.chances.T @ chances
        found.append(following.positions[step.betting])
        weights.append(chances[step.betting])
        frontier, chances = following.take(step.waiting), chances[step.waiting]
    joined = np.concatenate(weights)
    return np.concatenate(found, dtype=POSITION), joined / joined.sum()


def _played(
    positions: Records, parents: NDArray[np.integer], moves: NDArray[np.integer]
) -> Records:
    following: Records = positions.take(parents)
    _play_all(following, moves.astype(np.int64))
    return following


@compiled
def _play(position: Record, move: int) -> None:
    if position.phase == BETTING:
        kernel.act(position, move)
    else:
        kernel.turn_card(position, move)


@compiled
def _play_all(positions: Records, moves: Ints) -> None:
    for row in range(len(positions)):
        _play(positions[row], moves[row])


@compiled
def _keys_after(
    positions: Records,
    parents: Ints,
    moves: Ints,
    paths: Ints,
    seats: Ints,
    detail: int,
    keys: Ints,
) -> None:
    """A move of -1 is none."""
    scratch = np.empty(1, POSITION)
    child, words = scratch[0], scratch.view(np.int64)
    for row in range(len(keys)):
        scratch[0] = positions[parents[row]]
        if moves[row] >= 0:
            _play(child, moves[row])
        if child.phase == OVER or seats[row] == 0:
            keys[row] = _ending_key(child)
        elif detail == Detail.VALUE:
            keys[row] = value_key(child, paths[row])[0]
        else:
            for card in range(NUM_CARDS * (detail == Detail.SUITS)):
                child.place[card] = 0
            key = blend(0, paths[row])
            for word in range(_RULES_WORDS, _WORDS):
                key += blend(word * _WORD_SALT, words[word])
            keys[row] = key


@compiled
def fill_results(positions: Records, results: Floats) -> None:
    for row in range(len(positions)):
        for seat in range(results.shape[1]):
            results[row, seat] = kernel.result(positions[row], seat)


@inlined
def _ending_key(position: Record) -> int:
    key = blend(-1, position.up_strength > 0)
    for seat in every_seat(position):
        key = blend(key, round(_WHOLE * kernel.result(position, seat)))
    return key


@compiled
def _distinct(keys: Ints, seats: Ints) -> tuple[Ints, Ints, Ints]:
    """As `np.unique` gives the firsts and the inverse, but with no sort. It unites `seats` too."""
    size, count = 1, 0
    while size < 2 * len(keys):
        size *= 2
    slots = np.zeros(size, np.int32)  # 1 + a kind.
    firsts, kinds, united = np.empty_like(keys), np.empty_like(keys), np.empty_like(keys)
    for row in range(len(keys)):
        slot = keys[row] & size - 1
        while slots[slot] and keys[firsts[slots[slot] - 1]] != keys[row]:
            slot = slot + 1 & size - 1
        if not slots[slot]:
            firsts[count], united[count] = row, 0
            count += 1
            slots[slot] = count
        kinds[row] = slots[slot] - 1
        united[kinds[row]] |= seats[row]
    return firsts[:count], kinds, united[:count]
