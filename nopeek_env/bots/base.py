"""What a bot is: any object with `act(table)`, and what else it may offer."""

import abc
import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Generic, NamedTuple, Protocol, TypeGuard, TypeVar, cast

import numpy as np

from nopeek_env.core.engine.arrays import Floats, Ints
from nopeek_env.core.errors import InputError
from nopeek_env.core.seeding import check_seed
from nopeek_env.core.tables import BaseTable, BaseTables
from nopeek_env.games import find_game
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.table import Table
from nopeek_env.games.no_peek.tables import Tables

if TYPE_CHECKING:
    from nopeek_env.history import Hand

TableT = TypeVar("TableT", bound=BaseTable, contravariant=True)
TablesT = TypeVar("TablesT", bound=BaseTables, contravariant=True)


class Bot(Protocol[TableT]):
    def act(self, table: TableT, /) -> int:
        """A legal action for the seat to act."""


class BatchingBot(Bot[TableT], Protocol[TableT, TablesT]):
    def act_batch(self, tables: TablesT, /) -> Ints:
        """A legal action for the seat to act at each table."""


class MixingBot(BatchingBot[TableT, TablesT], Protocol[TableT, TablesT]):
    def probabilities(self, tables: TablesT, /) -> Floats:
        """The chance of each action, a row for each table."""


class ValuingBot(MixingBot[TableT, TablesT], Protocol[TableT, TablesT]):
    def action_values(self, tables: TablesT, /) -> Floats:
        """The result that the seat to act expects from each action. An illegal one has NaN."""


class RememberingBot(Bot[Table], Protocol):
    def saw_hand(self, hand: "Hand", players: tuple[int, ...], /) -> None:
        """Take in a finished hand, and the players' numbers by seat."""


class BaseBot(abc.ABC, Generic[TableT, TablesT]):
    """A bot that decides in batches. Its `act_batch` is asked only where there is a decision."""

    _made_for: str  # A game's name.

    def __init__(self, seed: int | None = None) -> None:
        self.reseed(seed)

    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__(**options)
        if inspect.isfunction(own := vars(cls).get("act_batch")):
            cls.act_batch = _guarded(own)  # type: ignore[method-assign]

    def reseed(self, seed: int | None) -> None:
        self.generator = np.random.default_rng(check_seed(seed))

    @abc.abstractmethod
    def act_batch(self, tables: TablesT) -> Ints:
        """An action for the seat to act at each table."""

    def act(self, table: TableT) -> int:
        game = find_game(self._made_for)
        if not isinstance(table, game.table):
            raise InputError(f"{type(self).__name__} plays {game.title}, and this is not its table")
        if table.to_act is None:
            raise InputError("nobody is to act at this table")
        return int(self.act_batch(cast(TablesT, game.tables.of([table])))[0])


class BatchBot(BaseBot[Table, Tables]):
    """Write `act_batch`, and get `act` and a private random `generator` with it."""

    _made_for = Rules.game


class DeterministicBot(BatchBot):
    """A bot whose action depends on the table alone."""

    def probabilities(self, tables: Tables) -> Floats:
        """The chance of each action, a row for each table. `nopeek exploit` reads these."""
        return np.eye(tables.rules.num_actions)[self.act_batch(tables)]


def require_decisions(tables: BaseTables) -> None:
    to_act = tables.to_act
    if len(tables) and to_act.min() < 0:
        row = int(to_act.argmin())
        reason = "play is over" if tables.is_over[row] else "a card is due: see sample()"
        raise InputError(f"nobody is to act at table {row}, as {reason}")


def _guarded(act_batch: Callable[..., Ints]) -> Callable[..., Ints]:
    """Refuse a table with nobody to act, and answer a lone check without troubling the bot."""

    @functools.wraps(act_batch)
    def guarded(self: object, tables: object, *more: object, **options: object) -> Ints:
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


def is_bot(given: object) -> TypeGuard[Bot[BaseTable]]:
    return callable(getattr(given, "act", None))


def remembers(bot: object) -> TypeGuard[RememberingBot]:
    return callable(getattr(bot, "saw_hand", None))


def decides_in_batches(bot: object) -> TypeGuard[BatchingBot[BaseTable, BaseTables]]:
    return _latest(bot, "act_batch", "act") is not None


def states_probabilities(bot: object) -> TypeGuard[MixingBot[BaseTable, BaseTables]]:
    """Those of a `DeterministicBot` do not count, as they add nothing to its actions."""
    stated = _latest(bot, "probabilities", "act_batch", "act")
    return stated not in (None, DeterministicBot.probabilities) and not is_certain(bot)


def is_certain(bot: object) -> bool:
    """Whether it is one of ours that always plays a table the same way."""
    is_ours = type(bot).__module__.startswith(("nopeek_env.", "nopeek_agents."))
    return is_ours and isinstance(bot, DeterministicBot) and not getattr(bot, "temperature", 0)


class Strategy(NamedTuple):
    """A No Peek bot's play in compiled form, which a learner's tables run without asking it."""

    module: str  # The name of one with the `decide` that `stepping.playing_by` calls.
    number: int


def compiled_strategy(bot: object) -> Strategy | None:
    return cast(Strategy | None, _latest(bot, "_strategy", "act_batch", "act"))


def _latest(bot: object, method: str, *others: str) -> object:
    """The class's `method`, unless a subclass has since changed its play by one of `others`."""
    for members in map(vars, type(bot).__mro__):
        if method in members or not members.keys().isdisjoint(others):
            return members.get(method)
    return None
