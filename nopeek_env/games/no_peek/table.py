"""One public position: what a bot decides from, and what a search steps through."""

from typing import Any, NoReturn

import numpy as np

from nopeek_env.core.actions import check_action, illegal_action
from nopeek_env.core.arrays import NO_CARD, NOBODY, Record, Records
from nopeek_env.core.cards import CARD_NAMES, cards_in, parse_card
from nopeek_env.core.errors import InputError
from nopeek_env.games.no_peek.actions import Action, action_names
from nopeek_env.games.no_peek.engine import kernel
from nopeek_env.games.no_peek.engine.equity import RUN_OUTS
from nopeek_env.games.no_peek.engine.position import BETTING, OVER, POSITION, RULES, TURNING
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.rules_record import blank_positions, unpack_rules
from nopeek_env.games.no_peek.tables import Tables


class Table:
    """An immutable snapshot of all that is public. It holds no face-down card.

    Tuples run by seat. Equal positions are equal, hash alike and pickle to the same bytes.
    """

    __slots__ = ("_data", "_position")
    _data: bytes
    _position: Record

    def __init__(self, data: bytes) -> None:
        """Internal: take a table from an environment, or from `Table.start`."""
        if not isinstance(data, bytes) or len(data) != POSITION.itemsize:
            raise TypeError("take a Table from env.unwrapped.table, or from Table.start(rules)")
        object.__setattr__(self, "_data", data)
        object.__setattr__(self, "_position", np.frombuffer(data, POSITION)[0])

    @classmethod
    def start(cls, rules: Rules) -> "Table":
        """The antes are in, and the first card is due."""
        positions = blank_positions(rules, 1)
        kernel.start_hand(positions[0])
        return cls(positions.tobytes())

    @property
    def rules(self) -> Rules:
        return unpack_rules(self._data[: RULES.itemsize])

    @property
    def showing(self) -> tuple[tuple[str, ...], ...]:
        """Each seat's cards in turning order. They stay known once the seat is out."""
        place = self._position["place"].tolist()
        return tuple(
            tuple(CARD_NAMES[card] for card in sorted(cards_in(cards), key=place.__getitem__))
            for cards in self._by_seat("showing")
        )

    @property
    def strengths(self) -> tuple[int, ...]:
        """`hand_strength` of each seat's showing cards."""
        return self._by_seat("strength")

    @property
    def cards_left(self) -> tuple[int, ...]:
        return self._by_seat("cards_left")

    @property
    def unseen(self) -> tuple[str, ...]:
        """The cards not yet turned, in deck order. Any face-down card is any of them."""
        return tuple(CARD_NAMES[card] for card in cards_in(int(self._position["unseen"])))

    @property
    def stock_left(self) -> int:
        return int(self._position["stock_left"])

    @property
    def up_card(self) -> str | None:
        card = self._position["up_card"]
        return None if card == NO_CARD else CARD_NAMES[int(card)]

    @property
    def live(self) -> tuple[bool, ...]:
        return self._seats("live")

    @property
    def folded(self) -> tuple[bool, ...]:
        """A seat that is neither live nor folded ran out of cards."""
        return self._seats("folded")

    @property
    def yet_to_act(self) -> tuple[bool, ...]:
        return self._seats("yet_to_act")

    @property
    def committed(self) -> tuple[int, ...]:
        return self._by_seat("committed")

    @property
    def pot(self) -> int:
        return int(self._position["pot"])

    @property
    def leader(self) -> int | None:
        return self._seat("leader")

    @property
    def turner(self) -> int:
        """The seat that is turning cards, or last did."""
        return int(self._position["turner"])

    @property
    def to_act(self) -> int | None:
        return self._seat("to_act")

    @property
    def to_call(self) -> int:
        """The price for the seat to act."""
        seat = self.to_act
        return 0 if seat is None else int(kernel.price(self._position, seat))

    @property
    def bets_left(self) -> int:
        """How many more bets and raises this round allows."""
        return int(kernel.bets_left(self._position))

    @property
    def is_over(self) -> bool:
        return bool(self._position["phase"] == OVER)

    @property
    def is_chance(self) -> bool:
        """True while a card is due. Only a search meets such a table."""
        return bool(self._position["phase"] <= TURNING)

    @property
    def results(self) -> tuple[float, ...]:
        """Chips won less chips put in, once the hand is over."""
        if not self.is_over:
            raise InputError("the hand is not over, so it has no results yet")
        return tuple(kernel.result(self._position, seat) for seat in range(self.rules.num_players))

    @property
    def legal_actions(self) -> tuple[int, ...]:
        """In ascending order; empty unless a seat is to act."""
        legal = kernel.legal_actions(self._position)
        return tuple(
            Action(action) if action <= Action.FOLD else action
            for action in range(legal.bit_length())
            if legal >> action & 1
        )

    def equity(self, run_outs: int = RUN_OUTS, seed: int | None = 0) -> tuple[float, ...]:
        """Each seat's equity: exact where `run_outs` deals cover every case, else sampled."""
        return tuple(Tables(self.records()).equity(run_outs, seed)[0].tolist())

    def after(self, action: int) -> "Table":
        """The table once the seat to act plays this. If the round ends, a card is then due."""
        action = check_action(action, self.rules.num_actions)
        if self._position["phase"] != BETTING:
            reason = "the hand is over" if self.is_over else "a card is due: see outcomes()"
            raise InputError(f"nobody is to act, as {reason}")
        if not kernel.legal_actions(self._position) >> action & 1:
            raise illegal_action(action, self.legal_actions, action_names(self.rules))
        positions = self.records()
        kernel.act(positions[0], action)
        return Table(positions.tobytes())

    def outcomes(self) -> tuple[tuple[str, float], ...]:
        """Each card that may come next, with its probability; empty unless a card is due."""
        cards = self.unseen if self.is_chance else ()
        return tuple((card, 1 / len(cards)) for card in cards)

    def after_card(self, card: str) -> "Table":
        """The table if the card that is due turns out to be this one."""
        number = parse_card(card)
        if not self.is_chance:
            reason = "the hand is over" if self.is_over else f"seat {self.to_act} is to act"
            raise InputError(f"no card is due, as {reason}")
        if not int(self._position["unseen"]) >> number & 1:
            raise InputError(f"{CARD_NAMES[number]} is already showing, or is not in this deck")
        positions = self.records()
        kernel.turn_card(positions[0], number)
        return Table(positions.tobytes())

    def records(self) -> Records:
        """A copy of the position, as the one record of an array for the compiled engine."""
        return np.frombuffer(bytearray(self._data), POSITION)

    def _by_seat(self, field: str) -> tuple[int, ...]:
        return tuple(self._position[field].tolist()[: self.rules.num_players])

    def _seats(self, field: str) -> tuple[bool, ...]:
        seats = int(self._position[field])
        return tuple(seats >> seat & 1 == 1 for seat in range(self.rules.num_players))

    def _seat(self, field: str) -> int | None:
        seat = int(self._position[field])
        return None if seat == NOBODY else seat

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and self._data == other._data

    def __hash__(self) -> int:
        return hash(self._data)

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (self._data,)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Table is immutable")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a Table is immutable")

    def __repr__(self) -> str:
        hands = " | ".join(
            (" ".join(cards) or "-") + ("" if live else " (out)")
            for cards, live in zip(self.showing, self.live, strict=True)
        )
        return f"<Table {hands}; pot {self.pot}, to_act {self.to_act}, to_call {self.to_call}>"
