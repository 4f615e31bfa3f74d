"""Ask a bot, and deal with one that raises, plays illegally or hangs. All asking is done here."""

import copy
import dataclasses
import math
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

import numpy as np

from nopeek_env.bots.base import Bot, decides_in_batches, remembers, states_probabilities
from nopeek_env.bots.clock import LOADING, Clock, HangError
from nopeek_env.bots.entrants import Entrant
from nopeek_env.bots.hosting import WorkingFolder, calling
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


class _FaultError(Exception):
    """What a bot did, in words that follow its name."""


@dataclasses.dataclass
class Conduct:
    calls: int = 0
    faults: int = 0  # That were forgiven.
    has_hung: bool = False  # It is not asked again, or one that always hangs would take for ever.


class Referee:
    """Makes one `bot`, from an `Entrant` or anything that gives one, and checks what it answers.

    With a `clock`, each call has `timeout` seconds. A fault raises `BotError`, unless the referee
    `forgives` it: then it is counted, and the action is NO_ACTION.
    """

    def __init__(
        self,
        given: object,
        game: str = DEFAULT_GAME,
        seed: int | None = None,
        *,
        reseed: bool = False,
        clock: Clock | None = None,
        timeout: float = math.inf,
        forgives: bool = False,
    ) -> None:
        """`reseed` gives the seed to a bot that is given as an object too."""
        self.entrant = given if isinstance(given, Entrant) else Entrant.of(given)
        self.name, self.conduct = self.entrant.name, Conduct()
        self._game, self._reseed, self._forgives = game, reseed, forgives
        self._clock, self._timeout = clock, timeout
        self._number = clock.enrol() if clock else 0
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
        if self._forgives:
            actions[is_legal == 0] = NO_ACTION
            self.conduct.faults += int((actions == NO_ACTION).sum())
        elif np.count_nonzero(is_legal) < len(actions):
            row = int(is_legal.argmin())
            table = tables[row]
            refusal = illegal_action(actions[row], table.legal_actions, table.rules.action_names)
            raise self._error(f"played illegally: {refusal}", table)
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
            raise self._error(f"{reason}, but are {chances[row].tolist()}", tables[row])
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
            raise self._error(f"{fault}, in {method}") from fault.__cause__
        if found.shape != (shape := (len(tables), tables.rules.num_actions)):
            raise self._error(f"gave {method} that must have shape {shape}, not {found.shape}")
        return found

    def tell(self, hand: "Hand", players: tuple[int, ...]) -> None:
        """Show a finished hand to a bot that remembers."""
        bot = self.bot
        if remembers(bot) and not self.conduct.has_hung:
            try:
                with calling(bot):
                    self._call(bot.saw_hand, hand, players)
            except _FaultError as fault:
                self._blame(f"{fault}, in saw_hand", fault)
                self.conduct.faults += 1

    def _load(self, seed: int | None, alone: bool) -> Bot[BaseTable]:
        make, arguments = self.entrant.make, (self._game, seed, self._reseed, alone)
        try:
            with WorkingFolder():
                return self._timed(LOADING, self._timeout + LOADING_SECONDS, make, *arguments)
        except HangError as hang:
            raise self._error(f"{hang} while loading") from None
        except SystemExit as error:
            raise self._error(f"{_raised(error)} while loading") from error

    def unchecked_actions(self, tables: BaseTables, num_actions: int) -> Ints:
        """Integers of the action space, not yet known to be legal, or NO_ACTION."""
        bot = self.bot
        if not decides_in_batches(bot):
            return self._one_by_one(
                tables,
                lambda table: _checked(check_action, self._call(bot.act, table), num_actions),
            )

        def ask(batch: BaseTables) -> Ints:
            return _checked(
                check_actions, self._call(bot.act_batch, batch), len(batch), num_actions
            )

        if self.conduct.has_hung:
            return np.full(len(tables), NO_ACTION)
        try:
            return ask(tables)
        except _FaultError as error:
            fault = error
        if self.conduct.has_hung:
            only = tables[0] if len(tables) == 1 else None
            self._blame(f"{fault}, on a batch of {len(tables)}", fault, only)
            return np.full(len(tables), NO_ACTION)
        if isinstance(fault.__cause__, InputError) and self.conduct.calls == 1:
            raise self._error(f"cannot play: {fault.__cause__}") from fault.__cause__
        actions = self._one_by_one(tables, lambda table: ask(tables.of([table]))[0])
        if (actions != NO_ACTION).all():
            reason = f"{fault}, on a batch of {len(tables)} tables but on none of them alone"
            self._blame(reason, fault)
            self.conduct.faults += 1
        return actions

    def _one_by_one(self, tables: Iterable[BaseTable], ask: Callable[[BaseTable], int]) -> Ints:
        actions = []
        for table in tables:
            try:
                actions.append(NO_ACTION if self.conduct.has_hung else ask(table))
            except _FaultError as fault:
                self._blame(str(fault), fault, table)
                actions.append(NO_ACTION)
        return np.array(actions, np.int64)

    def _call(self, method: Callable[..., T], *arguments: object) -> T:
        call = self.conduct.calls
        self.conduct.calls += 1
        limit = self._timeout * (1 if call else FIRST_CALL_FACTOR)
        try:
            return self._timed(call, limit, method, *arguments)
        except HangError as hang:
            self.conduct.has_hung = True
            raise _FaultError(hang) from None
        except (Exception, SystemExit) as error:
            raise _FaultError(_raised(error)) from error

    def _timed(self, call: int, limit: float, method: Callable[..., T], *arguments: object) -> T:
        if self._clock is None:
            return method(*arguments)
        return self._clock.time(self._number, call, limit, method, *arguments)

    def _blame(self, reason: str, fault: _FaultError, table: BaseTable | None = None) -> None:
        if not self._forgives:
            raise self._error(reason, table) from fault.__cause__

    def _error(self, reason: str, table: BaseTable | None = None) -> BotError:
        where = "" if table is None else f"\nat {table}"
        error = BotError(f"the bot {printable(self.name)} {reason}{where}")
        vars(error).update(bot=self.name, table=table)
        return error


def _batches(tables: BaseTables) -> list[BaseTables]:
    return [tables[start : start + MAX_BATCH] for start in range(0, len(tables), MAX_BATCH)]


def _checked(check: Callable[..., T], answer: object, *limits: int) -> T:
    try:
        return check(answer, *limits)
    except Exception as error:
        raise _FaultError(f"played illegally: {error}") from None


def _raised(error: BaseException) -> str:
    """The error, and the last line of the bot's own code that it passed through."""
    package = Path(__file__).parents[1]
    where = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        file = Path(frame.f_code.co_filename)
        if not file.is_relative_to(package) and not (where and "site-packages" in file.parts):
            where = f" ({file.name}, line {line})"
    return printable(f"raised {type(error).__name__}: {str(error)[:500]}{where}")
