"""One public position: what a bot decides from, and what a search steps through."""

import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any, Self

from nopeek_env.core.cards import CARD_NAMES, cards_in, parse_card, parse_cards
from nopeek_env.core.dealer import RUN_OUTS
from nopeek_env.core.engine.arrays import NO_CARD, Record
from nopeek_env.core.engine.batch_kernel import batched
from nopeek_env.core.errors import whole_number
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.core.tables import BaseTable, Engine
from nopeek_env.games.no_peek.engine import kernel, table_stakes
from nopeek_env.games.no_peek.engine.position import BETTING, POSITION, TURNING
from nopeek_env.games.no_peek.evaluation import estimate_equity
from nopeek_env.games.no_peek.observation import find_layout
from nopeek_env.games.no_peek.rules import Action, Rules
from nopeek_env.games.no_peek.rules_record import blank_positions, unpack_rules


class Table(BaseTable[Rules]):
    """An immutable snapshot of all that is public. It holds no face-down card."""

    __slots__ = ()
    _engine = Engine(
        POSITION,
        kernel,
        batched(kernel),
        Action,
        Action.CHECK,
        blank_positions,
        unpack_rules,
        find_layout,
    )
    _FACTS = (
        *("to_act", "legal_actions", "costs", "to_call", "pot", "committed", "stacks"),
        *("showing", "strengths", "cards_left", "up_card", "unseen", "stock_left"),
        *("leader", "hand_to_beat", "turner"),
        *("live", "folded", "yet_to_act", "has_acted", "bets_left", "min_wager", "tie_order"),
    )

    @classmethod
    def start(
        cls, rules: Rules, stacks: Sequence[int] | None = None, in_session: bool = False
    ) -> Self:
        """The antes are in, and the first card is due. `stacks` are by seat.

        In a session, they may be too short for anyone to bet.
        """
        positions = blank_positions(rules)
        if stacks is not None:
            checked = rules.check_stacks(stacks, in_session)
            positions["stacks"][0, : len(checked)] = checked
        kernel.start_hand(positions[0])
        return cls(positions.tobytes())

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
    def has_acted(self) -> tuple[bool, ...] | None:
        """In this round, which decides who may raise a short all-in; None without a stack."""
        return self._seats("acted") if self.rules.stack else None

    @property
    def tie_order(self) -> tuple[int, ...]:
        """Of equal hands, the one with the lowest number got there first."""
        return self._by_seat("tie_order")

    @property
    def committed(self) -> tuple[int, ...]:
        return self._by_seat("committed")

    @property
    def pot(self) -> int:
        return int(self._position["pot"])

    @property
    def stacks(self) -> tuple[int, ...] | None:
        """What each seat started the hand with; None without a stack."""
        return self._by_seat("stacks") if self.rules.stack else None

    @property
    def behind(self) -> tuple[float, ...]:
        """The whole chips that each seat has not put in; infinite without a stack."""
        stacks = self.stacks or [math.inf] * self.rules.num_players
        return tuple(map(operator.sub, stacks, self.committed))

    @property
    def pots(self) -> tuple[tuple[int, tuple[int, ...]], ...]:
        """Each pot's chips and its contenders, the main pot first.

        A bet that some have yet to call makes a pot of its own.
        """
        pots, ceiling = [], 0
        while ceiling < self._position["stake"]:
            ceiling, chips, seats = table_stakes.pot_above(self._position, ceiling, False)
            pots.append((chips, tuple(cards_in(seats))))
        return tuple(pots)

    @property
    def costs(self) -> dict[int, int]:
        """The chips that each legal action puts in."""
        return {action: kernel.cost(self._position, int(action)) for action in self.legal_actions}

    @property
    def leader(self) -> int | None:
        return self._seat("leader")

    @property
    def leaders(self) -> tuple[int, ...]:
        """The seats that share the lead, or the main pot once the hand is over."""
        seats = kernel.leaders(self._position)
        return tuple(cards_in(seats or (int(self._position["live"]) if self.is_over else 0)))

    @property
    def hand_to_beat(self) -> int:
        """The strength that a challenger must exceed: the leader's, or the up-card's."""
        return int(kernel.hand_to_beat(self._position))

    @property
    def up_card_stands(self) -> bool:
        """True from when the up-card is turned until it is beaten."""
        return bool(self._position["up_strength"])

    @property
    def challenger(self) -> int | None:
        """The seat whose card is due."""
        return self.turner if self._position["phase"] == TURNING else None

    @property
    def turner(self) -> int:
        """The seat that is turning cards, or last did."""
        return int(self._position["turner"])

    @property
    def to_call(self) -> int:
        """What a call costs the seat to act."""
        seat = self.to_act
        return 0 if seat is None else int(kernel.price(self._position, seat))

    @property
    def bets_left(self) -> int:
        """How many more bets and raises this round allows."""
        return int(kernel.bets_left(self._position))

    @property
    def min_wager(self) -> int:
        """The least that a full bet or raise adds."""
        if self.rules.stack:
            return int(self._position["last_full_wager"])
        return self.rules.bet_sizes[int(self._position["min_size"])]

    def equity(self, run_outs: int = RUN_OUTS, seed: int | None = 0) -> tuple[float, ...]:
        """Each seat's equity: exact where `run_outs` deals cover every case, else sampled."""
        seeds = streams(seed, Purpose.EQUITY, 1)
        shares, _ = estimate_equity(self.records(), self.rules.num_players, run_outs, seeds)
        return tuple(shares[0].tolist())

    @staticmethod
    def _restore(position: Record, seats: int, facts: Mapping[str, Any]) -> None:
        rules = position["rules"]
        if rules["up_card"]:
            kernel.turn_card(position, parse_card(facts["up_card"]))
        for seat, cards in zip(range(seats), facts["showing"], strict=True):
            for card in parse_cards(cards):
                if not position["unseen"] >> card & 1:
                    raise ValueError(f"{CARD_NAMES[card]} is repeated, or is not in the deck")
                kernel.show_card(position, seat, card)
        # Who drew the last bonus cards depends on the order of play, which is not known here.
        left, most = position["cards_left"][:seats], int(rules["cards_per_player"])
        left[:] = [whole_number("cards_left", each, 0, most) for each in facts["cards_left"]]
        position["exhausted"] = sum(1 << seat for seat in range(seats) if not left[seat])
        if left.sum() + position["stock_left"] != int(position["unseen"]).bit_count():
            raise ValueError("cards_left does not fit the cards that are showing")
        for name in ("to_act", "turner", *["leader"] * (facts["leader"] is not None)):
            position[name] = whole_number(name, facts[name], 0, seats - 1)
        for name in ("committed", "tie_order", *["stacks"] * bool(rules["stack"])):
            position[name][:seats] = [whole_number(name, each, 0, 2**30) for each in facts[name]]
        sets = {"live": "live", "folded": "folded", "yet_to_act": "yet_to_act"}
        for field, name in (sets | ({"acted": "has_acted"} if rules["stack"] else {})).items():
            position[field] = sum(1 << seat for seat in range(seats) if facts[name][seat])
        most_bets = int(rules["max_raises"]) + 1
        position["bets"] = most_bets - whole_number("bets_left", facts["bets_left"], 0, most_bets)
        if rules["stack"]:
            position["last_full_wager"] = whole_number("min_wager", facts["min_wager"], 1, 2**30)
        else:
            position["min_size"] = rules["bet_sizes"].tolist().index(facts["min_wager"])
        position["pot"], position["stake"] = (
            position["committed"].sum(),
            position["committed"].max(),
        )
        position["phase"], position["up_strength"] = BETTING, 0

    def _seats(self, field: str) -> tuple[bool, ...]:
        seats = int(self._position[field])
        return tuple(seats >> seat & 1 == 1 for seat in range(self.rules.num_players))

    def __repr__(self) -> str:
        hands = " | ".join(
            (" ".join(cards) or "-") + ("" if live else " (out)")
            for cards, live in zip(self.showing, self.live, strict=True)
        )
        return f"<Table {hands}; pot {self.pot}, to_act {self.to_act}, to_call {self.to_call}>"
