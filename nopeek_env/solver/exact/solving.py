"""Exact values and optimal play, for whole two-player games and for late positions of any."""

import contextlib
import dataclasses
import functools
import math
import numbers
import re
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nopeek_env.core.display.progress import Progress, no_progress, showing_progress
from nopeek_env.core.engine.arrays import Flags, Floats, Ints, Records
from nopeek_env.core.errors import InputError, quoted
from nopeek_env.core.rules import resolve_rules
from nopeek_env.games.no_peek.engine.position import BETTING, CALL, CHECK, FOLD, POSITION
from nopeek_env.games.no_peek.rules import Preset, Rules
from nopeek_env.games.no_peek.table import Table
from nopeek_env.games.no_peek.tables import Tables
from nopeek_env.solver.exact import search, stack_search
from nopeek_env.solver.exact.betting import Round, trace_round
from nopeek_env.solver.exact.card_tree import first_decisions
from nopeek_env.solver.exact.symmetry import estimate_work

MAX_WORK = 1.5e8  # What the largest memo can hold. A search that outgrows its memo crawls.
ENDGAME_WORK = 1000.0
TIE = 1e-11  # Values closer than this, for each chip in the pot, differ by rounding alone.

_MIN_SLOTS, _MAX_SLOTS = 1 << 18, 1 << 25
_SLOTS_PER_WORK = 0.5
_MOST_VALUES_PER_SLOT = 32
_MAX_RING_VALUES = 3 << 27
_MAX_STACK_VALUES = 1 << 24
_CARDS_BETWEEN_REPORTS = 2_000_000
_CARDS_PER_WORK = 5
_LINE_COST = 0.1
SMALL_GAME_WORK = 2e6

# A file that states a limit, how to find the number in it, and the bytes in its unit.
_MEMORY_LIMITS = (
    ("/proc/meminfo", r"MemAvailable:\s*(\d+)", 1024),
    ("/sys/fs/cgroup/memory.max", r"(\d+)", 1),
    ("/sys/fs/cgroup/memory/memory.limit_in_bytes", r"(\d+)", 1),
)


class TooLargeError(InputError):
    """A game or position is beyond an exact solution."""


