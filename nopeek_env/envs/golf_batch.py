"""Many Golf tables stepped by one call, with every seat yours: the environment for self-play."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from nopeek_env.core.actions import ILLEGAL_ACTION_MODES, check_actions
from nopeek_env.core.arrays import Flags, Float32s, Floats, Ints, Masks
from nopeek_env.core.errors import one_of, whole_number
from nopeek_env.core.threads import MAX_THREADS
from nopeek_env.games.golf.dealer import GolfDealer, margins
from nopeek_env.games.golf.engine.position import OVER
from nopeek_env.games.golf.observation import find_layout
from nopeek_env.games.golf.rules import GolfRules, resolve_rules
from nopeek_env.games.golf.table import GolfTables


class GolfStep(NamedTuple):
    """The fields of `BatchEnv`'s step, and the raw scores. Each is fresh, with a row a table.

    Where `done`, the observation, mask and seat belong to the next game.
    """

    observation: Float32s
    action_mask: Masks
    seat: Ints
    rewards: Floats  # By seat.
    done: Flags  # Where a game ended.
    illegal_action: Flags
    hole_done: Flags
    scores: Ints  # By seat where `hole_done`, and zero elsewhere.


class GolfBatchEnv:
    """`num_tables` tables whose finished games restart at once."""

    def __init__(
        self,
        num_tables: int,
        rules: GolfRules | None = None,
        *,
        observation: str = "cards",
        reward: str = "points",
        illegal_action: str = "raise",
        threads: int = 1,
        **options: Any,
    ) -> None:
        self.rules = resolve_rules(rules, options, "threads")
        self._layout = find_layout(observation)
        self._illegal_action = one_of("illegal_action", illegal_action, ILLEGAL_ACTION_MODES)
        self._threads = whole_number("threads", threads, 1, MAX_THREADS)
        self._dealer = GolfDealer(self.rules, num_tables, reward)
        self._dealt = False
        self.num_tables = len(self._dealer)
        self.observation_space = self._layout.space(self.rules)
        self.action_space = spaces.Discrete(self.rules.num_actions)

    @property
    def tables(self) -> GolfTables:
        """A snapshot of every table, for bots."""
        return self._dealt_dealer().tables(self._dealer.every_table)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> GolfStep:
        """Deal new games. A stacked deal goes to every table, for its first hole."""
        self._dealer.reset(seed, options)
        self._dealt = True
        scores = np.zeros((self.num_tables, self.rules.num_players), np.int64)
        done, corrected, hole_done = np.zeros((3, self.num_tables), np.bool_)
        return GolfStep(*self._observe(), margins(scores), done, corrected, hole_done, scores)

    def step(self, actions: Any) -> GolfStep:
        """Play one action at each table. If any is refused, no table changes."""
        dealer, positions = self._dealt_dealer(), self._dealer.positions
        asked = check_actions(actions, self.num_tables, self.rules.num_actions)
        legal = dealer.legalise(dealer.every_table, asked, self._illegal_action)
        points_before = dealer.points() if dealer.counts_luck else None
        ended = dealer.play(dealer.every_table, legal)

        done, hole_done = np.zeros((2, self.num_tables), np.bool_)
        hole_done[ended], done[ended] = True, positions["phase"][ended] == OVER
        scores = np.zeros((self.num_tables, self.rules.num_players), np.int64)
        scores[ended] = positions["scores"][ended, : self.rules.num_players]
        rewards = margins(scores if points_before is None else dealer.points() - points_before)
        dealer.deal(np.flatnonzero(done))
        return GolfStep(*self._observe(), rewards, done, legal != asked, hole_done, scores)

    def _observe(self) -> tuple[Float32s, Masks, Ints]:
        seats = self._dealer.to_act
        return *self._layout.encode(self._dealer.positions, seats, self.rules, self._threads), seats

    def _dealt_dealer(self) -> GolfDealer:
        if not self._dealt:
            raise RuntimeError("no game has been dealt: call reset() first")
        return self._dealer
