"""Exact values and optimal play, for whole small games and for late positions of any."""

import contextlib
import dataclasses
import functools
import math
import numbers
import re
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nopeek_env.core.display.progress import Progress, no_progress, showing_progress
from nopeek_env.core.engine.arrays import Flags, Floats, Ints
from nopeek_env.core.errors import InputError, quoted
from nopeek_env.core.rules import resolve_rules
from nopeek_env.games.no_peek.engine.position import BETTING, POSITION
from nopeek_env.games.no_peek.rules import Preset, Rules
from nopeek_env.games.no_peek.table import Table
from nopeek_env.games.no_peek.tables import Tables
from nopeek_env.solver.exact import max_n, search
from nopeek_env.solver.exact.betting import Round, trace_round
from nopeek_env.solver.exact.game_tree import first_decisions
from nopeek_env.solver.exact.symmetry import estimate_work

MAX_WORK = 1.5e8  # What the largest memo can hold. A search that outgrows its memo crawls.
ENDGAME_WORK = 1000.0

_MIN_SLOTS, _MAX_SLOTS = 1 << 18, 1 << 25
_SLOTS_PER_WORK = 0.5
_MOST_VALUES_PER_SLOT = 32
_MAX_RING_VALUES = 3 << 27
_MAX_STACK_VALUES = 1 << 24
_CARDS_BETWEEN_REPORTS = 2_000_000
_CARDS_PER_WORK = 5
_LINE_COST = 0.1
SMALL_GAME_WORK = 2e6
_SMALL = "the presets mini and mini_three"

# A file that states a limit, how to find the number in it, and the bytes in its unit.
_MEMORY_LIMITS = (
    ("/proc/meminfo", r"MemAvailable:\s*(\d+)", 1024),
    ("/sys/fs/cgroup/memory.max", r"(\d+)", 1),
    ("/sys/fs/cgroup/memory/memory.limit_in_bytes", r"(\d+)", 1),
)


class TooLargeError(InputError):
    """A game or position is beyond an exact solution."""


