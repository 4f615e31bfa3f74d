"""TEMPORARY."""

from typing import Any

from nopeek_env.core import cards, reset_options
from nopeek_env.games.no_peek.rules import Rules


def stacked_cards(rules: Rules, options: Any) -> list[int]:
    return reset_options.stacked_cards(
        options, rules.num_players, rules.cards_per_player, rules.deck
    )


def check_in_deck(rules: Rules, chosen: Any) -> None:
    cards.check_in_deck(rules.deck, chosen)
