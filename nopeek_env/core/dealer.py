"""The one holder of face-down cards. Environments and matches run their tables through it."""

import abc
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple

import numpy as np

from nopeek_env.core.engine.arrays import Flags, Floats, Ints, Masks, Moves, Observations, Records
from nopeek_env.core.engine.moves import ACTIONS_PER_SEAT
from nopeek_env.core.engine.threads import MAX_THREADS
from nopeek_env.core.errors import InputError, whole_number
from nopeek_env.core.layout import Layout
from nopeek_env.core.reset_options import PerTable, check_options, starting_tables
from nopeek_env.core.seeding import Purpose, check_seed, streams
from nopeek_env.core.tables import MAX_TABLES, Engine, RulesT, TablesT, TableT

TABLES_PER_THREAD = 1024
RUN_OUTS = 256  # Behind an estimate of equity, unless more or fewer are asked for.
EVERY_TABLE = slice(None)
_SPARE_MOVES = 16

History = tuple[tuple[int, int], ...]


class Step(NamedTuple):
    """Arrays with a row for each table.

    Where `done`, `rewards` belong to the episode that ended, and the rest to the next one.
    """

    observation: Observations
    action_mask: Masks
    seat: Ints  # Who is to act, and whose observation this is.
    rewards: Floats  # By seat.
    done: Flags
    illegal_action: Flags  # Where `illegal_action="nearest"` changed the action.


