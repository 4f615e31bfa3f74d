"""Public positions, one or many: what a bot decides from, and what a search steps through.

They hold no face-down card, and never change. Each game adds the attributes of its own table.
"""

import enum
import functools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import ModuleType, SimpleNamespace
from typing import Any, ClassVar, Generic, NamedTuple, NoReturn, Self, SupportsIndex, cast, overload

import numpy as np
from numpy.typing import ArrayLike
from typing_extensions import TypeVar

from nopeek_env.core.actions import check_action, check_actions, check_integers, illegal_action
from nopeek_env.core.cards import CARD_NAMES, NUM_CARDS, cards_in, parse_card
from nopeek_env.core.engine.arrays import (
    NOBODY,
    Flags,
    Floats,
    Ints,
    Masks,
    Observations,
    Record,
    Records,
)
from nopeek_env.core.engine.threads import MAX_THREADS
from nopeek_env.core.errors import InputError, quoted, whole_number
from nopeek_env.core.layout import Layout
from nopeek_env.core.rules import BaseRules
from nopeek_env.core.seeding import Purpose, streams

MAX_TABLES = 1_000_000

# With these defaults, a bare `BaseTable` or `BaseTables` means that of any game.
RulesT = TypeVar("RulesT", bound=BaseRules, default=BaseRules, covariant=True)
TableT = TypeVar("TableT", bound="BaseTable", default="BaseTable", covariant=True)
TablesT = TypeVar("TablesT", bound="BaseTables", default="BaseTables", covariant=True)


class Engine(NamedTuple):
    """A game's compiled code, and how Python speaks to it."""

    position: np.dtype[np.void]  # It starts with `rules`, and has `phase`, `to_act` and `unseen`.
    # The rules, on one position: start_hand, legal_actions, act, nearest_legal, next_cards,
    # draw_key, turn_card, result, and the phase OVER.
    kernel: ModuleType
    batch: SimpleNamespace  # `batched(kernel)`.
    actions: type[enum.IntEnum]  # Those that have names.
    closing_action: int  # All that a finished episode offers: the lone check.
    blank_position: Callable[[Any], Records]  # One that holds these rules, and nothing else.
    unpack_rules: Callable[[bytes], Any]
    find_layout: Callable[[str, Any], Layout]


