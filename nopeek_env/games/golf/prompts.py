"""Golf as a person plays it: the questions, the advice and the score."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence

from rich.text import Text

from nopeek_env.core.display.terminal import coloured
from nopeek_env.core.display.words import card_symbol
from nopeek_env.core.prompts import Happening, Prompts
from nopeek_env.games.golf import render
from nopeek_env.games.golf.dealer import GolfDealer
from nopeek_env.games.golf.engine.position import SLOTS
from nopeek_env.games.golf.rules import ACTION_NAMES, GolfAction, GolfRules
from nopeek_env.games.golf.table import GolfTable

_INTRODUCTION = """\
Six-Card Golf: the lowest total wins. Nobody sees a face-down card.
Ace 1, two -2, three to ten face value, jack and queen 10, king 0. A column of equal ranks is 0.
Your cards are 1 2 3 in the top row and 4 5 6 below. Getting all six up ends the hole."""
_ANSWERS: dict[int, tuple[str, ...]] = {
    GolfAction.DRAW_STOCK: ("s", "stock", "draw"),
    GolfAction.TAKE_DISCARD: ("t", "take"),
    GolfAction.DISCARD: ("d", "discard"),
    **{slot: (str(slot + 1), ACTION_NAMES[slot]) for slot in range(SLOTS)},
}


class GolfPrompts(Prompts[GolfRules, GolfTable, GolfDealer]):
    hand = "hole"
    lowest_wins = True
    adviser_seed = 0

    def limit(self, rules: GolfRules, hands: int | None) -> tuple[GolfRules, int]:
        """A person plays one game."""
        rules = rules if hands is None else dataclasses.replace(rules, holes=hands)
        return rules, rules.holes

    def table_after_move(self, dealer: GolfDealer) -> GolfTable:
        return render.table_after_move(dealer, 0)

    def introduction(self, rules: GolfRules) -> str:
        return _INTRODUCTION

    def narration(self, moves: Sequence[Happening], names: Sequence[str]) -> Iterator[str]:
        for after, before, action in moves:
            if action is not None:
                yield render.describe_move(after, names, before.to_act, action)

    def frame(self, table: GolfTable, names: Sequence[str]) -> Text | None:
        return None if table.held else coloured(render.text(table, names) + "\n")

    def question(self, table: GolfTable) -> tuple[str, dict[str, int]]:
        legal = table.legal_actions
        if table.is_opening:
            choices = f"Turn up [{' '.join(str(slot + 1) for slot in legal)}]"
        elif table.held is None:
            choices = f"Draw from the [s]tock, [t]ake the {card_symbol(table.discards[-1])}"
        else:
            choices = f"Swap the {card_symbol(table.held)} for [1-{SLOTS}]"
            if GolfAction.DISCARD in legal:
                choices += ", [d]iscard it"
        return choices, {typed: action for action in legal for typed in _ANSWERS[action]}

    def advice(self, table: GolfTable, action: int) -> str:
        if action < SLOTS:
            return f"{'turn up' if table.is_opening else 'swap it for'} card {action + 1}"
        return ("draw from the stock", "take the discard", "discard it")[action - SLOTS]

    def winnings(self, dealer: GolfDealer, seat: int) -> dict[str, float]:
        return {"points": dealer.table(0).scores[seat]}

    def score(self, totals: Mapping[str, float]) -> dict[str, float]:
        return {"points": totals.get("points", 0)}
