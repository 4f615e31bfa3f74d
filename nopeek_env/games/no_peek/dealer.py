"""The holder of No Peek's face-down cards."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from nopeek_env.core.dealer import EVERY_TABLE, TABLES_PER_THREAD, BaseDealer, Step
from nopeek_env.core.engine.arrays import NOBODY, Flags, Floats, Ints, Records
from nopeek_env.core.engine.compiled import KERNELS
from nopeek_env.core.engine.moves import ILLEGAL
from nopeek_env.core.engine.threads import in_slices
from nopeek_env.core.errors import InputError
from nopeek_env.core.layout import Layout
from nopeek_env.core.reset_options import stacked_cards
from nopeek_env.games.no_peek.engine import card_view, compact_view, stakes_view, stepping
from nopeek_env.games.no_peek.engine.dealing import DEAL
from nopeek_env.games.no_peek.engine.luck import LEDGER
from nopeek_env.games.no_peek.engine.position import OVER
from nopeek_env.games.no_peek.observation import equity_memo
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.table import Table
from nopeek_env.games.no_peek.tables import Tables

_LEDGERS_PER_THREAD = 32
_PLAY_ONE = KERNELS[stepping.play_one]
_IN_ONE_PASS = {
    (name, has_stacks): stepping.stepping_into(view, stakes_view if has_stacks else None)
    for name, view in (("cards", card_view), ("compact", compact_view))
    for has_stacks in (False, True)
}


class Dealer(BaseDealer[Rules, Table, Tables]):
    rewards = ("chips", "luck_free")
    reset_options = (*BaseDealer.reset_options, "stacks")
    _table, _tables, _deal = Table, Tables, DEAL

    def set_streams(self, deals: Ints, luck: Ints, tables: Ints | slice = EVERY_TABLE) -> None:
        super().set_streams(deals, luck, tables)
        if self.counts_luck:
            self.ledgers["stream"][tables] = luck

    def deal(self, tables: Ints) -> None:
        if not stepping.deal(self.positions, self.deals, tables):
            raise InputError(
                "nobody would get to act on this deal: "
                "every seat before the last busts against the up_card"
            )
        if self.counts_luck:
            self._paid[tables] = 0.0
            opening = functools.partial(stepping.open_ledgers, self.positions, self.ledgers)
            in_slices(opening, [tables], self.threads, _LEDGERS_PER_THREAD)

    def play(self, tables: Ints, actions: Ints) -> None:
        moves = self._move_log()
        if not self.counts_luck:
            stepping.play(self.positions, self.deals, moves, tables, actions)
            return
        playing = functools.partial(
            stepping.play_counting_luck, self.positions, self.deals, self.ledgers, moves
        )
        # Most actions turn no card, so a thread needs more of them.
        in_slices(playing, (tables, actions), self.threads, 4 * _LEDGERS_PER_THREAD)

    def play_on(
        self, module: str, tables: Ints, line_ups: Ints, watched: Ints, streams: Ints
    ) -> None:
        """Let compiled strategies play some seats: see `stepping.playing_by`."""
        loop = stepping.playing_by(module)
        state = self.positions, self.deals, self.ledgers, self._move_log()
        in_slices(
            lambda *part: loop(*state, equity_memo(), *part),
            (tables, line_ups, watched, streams),
            self.threads,
            _LEDGERS_PER_THREAD,
        )
        self._moves_free = 0

    def play_one(self, action: int) -> tuple[int, bool]:
        if not self.counts_luck:
            stepped: tuple[int, bool] = _PLAY_ONE.unchecked(
                self.positions, self.deals, self._move_log(), action
            )
            return stepped
        actions = np.array([action])
        if self.first_illegal(self.every_table, actions) >= 0:
            return ILLEGAL, False
        self.play(self.every_table, actions)
        return int(self.to_act[0]), True

    def collect(self, tables: Ints, final: Flags) -> Floats:
        if not self.counts_luck:
            if len(tables) == 1 and final[0]:  # A lone table would feel the indexing below.
                return self.results(tables)
            chips = np.zeros((len(tables), self.rules.num_players))
            chips[final] = self.results(tables[final])
            return chips
        standings = self.standings(tables)
        rewards = standings - self._paid[tables]
        self._paid[tables] = standings
        return rewards

    def step_all(self, actions: Ints, layout: Layout, step: Step) -> None:
        one_pass = _IN_ONE_PASS.get((layout.name, self.rules.stack > 0))
        if self.rules.in_session:
            played_out = self.positions["phase"] == OVER  # These make their lone checks.
            self.positions["to_act"][played_out] = NOBODY
            self.play(self.every_table[~played_out], actions[~played_out])
            self.finish_step(layout, step)
        elif self.counts_luck or one_pass is None:
            super().step_all(actions, layout, step)
        else:
            step.rewards.fill(0.0)
            arrays = self.positions, self.deals, self._move_log(), actions, *step[:5]
            in_slices(one_pass, arrays, self.threads, TABLES_PER_THREAD)

    def standings(self, tables: Ints) -> Floats:
        """`equity * pot - chips put in - luck`, by seat. It ends at `result - luck`."""
        chips = np.zeros((len(tables), self.rules.num_players))
        standing = functools.partial(stepping.standings, self.positions, self.ledgers)
        in_slices(standing, (tables, chips), self.threads, 4 * _LEDGERS_PER_THREAD)
        return chips

    def is_out(self, tables: Ints, seats: Ints) -> Flags:
        live = self.positions["live"][tables] >> seats & 1
        out: Flags = (live == 0) | super().is_out(tables, seats)
        return out

    def _prepare(self, run_outs: int) -> None:
        self.ledgers = np.zeros(len(self) * self.counts_luck, LEDGER)
        self.ledgers["run_outs"] = run_outs
        self._paid = np.zeros((len(self.ledgers), self.rules.num_players))

    def _deal_as_told(self, tables: Ints, options: Mapping[str, Any]) -> None:
        rules = self.rules
        stacked = stacked_cards(options, rules.num_players, rules.cards_per_player, rules.deck)
        self.deals["cards"][tables, : len(stacked)] = stacked
        self.deals["stacked"][tables] = len(stacked)
        if "stacks" in options:
            self.positions["stacks"][tables, : rules.num_players] = rules.check_stacks(
                options["stacks"]
            )
            self.deals["stacks_given"][tables] = True
        self.deal(tables)

    def _resume(self, tables: Ints) -> None:
        stepping.resume(self.positions, self.deals, tables)
        if self.counts_luck:  # It counts from the first decision.
            self._paid[tables] = self.ledgers["luck"][tables] = 0.0
            self.ledgers["estimates"][tables] = 0

    def _state(self) -> tuple[Records | Floats, ...]:
        return self.positions, self.deals, self.ledgers, self._paid