class BaseTable(Generic[RulesT]):
    """Tuples run by seat. Equal positions are equal, hash alike and pickle to the same bytes."""

    __slots__ = ("_data", "_position")
    _engine: ClassVar[Engine]
    _FACTS: ClassVar[tuple[str, ...]]  # The attributes in `as_dict`.
    _data: bytes
    _position: Record

    def __init__(self, data: bytes) -> None:
        """Internal: take a table from an environment, or from `start`."""
        if not isinstance(data, bytes) or len(data) != self._engine.position.itemsize:
            name = type(self).__name__
            raise TypeError(f"take a {name} from env.unwrapped.table, or from {name}.start(rules)")
        object.__setattr__(self, "_data", data)
        object.__setattr__(self, "_position", np.frombuffer(data, self._engine.position)[0])

    @property
    def rules(self) -> RulesT:
        rules: RulesT = self._engine.unpack_rules(self._packed_rules)
        return rules

    @property
    def to_act(self) -> int | None:
        return self._seat("to_act")

    @property
    def unseen(self) -> tuple[str, ...]:
        """The cards not yet turned, in deck order."""
        return self._cards(self._position["unseen"])

    @property
    def stock_left(self) -> int:
        return int(self._position["stock_left"])

    @property
    def is_over(self) -> bool:
        return bool(self._position["phase"] == self._engine.kernel.OVER)

    @property
    def is_chance(self) -> bool:
        """True while a card is due. Only a search meets such a table."""
        return self.to_act is None and not self.is_over

    @property
    def results(self) -> tuple[float, ...]:
        """What each seat won from the whole episode, once that is over."""
        if not self.is_over:
            raise InputError("play is not over, so there are no results yet")
        result = self._engine.kernel.result
        return tuple(result(self._position, seat) for seat in range(self.rules.num_players))

    @property
    def legal_actions(self) -> tuple[int, ...]:
        """In ascending order; empty unless a seat is to act."""
        legal, named = self._engine.kernel.legal_actions(self._position), self._engine.actions
        return tuple(named(each) if each < len(named) else each for each in cards_in(legal))

    def after(self, action: SupportsIndex) -> Self:
        """The table once the seat to act plays this. A card may then be due."""
        action = check_action(action, self.rules.num_actions)
        if (
            self.to_act is None
            or not self._engine.kernel.legal_actions(self._position) >> action & 1
        ):
            raise self._refuse_action(action)
        positions = self.records()
        if self.is_over:  # That was the lone check.
            positions["to_act"] = NOBODY
        else:
            self._engine.kernel.act(positions[0], action)
        return type(self)(positions.tobytes())

    def outcomes(self) -> tuple[tuple[str, float], ...]:
        """Each card that may come next, with its probability; empty unless a card is due."""
        cards = self._cards(self._engine.kernel.next_cards(self._position))
        return tuple((card, 1 / len(cards)) for card in cards)

    def after_card(self, card: str) -> Self:
        """The table if the card that is due turns out to be this one."""
        number = parse_card(card)
        if not self._engine.kernel.next_cards(self._position) >> number & 1:
            raise self._refuse_card(number)
        positions = self.records()
        self._engine.kernel.turn_card(positions[0], number)
        return type(self)(positions.tobytes())

    def as_dict(self) -> dict[str, object]:
        """What a bot that is a process is sent: all of a decision but its rules, ready for JSON."""
        return {name: getattr(self, name) for name in self._FACTS}

    @classmethod
    def of_dict(cls, rules: BaseRules, facts: Mapping[str, object]) -> Self:
        """The reverse of `as_dict`, for a table at which a seat is to act."""
        positions = cls._engine.blank_position(rules)
        cls._engine.kernel.start_hand(positions[0])
        try:
            cls._restore(positions[0], rules.num_players, facts)
        except KeyError as missing:
            raise InputError(f"the table lacks {missing}") from None
        except (ValueError, TypeError, IndexError, OverflowError) as error:
            raise InputError(f"that is not a table under these rules: {error}") from None
        return cls(positions.tobytes())

    @staticmethod
    def _restore(position: Record, seats: int, facts: Mapping[str, Any]) -> None:
        """Compiled code checks no bounds, so this refuses what would lead it out of them."""
        raise NotImplementedError

    def records(self) -> Records:
        """A copy of the position, as the one record of an array, for the compiled engine."""
        return np.frombuffer(bytearray(self._data), self._engine.position)

    @property
    def _packed_rules(self) -> bytes:
        return self._data[: self._engine.position["rules"].itemsize]

    def _refuse_action(self, action: int, where: str = "") -> InputError:
        if self.to_act is None:
            return InputError(f"nobody is to act{where}, as {self._waiting_for()}")
        return illegal_action(action, self.legal_actions, self.rules.action_names, where)

    def _refuse_card(self, card: int, where: str = "") -> InputError:
        if not self.is_chance:
            return InputError(f"no card is due{where}, as {self._waiting_for()}")
        return InputError(
            f"{CARD_NAMES[card]} cannot come next{where}: it is already showing, "
            "or is not in this deck or stock"
        )

    def _waiting_for(self) -> str:
        if self.is_over:
            return "play is over"
        return (
            "a card is due: see outcomes()" if self.is_chance else f"seat {self.to_act} is to act"
        )

    def _cards(self, mask: int) -> tuple[str, ...]:
        return tuple(CARD_NAMES[card] for card in cards_in(int(mask)))

    def _by_seat(self, field: str) -> tuple[Any, ...]:
        return tuple(self._position[field].tolist()[: self.rules.num_players])

    def _seat(self, field: str) -> int | None:
        seat = int(self._position[field])
        return None if seat == NOBODY else seat

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BaseTable) and self._data == other._data

    def __hash__(self) -> int:
        return hash(self._data)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[type[Self], tuple[bytes]]:
        return type(self), (self._data,)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"a {type(self).__name__} is immutable")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"a {type(self).__name__} is immutable")


