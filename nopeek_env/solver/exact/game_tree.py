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

NO_MOVE = -1  # Only after a line that ends where a card is due.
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
    """Some positions. A record is large, so each is kept as a line of moves from an origin."""

    origins: Records
    paths: Ints  # By origin: the start that it came from. Different paths never merge.
    rows: Ints  # This and the rest are by position: its origin.
    lines: NDArray[np.int8]  # Padded with NO_MOVE.
    seats: Ints  # The set of seats whose results from there are wanted.

    @classmethod
    def starting(cls, origins: Records) -> "Frontier":
        rows, no_lines = np.arange(len(origins)), np.empty((len(origins), 0), np.int8)
        return cls(origins, rows, rows, no_lines, origins["live"].astype(np.int64))

    def take(self, kept: Ints | Flags | slice) -> "Frontier":
        return self._replace(rows=self.rows[kept], lines=self.lines[kept], seats=self.seats[kept])

    def records(self) -> Records:
        positions: Records = self.origins.take(self.rows)
        _play_lines(positions, self.lines)
        return positions


class Step(NamedTuple):
    """Some moves from a frontier, and the different positions that they lead to."""

    chances: "scipy.sparse.coo_array"  # [position, successor], with an entry for each move.
    moves: NDArray[np.int8]
    firsts: NDArray[np.int32]  # By successor: the first of the moves that leads there.
    ended: Flags  # By successor: the hand is over, or nobody's result is wanted.
    betting: Flags

    @property
    def waiting(self) -> Flags:
        """By successor: a card is due."""
        return ~(self.ended | self.betting)

    def successors(self, frontier: Frontier) -> Frontier:
        parents = frontier.take(self.chances.row[self.firsts])
        return parents._replace(lines=np.column_stack([parents.lines, self.moves[self.firsts]]))


def follow(
    frontier: Frontier, parents: Ints, moves: Ints, chances: Floats, seats: Ints, detail: Detail
) -> tuple[Step, Frontier, Ints]:
    """Make each move from its parent, for the sake of its `seats`. Gives successors' keys too."""
    keys, phases = _look_ahead(frontier, parents, moves, seats, int(detail))
    firsts, children, seats = distinct(keys, seats)
    places = parents.astype(np.int32), children.astype(np.int32)
    step = Step(
        scipy.sparse.coo_array((chances, places), (len(frontier.rows), len(firsts))),
        moves.astype(np.int8),
        firsts.astype(np.int32),
        phases[firsts] == OVER,
        phases[firsts] == BETTING,
    )
    return step, step.successors(frontier)._replace(seats=seats), keys[firsts]


def turn_every_card(frontier: Frontier, detail: Detail) -> tuple[Step, Frontier, Ints]:
    """For origins that await a card, with equally many showing."""
    unseen = frontier.origins["unseen"].astype("<i8")
    bits = np.unpackbits(unseen.view(np.uint8).reshape(-1, 8), axis=1, bitorder="little")
    parents, cards = np.divmod(np.flatnonzero(bits), 64)
    chances = np.full(len(cards), len(unseen) / len(cards))
    return follow(frontier, parents, cards, chances, frontier.seats[parents], detail)


def gather(parts: list[Frontier], kept: Ints) -> Frontier:
    """Some of the positions of successive steps' frontiers, as the origins of a new one."""
    longest = parts[-1].lines.shape[1]
    lines = [
        np.pad(part.lines, ((0, 0), (0, longest - part.lines.shape[1])), constant_values=NO_MOVE)
        for part in parts
    ]
    rows = np.concatenate([part.rows for part in parts])[kept]
    origins = parts[0]._replace(rows=rows, lines=np.concatenate(lines)[kept]).records()
    return Frontier.starting(origins)._replace(paths=parts[0].paths[rows])


def first_decisions(start: Table) -> tuple[Records, Floats]:
    """The different positions at which betting starts, and their chances given that it does."""
    frontier, chances = Frontier.starting(start.records()), np.ones(1)
    found, weights = [], []
    while len(chances):
        step, following, _ = turn_every_card(frontier, Detail.VALUE)
        chances = step.chances.T @ chances
        found.append(following.take(step.betting).records())
        weights.append(chances[step.betting])
        frontier = gather([following], np.flatnonzero(step.waiting))
        chances = chances[step.waiting]
    joined = np.concatenate(weights)
    return np.concatenate(found, dtype=POSITION), joined / joined.sum()


@compiled
def value_keys(positions: Records) -> Ints:
    """Keys that are equal where the same seat has the same choice, worth the same."""
    keys = np.empty(len(positions), np.int64)
    for row in range(len(positions)):
        keys[row] = value_key(positions[row], 0)[0]
    return keys


@compiled
def _play(position: Record, move: int) -> None:
    if position.phase == BETTING:
        kernel.act(position, move)
    elif move != NO_MOVE:
        kernel.turn_card(position, move)


@compiled
def _play_lines(positions: Records, lines: NDArray[np.int8]) -> None:
    for row in range(len(positions)):
        for turn in range(lines.shape[1]):
            _play(positions[row], lines[row, turn])


@compiled
def _look_ahead(
    frontier: Frontier, parents: Ints, moves: Ints, seats: Ints, detail: int
) -> tuple[Ints, NDArray[np.int8]]:
    """The key and the phase after each move. With no `seats` the hand is as good as over."""
    origins, paths, rows, lines, _ = frontier
    keys, phases = np.empty(len(moves), np.int64), np.empty(len(moves), np.int8)
    scratch = np.empty(2, POSITION)
    child, parent, words = scratch[0], scratch[1], scratch.view(np.int64)
    for move, row in enumerate(parents):
        if move == 0 or row != parents[move - 1]:
            scratch[1] = origins[rows[row]]
            for turn in range(lines.shape[1]):
                _play(parent, lines[row, turn])
        scratch[0] = parent
        _play(child, moves[move])
        phases[move] = child.phase if seats[move] else OVER
        if phases[move] == OVER:
            keys[move] = _ending_key(child)
        elif detail == Detail.VALUE:
            keys[move] = value_key(child, paths[rows[row]])[0]
        else:
            for card in range(NUM_CARDS * (detail == Detail.SUITS)):
                child.place[card] = 0
            key = blend(0, paths[rows[row]])
            for word in range(_RULES_WORDS, _WORDS):
                key += blend(word * _WORD_SALT, words[word])
            keys[move] = key
    return keys, phases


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
def distinct(keys: Ints, seats: Ints) -> tuple[Ints, Ints, Ints]:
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