class Solver:
    """Solves positions with two live players, at a table of any size, and remembers them.

    The memo takes about 40 MB, or more for a larger search up to 4 GB, and then forgets the oldest.
    It changes speed, never results.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._cursor = np.zeros(1, search.CURSOR)
        self._slots, self._ring = np.zeros(0, search.SLOT), np.zeros(0)
        self._stack_slots = np.zeros(0, stack_search.SLOT)

    def work(self, tables: Tables) -> Floats:
        """An estimate of the microseconds that each table takes, from the position alone.

        It is infinite unless two players are live and one of them is to act.
        """
        work = np.empty(len(tables))
        if tables.rules.stack:
            estimate_work(tables.records(), 0, 0, work)
            return work * _betting_lines(tables)
        betting = trace_round(tables.rules)
        estimate_work(tables.records(), int(betting.headroom[0]), len(betting.side), work)
        if math.prod(_stack_shape(tables.rules, betting)) > _MAX_STACK_VALUES:
            work = np.maximum(work, 2 * MAX_WORK)
        return work

    def action_values(
        self, tables: Tables, budget: float, progress: Progress = no_progress
    ) -> Floats:
        """The result that the seat to act expects from each action, if both then play perfectly.

        An illegal action has -inf. A table whose `work` is over the budget has a row of NaN.
        """
        values = np.full((len(tables), tables.rules.num_actions), np.nan)
        work = self.work(tables)
        (order,) = np.nonzero(work <= min(budget, MAX_WORK))
        if len(order) == 0:
            return values
        # Early positions go first, since what they leave in the memo covers later ones.
        order = order[np.argsort(-work[order], kind="stable")]
        rules, positions = tables.rules, tables.records()
        total = min(work[order].sum(), work[order[0]] * _separate_games(rules))
        with self._lock:
            if rules.stack:
                arguments = positions, order, self._prepare_stacks(rules, total)
                resume = functools.partial(stack_search.solve_tables, *arguments)
            else:
                betting = trace_round(rules)
                space = self._prepare(rules, betting, total)
                resume = functools.partial(search.solve_tables, positions, order, betting, space)
            pause_at = _CARDS_BETWEEN_REPORTS
            while not resume(pause_at, values):
                progress("solving", _part_done(pause_at / (_CARDS_PER_WORK * total)))
                pause_at += _CARDS_BETWEEN_REPORTS
        return values

    def closing_values(self, tables: Tables, levels: int) -> Floats:
        """Seat 0's result once each two-player table's round closes, by the levels wagered."""
        values, betting = np.empty((len(tables), levels)), trace_round(tables.rules)
        with self._lock:
            space = self._prepare(tables.rules, betting, self.work(tables).max(), levels)
            search.solve_closings(tables.records(), betting, space, values)
        return values

    def _prepare(
        self, rules: Rules, betting: Round, work: float, more_levels: int = 0
    ) -> search.Workspace:
        rows, levels = _stack_shape(rules, betting)
        levels += more_levels
        wanted = min(max(_SLOTS_PER_WORK * work, _MIN_SLOTS), _MAX_SLOTS)
        slots = 1 << math.ceil(math.log2(wanted))
        # Some slots stay empty, a race needs one value, and long entries are fewer.
        values = min(slots * levels // 4, slots * _MOST_VALUES_PER_SLOT, _MAX_RING_VALUES)
        values = max(values, 8 * levels)
        if slots > len(self._slots) or values > len(self._ring):
            self._grow(max(slots, len(self._slots)), max(values, len(self._ring)))
        self._cursor[0] = (_salt(rules), max(self._cursor["written"][0], 1), 0, 0, -1, 0)
        stack = np.empty((rows, levels))
        depth = rows - len(betting.side) - 1
        positions, frames = np.empty(depth, POSITION), np.empty(depth, search.FRAME)
        return search.Workspace(
            self._cursor, self._slots, self._ring, positions, frames, stack[:depth], stack[depth:]
        )

    def _prepare_stacks(self, rules: Rules, work: float) -> tuple[Records, ...]:
        slots = 1 << math.ceil(math.log2(min(max(work / 2, _MIN_SLOTS), _MAX_SLOTS)))
        if slots > len(self._stack_slots):
            self._stack_slots = np.zeros(slots, stack_search.SLOT)
        cursor = np.array([(_salt(rules), 0, 0, 0, -1, 0)], search.CURSOR)
        depth = _most_cards(rules) * (rules.max_raises + 5)  # A card, a check, wagers and a call.
        frames = np.empty(depth, stack_search.FRAME)
        return cursor, self._stack_slots, np.empty(depth, POSITION), frames

    def _grow(self, slots: int, values: int) -> None:
        self._slots, self._ring = np.zeros(0, search.SLOT), np.zeros(0)
        size = slots * search.SLOT.itemsize + values * self._ring.itemsize
        try:
            if size > free_bytes():
                raise MemoryError
            self._slots, self._ring = np.zeros(slots, search.SLOT), np.empty(values)
        except MemoryError:
            raise TooLargeError(
                f"solving this needs {size / 2**20:,.0f} MB of memory, and less is free. "
                "Fewer cards or ranks would fit, and so does the mini preset"
            ) from None


def free_bytes() -> float:
    """Infinite where the system does not say. An allocation would fail only when used."""
    limits = [math.inf]
    for file, pattern, unit in _MEMORY_LIMITS:
        with contextlib.suppress(OSError):
            limits += [int(count) * unit for count in re.findall(pattern, Path(file).read_text())]
    return min(limits)


def _separate_games(rules: Rules) -> int:
    """Hands with up-cards of different ranks have no position in common."""
    return rules.num_ranks if rules.up_card else 1


def _part_done(estimated: float) -> float:
    """The estimate is rough, so near its end the figure slows down instead of stopping."""
    return estimated if estimated < 0.8 else 1 - 0.04 / (estimated - 0.6)


def _betting_lines(tables: Tables) -> Floats:
    """How many times the betting at table stakes multiplies the work of the cards alone."""
    rules, live = tables.rules, tables.live
    behind = np.where(live, tables.behind + tables.committed, np.inf).min(axis=1)
    behind = np.maximum(behind - np.where(live, tables.committed, np.inf).min(axis=1), 0)
    wagers = np.minimum(rules.max_raises + 1, np.ceil(behind / rules.bet_sizes[0]))
    lines = 2 * (wagers + 1) * np.maximum(np.minimum(rules.num_sizes, behind / 2), 1) ** wagers
    if rules.pot_bets:  # These grow so fast that most long lines are cut short by an all-in.
        lines = np.minimum(lines, np.maximum(8 * behind, lines / 16))
    rounds = (tables.cards_left * live).sum(axis=1)
    steps = rounds * wagers * rules.bet_sizes[-1] / math.gcd(*rules.bet_sizes)
    pots = 1 + (behind if rules.pot_bets else np.minimum(behind, steps))
    multiple: Floats = pots * (1 + _LINE_COST * lines)
    return multiple


def _most_cards(rules: Rules) -> int:
    return 2 * rules.cards_per_player + rules.num_suits * len(rules.bonus_ranks) + 2


def _stack_shape(rules: Rules, betting: Round) -> tuple[int, int]:
    """Rows for the deepest search and for one round, and the most levels that a row needs."""
    depth = _most_cards(rules)
    return depth + len(betting.side) + 1, depth * int(betting.headroom[0]) + 1


def _salt(rules: Rules) -> int:
    return hash(rules) >> 17 << 16


def best_actions(values: Floats) -> Ints:
    """The best of each row of action values. Among equals: check, call, the least wager, fold."""
    wagers = [action for action in range(values.shape[1]) if action not in (CHECK, CALL, FOLD)]
    preferred = np.array([CHECK, CALL, *wagers, FOLD])
    values = np.where(np.isnan(values), -np.inf, values)
    best = values.max(axis=1, keepdims=True)
    as_good = values[:, preferred] >= best - TIE * (1 + np.abs(values[:, [FOLD]].clip(-1e3)))
    actions: Ints = preferred[as_good.argmax(axis=1)]
    return actions


@functools.cache
def shared_solver() -> Solver:
    """One memo for the process, so that a game is solved once however many bots play it."""
    return Solver()


class Endgame(NamedTuple):
    """`values[table, action]` is the result that the seat to act expects if both play perfectly.

    It counts the whole hand, chips already put in too. An illegal action has -inf, and a table
    that is not `solved` has a row of NaN. `best` is an optimal action, or -1.
    """

    values: Floats
    solved: Flags
    best: Ints


def endgame(tables: Tables, budget: float = ENDGAME_WORK) -> Endgame:
    """Solve each table that has two live players, and needs at most about `budget` microseconds.

    The cost is estimated from the position, so the same tables are solved on every machine.
    """
    if not isinstance(tables, Tables):
        raise TypeError(f"endgame takes Tables, as from Tables.of([table]), not {quoted(tables)}")
    if not (isinstance(budget, numbers.Real) and float(budget) >= 0):
        raise InputError(f"budget must be a number, at least 0, not {quoted(budget)}")
    values = shared_solver().action_values(tables, budget)
    solved = ~np.isnan(values[:, 0])
    return Endgame(values, solved, np.where(solved, best_actions(values), -1))


def exact_values(tables: Tables, progress: Progress = no_progress) -> Floats:
    """Action values for every table, or an error that says why one is out of reach."""
    work = shared_solver().work(tables)
    if work.max() > MAX_WORK:
        table = tables[int(work.argmax())]
        if table.records()[0]["phase"] != BETTING:
            raise InputError("nobody is to act at this table")
        if sum(table.live) > 2:
            raise TooLargeError(
                f"an exact solution needs two live players, and this table has {sum(table.live)}. "
                "The mini preset fits"
            )
        raise TooLargeError(f"{table} is too early to solve exactly. {what_fits(table.rules)}")
    return shared_solver().action_values(tables, MAX_WORK, progress)


def game_work(rules: Rules, stacks: Sequence[int] | None = None) -> float:
    """The estimate for a whole two-player game."""
    plain = Rules.of_session_hand(**rules.as_dict() | {"num_players": 2, "up_card": False})
    first_cards = [
        Table.start(plain, stacks).after_card(card) for card in plain.deck[: plain.num_ranks]
    ]
    work = shared_solver().work(Tables.of(first_cards)).max()
    return float(work * _separate_games(rules))


@functools.lru_cache(maxsize=64)
def is_small(rules: Rules) -> bool:
    """Whether the whole game is solved in a second or so, and from then on only looked up."""
    return rules.num_players == 2 and not rules.min_stack and game_work(rules) <= SMALL_GAME_WORK


def what_fits(rules: Rules) -> str:
    """The nearest games that can be solved whole."""
    fitting = []
    for field in ("cards_per_player", "num_ranks"):
        for size in range(getattr(rules, field), 0, -1):
            try:
                smaller = resolve_rules(Rules, rules, {"num_players": 2, field: size})
            except InputError:
                break
            if game_work(smaller) <= MAX_WORK:
                fitting.append(f"{field}={size}")
                break
    if not fitting:
        return "What fits is the mini preset"
    return f"Two players with {' or '.join(fitting)} would fit, and so does the mini preset"


@dataclasses.dataclass(frozen=True)
class Solution:
    """A solved game. `value` is what seat 0 wins a hand when both play perfectly."""

    rules: Rules
    value: float

    def action_values(self, table: Table) -> dict[int, float]:
        """The result that the seat to act expects from each legal action."""
        values = exact_values(Tables.of([table]))[0]
        return {action: float(values[action]) for action in table.legal_actions}

    def act(self, table: Table) -> int:
        """An optimal action, which makes a solution a bot."""
        return int(self.act_batch(Tables.of([table]))[0])

    def act_batch(self, tables: Tables) -> Ints:
        return best_actions(exact_values(tables))


class Openings(NamedTuple):
    """A game's first decisions, one of each kind, with their chances and action values.

    Each is seat 0's: under an up-card, its bust means a new deal.
    """

    tables: Tables
    chances: Floats
    values: Floats

    @property
    def value(self) -> float:
        return float(self.chances @ self.values.max(axis=1))


def solve(
    rules: Preset, *, progress: bool = False, stacks: Sequence[int] | None = None
) -> Solution:
    """Solve a two-player game, given as `Rules` or a preset. Refuses one that is too large.

    At table stakes each seat starts with the rules' `stack`, unless given `stacks`.
    """
    rules = resolve_rules(Rules, rules, {})
    return Solution(rules, solve_openings(rules, stacks, progress).value)


def solve_openings(rules: Rules, stacks: Sequence[int] | None, progress: bool) -> Openings:
    if rules.num_players != 2:
        raise TooLargeError(
            f"an exact solution needs two players, not {rules.num_players}. {what_fits(rules)}"
        )
    start = Table.start(rules, stacks)
    if not all(start.behind):
        raise InputError(
            f"there is no decision to solve, as the ante of {rules.ante:,} puts a player all-in: "
            "give stacks that exceed it"
        )
    if game_work(rules, stacks) > MAX_WORK:
        raise TooLargeError(f"this game is too large to solve exactly. {what_fits(rules)}")
    positions, chances = first_decisions(start)
    tables = Tables(positions)
    with showing_progress(progress) as show:
        return Openings(tables, chances, exact_values(tables, show))
