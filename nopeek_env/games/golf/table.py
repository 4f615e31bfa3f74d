"""Public Golf positions, one or many: what a bot decides from. They hold no face-down card."""

import dataclasses
import functools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from nopeek_env.core.arrays import NOBODY, Flags, Float32s, Floats, Ints, Masks, Records
from nopeek_env.core.cards import CARD_NAMES, NUM_RANKS, cards_in
from nopeek_env.core.errors import InputError
from nopeek_env.games.golf.engine import dealing, expectation
from nopeek_env.games.golf.engine.position import (
    NUM_ACTIONS,
    OPENING,
    OVER,
    POINTS,
    POSITION,
    SLOTS,
)
from nopeek_env.games.golf.observation import find_layout
from nopeek_env.games.golf.rules import FIELDS, GolfAction, GolfRules

_rules_from = functools.lru_cache(maxsize=256)(GolfRules)


def _rules_of(position: Any) -> GolfRules:
    return _rules_from(*(position[name].item() for name in FIELDS))


def _name(card: int) -> str | None:
    return CARD_NAMES[card] if card >= 0 else None


def _ranks(cards: Any) -> Ints:
    return np.where(cards < 0, -1, cards % NUM_RANKS).astype(np.int64)


@dataclasses.dataclass(frozen=True, repr=False)
class GolfTable:
    """An immutable snapshot of all that is public. Take one from `env.unwrapped.table`.

    Tuples run by seat. Equal positions are equal, hash alike and pickle to the same bytes.
    """

    _data: bytes

    def __post_init__(self) -> None:
        if not isinstance(self._data, bytes) or len(self._data) != POSITION.itemsize:
            raise TypeError("take a GolfTable from env.unwrapped.table")

    @property
    def rules(self) -> GolfRules:
        return _rules_of(self._position)

    @property
    def grids(self) -> tuple[tuple[str | None, ...], ...]:
        """Each seat's top row and then its bottom row, with None for a face-down card."""
        return tuple(tuple(map(_name, grid)) for grid in self._by_seat("grids"))

    @property
    def held(self) -> str | None:
        """The card just drawn or taken. It will lie face up before anyone else acts."""
        return _name(self._number("held"))

    @property
    def discards(self) -> tuple[str, ...]:
        """The discard pile, top card last."""
        return tuple(CARD_NAMES[card] for card in self._position["discards"].tolist() if card >= 0)

    @property
    def unseen(self) -> tuple[str, ...]:
        """The cards not yet seen this hole. Any face-down card of a grid is any of them."""
        return tuple(CARD_NAMES[card] for card in cards_in(self._number("unseen")))

    @property
    def restocked(self) -> tuple[str, ...]:
        """The cards in a remade stock, in deck order; empty until the first stock runs out."""
        return tuple(CARD_NAMES[card] for card in cards_in(self._number("restocked")))

    @property
    def stock_left(self) -> int:
        return self._number("stock_left")

    @property
    def to_act(self) -> int | None:
        return self._seat("to_act")

    @property
    def first_seat(self) -> int:
        """Who plays first this hole: the seat on the dealer's left."""
        return self._number("first_seat")

    @property
    def went_out(self) -> int | None:
        """The first seat to have six cards up."""
        return self._seat("went_out")

    @property
    def turns(self) -> int:
        """Turns finished this hole, by all players together."""
        return self._number("turns")

    @property
    def holes_played(self) -> int:
        return self._number("holes_played")

    @property
    def scores(self) -> tuple[int, ...]:
        """The scores of the last finished hole; zeros until there is one."""
        return self._by_seat("scores")

    @property
    def totals(self) -> tuple[int, ...]:
        return self._by_seat("totals")

    @property
    def expected_scores(self) -> tuple[float, ...]:
        """What each grid would average if this hole ended now."""
        return tuple(GolfTables.of([self]).expected_scores[0].tolist())

    @property
    def is_opening(self) -> bool:
        """True while the players turn up their first two cards."""
        return self._number("phase") == OPENING

    @property
    def is_over(self) -> bool:
        return self._number("phase") == OVER

    @property
    def winners(self) -> tuple[int, ...]:
        """The seats with the lowest total, once the game is over."""
        if not self.is_over:
            raise InputError("the game is not over, so it has no winners yet")
        totals = self.totals
        return tuple(seat for seat, total in enumerate(totals) if total == min(totals))

    @property
    def legal_actions(self) -> tuple[GolfAction, ...]:
        """In ascending order; empty unless a seat is to act."""
        mask = GolfTables.of([self]).action_mask[0]
        return tuple(map(GolfAction, np.flatnonzero(mask).tolist()))

    @property
    def _position(self) -> Any:
        return np.frombuffer(self._data, POSITION)[0]

    def _number(self, field: str) -> int:
        return int(self._position[field])

    def _seat(self, field: str) -> int | None:
        return None if self._number(field) == NOBODY else self._number(field)

    def _by_seat(self, field: str) -> tuple[Any, ...]:
        return tuple(self._position[field].tolist()[: self._number("num_players")])

    def __repr__(self) -> str:
        grids = " | ".join(" ".join(card or "??" for card in grid) for grid in self.grids)
        top = self.discards[-1] if self.discards else None
        return f"<GolfTable {grids}; discard {top}, held {self.held}, to_act {self.to_act}>"


