"""Ask the bots for their actions, and deal with one that raises, plays illegally or hangs."""

import functools
import textwrap
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import numpy as np

import nopeek_env
from nopeek_env.arena.job import Job
from nopeek_env.arena.playing.clock import LOADING, Clock, Overdue
from nopeek_env.bots.base import speaks_for_act
from nopeek_env.bots.hosting import WorkingFolder, calling
from nopeek_env.core.actions import check_action, check_actions, illegal_action
from nopeek_env.core.dealer import BaseDealer
from nopeek_env.core.display.words import printable
from nopeek_env.core.engine.arrays import Ints
from nopeek_env.core.errors import InputError
from nopeek_env.games import DEFAULT_GAME

MAX_BATCH = 256  # Tables in one call, so that one timeout suits every call.
FIRST_CALL_FACTOR = 3
LOADING_SECONDS = 60
_NO_ACTION = -1

# By bot: a call that hung or crashed an earlier worker, and how. It is not made again.
Stalls = dict[int, tuple[int, str]]


class BotError(InputError):
    """A bot raised, played illegally or hung.

    `bot` is its name. Where one position is to blame, `table` is that position, and
    `recipe` is Python that deals the hand and plays up to it.
    """

    bot: str
    table: Any = None
    recipe: str | None = None


def bot_error(name: str, reason: str) -> BotError:
    error = BotError(f"the bot {printable(name)} {reason}")
    error.bot = name
    return error


class _FaultError(Exception):
    """What a bot did, in words that follow its name."""


class Refereed(Protocol):
    @property
    def dealer(self) -> BaseDealer[Any, Any, Any]: ...

    def fallback(self, tables: Ints) -> Ints: ...

    def recipe(self, table: int) -> list[str]: ...


