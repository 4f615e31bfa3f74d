"""Ask a bot, and deal with one that raises, plays illegally or hangs. All asking is done here."""

import copy
import math
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar, cast

import numpy as np

from nopeek_env.bots.base import Bot, decides_in_batches, remembers, states_probabilities
from nopeek_env.bots.clock import LOADING, Clock, HangError
from nopeek_env.bots.conduct import (
    CRASH,
    ILLEGAL,
    KEPT_OF_A_KIND,
    OVER_BUDGET,
    TIMEOUT,
    Conduct,
    Fault,
)
from nopeek_env.bots.entrants import Entrant
from nopeek_env.bots.hosting import WorkingFolder, calling
from nopeek_env.bots.processes import ProcessBot, ProcessError
from nopeek_env.core.actions import check_action, check_actions, illegal_action
from nopeek_env.core.display.words import printable
from nopeek_env.core.engine.arrays import Floats, Ints
from nopeek_env.core.errors import InputError
from nopeek_env.core.tables import BaseTable, BaseTables
from nopeek_env.games import DEFAULT_GAME

if TYPE_CHECKING:
    from nopeek_env.games.golf.table import GolfTable
    from nopeek_env.games.no_peek.table import Table
    from nopeek_env.history import Hand

MAX_BATCH = 256  # Tables in one timed call, so that one timeout suits every call.
FIRST_CALL_FACTOR = 3
LOADING_SECONDS = 60
NO_ACTION = -1
_ROUNDING = 1e-5  # Enough for probabilities in single precision.

T = TypeVar("T")


class BotError(InputError):
    """A bot raised, played illegally or hung.

    `bot` is its name. Where one position is to blame, `table` is that position. In a contest,
    `recipe` is then Python that deals the hand and plays up to it.
    """

    bot: str
    table: "Table | GolfTable | None" = None
    recipe: str | None = None
    fault: Fault


class _FaultError(Exception):
    """What a bot did."""

    def __init__(self, kind: str, reason: object) -> None:
        super().__init__(str(reason))  # In words that follow its name.
        self.kind = kind