class BaseTables(Generic[RulesT, TableT]):
    """The batch form of a table: each property is a fresh array with a row for each table.

    Where a table has None for a seat, this has -1.
    """

    _table: type[TableT]

    def __init__(self, positions: Records, threads: int = 1, rules: RulesT | None = None) -> None:
        """Internal: use `of`. `positions` must be nobody else's array."""
        self._positions, self.threads = positions, threads
        if rules is not None:
            self.rules = rules

    @classmethod
    def of(cls, tables: Iterable[TableT], threads: int = 1) -> Self:
        """Batch some tables that share their rules. `threads` share the heavier work."""
        tables = list(tables)
        if not all(isinstance(table, cls._table) for table in tables):
            raise InputError(f"{cls.__name__} takes nothing but {cls._table.__name__} objects")
        packed, engine = {table._packed_rules for table in tables}, cls._table._engine
        if len(packed) != 1:
            raise InputError("a batch needs at least one table, and the same rules at each")
        data = bytearray().join(table._data for table in tables)
        threads = whole_number("threads", threads, 1, MAX_THREADS)
        return cls(np.frombuffer(data, engine.position), threads, engine.unpack_rules(*packed))

    @classmethod
    def join(cls, batches: Iterable[Self]) -> Self:
        """Several batches that share their rules, one after another."""
        batches = list(batches)
        if not all(isinstance(each, cls) for each in batches):
            raise InputError(f"join takes nothing but {cls.__name__} objects")
        if len({each.rules for each in batches}) != 1:
            raise InputError("join needs at least one batch, and the same rules in each")
        record = batches[0]._positions.dtype  # As bytes, or NumPy copies field by field.
        parts = [each._positions.view(f"V{record.itemsize}") for each in batches]
        return batches[0]._holding(np.concatenate(parts).view(record))

    @classmethod
    def start(cls, rules: RulesT, count: int) -> Self:  # type: ignore[misc]
        """So many tables at which the first card is due. `sample` turns it."""
        first = cls.of([cast(Any, cls._table).start(rules)])
        return first[np.zeros(whole_number("count", count, 1, MAX_TABLES), np.int64)]

    def __len__(self) -> int:
        return len(self._positions)

    @overload
    def __getitem__(self, index: int | np.integer) -> TableT: ...

    @overload
    def __getitem__(self, index: slice | list[int] | list[bool] | Ints | Flags) -> Self: ...

    def __getitem__(self, index: Any) -> TableT | Self:
        """An integer gives one table. A slice, flags or indices give a batch."""
        if not isinstance(index, slice) and np.ndim(index) == 0:
            return self._table(self._positions[operator.index(index)].tobytes())
        rows = np.arange(len(self))[index]
        if rows.ndim != 1:
            raise IndexError(f"give a slice, or one row of flags or indices, not {quoted(index)}")
        return self._holding(self._positions.take(rows))

    def __iter__(self) -> Iterator[TableT]:
        return (self._table(position.tobytes()) for position in self._positions)

    @functools.cached_property
    def rules(self) -> RulesT:
        # Training may mix table sizes, and the largest has room for the rest.
        packed = self._positions["rules"]
        rules: RulesT = self._engine.unpack_rules(packed[packed["num_players"].argmax()].tobytes())
        return rules

    @property
    def to_act(self) -> Ints:
        return self._column("to_act")

    @property
    def is_over(self) -> Flags:
        over: Flags = self._positions["phase"] == self._engine.kernel.OVER
        return over

    @property
    def is_chance(self) -> Flags:
        chance: Flags = (self._positions["to_act"] == NOBODY) & ~self.is_over
        return chance

    @property
    def unseen(self) -> Flags:
        """By card, at 13 × suit + rank."""
        return bits_of(self._positions["unseen"], NUM_CARDS)

    @property
    def action_mask(self) -> Masks:
        masks = np.empty((len(self), self.rules.num_actions), np.int8)
        self._engine.batch.action_masks(self._positions, masks)
        return masks

    @property
    def results(self) -> Floats:
        """By seat; NaN until the episode is over."""
        results = np.full((len(self), self.rules.num_players), np.nan)
        over = np.flatnonzero(self.is_over)
        finished = np.zeros((len(over), self.rules.num_players))
        self._engine.batch.results(self._positions, over, finished)
        results[over] = finished
        return results

    def after(self, actions: ArrayLike) -> Self:
        """The tables once the seat to act at each plays its action. A card may then be due."""
        actions = check_actions(actions, len(self), self.rules.num_actions)
        after = np.empty_like(self._positions)
        if (row := self._engine.batch.after(self._positions, actions, after)) >= 0:
            raise self[row]._refuse_action(int(actions[row]), f" at table {row}")
        return self._holding(after)

    def outcomes(self) -> Floats:
        """By card: the chance that it comes next. A row is zero unless a card is due."""
        sets = np.empty(len(self), np.int64)
        self._engine.batch.next_cards(self._positions, sets)
        possible = bits_of(sets, NUM_CARDS)
        chances: Floats = possible / np.maximum(possible.sum(axis=1, keepdims=True), 1)
        return chances

    def after_card(self, cards: ArrayLike) -> Self:
        """The tables if the card that is due at each is this one, at 13 × suit + rank."""
        cards = check_integers(cards, len(self), NUM_CARDS, "card")
        after = np.empty_like(self._positions)
        if (row := self._engine.batch.after_card(self._positions, cards, after)) >= 0:
            raise self[row]._refuse_card(int(cards[row]), f" at table {row}")
        return self._holding(after)

    def sample(self, seed: int | None = 0) -> Self:
        """The tables once random cards are turned, until someone is to act or play is over.

        A draw depends on the seed, the row and the cards seen, so one seed serves a whole rollout.
        """
        after = np.empty_like(self._positions)
        self._engine.batch.sample(self._positions, streams(seed, Purpose.SEARCH, 1)[0], after)
        return self._holding(after)

    def observe(
        self, observation: str | Layout = "cards", seat: ArrayLike | None = None
    ) -> Observations:
        """What an environment would show a seat, or one for each table: by default, that to act."""
        if not isinstance(observation, Layout):
            observation = self._engine.find_layout(observation, self.rules)
        if seat is None:
            observers = np.maximum(self.to_act, 0)
        else:
            seats = seat if np.ndim(seat) else np.full(len(self), seat)
            observers = check_integers(seats, len(self), self.rules.num_players, "seat")
        return observation.encode(self._positions, observers, self.rules, self.threads)[0]

    def nearest_legal(self, actions: ArrayLike) -> Ints:
        """What `illegal_action="nearest"` would play for these actions."""
        actions = check_actions(actions, len(self), self.rules.num_actions)
        self._engine.batch.nearest_legal(self._positions, np.arange(len(self)), actions, actions)
        return actions

    def records(self) -> Records:
        """A copy of the positions, for the compiled engine."""
        return self._positions.take(np.arange(len(self)))  # Many times as fast as copy().

    @property
    def _engine(self) -> Engine:
        return self._table._engine

    def _holding(self, positions: Records) -> Self:
        return type(self)(positions, self.threads, self.rules)

    def _column(self, field: str) -> Ints:
        return self._positions[field].astype(np.int64)

    def _by_seat(self, field: str) -> Ints:
        return self._positions[field][:, : self.rules.num_players].astype(np.int64)


def bits_of(masks: Ints, count: int) -> Flags:
    """The lowest `count` bits of each mask."""
    bits: Flags = (masks[:, None] >> np.arange(count)) & 1 == 1
    return bits
