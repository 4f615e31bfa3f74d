"""The record of one finished hand. It holds no card that was never turned."""

import dataclasses
import functools
import json
from collections.abc import Iterable
from typing import Any

from nopeek_env.core.errors import InputError
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.table import Table
from nopeek_env.history.rerun import rerun

FORMAT_VERSION = 1
GAME = "no_peek"
# Left out where there is no stack, so that releases without table stakes can read the hand.
_STAKES_FIELDS = ("stack", "min_stack", "pot_bets", "all_in_bet")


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
def _spelled_out(rules: Rules) -> tuple[dict[str, Any], tuple[str, ...]]:
    fields = rules.as_dict().items()
    written = {name: value for name, value in fields if rules.stack or name not in _STAKES_FIELDS}
    written.pop("in_session", None)  # Every history is read as if it were.
    return written, rules.action_names
