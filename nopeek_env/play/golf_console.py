"""Golf at a terminal's prompt."""

import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from rich.console import Console

from nopeek_env.bots.advisers import bot_name
from nopeek_env.bots.base import Bot
from nopeek_env.bots.loading import load_bot
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.core.terminal import choose, coloured, read_answer
from nopeek_env.core.words import YOU, card_symbol, display_names, printable
from nopeek_env.games.golf.dealer import GolfDealer
from nopeek_env.games.golf.engine.position import SLOTS
from nopeek_env.games.golf.render import describe_move, table_after_move, text
from nopeek_env.games.golf.rules import ACTION_NAMES, GolfAction, GolfRules
from nopeek_env.games.golf.table import GolfTable
from nopeek_env.play.live_game import ask_bot, fill_places

_HINT = -1
_RULES = """\
Six-Card Golf: the lowest total wins. Nobody sees a face-down card.
Ace 1, two -2, three to ten face value, jack and queen 10, king 0. A column of equal ranks is 0.
Your cards are 1 2 3 in the top row and 4 5 6 below. Getting all six up ends the hole."""
_WORDS = {
    GolfAction.DRAW_STOCK: ("s", "stock", "draw"),
    GolfAction.TAKE_DISCARD: ("t", "take"),
    GolfAction.DISCARD: ("d", "discard"),
} | {GolfAction(slot): (str(slot + 1), ACTION_NAMES[slot]) for slot in range(SLOTS)}


class GolfConsoleGame:
    """The person has seat 0, and `bots` fill the others in turn."""

    def __init__(
        self,
        rules: GolfRules,
        bots: Sequence[str],
        adviser: str,
        seed: int | None,
        console: Console,
    ) -> None:
        self._specs = [adviser, *fill_places(bots, rules.num_players, seated=True)]
        self._names = display_names([YOU, *map(bot_name, self._specs[1:])])
        self._console, self._dealer = console, GolfDealer(rules, 1)
        self._notes: list[str] = []
        self._notes_shown = 0
        seeds = streams(seed, Purpose.BOTS, rules.num_players).tolist()
        self._bots: list[Bot] = [
            load_bot(spec, each, "golf") for spec, each in zip(self._specs, seeds, strict=True)
        ]
        self._dealer.reset(seed)
        for seat in range(rules.num_players):  # A bot that cannot play these rules says so now.
            self._bot_action(seat)

    def run(self) -> None:
        """Play the game out, or until the person quits."""
        console = self._console
        console.print(_RULES)
        with contextlib.suppress(KeyboardInterrupt):
            while self._play_hole() and not self._table.is_over:
                if read_answer(console, "Enter for the next hole, or [q]uit:") is None:
                    break
        if not self._table.is_over:
            holes = self._table.holes_played
            totals = ", ".join(f"{each['name']} {each['points']}" for each in self._scores())
            console.print(f"\nStopped after {holes} finished hole{'s' * (holes != 1)}: {totals}")

    def summary(self) -> dict[str, Any]:
        return {"holes": self._table.holes_played, "scores": self._scores()}

    @property
    def _table(self) -> GolfTable:
        return self._dealer.table(0)

    def _scores(self) -> list[dict[str, Any]]:
        totals = zip(self._names, self._table.totals, strict=True)
        return [{"name": name, "points": points} for name, points in totals]

    def _play_hole(self) -> bool:
        """False if the person quits."""
        dealer, hole = self._dealer, self._table.holes_played
        while (seat := self._table.to_act) is not None and self._table.holes_played == hole:
            action = self._bot_action(seat) if seat else self._ask()
            if action is None:
                return False
            dealer.play(dealer.every_table, np.array([action]))
            move = describe_move(table_after_move(dealer, 0), self._names[seat], action)
            self._console.print(coloured(move))
        self._show(table_after_move(dealer, 0))
        return True

    def _ask(self) -> int | None:
        table, hint = self._table, None
        if table.held is None:  # Drawing changes nothing that the question does not tell.
            self._show(table)
        answers = dict.fromkeys(("h", "hint", "?"), _HINT)
        answers |= {word: action for action in table.legal_actions for word in _WORDS[action]}
        while (action := choose(self._console, _question(table), answers)) == _HINT:
            hint = hint or _advice(table, self._bot_action(0))
            adviser = printable(bot_name(self._specs[0]))
            self._console.print(f"The {adviser} bot would {hint}.", style="cyan")
        return action

    def _bot_action(self, seat: int) -> int:
        return ask_bot(self._bots[seat], bot_name(self._specs[seat]), self._dealer, self._notes)

    def _show(self, table: GolfTable) -> None:
        for note in self._notes[self._notes_shown :]:
            self._console.print(f"Note: {printable(note)}", style="yellow")
        self._notes_shown = len(self._notes)
        self._console.print(coloured(f"\n{text(table, self._names)}"))


def _question(table: GolfTable) -> str:
    if table.is_opening:
        choices = f"Turn up [{' '.join(str(slot + 1) for slot in table.legal_actions)}]"
    elif table.held is None:
        choices = f"Draw from the [s]tock, [t]ake the {card_symbol(table.discards[-1])}"
    else:
        choices = f"Swap the {card_symbol(table.held)} for [1-{SLOTS}]"
        choices += ", [d]iscard it" * (GolfAction.DISCARD in table.legal_actions)
    return f"{choices}, [h]int or [q]uit:"


def _advice(table: GolfTable, action: int) -> str:
    if action < SLOTS:
        return f"{'turn up' if table.is_opening else 'swap it for'} card {action + 1}"
    return ("draw from the stock", "take the discard", "discard it")[action - SLOTS]
