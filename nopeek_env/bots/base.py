"""A bot is any object with `act(table)`. One that also has `act_batch(tables)` runs faster."""

import abc
import functools
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from nopeek_env.core.actions import check_action, check_actions, illegal_action
from nopeek_env.core.arrays import Floats, Ints
from nopeek_env.core.errors import InputError
from nopeek_env.core.seeding import check_seed
from nopeek_env.games.no_peek.table import Table
from nopeek_env.games.no_peek.tables import Tables

if TYPE_CHECKING:
    from nopeek_env.games.golf.dealer import GolfDealer
    from nopeek_env.games.no_peek.dealer import Dealer


class Bot(Protocol):
    def act(self, table: Any) -> int: ...


class BatchBot(abc.ABC):
    """Write `act_batch`, and get `act` and a private random `generator` with it."""

    _made_for = "no_peek"

    def __init__(self, seed: int | None = None) -> None:
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self.generator = np.random.default_rng(check_seed(seed))

    @abc.abstractmethod
    def act_batch(self, tables: Tables) -> Ints:
        """An action for the seat to act at each table."""

    def act(self, table: Table) -> int:
        if not isinstance(table, Table):
            raise InputError(f"{type(self).__name__} plays No Peek, and this is not its table")
        if table.to_act is None:
            raise InputError("nobody is to act at this table")
        return int(self.act_batch(Tables.of([table]))[0])


class DeterministicBot(BatchBot):
    """A bot whose action depends on the table alone."""

    def probabilities(self, tables: Tables) -> Floats:
        """The chance of each action, a row for each table. `nopeek exploit` reads these."""
        return np.eye(tables.rules.num_actions)[self.act_batch(tables)]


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
    if speaks_for_act(type(bot), "act_batch"):  # type: ignore[arg-type]
        return check_actions(bot.act_batch(tables), len(tables), num_actions)
    return np.array([check_action(bot.act(table), num_actions) for table in tables], np.int64)


def legal_decisions(bot: Bot, dealer: "Dealer | GolfDealer", tables: Ints) -> Ints:
    """The bot's actions at some of a dealer's tables. An illegal one is an error."""
    actions = decisions(bot, dealer.tables(tables), dealer.rules.num_actions)
    index = dealer.first_illegal(tables, actions)
    if index >= 0:
        table = dealer.table(tables[index])
        where = f" for the bot {type(bot).__name__} at {table}"
        raise illegal_action(actions[index], table.legal_actions, dealer.action_names, where)
    return actions
