"""Read a stacked deal: `reset(options={"deal": piles, "stock": cards})`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from nopeek_env.core.cards import CARD_NAMES, card_mask, parse_cards
from nopeek_env.core.errors import InputError, quoted
from nopeek_env.games.no_peek.rules import Rules


def stacked_cards(rules: Rules, options: Mapping[str, Any] | None) -> list[int]:
    """The piles by seat and then the top of the stock; empty if nothing is stacked.

    Other options pass unremarked, as the libraries' checkers send their own.
    """
    if options is None:
        return []
    if not isinstance(options, Mapping):
        raise InputError(f"options must be a dict, not {quoted(options)}")
    piles, stock = options.get("deal"), options.get("stock")
    stock_cards = [] if stock is None else parse_cards(stock)
    if piles is None:
        if stock_cards:
            raise InputError("a stacked stock needs a 'deal' beside it")
        return []
    if isinstance(piles, str) or not isinstance(piles, Sequence | np.ndarray):
        raise InputError(f"'deal' must be a list of piles, one a seat, not {quoted(piles)}")
    if len(piles) != rules.num_players:
        raise InputError(f"the deal has {len(piles)} piles, for {rules.num_players} players")

    cards = []
    for seat, pile in enumerate(map(parse_cards, piles)):
        if len(pile) != rules.cards_per_player:
            raise InputError(
                f"the pile of seat {seat} has {len(pile)} cards, "
                f"but cards_per_player is {rules.cards_per_player}"
            )
        cards += pile
    cards += stock_cards
    check_in_deck(rules, cards)
    return cards


def check_in_deck(rules: Rules, cards: Sequence[int]) -> None:
    """Refuse a card that is repeated, or that a short deck lacks."""
    card_mask(cards)
    deck = set(rules.deck)
    for card in cards:
        if CARD_NAMES[card] not in deck:
            raise InputError(
                f"{CARD_NAMES[card]} is not in a deck of "
                f"{rules.num_ranks} ranks and {rules.num_suits} suits"
            )
