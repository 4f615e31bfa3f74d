"""Golf against bots: the game behind `Golf-v0`, its vector form and the SB3 `VecEnv`."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from nopeek_env.core.actions import ILLEGAL_ACTION_MODES
from nopeek_env.core.arrays import Flags, Float32s, Floats, Ints, Masks
from nopeek_env.core.errors import one_of, whole_number
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.core.threads import MAX_THREADS
from nopeek_env.envs.opponents import Opponents
from nopeek_env.envs.single import VersusEnv
from nopeek_env.envs.vector import VersusVectorEnv
from nopeek_env.games.golf.dealer import GolfDealer, margins
from nopeek_env.games.golf.observation import find_layout
from nopeek_env.games.golf.render import render
from nopeek_env.games.golf.rules import GolfRules, resolve_rules
from nopeek_env.games.golf.table import GolfTable


class GolfVersus:
    """A learner in one seat of each table. An episode is one game."""

    def __init__(
        self,
        num_tables: int,
        rules: GolfRules | None = None,
        *,
        opponents: Any = "heuristic",
        seat: int | None = None,
        observation: str = "cards",
        reward: str = "points",
        illegal_action: str = "nearest",
        threads: int = 1,
        **options: Any,
    ) -> None:
        self.rules = resolve_rules(rules, options, "opponents", "seat", "threads")
        others = self.rules.num_players - 1
        self._layout = find_layout(observation)
        self._illegal_action = one_of("illegal_action", illegal_action, ILLEGAL_ACTION_MODES)
        self._threads = whole_number("threads", threads, 1, MAX_THREADS)
        self._fixed_seat = None if seat is None else whole_number("seat", seat, 0, others)
        self._dealer = GolfDealer(self.rules, num_tables, reward)
        if not isinstance(opponents, Opponents):
            opponents = Opponents(opponents, others, "golf")

        self.opponents: Opponents = opponents
        self.num_tables, self.num_actions = len(self._dealer), self.rules.num_actions
        self.observation_space = self._layout.space(self.rules)
        self._generator = np.random.default_rng()
        self._seats = np.zeros(self.num_tables, np.int64)
        self._line_up = np.zeros((self.num_tables, others), np.int64)

    def reset(self, seed: int | None, options: dict[str, Any] | None) -> None:
        self._dealer.reset(seed, options)
        if seed is not None:
            self.opponents.reseed(seed)
            self._generator = np.random.default_rng(streams(seed, Purpose.SEATS, 1))
        self._sit_down(self._dealer.every_table)

    def restart(self, tables: Ints) -> None:
        self._dealer.deal(tables)
        self._sit_down(tables)

    def step(self, tables: Ints, actions: Ints) -> tuple[Floats, Flags, Flags]:
        dealer = self._dealer
        legal = dealer.legalise(tables, actions, self._illegal_action)
        before = dealer.points()
        dealer.play(tables, legal)
        self._play_bots(tables)
        rewards = margins(dealer.points() - before)[tables, self._seats[tables]]
        return rewards, dealer.over[tables], legal != actions

    def observe(self, tables: Ints) -> tuple[Float32s, Masks]:
        positions = self._dealer.positions.take(tables)
        return self._layout.encode(positions, self._seats[tables], self.rules, self._threads)

    def info(self) -> dict[str, Any]:
        return {"seat": self._seats.copy()} | self._dealer.info()

    def table(self, table: int) -> GolfTable:
        return self._dealer.table(table)

    def render(self, table: int, mode: str | None) -> Any:
        return render(self._dealer, table, mode)

    def _sit_down(self, tables: Ints) -> None:
        seats = self._generator.integers(self.rules.num_players, size=len(tables))
        self._seats[tables] = seats if self._fixed_seat is None else self._fixed_seat
        self._line_up[tables] = self.opponents.line_up(len(tables), self._generator)
        self._play_bots(tables)

    def _play_bots(self, tables: Ints) -> None:
        while True:
            to_act = self._dealer.positions["to_act"][tables]
            places_on = (to_act - self._seats[tables]) % self.rules.num_players
            waiting = (to_act >= 0) & (places_on > 0)
            tables = tables[waiting]
            if not len(tables):
                return
            deciders = self._line_up[tables, places_on[waiting] - 1]
            self._dealer.play(tables, self.opponents.decide(deciders, self._dealer, tables))


class GolfEnv(VersusEnv):
    """`Golf-v0`. docs/golf.md lists the options."""

    def __init__(
        self, rules: GolfRules | None = None, render_mode: str | None = None, **options: Any
    ) -> None:
        game = GolfVersus(1, rules, **options)
        self.rules = game.rules
        super().__init__(game, render_mode)


class GolfVectorEnv(VersusVectorEnv):
    """What `gymnasium.make_vec("Golf-v0")` builds."""

    def __init__(
        self,
        num_envs: int = 1,
        rules: GolfRules | None = None,
        render_mode: str | None = None,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        game = GolfVersus(num_envs, rules, **options)
        self.rules = game.rules
        super().__init__(game, render_mode, autoreset_mode)