class BaseDealer(abc.ABC, Generic[RulesT, TableT, TablesT]):
    """Runs `count` tables. Methods take `tables`, an int64 array of distinct table numbers.

    Luck is counted if `run_outs` is above 0. Several rules, which may differ in `num_players`,
    go round the tables in turn.
    """

    rewards: ClassVar[tuple[str, str]]  # The plain one, and "luck_free".
    reset_options: ClassVar[tuple[str, ...]] = ("deal", "stock", "table", "tables")
    _table: type[TableT]
    _tables: type[TablesT]
    _deal: ClassVar[np.dtype[np.void]]  # It has `stream` and `num_moves`.

    def __init__(
        self, rules: RulesT | Sequence[RulesT], count: int, run_outs: int = 0, threads: object = 1
    ) -> None:
        count = whole_number("the number of tables", count, 1, MAX_TABLES)
        mix = list(rules)[:count] if isinstance(rules, Sequence) else [rules]
        self.rules: RulesT = max(mix, key=lambda each: each.num_players)
        self.threads = whole_number("threads", threads, 1, MAX_THREADS)
        self.counts_luck = run_outs > 0
        self.every_table = np.arange(count)
        blanks = np.concatenate([self.engine.blank_position(each) for each in mix])
        self.positions: Records = blanks.view(self.engine.position).take(
            self.every_table % len(mix)
        )
        self.deals = np.zeros(count, self._deal)
        self._shared_rules = self.rules if len(set(mix)) == 1 else None
        self._moves: Moves = np.zeros((count, 2 * _SPARE_MOVES), np.int16)
        self._moves_free = 0
        self._prepare(run_outs)
        self.seed(None)

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def engine(self) -> Engine:
        return self._table._engine

    def expect_mixed_rules(self) -> None:
        """For a caller that will change single tables' rules."""
        self._shared_rules = None

    def seed(self, seed: int | None) -> None:
        self.set_streams(*_streams(seed, len(self)))

    def set_streams(self, deals: Ints, luck: Ints, tables: Ints | slice = EVERY_TABLE) -> None:
        """Tables with equal `deals` streams get the same cards in the same seats."""
        self.deals["stream"][tables] = deals

    def reset(
        self, seed: object = None, options: object = None, tables: Ints | None = None
    ) -> None:
        """Start an episode at every table, or at these. A refusal changes nothing.

        A seed of None goes on with the streams as they are. `seed` and `options` may be `PerTable`.
        """
        tables = self.every_table if tables is None else tables
        if options is None:
            self._reseed(seed, tables)
            self.deal(tables)
            return
        saved = [each.copy() for each in self._state()]
        parts = [(tables, options)]
        if isinstance(options, PerTable):
            parts = [(np.array([table]), options[table]) for table in tables]
        try:
            self._reseed(seed, tables)
            for part, each in parts:
                self._start(part, check_options(each, self.reset_options))
        except Exception:
            for array, copy in zip(self._state(), saved, strict=True):
                array[:] = copy
            raise

    @abc.abstractmethod
    def deal(self, tables: Ints) -> None:
        """Start new episodes, each up to its first decision."""

    def legalise(self, tables: Ints, actions: Ints, mode: str) -> Ints:
        """Actions of the action space made legal, or refused, as `illegal_action=mode` asks."""
        index = self.first_illegal(tables, actions)
        if index < 0:
            return actions
        if mode == "raise":
            where = f" at table {tables[index]}" if len(self) > 1 else ""
            raise self.table(tables[index])._refuse_action(int(actions[index]), where)
        legal = np.empty_like(actions)
        self.engine.batch.nearest_legal(self.positions, tables, actions, legal)
        return legal

    def first_illegal(self, tables: Ints, actions: Ints) -> int:
        """An index into `tables`, or -1 if every action is legal."""
        return int(self.engine.batch.first_illegal(self.positions, tables, actions))

    @abc.abstractmethod
    def play(self, tables: Ints, actions: Ints) -> None:
        """Play legal actions, and turn cards up to the next decision or the end."""

    @abc.abstractmethod
    def play_one(self, action: int) -> tuple[int, bool]:
        """`play` at a lone table: the seat to act or ILLEGAL, and whether a reward may be due."""

    @abc.abstractmethod
    def collect(self, tables: Ints, final: Flags) -> Floats:
        """The rewards since the last call, by seat. `final` is where the payee's episode ended."""

    def forgo_opening_luck(self, tables: Ints) -> None:
        """Called once the bots have played up to a learner's first decision."""

    def blank_step(self, observation: Observations, action_mask: Masks) -> Any:
        """The arrays that `step_all` fills: a `Step`, or a game's own with further fields."""
        done, corrected = np.zeros((2, len(self)), np.bool_)
        rewards = np.zeros((len(self), self.rules.num_players))
        return Step(
            observation, action_mask, np.empty(len(self), np.int64), rewards, done, corrected
        )

    def step_all(self, actions: Ints, layout: Layout, step: Any) -> None:
        """Play at every table, start new episodes where they end, and fill in `step`."""
        self.play(self.every_table, actions)
        self.finish_step(layout, step)

    def finish_step(self, layout: Layout, step: Any, pay_all: bool = True) -> None:
        step.done[:] = self.over
        ended = np.flatnonzero(step.done)
        if pay_all:
            step.rewards[:] = self.collect(self.every_table, step.done)
        else:
            step.rewards[ended] = self.collect(ended, step.done[ended])
        self.deal(ended)
        to_act = self.positions["to_act"]
        np.maximum(to_act, 0, out=to_act)  # An episode with no decision offers seat 0 a lone check.
        step.seat[:] = to_act
        layout.encode(self.positions, step.seat, self.rules, self.threads, step[:2])

    def results(self, tables: Ints) -> Floats:
        """What each seat has won: final for seats that are out, and for finished episodes."""
        results = np.zeros((len(tables), self.rules.num_players))
        self.engine.batch.results(self.positions, tables, results)
        return results

    @abc.abstractmethod
    def standings(self, tables: Ints) -> Floats:
        """`results` with the luck removed, for a dealer that counts it."""

    def is_out(self, tables: Ints, seats: Ints) -> Flags:
        """Whether each of these seats has nothing more to decide in its episode."""
        out: Flags = self.positions["to_act"][tables] < 0
        return out

    def info(self) -> dict[str, Ints]:
        """What the game adds to an environment's `info`: arrays with a row for every table."""
        return {}

    @property
    def to_act(self) -> Ints:
        """-1 where the episode is over."""
        return self.positions["to_act"].astype(np.int64)

    @property
    def over(self) -> Flags:
        over: Flags = self.positions["to_act"] < 0
        return over

    def table(self, table: int, closing_seat: int | None = None) -> TableT:
        """A snapshot. If play is over, `closing_seat` is shown as due to make its lone check."""
        position = self.positions[table]
        if closing_seat is not None and position["to_act"] < 0:
            position = position.copy()
            position["to_act"] = closing_seat
        return self._table(position.tobytes())

    def tables(self, tables: Ints) -> TablesT:
        return self._tables(self.positions.take(tables), self.threads, self._shared_rules)

    def history(self, table: int) -> History:
        """The episode's moves so far, each as a seat and its action."""
        moves = self._moves[table, : self.deals["num_moves"][table]].tolist()
        return tuple(divmod(move, ACTIONS_PER_SEAT) for move in moves)

    def last_move(self, table: int) -> tuple[int, int] | None:
        count = self.deals["num_moves"][table]
        return divmod(int(self._moves[table, count - 1]), ACTIONS_PER_SEAT) if count else None

    @abc.abstractmethod
    def _prepare(self, run_outs: int) -> None:
        """Make whatever else the game keeps for each table."""

    @abc.abstractmethod
    def _deal_as_told(self, tables: Ints, options: Mapping[str, Any]) -> None: ...

    @abc.abstractmethod
    def _resume(self, tables: Ints) -> None:
        """Deal the unseen cards under the positions as they stand, and turn any that are due."""

    def _state(self) -> tuple[Records | Floats, ...]:
        return self.positions, self.deals

    def _move_log(self) -> Moves:
        """With room for one more move at every table."""
        if not self._moves_free:
            longest, width = int(self.deals["num_moves"].max()), self._moves.shape[1]
            if longest + _SPARE_MOVES > width:
                self._moves = np.hstack([self._moves, np.zeros_like(self._moves)])
            self._moves_free = self._moves.shape[1] - longest
        self._moves_free -= 1
        return self._moves

    def _reseed(self, seed: object, tables: Ints) -> None:
        if isinstance(seed, PerTable):  # Each table deals as a lone one with its seed would.
            for table in (table for table in tables if seed[table] is not None):
                self.set_streams(*_streams(seed[table], 1), np.array([table]))
        elif seed is not None:
            deals, luck = _streams(seed, len(self))
            self.set_streams(deals[tables], luck[tables], tables)

    def _start(self, tables: Ints, options: Mapping[str, Any]) -> None:
        if not options.keys() & {"table", "tables"}:
            self._deal_as_told(tables, options)
            return
        if self._shared_rules is None:
            raise InputError("tables of mixed sizes cannot start from a position")
        given = options.get("tables")
        if isinstance(given, self._tables) and len(given) == len(self):
            options = {**options, "tables": given[tables]}
        self.positions[tables] = starting_tables(
            options, self._tables, self.rules, len(tables)
        ).records()
        self._resume(tables)


def _streams(seed: object, count: int) -> tuple[Ints, Ints]:
    """For the deals, and for estimates of luck."""
    seed = check_seed(seed)
    return streams(seed, Purpose.DEALS, count), streams(seed, Purpose.LUCK, count)
