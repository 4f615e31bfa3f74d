"""A bot is any object with `act(table)`. One that also has `act_batch(tables)` runs faster."""

import abc
import functools
import inspect
from collections.abc import Callable
from typing import Any, Generic, Protocol

import numpy as np

from nopeek_env.bots.hosting import calling
from nopeek_env.core.actions import check_action, check_actions, illegal_action
from nopeek_env.core.dealer import BaseDealer, TablesT
from nopeek_env.core.engine.arrays import Floats, Ints
from nopeek_env.core.errors import InputError
from nopeek_env.core.seeding import check_seed
from nopeek_env.core.tables import BaseTables
from nopeek_env.games import find_game
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.tables import Tables


class Bot(Protocol):
    def act(self, table: Any) -> int: ...


class BaseBot(abc.ABC, Generic[TablesT]):
    """A bot that decides in batches. Its `act_batch` is asked only where there is a decision."""

    _made_for: str  # A game's name.

    def __init__(self, seed: int | None = None) -> None:
        self.reseed(seed)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if inspect.isfunction(own := vars(cls).get("act_batch")):
            cls.act_batch = _guarded(own)  # type: ignore[method-assign]

    def reseed(self, seed: int | None) -> None:
        self.generator = np.random.default_rng(check_seed(seed))

    @abc.abstractmethod
    def act_batch(self, tables: TablesT) -> Ints:
        """An action for the seat to act at each table."""

    def act(self, table: Any) -> int:
        game = find_game(self._made_for)
        if not isinstance(table, game.table):
            raise InputError(f"{type(self).__name__} plays {game.title}, and this is not its table")
        if table.to_act is None:
            raise InputError("nobody is to act at this table")
        tables: Any = game.tables.of([table])
        return int(self.act_batch(tables)[0])


class BatchBot(BaseBot[Tables]):
    """Write `act_batch`, and get `act` and a private random `generator` with it."""

    _made_for = Rules.game


class DeterministicBot(BatchBot):
    """A bot whose action depends on the table alone."""

    def probabilities(self, tables: Tables) -> Floats:
        """The chance of each action, a row for each table. `nopeek exploit` reads these."""
        return np.eye(tables.rules.num_actions)[self.act_batch(tables)]


def require_decisions(tables: BaseTables[Any, Any]) -> None:
    to_act = tables.to_act
    if len(tables) and to_act.min() < 0:
        row = int(to_act.argmin())
        reason = "play is over" if tables.is_over[row] else "a card is due: see sample()"
        raise InputError(f"nobody is to act at table {row}, as {reason}")


def _guarded(act_batch: Callable[..., Ints]) -> Callable[..., Ints]:
    """Refuse a table with nobody to act, and answer a lone check without troubling the bot."""

    @functools.wraps(act_batch)
    def guarded(self: BaseBot[Any], tables: Any, *more: Any, **options: Any) -> Ints:
        if not isinstance(tables, BaseTables):
            return act_batch(self, tables, *more, **options)
        check_game(self, tables.rules.game)
        require_decisions(tables)
        deciding = ~tables.is_over
        if len(tables) and deciding.all():
            return act_batch(self, tables, *more, **options)
        actions: Ints = tables.action_mask.argmax(axis=1)
        if deciding.any():
            actions[deciding] = act_batch(self, tables[deciding], *more, **options)
        return actions

    return guarded


def check_game(bot: object, game: str) -> None:
    """Refuse a bot that was made for another game. One with no base class may play any."""
    if isinstance(bot, BaseBot) and bot._made_for != game:
        raise InputError(f"{type(bot).__name__} is a bot for {bot._made_for}, not for {game}")


@functools.lru_cache(maxsize=256)
def speaks_for_act(bot_class: type, method: str) -> bool:
    """Whether the class has `method`, and no subclass has overridden `act` since."""
    for ancestor in bot_class.__mro__:
        if method in vars(ancestor):
            return True
        if "act" in vars(ancestor):
            return False
    return False


def decisions(bot: Any, tables: Any, num_actions: int) -> Ints:
    """The bot's actions for a batch: integers of the action space, but not known to be legal."""
    with calling(bot):
        if speaks_for_act(type(bot), "act_batch"):  # type: ignore[arg-type]
            return check_actions(bot.act_batch(tables), len(tables), num_actions)
        return np.array([check_action(bot.act(table), num_actions) for table in tables], np.int64)


def legal_decisions(bot: Bot, dealer: BaseDealer[Any, Any, Any], tables: Ints) -> Ints:
    """The bot's actions at some of a dealer's tables. An illegal one is an error."""
    actions = decisions(bot, dealer.tables(tables), dealer.rules.num_actions)
    index = dealer.first_illegal(tables, actions)
    if index >= 0:
        table = dealer.table(tables[index])
        where = f" for the bot {type(bot).__name__} at {table}"
        raise illegal_action(actions[index], table.legal_actions, table.rules.action_names, where)
    return actions
