"""Public Golf positions, one or many: what a bot decides from. They hold no face-down card."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np

from nopeek_env.core.cards import (
    CARD_NAMES,
    NUM_CARDS,
    NUM_RANKS,
    card_mask,
    parse_card,
    parse_cards,
)
from nopeek_env.core.engine.arrays import Flags, Floats, Ints, Record, Records
from nopeek_env.core.engine.batch_kernel import batched
from nopeek_env.core.errors import InputError, whole_number
from nopeek_env.core.tables import BaseTable, BaseTables, Engine
from nopeek_env.games.golf.engine import expectation, kernel
from nopeek_env.games.golf.engine.position import (
    DRAWING,
    DREW_STOCK,
    OPENING,
    POINTS,
    POSITION,
    SLOTS,
    TOOK_DISCARD,
)
from nopeek_env.games.golf.observation import find_layout
from nopeek_env.games.golf.rules import GolfAction, GolfRules, blank_position, unpack_rules


def _name(card: int) -> str | None:
    return CARD_NAMES[card] if card >= 0 else None


def _card(name: str | None) -> int:
    return -1 if name is None else parse_card(name)


def _ranks(cards: Ints) -> Ints:
    return np.where(cards < 0, -1, cards % NUM_RANKS).astype(np.int64)


class GolfTable(BaseTable[GolfRules]):
    """An immutable snapshot of all that is public. Take one from `env.unwrapped.table`."""

    __slots__ = ()
    _engine = Engine(
        POSITION,
        kernel,
        batched(kernel),
        GolfAction,
        GolfAction.DRAW_STOCK,
        blank_position,
        unpack_rules,
        find_layout,
    )
    _FACTS = (
        *("to_act", "legal_actions", "is_opening", "grids", "held", "discards", "stock_left"),
        *("unseen", "restocked", "first_seat", "went_out", "turns", "holes_played"),
        *("scores", "totals", "scored_grids"),
    )

    @classmethod
    def start(cls, rules: GolfRules) -> Self:
        """The table before any card is turned."""
        positions = blank_position(rules)
        kernel.start_hand(positions[0])
        return cls(positions.tobytes())

    @property
    def grids(self) -> tuple[tuple[str | None, ...], ...]:
        """Each seat's top row and then its bottom row, with None for a face-down card."""
        return tuple(tuple(map(_name, grid)) for grid in self._by_seat("grids"))

    @property
    def scored_grids(self) -> tuple[tuple[str | None, ...], ...]:
        """How the last finished hole's cards lay; all None until there is one."""
        return tuple(tuple(map(_name, grid)) for grid in self._by_seat("scored_grids"))

    @property
    def held(self) -> str | None:
        """The card just drawn or taken. It will lie face up before anyone else acts."""
        return _name(self._number("held"))

    @property
    def discards(self) -> tuple[str, ...]:
        """The discard pile, top card last."""
        return tuple(CARD_NAMES[card] for card in self._position["discards"].tolist() if card >= 0)

    @property
    def restocked(self) -> tuple[str, ...]:
        """The cards in a remade stock, in deck order; empty until the first stock runs out."""
        return self._cards(self._position["restocked"])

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
    def winners(self) -> tuple[int, ...]:
        """The seats with the lowest total, once the game is over."""
        if not self.is_over:
            raise InputError("the game is not over, so it has no winners yet")
        totals = self.totals
        return tuple(seat for seat, total in enumerate(totals) if total == min(totals))

    @staticmethod
    def _restore(position: Record, seats: int, facts: Mapping[str, Any]) -> None:
        for name in ("grids", "scored_grids"):
            position[name][:seats] = [list(map(_card, grid)) for grid in facts[name]]
        for name in ("unseen", "restocked"):
            position[name] = card_mask(parse_cards(facts[name]))
        for name in ("scores", "totals"):
            position[name][:seats] = facts[name]
        for name in ("stock_left", "turns", "holes_played"):
            position[name] = whole_number(name, facts[name], 0, 2**15 - 1)
        for name in ("to_act", "first_seat", *["went_out"] * (facts["went_out"] is not None)):
            position[name] = whole_number(name, facts[name], 0, seats - 1)
        discards = parse_cards(facts["discards"])
        position["num_discards"] = whole_number("the discards", len(discards), 0, NUM_CARDS - 1)
        position["discards"][: len(discards)], position["held"] = discards, _card(facts["held"])
        if facts["held"] is None:
            position["phase"] = OPENING if facts["is_opening"] else DRAWING
        else:
            may_discard = GolfAction.DISCARD in facts["legal_actions"]
            position["phase"] = DREW_STOCK if may_discard else TOOK_DISCARD

    def _number(self, field: str) -> int:
        return int(self._position[field])

    def __repr__(self) -> str:
        grids = " | ".join(" ".join(card or "??" for card in grid) for grid in self.grids)
        top = self.discards[-1] if self.discards else None
        return f"<GolfTable {grids}; discard {top}, held {self.held}, to_act {self.to_act}>"


class GolfTables(BaseTables[GolfRules, GolfTable]):
    """The batch form of `GolfTable`: each property is an array with a row for each table.

    Suits never matter, so a card is its rank: 0 for a deuce to 12 for an ace, and -1 for a
    face-down card or none. "Own" means of the seat to act.
    """

    _table = GolfTable
    POINTS: tuple[int, ...] = tuple(POINTS.tolist())  # By rank.

    @property
    def went_out(self) -> Ints:
        return self._column("went_out")

    @property
    def is_opening(self) -> Flags:
        opening: Flags = self._positions["phase"] == OPENING
        return opening

    @property
    def grids(self) -> Ints:
        """By seat and slot."""
        return _ranks(self._by_seat("grids"))

    @property
    def scored_grids(self) -> Ints:
        return _ranks(self._by_seat("scored_grids"))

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

    def _filled(self, fill: Callable[[Records, Floats], None], *shape: int) -> Floats:
        values = np.empty((len(self), *shape))
        fill(self._positions, values)
        return values
