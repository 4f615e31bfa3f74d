"""Who sits where. A rotation is the least play that is fair to every bot, and is one sample."""

import dataclasses
import itertools

import numpy as np

from nopeek_env.core.engine.arrays import Ints


@dataclasses.dataclass(frozen=True, eq=False)
class Seating:
    kind: str  # "match", "pairing", "round_robin", "mixed" or "freezeout".
    lineups: Ints  # For each table of a rotation, the bot in each seat.
    deals: Ints  # For each table of a rotation, which of the rotation's deals it gets.

    @property
    def num_deals(self) -> int:
        return int(self.deals.max()) + 1

    def draw(self, rotations: int, seed: int) -> Ints:
        """Line-ups by rotation, table and seat."""
        count, seats = self.lineups.max() + 1, self.lineups.shape[1]
        bots, generator = np.tile(np.arange(count), (rotations, 1)), np.random.default_rng(seed)
        if self.kind in ("mixed", "freezeout"):  # So that no bot keeps its neighbours.
            bots = generator.permuted(bots, axis=1)
        if self.kind == "freezeout" and count > seats:
            # Each game counts as a sample, so a bot's games must not share most of their opponents.
            # The seats take bots from places scattered round the circle.
            places = generator.permuted(bots, axis=1)[:, None, :seats] + np.arange(count)[:, None]
            return np.take_along_axis(bots[:, None], places % count, axis=2)
        return bots[:, self.lineups]


def one_against_the_rest(seats: int) -> Seating:
    """One deal, with bot 0 in each seat in turn and bot 1 in the others."""
    return Seating("match", 1 - np.eye(seats, dtype=np.int64), np.zeros(seats, np.int64))


def each_against_the_rest(seats: int) -> Seating:
    """A match and, above two seats, its reverse on the same deal."""
    alone = 1 - np.eye(seats, dtype=np.int64)
    lineups = alone if seats == 2 else np.vstack([alone, 1 - alone])
    return Seating("pairing", lineups, np.zeros(len(lineups), np.int64))


def all_against_all(bots: int, seats: int) -> Seating:
    if seats == 2:
        pairs = np.array(list(itertools.permutations(range(bots), 2)))
        return Seating("round_robin", pairs, np.zeros(len(pairs), np.int64))
    # Each circle of bots gets a deal and turns through the seats, so each bot holds each pile once.
    circles = _circles(bots)
    lineups = circles[:, _turns(bots, seats)].reshape(-1, seats)
    return Seating("mixed", lineups, np.arange(len(circles)).repeat(bots))


def rotating(bots: int, seats: int) -> Seating:
    """A circle of bots turns through the seats, with fresh cards at each turn."""
    return Seating("freezeout", _turns(bots, seats), np.arange(bots))


def _turns(bots: int, seats: int) -> Ints:
    return (np.arange(bots)[:, None] + np.arange(seats)) % bots


def _circles(bots: int) -> Ints:
    """Circular orders in which each bot follows each other equally often (Walecki's design).

    One bot stays put while a zigzag through the others turns.
    """
    rest = bots - 1
    steps = np.arange(rest)
    zigzag = np.where(steps % 2, (steps + 1) // 2, -steps // 2)
    circles = np.column_stack([np.full(rest, rest), (steps[:, None] + zigzag) % rest])
    return np.vstack([circles, circles[:, ::-1]]) if rest % 2 and bots > 2 else circles