class GolfTables:
    """The batch form of `GolfTable`: each property is an array with a row for each table.

    Suits never matter, so a card is its rank: 0 for a deuce to 12 for an ace, and -1 for a
    face-down card or none. "Own" means of the seat to act.
    """

    POINTS = tuple(POINTS.tolist())  # By rank.

    def __init__(self, positions: Records) -> None:
        """Internal: use `GolfTables.of`. `positions` must be nobody else's array."""
        self._positions = positions

    @classmethod
    def of(cls, tables: Iterable[GolfTable]) -> "GolfTables":
        """Batch some tables that share their rules."""
        tables = list(tables)
        if not all(isinstance(table, GolfTable) for table in tables):
            raise InputError("a batch of Golf tables takes nothing but GolfTable objects")
        batch = cls(np.frombuffer(bytearray().join(table._data for table in tables), POSITION))
        if len(batch) != 1 and len({table.rules for table in batch}) != 1:
            raise InputError("a batch needs at least one table, and the same rules at each")
        return batch

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: int) -> GolfTable:
        return GolfTable(self._positions[index].tobytes())

    def __iter__(self) -> Iterator[GolfTable]:
        return map(self.__getitem__, range(len(self)))

    @functools.cached_property
    def rules(self) -> GolfRules:
        return _rules_of(self._positions[0])

    @property
    def to_act(self) -> Ints:
        return self._positions["to_act"].astype(np.int64)

    @property
    def went_out(self) -> Ints:
        return self._positions["went_out"].astype(np.int64)

    @property
    def is_opening(self) -> Flags:
        opening: Flags = self._positions["phase"] == OPENING
        return opening

    @property
    def action_mask(self) -> Masks:
        masks = np.empty((len(self), NUM_ACTIONS), np.int8)
        dealing.action_masks(self._positions, masks)
        return masks

    @property
    def grids(self) -> Ints:
        """By seat and slot."""
        return _ranks(self._positions["grids"][:, : self.rules.num_players])

    @property
    def own_grid(self) -> Ints:
        return _ranks(self._positions["grids"][np.arange(len(self)), np.maximum(self.to_act, 0)])

    @property
    def held(self) -> Ints:
        return _ranks(self._positions["held"])

    @property
    def top_discard(self) -> Ints:
        depths = self._positions["num_discards"] - 1
        return _ranks(self._positions["discards"][np.arange(len(self)), depths])

    @property
    def stock_odds(self) -> Floats:
        """The chance that the top of the stock has each rank."""
        return self._filled(expectation.stock_odds, NUM_RANKS)

    @property
    def expected_scores(self) -> Floats:
        """By seat: what each grid would average if this hole ended now."""
        return self._filled(expectation.expected_scores, self.rules.num_players)

    @property
    def gains(self) -> Floats:
        """By rank and slot: how far such a card, put there, would lower the own expected score."""
        return self._filled(expectation.swap_gains, NUM_RANKS, SLOTS)

    def observe(self, observation: str = "cards") -> Float32s:
        """What an environment would show the seat to act."""
        observers = np.maximum(self.to_act, 0)
        return find_layout(observation).encode(self._positions, observers, self.rules)[0]

    def records(self) -> Records:
        """A copy of the positions, for the compiled engine."""
        return self._positions.copy()

    def _filled(self, fill: Any, *shape: int) -> Floats:
        values = np.empty((len(self), *shape))
        fill(self._positions, values)
        return values