class Solver:
    """Solves positions at any table, and remembers them.

    The memo takes about 40 MB, or more for a larger search up to 4 GB, and then forgets the oldest.
    It changes speed, never results.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._cursor = np.zeros(1, search.CURSOR)
        self._slots, self._ring = np.zeros(0, search.SLOT), np.zeros(0)
        self._keys, self._takings = np.zeros((0, 2), np.int64), np.zeros((0, 2))

    def work(self, tables: Tables) -> Floats:
        """An estimate of the microseconds that each table takes, from the position alone.

        It is infinite unless someone is to act.
        """
        work = np.empty(len(tables))
        positions, rules = tables.records(), tables.rules
        if rules.stack:
            estimate_work(positions, 0, 0, work)
            return np.where(_is_crowded(tables), work, work * _betting_lines(tables))
        betting = trace_round(rules)
        estimate_work(positions, int(betting.headroom[0]), len(betting.side), work)
        if math.prod(_stack_shape(rules, betting)) > _MAX_STACK_VALUES:
            work = np.maximum(work, 2 * MAX_WORK)
        return work

    def outcomes(self, tables: Tables, budget: float, progress: Progress = no_progress) -> Floats:
        """The result that each seat expects, by table, action and seat, if all then play perfectly.

        An illegal action has NaN, as has all of a table whose `work` is over the budget.
        """
        rules, positions, work = tables.rules, tables.records(), self.work(tables)
        outcomes = np.full((len(tables), rules.num_actions, rules.num_players), np.nan)
        (within,) = np.nonzero(work <= min(budget, MAX_WORK))
        # Early positions go first, since what they leave in the memo covers later ones.
        within = within[np.argsort(-work[within], kind="stable")]
        walks = _is_crowded(tables)[within] | bool(rules.stack)
        for order, must_walk in (within[walks], True), (within[~walks], False):
            if len(order) == 0:
                continue
            total = min(work[order].sum(), work[order[0]] * _separate_games(rules))
            with self._lock:
                if must_walk:
                    live = int(tables.live[order].sum(axis=1).max())
                    walk = self._prepare_walk(rules, live, total)
                    resume = functools.partial(max_n.solve_tables, positions, order, walk)
                else:
                    betting = trace_round(rules)
                    space = self._prepare(rules, betting, total)
                    resume = functools.partial(
                        search.solve_tables, positions, order, betting, space
                    )
                pause_at = _CARDS_BETWEEN_REPORTS
                while not resume(pause_at, outcomes):
                    progress("solving", _part_done(pause_at / (_CARDS_PER_WORK * total)))
                    pause_at += _CARDS_BETWEEN_REPORTS
        return outcomes

    def action_values(
        self, tables: Tables, budget: float, progress: Progress = no_progress
    ) -> Floats:
        """The `outcomes` of the seat to act, but that an illegal action has -inf."""
        return _own_values(tables, self.outcomes(tables, budget, progress))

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
            slots, values = max(slots, len(self._slots)), max(values, len(self._ring))
            self._slots, self._ring = np.zeros(0, search.SLOT), np.zeros(0)
            with _room_for(slots * search.SLOT.itemsize + values * self._ring.itemsize):
                self._slots, self._ring = np.zeros(slots, search.SLOT), np.empty(values)
        self._cursor[0] = (_salt(rules), max(self._cursor["written"][0], 1), 0, 0, -1, 0)
        stack = np.empty((rows, levels))
        depth = rows - len(betting.side) - 1
        positions, frames = np.empty(depth, POSITION), np.empty(depth, search.FRAME)
        return search.Workspace(
            self._cursor, self._slots, self._ring, positions, frames, stack[:depth], stack[depth:]
        )

    def _prepare_walk(self, rules: Rules, live: int, work: float) -> max_n.Workspace:
        slots = 1 << math.ceil(math.log2(min(max(work / 2, _MIN_SLOTS), _MAX_SLOTS)))
        if slots > len(self._keys) or live > self._takings.shape[1]:
            slots, live = max(slots, len(self._keys)), max(live, self._takings.shape[1])
            self._keys, self._takings = np.zeros((0, 2), np.int64), np.zeros((0, 2))
            with _room_for(slots * (2 + live) * self._keys.itemsize):
                self._keys, self._takings = np.zeros((slots, 2), np.int64), np.empty((slots, live))
        self._cursor[0] = (_salt(rules), self._cursor["written"][0], 0, 0, -1, 0)
        # A card, and then each seat acts before any wager, and after each full one or all-in.
        depth = _most_cards(rules, live) * (1 + live * (rules.max_raises + live + 2))
        seats, actions = rules.num_players, rules.num_actions
        return max_n.Workspace(
            self._cursor,
            self._keys,
            self._takings,
            np.empty(depth, POSITION),
            np.empty(depth, max_n.FRAME),
            np.empty((depth, seats)),
            np.empty((depth, actions, seats)),
            np.empty((depth, actions)),
        )


@contextlib.contextmanager
def _room_for(size: int) -> Iterator[None]:
    """Refuse to allocate so many bytes, if they are not free."""
    try:
        if size > free_bytes():
            raise MemoryError
        yield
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


def _is_crowded(tables: Tables) -> Flags:
    """Whether three or more seats are live."""
    live = tables.records()["live"]
    others = live & live - 1
    crowded: Flags = others & others - 1 != 0
    return crowded


def _own_values(tables: Tables, outcomes: Floats) -> Floats:
    own = outcomes[np.arange(len(tables)), :, tables.to_act]
    unknown = np.isnan(own)
    return np.where(unknown & ~unknown.all(axis=1, keepdims=True), -np.inf, own)


def _separate_games(rules: Rules) -> int:
    """Hands with up-cards of different ranks have no position in common."""
    return rules.num_ranks if rules.up_card else 1


def _part_done(estimated: float) -> float:
    """The estimate is rough, so near its end the figure slows down instead of stopping."""
    return estimated if estimated < 0.8 else 1 - 0.04 / (estimated - 0.6)


def _betting_lines(tables: Tables) -> Floats:
    """How many times the betting of two at table stakes multiplies the work of the cards."""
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


def _most_cards(rules: Rules, live: int = 2) -> int:
    return live * rules.cards_per_player + rules.num_suits * len(rules.bonus_ranks) + 2


def _stack_shape(rules: Rules, betting: Round) -> tuple[int, int]:
    """Rows for the deepest search and for one round, and the most levels that a row needs."""
    depth = _most_cards(rules)
    return depth + len(betting.side) + 1, depth * int(betting.headroom[0]) + 1


def _salt(rules: Rules) -> int:
    return hash(rules) >> 17 << 16


def best_actions(values: Floats) -> Ints:
    """The best of each row of action values, by the search's own rule for ties."""
    actions = np.empty(len(values), np.int64)
    max_n.choose_actions(np.array(values, np.float64, order="C"), actions)
    return actions


@functools.cache
def shared_solver() -> Solver:
    """One memo for the process, so that a game is solved once however many bots play it."""
    return Solver()


class Endgame(NamedTuple):
    """`values[table, action]` is the result that the seat to act expects if all play perfectly.

    It counts the whole hand, chips already put in too. An illegal action has -inf, and a table
    that is not `solved` has a row of NaN. `best` is an optimal action, or -1.
    """

    values: Floats
    solved: Flags
    best: Ints


