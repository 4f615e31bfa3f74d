"""Who sits with the learner: itself, snapshots of its past, and fixed bots."""

import collections
from collections.abc import Callable
from typing import Any

import numpy as np

from nopeek_agents.training.snapshot import Snapshot
from nopeek_env.bots.loading import load_bot
from nopeek_env.core.engine.arrays import Ints, Masks
from nopeek_env.core.seeding import Purpose, streams

LEARNER = -1
MAX_SNAPSHOTS = 16


class League:
    """`self` seats are the learner's own, and it learns from each. `past` is one snapshot."""

    beginner: Snapshot  # Stands in for `past` until the first checkpoint.

    def __init__(
        self,
        shares: dict[str, float],
        game: str,
        alike: float,
        explore: float,
        locate: Callable[[str], str] = str,
    ) -> None:
        """In the share `alike` of hands, one member takes every other seat.

        `past` makes the share `explore` of its decisions at random. `locate` gives the spec from
        which to load a bot.
        """
        self._locate = locate
        self.names, self._game, self._alike, self._explore = list(shares), game, alike, explore
        self._members = np.array(
            [LEARNER if name == "self" else index for index, name in enumerate(shares)]
        )
        self._thresholds = np.cumsum(list(shares.values()))[:-1] / sum(shares.values())
        self.snapshots: collections.deque[Snapshot] = collections.deque(maxlen=MAX_SNAPSHOTS)
        self.reseed(0)

    def reseed(self, seed: int | None) -> None:
        own_seed, *seeds = streams(seed, Purpose.BOTS, 1 + len(self.names)).tolist()
        self._generator = np.random.default_rng(own_seed)
        self.bots: list[Any] = [
            None if name in ("self", "past") else load_bot(self._locate(name), each, self._game)
            for name, each in zip(self.names, seeds, strict=True)
        ]

    def draw_past(self) -> None:
        """One snapshot at a time keeps its batches large."""
        pool = self.snapshots or [self.beginner]
        self._past = pool[self._generator.integers(len(pool))]

    def line_up(self, players: Ints, seats: int) -> Ints:
        """By table and seat, the index of a member or LEARNER, who has at least one seat."""
        draws = self._generator.random((len(players), seats + 2))
        members, alike, own_seat = draws[:, 2:], draws[:, :1] < self._alike, draws[:, 1] * players
        drawn: Ints = self._members[
            self._thresholds.searchsorted(np.where(alike, members[:, :1], members))
        ]
        drawn[np.arange(seats) >= players[:, None]] = 0  # Nobody sits there.
        drawn[np.arange(len(players)), own_seat.astype(np.int64)] = LEARNER
        return drawn

    def past_actions(self, observations: Any, masks: Masks) -> Ints:
        ratings = self._past.rate(observations)
        exploring = self._generator.random(len(masks)) < self._explore
        ratings[exploring] = self._generator.random(ratings[exploring].shape)
        actions: Ints = np.where(masks, ratings, -np.inf).argmax(axis=1)
        return actions
