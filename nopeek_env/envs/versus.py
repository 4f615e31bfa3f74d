"""A learner in one seat of each table, and bots in the rest.

The Gymnasium, vector and Stable-Baselines3 environments each give this their own interface.
"""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from gymnasium import spaces

from nopeek_env.core.actions import ILLEGAL_ACTION_MODES, illegal_action
from nopeek_env.core.arrays import Flags, Float32s, Floats, Ints, Masks
from nopeek_env.core.errors import InputError, one_of, whole_number
from nopeek_env.core.seeding import Purpose, check_seed, streams
from nopeek_env.envs.opponents import Opponents
from nopeek_env.games.no_peek.actions import action_names
from nopeek_env.games.no_peek.dealer import Dealer, luck_run_outs
from nopeek_env.games.no_peek.engine.equity import RUN_OUTS
from nopeek_env.games.no_peek.engine.position import CHECK
from nopeek_env.games.no_peek.observation import LAYOUTS, find_layout
from nopeek_env.games.no_peek.render import render
from nopeek_env.games.no_peek.rules import Rules, resolve_rules
from nopeek_env.games.no_peek.stacked_deals import stacked_cards
from nopeek_env.games.no_peek.table import Table


class Versus(Protocol):
    """What the single-agent interfaces need from a game. `tables` lists distinct table numbers."""

    num_tables: int
    num_actions: int
    observation_space: spaces.Box

    def reset(self, seed: int | None, options: dict[str, Any] | None) -> None: ...

    def restart(self, tables: Ints) -> None:
        """Start new episodes, up to the learner's first decision."""

    def step(self, tables: Ints, actions: Ints) -> tuple[Floats, Flags, Flags]:
        """The rewards, which episodes ended, and which actions were illegal and replaced."""

    def observe(self, tables: Ints) -> tuple[Float32s, Masks]: ...

    def info(self) -> dict[str, Any]:
        """Arrays with an entry for every table."""

    def table(self, table: int) -> Any: ...

    def render(self, table: int, mode: str | None) -> Any: ...


class NoPeekVersus:
    """An episode is one hand. A learner who never gets to act is offered a lone check."""

    run_outs = RUN_OUTS

    def __init__(
        self,
        num_tables: int,
        preset: str | Rules | Sequence[Rules] = "classic",
        *,
        opponents: Any = "equity",
        seat: int | None = None,
        observation: str = "cards",
        reward: str = "chips",
        illegal_action: str = "nearest",
        threads: int = 1,
        **options: Any,
    ) -> None:
        presets: Sequence[Any] = preset if isinstance(preset, list | tuple) else [preset]
        mix = [resolve_rules(each, options, ["opponents", "seat", "threads"]) for each in presets]
        if len({rules.num_actions for rules in mix}) != 1:
            raise InputError("give at least one preset, and as many bet sizes in each")
        self._observation = find_layout(observation).name
        if len({LAYOUTS[observation].size(rules.num_players) for rules in mix}) > 1:
            one_of("observation for mixed table sizes", observation, ["features"])
        self._illegal_action = one_of("illegal_action", illegal_action, ILLEGAL_ACTION_MODES)
        self._dealer = Dealer(mix, num_tables, luck_run_outs(reward, self.run_outs), threads)
        self._players = self._dealer.positions["rules"]["num_players"].astype(np.int64)
        last_seat = int(self._players.min()) - 1
        self._fixed_seat = None if seat is None else whole_number("seat", seat, 0, last_seat)

        self.rules = self._dealer.rules
        self.num_tables, self.num_actions = len(self._dealer), self.rules.num_actions
        self.observation_space = LAYOUTS[observation].space(self.rules)
        others = self.rules.num_players - 1
        self.opponents = (
            opponents if isinstance(opponents, Opponents) else Opponents(opponents, others)
        )
        # A learner's result is fixed once it is out, so only a lone table plays on to be watched.
        self._plays_on = self.num_tables == 1
        self._generator = np.random.default_rng()
        self._seats = np.zeros(self.num_tables, np.int64)
        self._line_up = np.zeros((self.num_tables, others), np.int64)
        self._paid = np.zeros(self.num_tables)

    def reset(self, seed: int | None, options: dict[str, Any] | None) -> None:
        self._dealer.reset(check_seed(seed), stacked_cards(self.rules, options))
        if seed is not None:
            self._generator = np.random.default_rng(streams(seed, Purpose.SEATS, 1))
            self.opponents.reseed(seed)
        self._sit_down(self._dealer.every_table)

    def restart(self, tables: Ints) -> None:
        self._dealer.deal(tables)
        self._sit_down(tables)

    def step(self, tables: Ints, actions: Ints) -> tuple[Floats, Flags, Flags]:
        dealer, acting = self._dealer, ~self._finished(tables)
        legal = np.full_like(actions, CHECK)
        legal[acting] = dealer.legalise(tables[acting], actions[acting], self._illegal_action)
        corrected = legal != actions
        if self._illegal_action == "raise" and corrected.any():
            raise illegal_action(int(actions[corrected][0]), [CHECK], action_names(self.rules))
        dealer.play(tables[acting], legal[acting])
        self._play_bots(tables)

        done, own = self._finished(tables), (np.arange(len(tables)), self._seats[tables])
        if dealer.counts_luck:
            totals = dealer.standings(tables)[own]
        else:
            totals = np.where(done, dealer.results(tables)[own], 0.0)
        rewards = totals - self._paid[tables]
        self._paid[tables] = totals
        return rewards, done, corrected

    def observe(self, tables: Ints) -> tuple[Float32s, Masks]:
        rows, masks = LAYOUTS[self._observation].encode(
            self._dealer.positions.take(tables),
            self._seats[tables],
            self.rules,
            self._dealer.threads,
        )
        masks[self._finished(tables), CHECK] = 1
        return rows, masks

    def info(self) -> dict[str, Any]:
        return {"seat": self._seats.copy()}

    def table(self, table: int) -> Table:
        return self._dealer.table(table)

    def render(self, table: int, mode: str | None) -> Any:
        return render(self.table(table), self._dealer.last_move(table), mode, self._seats[table])

    def _sit_down(self, tables: Ints) -> None:
        if self._fixed_seat is None:
            self._seats[tables] = self._generator.integers(self._players[tables])
        else:
            self._seats[tables] = self._fixed_seat
        self._line_up[tables] = self.opponents.line_up(len(tables), self._generator)
        self._paid[tables] = 0.0
        self._play_bots(tables)

    def _finished(self, tables: Ints) -> Flags:
        live = self._dealer.positions["live"][tables] >> self._seats[tables] & 1
        finished: Flags = (live == 0) | (self._dealer.positions["to_act"][tables] < 0)
        return finished

    def _play_bots(self, tables: Ints) -> None:
        dealer = self._dealer
        while True:
            to_act = dealer.positions["to_act"][tables]
            stopped = to_act < 0 if self._plays_on else self._finished(tables)
            waiting = ~stopped & (to_act != self._seats[tables])
            tables = tables[waiting]
            if not len(tables):
                return
            places_on = (to_act[waiting] - self._seats[tables]) % self._players[tables]
            deciders = self._line_up[tables, places_on - 1]
            dealer.play(tables, self.opponents.decide(deciders, dealer, tables))