def endgame(tables: Tables, budget: float = ENDGAME_WORK) -> Endgame:
    """Solve each table that needs at most about `budget` microseconds.

    The cost is estimated from the position, so the same tables are solved on every machine.
    """
    if not isinstance(tables, Tables):
        raise TypeError(f"endgame takes Tables, as from Tables.of([table]), not {quoted(tables)}")
    if not (isinstance(budget, numbers.Real) and float(budget) >= 0):
        raise InputError(f"budget must be a number, at least 0, not {quoted(budget)}")
    values = shared_solver().action_values(tables, budget)
    solved = ~np.isnan(values[:, 0])
    return Endgame(values, solved, np.where(solved, best_actions(values), -1))


def exact_outcomes(tables: Tables, progress: Progress = no_progress) -> Floats:
    """`Solver.outcomes` for every table, or an error that says why one is out of reach."""
    work = shared_solver().work(tables)
    if work.max() > MAX_WORK:
        table = tables[int(work.argmax())]
        if table.records()[0]["phase"] != BETTING:
            raise InputError("nobody is to act at this table")
        raise TooLargeError(f"{table} is too early to solve exactly. {what_fits(table.rules)}")
    return shared_solver().outcomes(tables, MAX_WORK, progress)


def exact_values(tables: Tables) -> Floats:
    """The `exact_outcomes` of the seat to act, with -inf for an illegal action."""
    return _own_values(tables, exact_outcomes(tables))


def game_work(rules: Rules, stacks: Sequence[int] | None = None) -> float:
    """The estimate for a whole game."""
    plain = Rules.of_session_hand(**rules.as_dict() | {"up_card": False})
    first_cards = [
        Table.start(plain, stacks).after_card(card) for card in plain.deck[: plain.num_ranks]
    ]
    work = shared_solver().work(Tables.of(first_cards)).max()
    return float(work * _separate_games(rules))


@functools.lru_cache(maxsize=64)
def is_small(rules: Rules) -> bool:
    """Whether the whole game is solved in a second or so, and from then on only looked up."""
    return not rules.min_stack and game_work(rules) <= SMALL_GAME_WORK


def what_fits(rules: Rules) -> str:
    """The nearest games that can be solved whole: at this table if any, or else heads-up."""
    for players in (rules.num_players, 2):
        fitting = []
        for field in ("cards_per_player", "num_ranks"):
            for size in range(getattr(rules, field), 0, -1):
                try:
                    smaller = resolve_rules(Rules, rules, {"num_players": players, field: size})
                except InputError:
                    break
                if game_work(smaller) <= MAX_WORK:
                    fitting.append(f"{field}={size}")
                    break
        if fitting:
            return f"{players} players with {' or '.join(fitting)} would fit, and so do {_SMALL}"
    return f"What fits is either of {_SMALL}"


@dataclasses.dataclass(frozen=True)
class Solution:
    """A solved game. `values` are what each seat wins a hand when all play perfectly.

    `value` is seat 0's.
    """

    rules: Rules
    value: float
    values: tuple[float, ...] = ()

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
    """A game's first decisions, one of each kind, with their chances and `Solver.outcomes`.

    Each is seat 0's, unless that seat has gone bust against an up-card or is all-in.
    """

    tables: Tables
    chances: Floats
    outcomes: Floats

    @property
    def action_values(self) -> Floats:
        return _own_values(self.tables, self.outcomes)

    @property
    def values(self) -> tuple[float, ...]:
        """The game's, by seat."""
        played = self.outcomes[np.arange(len(self.chances)), best_actions(self.action_values)]
        return tuple((self.chances @ played).tolist())


def solve(
    rules: Preset, *, progress: bool = False, stacks: Sequence[int] | None = None
) -> Solution:
    """Solve a game, given as `Rules` or a preset. Refuses one that is too large.

    At table stakes each seat starts with the rules' `stack`, unless given `stacks`.
    """
    rules = resolve_rules(Rules, rules, {})
    values = solve_openings(rules, stacks, progress).values
    return Solution(rules, values[0], values)


def solve_openings(rules: Rules, stacks: Sequence[int] | None, progress: bool) -> Openings:
    start = Table.start(rules, stacks)
    if np.count_nonzero(start.behind) < 2:
        raise InputError(
            f"there is no decision to solve, as the ante of {rules.ante:,} puts a player all-in: "
            "give stacks that exceed it"
        )
    if game_work(rules, stacks) > MAX_WORK:
        raise TooLargeError(f"this game is too large to solve exactly. {what_fits(rules)}")
    positions, chances = first_decisions(start)
    tables = Tables(positions)
    with showing_progress(progress) as show:
        return Openings(tables, chances, exact_outcomes(tables, show))
