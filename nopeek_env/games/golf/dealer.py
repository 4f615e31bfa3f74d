"""The one holder of Golf's face-down cards. Environments and matches run their tables on it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nopeek_env.core.actions import illegal_action
from nopeek_env.core.arrays import NOBODY, Flags, Floats, Ints
from nopeek_env.core.errors import one_of, whole_number
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.games.golf.engine import dealing
from nopeek_env.games.golf.engine.position import OVER, POSITION, SLOTS
from nopeek_env.games.golf.rules import ACTION_NAMES, GolfRules
from nopeek_env.games.golf.table import GolfTable, GolfTables
from nopeek_env.games.no_peek.dealer import MAX_TABLES
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.stacked_deals import stacked_cards

REWARDS = ("points", "luck_free")


def margins(points: Any) -> Floats:
    """The opponents' mean points less one's own, from rows of points by seat."""
    values = np.array(points, np.float64, order="C")
    dealing.margins(values)
    return values


class GolfDealer:
    """Runs `count` tables. Methods take `tables`, an int64 array of distinct table numbers."""

    action_names = ACTION_NAMES

    def __init__(self, rules: GolfRules, count: int, reward: str = "points") -> None:
        count = whole_number("the number of tables", count, 1, MAX_TABLES)
        self.rules = rules
        self.counts_luck = one_of("reward", reward, REWARDS) == "luck_free"
        self.every_table = np.arange(count)
        self.positions = np.zeros(count, POSITION)
        self.scored = np.zeros(count, POSITION)  # The last finished hole, with its cards up.
        for name, value in rules.as_dict().items():
            self.positions[name] = value
        self.deals = np.zeros(count, dealing.DEAL)
        self.deals["counts_luck"] = self.counts_luck
        self.set_streams(streams(None, Purpose.DEALS, count))

    def __len__(self) -> int:
        return len(self.positions)

    def set_streams(self, deals: Ints) -> None:
        """Tables with equal streams get the same cards in the same seats, hole after hole."""
        self.deals["stream"] = deals

    def reset(self, seed: int | None, options: Mapping[str, Any] | None = None) -> None:
        """Start a game at every table. `options` may stack its first hole."""
        same_deal = Rules(num_players=self.rules.num_players, cards_per_player=SLOTS)
        stacked = stacked_cards(same_deal, options)
        if seed is not None:
            self.set_streams(streams(seed, Purpose.DEALS, len(self)))
        self.deals["cards"][:, : len(stacked)] = stacked
        self.deals["stacked"] = len(stacked)
        self.deal(self.every_table)

    def deal(self, tables: Ints) -> None:
        """Start new games."""
        dealing.deal_games(self.positions, self.deals, tables)

    def legalise(self, tables: Ints, actions: Ints, mode: str) -> Ints:
        """Actions of the action space made legal, or refused, as `illegal_action=mode` asks."""
        legal = np.empty_like(actions)
        index = dealing.nearest_legal(self.positions, tables, actions, legal)
        if index >= 0 and mode == "raise":
            allowed = self.table(tables[index]).legal_actions
            where = f" at table {tables[index]}" if len(self) > 1 else ""
            raise illegal_action(int(actions[index]), allowed, ACTION_NAMES, where)
        return legal

    def first_illegal(self, tables: Ints, actions: Ints) -> int:
        """An index into `tables`, or -1 if every action is legal."""
        return dealing.nearest_legal(self.positions, tables, actions, np.empty_like(actions))

    def play(self, tables: Ints, actions: Ints) -> Ints:
        """Play legal actions. Returns the tables at which a hole was scored, and any next dealt."""
        ended = np.empty_like(tables)
        return ended[
            : dealing.play(self.positions, self.deals, self.scored, tables, actions, ended)
        ]

    def points(self) -> Floats:
        """What rewards are paid on, by table and seat: the totals, or the same less luck."""
        points = self.deals["luck_free"] if self.counts_luck else self.positions["totals"]
        return points[:, : self.rules.num_players].astype(np.float64)

    def info(self) -> dict[str, Ints]:
        """The raw scores at every table."""
        seats = slice(self.rules.num_players)
        return {
            "scores": self.positions["scores"][:, seats].astype(np.int64),
            "totals": self.positions["totals"][:, seats].astype(np.int64),
            "holes_played": self.positions["holes_played"].astype(np.int64),
        }

    @property
    def to_act(self) -> Ints:
        """-1 where the game is over."""
        return self.positions["to_act"].astype(np.int64)

    @property
    def over(self) -> Flags:
        over: Flags = self.positions["phase"] == OVER
        return over

    def table(self, table: int) -> GolfTable:
        return GolfTable(self.positions[table].tobytes())

    def tables(self, tables: Ints) -> GolfTables:
        return GolfTables(self.positions.take(tables))

    def last_hole(self, table: int) -> GolfTable | None:
        """How this game's last finished hole lay, with every card up."""
        finished = self.positions["holes_played"][table] > 0
        return GolfTable(self.scored[table].tobytes()) if finished else None

    def last_move(self, table: int) -> tuple[int, int] | None:
        """The seat that acted last in this game, and its action."""
        seat, action = self.deals[["last_seat", "last_action"]][table].item()
        return None if seat == NOBODY else (seat, action)
