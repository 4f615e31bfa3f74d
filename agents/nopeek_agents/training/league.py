"""The learner's opponents: the current policy, frozen snapshots of it, and fixed bots."""

import functools
from typing import Any

import numpy as np

from nopeek_agents.training.games import Game
from nopeek_agents.training.settings import Settings
from nopeek_env import load_bot
from nopeek_env.bots.weights import Weights
from nopeek_env.core.arrays import Ints
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.envs.opponents import Opponents

MAX_SNAPSHOTS = 16
_UNIFORM_TABLES = 0.5  # The share of hands in which one bot takes every other seat.


class League(Opponents):
    """Draws opponents afresh for each hand. Call `refresh` before the first."""

    def __init__(self, game: Game, settings: Settings) -> None:
        self._game, self._names = game, list(settings.opponents)
        self._load = functools.partial(load_bot, game=settings.game)
        self._seats = max(rules["num_players"] for rules in settings.rules) - 1
        shares = np.array(list(settings.opponents.values()), float)
        self._chances = shares / shares.sum()
        self.snapshots: list[Weights] = []
        self.bots: list[Any] = [None] * len(self._names)
        self.reseed(settings.seed)

    def reseed(self, seed: int | None) -> None:
        seeds = streams(seed, Purpose.BOTS, len(self._names)).tolist()
        for index, name in enumerate(self._names):
            if name not in ("self", "past"):
                self.bots[index] = self._load(name, seed=seeds[index])

    def refresh(self, current: Weights, seed: int) -> None:
        """Bring `self` up to date, and draw `past`: one snapshot at a time keeps batches large."""
        generator = np.random.default_rng(seed)
        pool = self.snapshots or [current]
        for name, weights in (("self", current), ("past", pool[generator.integers(len(pool))])):
            if name in self._names:
                partner = self._game.sparring_partner(weights, int(generator.integers(2**63)))
                self.bots[self._names.index(name)] = partner

    def freeze(self, current: Weights) -> None:
        self.snapshots = [*self.snapshots, current][-MAX_SNAPSHOTS:]

    def line_up(self, hands: int, generator: np.random.Generator) -> Ints:
        drawn = generator.choice(len(self.bots), (hands, self._seats), p=self._chances)
        uniform = generator.random((hands, 1)) < _UNIFORM_TABLES
        return np.where(uniform, drawn[:, :1], drawn)