class Referee:
    """Makes one `bot`, from an `Entrant` or anything that gives one, and checks what it answers.

    With a `clock`, each call has `timeout` seconds, and the mean decision a `budget` of CPU time.
    A fault raises `BotError`, unless the referee `forgives` it: then it is counted, the first few
    are kept, and the action is NO_ACTION.
    """

    recipe_for: Callable[[BaseTable], str] | None = None  # Whoever deals the tables may set it.

    def __init__(
        self,
        given: object,
        game: str = DEFAULT_GAME,
        seed: int | None = None,
        *,
        reseed: bool = False,
        clock: Clock | None = None,
        timeout: float = math.inf,
        budget: float = math.inf,
        forgives: bool = False,
    ) -> None:
        """`reseed` gives the seed to a bot that is given as an object too."""
        self.entrant = given if isinstance(given, Entrant) else Entrant.of(given)
        self.name, self.conduct = self.entrant.name, Conduct()
        self._game, self._reseed, self._forgives = game, reseed, forgives
        self._clock, self._timeout, self.budget = clock, timeout, budget
        self._number = clock.enrol(self.name) if clock else 0
        self.bot = self._load(seed, alone=False)

    def another(self, seed: int) -> Self:
        """The referee of a new copy of the bot, which shares this one's `conduct`."""
        other = copy.copy(self)
        other.bot = self._load(seed, alone=True)
        return other

    def actions(self, tables: BaseTables) -> Ints:
        """A legal action for the seat to act at each table."""
        if self._clock and len(tables) > MAX_BATCH:
            return np.concatenate([self.actions(batch) for batch in _batches(tables)])
        legal = tables.action_mask
        with calling(self.bot):
            actions = self.unchecked_actions(tables, legal.shape[1])
        is_legal = legal[np.arange(len(actions)), actions]
        if np.count_nonzero(is_legal) < len(actions):
            for row in np.flatnonzero((is_legal == 0) & (actions != NO_ACTION))[:KEPT_OF_A_KIND]:
                table = tables[row]
                names = table.rules.action_names
                self._blame(
                    _illegal(illegal_action(actions[row], table.legal_actions, names)), table
                )
            actions[is_legal == 0] = NO_ACTION
        if self._forgives:
            self.conduct.faults += int((actions == NO_ACTION).sum())
        return actions

    def probabilities(self, tables: BaseTables) -> Floats:
        """The chance of each action as the bot states it, or else 1 for the action that it plays.

        It is for a referee that does not forgive.
        """
        if not states_probabilities(self.bot):
            return np.eye(tables.rules.num_actions)[self.actions(tables)]
        legal, chances = tables.action_mask, self.by_action("probabilities", tables)
        kept = chances * legal
        sound = (chances >= 0).all(axis=1) & (np.abs(kept.sum(axis=1) - 1) <= _ROUNDING)
        sound &= np.abs(chances.sum(axis=1) - 1) <= _ROUNDING
        if not sound.all():
            row = int(sound.argmin())
            reason = "gave probabilities that must share 1 among the legal actions"
            raise self._error(ILLEGAL, f"{reason}, but are {chances[row].tolist()}", tables[row])
        normalised: Floats = kept / kept.sum(axis=1, keepdims=True)
        return normalised

    def by_action(self, method: str, tables: BaseTables) -> Floats:
        """What a method of the bot gives for each table and action."""
        if self._clock and len(tables) > MAX_BATCH:
            return np.concatenate([self.by_action(method, batch) for batch in _batches(tables)])
        try:
            with calling(self.bot):
                found = self._call(
                    lambda: np.asarray(getattr(self.bot, method)(tables), np.float64)
                )
        except _FaultError as fault:
            raise self._error(fault.kind, f"{fault}, in {method}") from fault.__cause__
        if found.shape != (shape := (len(tables), tables.rules.num_actions)):
            reason = f"gave {method} that must have shape {shape}, not {found.shape}"
            raise self._error(ILLEGAL, reason)
        return found

    def tell(self, hand: "Hand", players: tuple[int, ...]) -> None:
        """Show a finished hand to a bot that remembers."""
        bot = self.bot
        if remembers(bot) and not self.conduct.is_benched:
            try:
                with calling(bot):
                    self._call(bot.saw_hand, hand, players)
            except _FaultError as fault:
                self._blame(fault, where=", in saw_hand")
                self.conduct.faults += 1

    def close_account(self) -> None:
        """At the end of its play, the bot has no more credit beyond its budget."""
        if not self.conduct.is_benched and (reason := self.conduct.overspending(self.budget, True)):
            self._blame(_FaultError(OVER_BUDGET, reason))
            self.conduct.faults += 1

    def _load(self, seed: int | None, alone: bool) -> Bot[BaseTable]:
        make, arguments = self.entrant.make, (self._game, seed, self._reseed, alone)
        is_forgiven = self._forgives and self.entrant.is_entry
        try:
            with WorkingFolder():
                return self._timed(LOADING, self._timeout + LOADING_SECONDS, make, *arguments)
        except HangError as hang:
            fault = _FaultError(_kind_of_hang(hang), hang)
        except (InputError, SystemExit) as error:
            if isinstance(error, InputError) and not is_forgiven:
                raise
            fault = _FaultError(type(error.__cause__ or error).__name__, _raised(error))
        if not is_forgiven:
            raise self._error(fault.kind, f"{fault} while loading")
        self._blame(fault, where=" while loading")
        self.conduct.is_benched = True
        return cast(Bot[BaseTable], None)  # It is never asked.

    def unchecked_actions(self, tables: BaseTables, num_actions: int) -> Ints:
        """Integers of the action space, not yet known to be legal, or NO_ACTION."""
        bot = self.bot
        if not decides_in_batches(bot):
            return self._one_by_one(
                tables,
                lambda table: _checked(check_action, self._decide(bot.act, table, 1), num_actions),
            )

        def ask(batch: BaseTables) -> Ints:
            answer = self._decide(bot.act_batch, batch, len(batch))
            return _checked(check_actions, answer, len(batch), num_actions)

        if self.conduct.is_benched:
            return np.full(len(tables), NO_ACTION)
        try:
            return ask(tables)
        except _FaultError as error:
            fault = error
        if self.conduct.is_benched:
            where = f", on a batch of {len(tables)}" * (fault.kind != OVER_BUDGET)
            self._blame(fault, tables[0] if len(tables) == 1 else None, where)
            return np.full(len(tables), NO_ACTION)
        if isinstance(fault.__cause__, InputError) and self.conduct.calls == 1:
            raise self._error(fault.kind, f"cannot play: {fault.__cause__}") from fault.__cause__
        actions = self._one_by_one(tables, lambda table: ask(tables.of([table]))[0])
        if (actions != NO_ACTION).all():
            self._blame(
                fault, where=f", on a batch of {len(tables)} tables but on none of them alone"
            )
            self.conduct.faults += 1
        return actions

    def _one_by_one(self, tables: Iterable[BaseTable], ask: Callable[[BaseTable], int]) -> Ints:
        actions = []
        for table in tables:
            try:
                actions.append(NO_ACTION if self.conduct.is_benched else ask(table))
            except _FaultError as fault:
                self._blame(fault, table)
                actions.append(NO_ACTION)
        return np.array(actions, np.int64)

    def _decide(self, method: Callable[..., T], given: object, decisions: int) -> T:
        if reason := self.budget < math.inf and self.conduct.overspending(self.budget):
            self.conduct.is_benched = True
            raise _FaultError(OVER_BUDGET, reason)
        return self._call(method, given, decisions=decisions)

    def _call(self, method: Callable[..., T], *arguments: object, decisions: int = 0) -> T:
        conduct, call = self.conduct, self.conduct.calls
        conduct.calls += 1
        limit = self._timeout * (1 if call else FIRST_CALL_FACTOR)
        meter: Clock | ProcessBot | None = self._clock
        if isinstance(self.bot, ProcessBot):
            meter, self.bot.timeout, limit = self.bot, limit, math.inf
        before = meter.used if meter and call else None
        try:
            answer = self._timed(call, limit, method, *arguments)
        except HangError as hang:
            conduct.is_benched = True
            raise _FaultError(_kind_of_hang(hang), hang) from None
        except ProcessError as error:
            # It starts once more, for the tables of a batch to be tried one by one.
            conduct.is_benched = decisions == 1
            raise _FaultError(*error.args) from None
        except (Exception, SystemExit) as error:
            raise _FaultError(type(error).__name__, _raised(error)) from error
        if meter and before:
            seconds, waited = meter.used
            conduct.decisions += decisions
            conduct.seconds += seconds - before[0]
            conduct.waited += waited - before[1]
        return answer

    def _timed(self, call: int, limit: float, method: Callable[..., T], *arguments: object) -> T:
        if self._clock is None:
            return method(*arguments)
        return self._clock.time(self._number, call, limit, method, *arguments)

    def _blame(self, fault: _FaultError, table: BaseTable | None = None, where: str = "") -> None:
        table = None if fault.kind == OVER_BUDGET else table
        if not self._forgives:
            raise self._error(fault.kind, f"{fault}{where}", table) from fault.__cause__
        if self.conduct.lacks_evidence_of(fault.kind, table):
            self.conduct.evidence.append(self._evidence(fault.kind, f"{fault}{where}", table))

    def _evidence(self, kind: str, reason: str, table: BaseTable | None) -> Fault:
        reason = printable(self.entrant.without_folder(reason))
        if table is None:
            return Fault(self.name, kind, reason)
        return Fault(
            self.name, kind, reason, str(table), self.recipe_for and self.recipe_for(table)
        )

    def _error(self, kind: str, reason: str, table: BaseTable | None = None) -> BotError:
        fault = self._evidence(kind, reason, table).asking(self.entrant.spec, self._game)
        error = BotError(f"the bot {printable(self.name)} {fault.reason}{fault.where}")
        vars(error).update(bot=self.name, table=table, recipe=fault.recipe, fault=fault)
        return error


def _batches(tables: BaseTables) -> list[BaseTables]:
    return [tables[start : start + MAX_BATCH] for start in range(0, len(tables), MAX_BATCH)]


def _checked(check: Callable[..., T], answer: object, *limits: int) -> T:
    try:
        return check(answer, *limits)
    except Exception as error:
        raise _illegal(error) from None


def _illegal(refusal: Exception) -> _FaultError:
    return _FaultError(ILLEGAL, f"played illegally: {refusal}")


def _kind_of_hang(hang: HangError) -> str:
    return TIMEOUT if str(hang).startswith("timed out") else CRASH


def _raised(error: BaseException) -> str:
    """The error, and the last line of the bot's own code that it passed through."""
    package = Path(__file__).parents[1]
    where = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        file = Path(frame.f_code.co_filename)
        if not file.is_relative_to(package) and not (where and "site-packages" in file.parts):
            where = f" ({file.name}, line {line})"
    return printable(f"raised {type(error).__name__}: {str(error)[:500]}{where}")
