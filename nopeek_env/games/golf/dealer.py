"""The holder of Golf's face-down cards."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from nopeek_env.core.cards import CARD_NAMES
from nopeek_env.core.dealer import BaseDealer
from nopeek_env.core.engine.arrays import Flags, Floats, Ints, Masks, Observations, Records
from nopeek_env.core.engine.moves import ILLEGAL
from nopeek_env.core.layout import Layout
from nopeek_env.core.reset_options import stacked_cards
from nopeek_env.games.golf.engine import dealing
from nopeek_env.games.golf.engine.position import SLOTS
from nopeek_env.games.golf.rules import GolfRules
from nopeek_env.games.golf.table import GolfTable, GolfTables


class GolfStep(NamedTuple):
    """The fields of `Step`, where `done` means the end of a game, and the raw scores."""

    observation: Observations
    action_mask: Masks
    seat: Ints
    rewards: Floats
    done: Flags
    illegal_action: Flags
    hole_done: Flags
    scores: Ints  # By seat where `hole_done`, and zero elsewhere.


def margins(points: Ints | Floats) -> Floats:
    """The opponents' mean points less one's own, from rows of points by seat."""
    ahead = np.empty(points.shape)
    dealing.margins(np.ascontiguousarray(points, np.float64), ahead)
    return ahead


class GolfDealer(BaseDealer[GolfRules, GolfTable, GolfTables]):
    """Golf's luck is worked out exactly, so the number of run-outs makes no difference."""

    rewards = ("points", "luck_free")
    just_scored: Ints  # The tables at which the last call scored a hole, and dealt any next one.
    _table, _tables, _deal = GolfTable, GolfTables, dealing.DEAL

    def deal(self, tables: Ints) -> None:
        dealing.deal_games(self.positions, self.deals, tables)
        self.just_scored = tables[:0]

    def play(self, tables: Ints, actions: Ints) -> None:
        ended = np.empty_like(tables)
        count = dealing.play(*self._state(), self._move_log(), tables, actions, ended)
        self.just_scored = ended[:count]

    def play_one(self, action: int) -> tuple[int, bool]:
        actions = np.array([action])
        if self.first_illegal(self.every_table, actions) >= 0:
            return ILLEGAL, False
        self.play(self.every_table, actions)
        return int(self.positions["to_act"][0]), self.counts_luck or len(self.just_scored) > 0

    def collect(self, tables: Ints, final: Flags) -> Floats:
        rewards = np.zeros((len(tables), self.rules.num_players))
        dealing.collect(self.positions, self.deals, tables, rewards)
        return rewards

    def forgo_opening_luck(self, tables: Ints) -> None:
        """The bots' first two cards are all that has happened, and they average out."""
        fresh = tables[~self.deals["resumed"][tables]]
        self.deals["paid"][fresh] = self.deals["luck_free"][fresh]

    def blank_step(self, observation: Observations, action_mask: Masks) -> GolfStep:
        scores = np.zeros((len(self), self.rules.num_players), np.int64)
        shared = super().blank_step(observation, action_mask)
        return GolfStep._make([*shared, np.zeros(len(self), np.bool_), scores])

    def finish_step(self, layout: Layout, step: GolfStep, pay_all: bool = True) -> None:
        ended = self.just_scored
        step.hole_done[:], step.scores[:] = False, 0
        step.hole_done[ended] = True
        step.scores[ended] = self.positions["scores"][ended, : self.rules.num_players]
        super().finish_step(layout, step, pay_all)

    def standings(self, tables: Ints) -> Floats:
        return margins(self.deals["luck_free"][tables, : self.rules.num_players])

    def info(self) -> dict[str, Ints]:
        seats = slice(self.rules.num_players)
        return {
            "scores": self.positions["scores"][:, seats].astype(np.int64),
            "totals": self.positions["totals"][:, seats].astype(np.int64),
            "holes_played": self.positions["holes_played"].astype(np.int64),
        }

    def last_hole(self, table: int) -> GolfTable | None:
        """How the last hole finished at this table lay, with every card up."""
        finished = self.last_move(table) and self.positions["holes_played"][table] > 0
        return GolfTable(self.scored[table].tobytes()) if finished else None

    def _prepare(self, run_outs: int) -> None:
        self.scored = np.zeros_like(self.positions)
        self.deals["counts_luck"] = self.counts_luck

    def _deal_as_told(self, tables: Ints, options: Mapping[str, Any]) -> None:
        stacked = stacked_cards(options, self.rules.num_players, SLOTS, CARD_NAMES)
        self.deals["cards"][tables, : len(stacked)] = stacked
        self.deals["stacked"][tables] = len(stacked)
        self.deal(tables)

    def _resume(self, tables: Ints) -> None:
        before = self.positions["holes_played"][tables]
        dealing.resume_games(*self._state(), tables)
        self.just_scored = tables[self.positions["holes_played"][tables] > before]

    def _state(self) -> tuple[Records, Records, Records]:
        return self.positions, self.deals, self.scored
