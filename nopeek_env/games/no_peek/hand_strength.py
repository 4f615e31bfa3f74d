"""Hand strength, by card names."""

from collections.abc import Iterable

from nopeek_env.core.cards import card_mask, cards_of_ranks, parse_cards, tidy_ranks
from nopeek_env.games.no_peek.engine import ranking


def hand_strength(cards: str | Iterable[str], wild_ranks: str = "") -> int:
    """Rank any number of different cards. Higher wins, equal ties, and no cards give 0."""
    wild_cards = cards_of_ranks(tidy_ranks(wild_ranks, "wild_ranks"))
    return ranking.strength(card_mask(parse_cards(cards)), wild_cards)
