"""The one holder of face-down cards. Environments and matches run their tables through it."""

from collections.abc import Sequence

import numpy as np

from nopeek_env.core.actions import illegal_action
from nopeek_env.core.arrays import NOBODY, Flags, Floats, Ints
from nopeek_env.core.errors import InputError, one_of, whole_number
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.core.threads import MAX_THREADS, in_slices
from nopeek_env.games.no_peek.actions import action_names
from nopeek_env.games.no_peek.engine import stepping
from nopeek_env.games.no_peek.engine.dealing import DEAL
from nopeek_env.games.no_peek.engine.equity import RUN_OUTS
from nopeek_env.games.no_peek.engine.luck import LEDGER
from nopeek_env.games.no_peek.engine.position import OVER, POSITION
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.rules_record import blank_positions
from nopeek_env.games.no_peek.table import Table
from nopeek_env.games.no_peek.tables import Tables

MAX_TABLES = 1_000_000
REWARDS = ("chips", "luck_free")
_LEDGERS_PER_THREAD = 32


def luck_run_outs(reward: str, run_outs: int = RUN_OUTS) -> int:
    """The run-outs behind each estimate of luck that this kind of reward needs."""
    return run_outs if one_of("reward", reward, REWARDS) == "luck_free" else 0


class Dealer:
    """Runs `count` tables. Methods take `tables`, an int64 array of distinct table numbers.

    Luck is counted if `run_outs` is above 0. Several rules, which may differ in
    `num_players`, go round the tables in turn.
    """

    def __init__(
        self, rules: Rules | Sequence[Rules], count: int, run_outs: int = 0, threads: int = 1
    ) -> None:
        count = whole_number("the number of tables", count, 1, MAX_TABLES)
        mix = [rules] if isinstance(rules, Rules) else list(rules)
        self.rules = max(mix[:count], key=lambda each: each.num_players)
        self.action_names = action_names(self.rules)
        self.threads = whole_number("threads", threads, 1, MAX_THREADS)
        self.every_table = np.arange(count)
        self.positions = np.zeros(count, POSITION)
        for offset, each in enumerate(mix):
            self.positions[offset :: len(mix)] = blank_positions(each, 1)
        self.deals = np.zeros(count, DEAL)
        self.counts_luck = run_outs > 0
        self.ledgers = np.zeros(count * self.counts_luck, LEDGER)
        self.ledgers["run_outs"] = run_outs
        self.seed(None)

    def __len__(self) -> int:
        return len(self.positions)

    def seed(self, seed: int | None) -> None:
        self.set_streams(
            streams(seed, Purpose.DEALS, len(self)), streams(seed, Purpose.LUCK, len(self))
        )

    def set_streams(self, deals: Ints, luck: Ints) -> None:
        """Tables with equal `deals` streams get the same piles in the same seats."""
        self.deals["stream"] = deals
        if self.counts_luck:
            self.ledgers["stream"] = luck

    def reset(self, seed: int | None, stacked: Sequence[int] = ()) -> None:
        """Deal at every table, reseeding first unless `seed` is None. A refusal changes nothing."""
        saved = [each.copy() for each in self._state()] if stacked else []
        if seed is not None:
            self.seed(seed)
        if stacked:
            self.deals["cards"][:, : len(stacked)] = stacked
            self.deals["stacked"] = len(stacked)
        if not self.deal(self.every_table):
            for array, copy in zip(self._state(), saved, strict=True):
                array[:] = copy
            raise InputError(
                "nobody would get to act on this deal: "
                "every seat before the last busts against the up_card"
            )

    def deal(self, tables: Ints) -> bool:
        """Start new hands, each up to its first decision."""
        playable = stepping.deal(self.positions, self.deals, tables)
        if playable and self.counts_luck:
            in_slices(
                lambda part: stepping.open_ledgers(self.positions, self.ledgers, tables[part]),
                len(tables),
                self.threads,
                _LEDGERS_PER_THREAD,
            )
        return playable

    def legalise(self, tables: Ints, actions: Ints, mode: str) -> Ints:
        """Actions of the action space made legal, or refused, as `illegal_action=mode` asks."""
        index = self.first_illegal(tables, actions)
        if index < 0:
            return actions
        if mode == "raise":
            table = self.table(tables[index])
            where = f" at table {tables[index]}" if len(self) > 1 else ""
            raise illegal_action(int(actions[index]), table.legal_actions, self.action_names, where)
        legal = np.empty_like(actions)
        stepping.nearest_legal(self.positions, tables, actions, legal)
        return legal

    def first_illegal(self, tables: Ints, actions: Ints) -> int:
        """An index into `tables`, or -1 if every action is legal."""
        return stepping.first_illegal(self.positions, tables, actions)

    def play(self, tables: Ints, actions: Ints) -> None:
        """Play legal actions, and turn cards up to the next decision or the end."""
        if not self.counts_luck:
            stepping.play(self.positions, self.deals, tables, actions)
            return
        in_slices(
            lambda part: stepping.play_counting_luck(*self._state(), tables[part], actions[part]),
            len(tables),
            self.threads,
            4 * _LEDGERS_PER_THREAD,  # Most actions turn no card.
        )

    def results(self, tables: Ints) -> Floats:
        """Chips won less chips put in, by seat: final for seats that are out, or finished hands."""
        chips = np.zeros((len(tables), self.rules.num_players))
        stepping.results(self.positions, tables, chips)
        return chips

    def standings(self, tables: Ints) -> Floats:
        """`equity * pot - chips put in - luck`, by seat. It ends at `result - luck`."""
        chips = np.zeros((len(tables), self.rules.num_players))
        in_slices(
            lambda part: stepping.standings(
                self.positions, self.ledgers, tables[part], chips[part]
            ),
            len(tables),
            self.threads,
            4 * _LEDGERS_PER_THREAD,
        )
        return chips

    @property
    def to_act(self) -> Ints:
        """-1 where the hand is over."""
        return self.positions["to_act"].astype(np.int64)

    @property
    def over(self) -> Flags:
        over: Flags = self.positions["phase"] == OVER
        return over

    def table(self, table: int) -> Table:
        return Table(self.positions[table].tobytes())

    def tables(self, tables: Ints) -> Tables:
        return Tables(self.positions.take(tables), self.threads)

    def last_move(self, table: int) -> tuple[int, int] | None:
        """The seat that acted last in this hand, and its action."""
        deal = self.deals[table]
        seat = int(deal["last_seat"])
        return None if seat == NOBODY else (seat, int(deal["last_action"]))

    def _state(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.positions, self.deals, self.ledgers
