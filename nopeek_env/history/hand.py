"""The record of one finished hand. It holds no card that was never turned."""

import dataclasses
import functools
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nopeek_env.core.cards import CARD_NAMES, NUM_CARDS
from nopeek_env.core.engine.arrays import NO_CARD, Ints, Records
from nopeek_env.core.engine.bits import count_bits, has_bit
from nopeek_env.core.engine.compiled import compiled
from nopeek_env.core.errors import InputError
from nopeek_env.games.no_peek.engine import kernel
from nopeek_env.games.no_peek.engine.position import BETTING, OVER, UP_CARD
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.rules_record import blank_positions
from nopeek_env.games.no_peek.steps import turn_cards
from nopeek_env.games.no_peek.table import Table

FORMAT_VERSION = 1
GAME = "no_peek"
# Left out where there is no stack, so that releases without table stakes can read the hand.
_STAKES_FIELDS = ("stack", "min_stack", "pot_bets", "all_in_bet")
_CARD_NUMBERS = {name: card for card, name in enumerate(CARD_NAMES)}


class Move(NamedTuple):
    table: Table  # Before it.
    seat: int
    action: int


@dataclasses.dataclass(frozen=True)
class Hand:
    """`players`, `cards`, `results` and `stacks` run by seat; `actions` are (seat, action)."""

    rules: Rules
    players: tuple[str, ...]
    up_card: str | None
    cards: tuple[tuple[str, ...], ...]
    actions: tuple[tuple[int, int], ...]
    results: tuple[float, ...]
    stacks: tuple[int, ...] | None = None  # At the start, if the rules have a stack.

    @classmethod
    def of(cls, table: Table, players: Iterable[str], actions: Iterable[int]) -> "Hand":
        """The record of a finished table, from the names by seat and every action in order."""
        rules, names, cards, results = table.rules, tuple(players), table.showing, table.results
        if len(names) != rules.num_players:
            raise InputError(f"got {len(names)} names for {rules.num_players} players")
        numbers = [int(action) for action in actions]
        outcome = rerun(rules, table.stacks, table.up_card, cards, numbers)
        if outcome is None or outcome[0] != table:
            raise InputError("these actions do not lead to this table")
        moves = tuple(zip(outcome[1], numbers, strict=True))
        return cls(rules, names, table.up_card, cards, moves, results, table.stacks)

    def moves(self) -> Iterator[Move]:
        """Each decision in order, with the public position at which it was made."""
        table = Table.start(self.rules, self.stacks, in_session=True)
        for seat, action in self.actions:
            for step in turn_cards(table, self.up_card, self.cards):
                table = step.after
            yield Move(table, seat, action)
            table = table.after(action)

    def to_line(self) -> str:
        """One line of a history file, with its newline. It is ASCII, whatever the names."""
        rules, names = _spelled_out(self.rules)
        document = {
            "version": FORMAT_VERSION,
            "game": GAME,
            "rules": rules,
            "players": self.players,
            **({"stacks": self.stacks} if self.stacks else {}),
            "up_card": self.up_card,
            "cards": self.cards,
            "actions": [(seat, names[action]) for seat, action in self.actions],
            "results": [int(chips) if chips == int(chips) else chips for chips in self.results],
        }
        return json.dumps(document, separators=(",", ":")) + "\n"


@functools.lru_cache(maxsize=64)
def _spelled_out(rules: Rules) -> tuple[dict[str, object], tuple[str, ...]]:
    fields = rules.as_dict().items()
    written = {name: value for name, value in fields if rules.stack or name not in _STAKES_FIELDS}
    written.pop("in_session", None)  # Every history is read as if it were.
    return written, rules.action_names


def rerun(
    rules: Rules,
    stacks: Sequence[int] | None,
    up_card: str | None,
    cards: Sequence[Sequence[str]],
    actions: Sequence[int],
) -> tuple[Table, list[int]] | None:
    """The final table and the seat behind each action; None unless they make one whole hand.

    It is one compiled call, for speed. `steps_of` is the slow way, which says what is wrong.
    """
    piles = np.full((rules.num_players, NUM_CARDS + 1), NO_CARD, np.int64)
    for seat, pile in enumerate(cards):
        piles[seat, : len(pile)] = [_CARD_NUMBERS[name] for name in pile]
    positions = blank_positions(rules)
    if stacks:
        positions["stacks"][0, : len(stacks)] = stacks
    seats = np.empty(len(actions), np.int64)
    first_card = NO_CARD if up_card is None else _CARD_NUMBERS[up_card]
    if _play_out(positions, first_card, piles, np.array(actions, np.int64), seats):
        return Table(positions.tobytes()), seats.tolist()
    return None


@compiled
def _play_out(positions: Records, up_card: int, piles: Ints, actions: Ints, seats: Ints) -> bool:
    position = positions[0]
    kernel.start_hand(position)
    if (position.phase == UP_CARD) != (up_card != NO_CARD):
        return False
    played = 0
    while position.phase != OVER:
        if position.phase == BETTING:
            if played == len(actions) or not 0 <= actions[played] < 63:
                return False
            if not has_bit(kernel.legal_actions(position), actions[played]):
                return False
            seats[played] = position.to_act
            kernel.act(position, actions[played])
            played += 1
            continue
        card = up_card
        if position.phase != UP_CARD:
            card = piles[position.turner, count_bits(position.showing[position.turner])]
        if card == NO_CARD or not has_bit(position.unseen, card):
            return False
        kernel.turn_card(position, card)
    for seat in range(len(piles)):
        if piles[seat, count_bits(position.showing[seat])] != NO_CARD:
            return False
    return played == len(actions) and (played > 0 or position.rules.stack > 0)
