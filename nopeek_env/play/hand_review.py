"""One seat's mistakes in a finished hand, for a person at the terminal or in the browser."""

from typing import NamedTuple

from nopeek_env.core.display.words import YOU, card_symbol, display_names
from nopeek_env.core.errors import InputError
from nopeek_env.history.hand import Hand
from nopeek_env.solver import Decision, mistakes_in
from nopeek_env.solver.reviewing.reports import mistake_sentence
from nopeek_env.solver.values.network import ValueNetwork


class HandReview(NamedTuple):
    mistakes: list[Decision]
    notes: list[str]  # Never empty if there is no mistake.

    @property
    def sentences(self) -> list[str]:
        return [*map(_told, self.mistakes), *self.notes]


def review_hand(hand: Hand, seat: int, network: ValueNetwork) -> HandReview:
    """It can take seconds. A `Hand` holds no face-down card, so neither does its review."""
    name = display_names(hand.players)[seat]
    if all(mover != seat for mover, _ in hand.actions):
        return HandReview([], [f"{name} had no decision to make in this hand."])
    try:
        mistakes = mistakes_in(hand, seat, network=network)
    except InputError as error:
        return HandReview([], [f"This hand cannot be reviewed: {error}"])
    whose = "of yours" if name == YOU else f"by {name}"
    notes = [] if mistakes else [f"The review finds no mistake {whose} in this hand."]
    if network.untrained_rules(hand.rules):
        notes.append("The value network was not trained for these rules, so it may miss mistakes.")
    return HandReview(mistakes, notes)


def _told(mistake: Decision) -> str:
    cards = " ".join(map(card_symbol, mistake.table.showing[mistake.seat])) or "no card"
    return f"Showing {cards}, with {mistake.table.pot:,} in the pot: {mistake_sentence(mistake)}"