class Referee:
    """`bot` is an entrant's number throughout, and `player` is an object that plays for it."""

    def __init__(
        self, job: Job, tables: Refereed, seeds: Ints, clock: Clock, stalls: Stalls
    ) -> None:
        self._job, self._clock, self._stalls = job, clock, stalls
        self._tables, self._dealer = tables, tables.dealer
        self._num_actions = job.rules.num_actions
        self._calls = [0] * len(seeds)
        self._timed_out: set[int] = set()
        self.faults = np.zeros(len(seeds), np.int64)
        self.bots = [self.load(bot, int(seed)) for bot, seed in enumerate(seeds)]

    def load(self, bot: int, seed: int, alone: bool = False) -> Any:
        entrant = self._job.entrants[bot]
        try:
            self._clock.start(bot, LOADING, self._job.timeout + LOADING_SECONDS)
            with WorkingFolder():
                return entrant.fresh(seed, self._job.rules.game, alone)
        except Overdue as overdue:
            raise bot_error(entrant.name, f"{overdue} while loading") from None
        except SystemExit as error:
            raise bot_error(entrant.name, f"{_raised(error)} while loading") from error
        finally:
            self._clock.stop()

    def ask(self, bot: int, player: Any, tables: Ints) -> Ints:
        """A legal action for each of at most MAX_BATCH tables."""
        view = self._dealer.tables(tables)
        legal = view.action_mask
        with calling(player):
            if bot in self._timed_out:
                actions = np.full(len(tables), _NO_ACTION)
            elif speaks_for_act(type(player), "act_batch"):  # type: ignore[arg-type]
                actions = self._ask_together(bot, tables, player.act_batch, view)
            else:
                actions = self._ask_singly(bot, tables, player.act, view, check_action)
        at_fault = (actions == _NO_ACTION) | (legal[np.arange(len(tables)), actions] == 0)
        if not at_fault.any():
            return actions
        first = at_fault.argmax()
        if not self._job.forgives:
            names = view.rules.action_names
            refusal = illegal_action(actions[first], np.flatnonzero(legal[first]), names)
            self._stop_unless_forgiving(bot, f"played illegally: {refusal}", tables[first])
        self.faults[bot] += at_fault.sum()
        return np.where(at_fault, self._tables.fallback(tables), actions)

    def tell(self, bot: int, player: Any, hand: Any, players: tuple[int, ...]) -> None:
        if bot in self._timed_out:
            return
        try:
            with calling(player):
                self._call(bot, lambda _: player.saw_hand(hand, players), None, lambda *_: None)
        except (_FaultError, Overdue) as fault:
            self._stop_unless_forgiving(bot, f"{fault}, in saw_hand", None, fault.__cause__)
            self.faults[bot] += 1
            if isinstance(fault, Overdue):
                self._timed_out.add(bot)

    def _ask_together(self, bot: int, tables: Ints, act: Any, view: Any) -> Ints:
        try:
            actions: Ints = self._call(bot, act, view, functools.partial(_checked, len(tables)))
            return actions
        except Overdue as overdue:
            only = tables[0] if len(tables) == 1 else None
            self._stop_unless_forgiving(bot, f"{overdue}, on a batch of {len(tables)}", only)
            self._timed_out.add(bot)
            return np.full(len(tables), _NO_ACTION)
        except _FaultError as fault:
            reason, cause = str(fault), fault.__cause__
        if isinstance(cause, InputError) and self._calls[bot] == 1:  # It refuses these rules.
            raise bot_error(self._job.entrants[bot].name, f"cannot play: {cause}") from cause
        singles = (self._dealer.tables(tables[index : index + 1]) for index in range(len(tables)))
        actions = self._ask_singly(bot, tables, act, singles, lambda *each: _checked(1, *each)[0])
        if (actions != _NO_ACTION).all():
            reason += f", on a batch of {len(tables)} tables but on none of them alone"
            self._stop_unless_forgiving(bot, reason, None, cause)
            self.faults[bot] += 1
        return actions

    def _ask_singly(
        self, bot: int, tables: Ints, act: Any, views: Any, check: Callable[[Any, int], Any]
    ) -> Ints:
        actions = np.full(len(tables), _NO_ACTION)
        for index, view in enumerate(views):
            try:
                actions[index] = self._call(bot, act, view, check)
            except _FaultError as fault:
                self._stop_unless_forgiving(bot, str(fault), tables[index], fault.__cause__)
            except Overdue as overdue:
                self._stop_unless_forgiving(bot, str(overdue), tables[index])
                self._timed_out.add(bot)  # Or a bot that always hangs would take for ever.
                break
        return actions

    def _call(self, bot: int, act: Any, view: Any, check: Callable[[Any, int], Any]) -> Any:
        call = self._calls[bot]
        self._calls[bot] += 1
        if bot in self._stalls and self._stalls[bot][0] == call:
            raise Overdue(self._stalls[bot][1])
        try:
            self._clock.start(bot, call, self._job.timeout * (1 if call else FIRST_CALL_FACTOR))
            answer = act(view)
        except (Exception, SystemExit) as error:
            raise _FaultError(_raised(error)) from error
        finally:
            self._clock.stop()
        try:
            return check(answer, self._num_actions)
        except Exception as error:
            raise _FaultError(f"played illegally: {error}") from None

    def _stop_unless_forgiving(
        self, bot: int, reason: str, table: Any, cause: BaseException | None = None
    ) -> None:
        if self._job.forgives:
            return
        entrant, game = self._job.entrants[bot], self._job.rules.game
        if table is None:
            raise bot_error(entrant.name, reason) from cause
        position = self._dealer.table(table)
        lines = ["import nopeek_env", *self._tables.recipe(table)]
        if entrant.spec is not None:
            of_game = "" if game == DEFAULT_GAME else f", game={game!r}"
            lines.append(f"nopeek_env.load_bot({str(entrant.spec)!r}{of_game}).act(table)")
        recipe = "\n".join(lines)
        shown = textwrap.indent(recipe, "    ")
        error = bot_error(entrant.name, f"{reason}\nat {position}\nTo reproduce it:\n\n{shown}")
        error.table, error.recipe = position, recipe
        raise error from cause


def _checked(count: int, actions: Any, num_actions: int) -> Ints:
    return check_actions(actions, count, num_actions)


def _raised(error: BaseException) -> str:
    """The error, and the last line of the bot's own code that it passed through."""
    package = Path(nopeek_env.__file__).parent
    where = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        file = Path(frame.f_code.co_filename)
        if not file.is_relative_to(package) and not (where and "site-packages" in file.parts):
            where = f" ({file.name}, line {line})"
    return printable(f"raised {type(error).__name__}: {str(error)[:500]}{where}")
