"""A card is `13 * suit + rank`, deuce first; a set of cards is a 52-bit mask."""

import re
from collections.abc import Collection, Iterable, Sequence

from nopeek_env.core.errors import InputError, quoted

RANKS = "23456789TJQKA"
SUITS = "cdhs"
SUIT_SYMBOLS = "♣♦♥♠"
NUM_RANKS = len(RANKS)
NUM_SUITS = len(SUITS)
NUM_CARDS = NUM_RANKS * NUM_SUITS
CARD_NAMES = tuple(rank + suit for suit in SUITS for rank in RANKS)

ALL_RANKS = (1 << NUM_RANKS) - 1
EVERY_SUIT = sum(1 << (NUM_RANKS * suit) for suit in range(NUM_SUITS))  # Times ranks gives cards.

_CARD_BY_NAME = {name.lower(): card for card, name in enumerate(CARD_NAMES)}
# Phones follow a suit symbol with a variation selector.
_PLAIN_SUITS = str.maketrans(SUIT_SYMBOLS + "♧♢♡♤", SUITS * 2, "\ufe0e\ufe0f")
_SEPARATORS = re.compile(r"[\s,;]+")


def parse_card(text: str) -> int:
    """Read `Kh`, `kh`, `KH`, `K♥`, `Th` or `10h`."""
    if isinstance(text, str):
        name = text.strip().translate(_PLAIN_SUITS).lower().replace("10", "t")
        if name in _CARD_BY_NAME:
            return _CARD_BY_NAME[name]
    raise InputError(
        f"{quoted(text)} is not a card: give a rank (2-9, T or 10, J, Q, K, A) "
        "and a suit (c, d, h, s), such as 'Kh'"
    )


def parse_cards(cards: str | Iterable[str]) -> list[int]:
    """Read a list of cards, or one string of them separated by spaces or commas."""
    if isinstance(cards, str):
        cards = [name for name in _SEPARATORS.split(cards) if name]
    if not isinstance(cards, Iterable):
        raise InputError(f"expected a list of cards such as ['Kh', '9d'], not {quoted(cards)}")
    return [parse_card(name) for name in cards]


def card_mask(cards: Iterable[int]) -> int:
    """The set of these cards, which must all differ."""
    mask = 0
    for card in cards:
        if mask >> card & 1:
            raise InputError(f"the card {CARD_NAMES[card]} is repeated")
        mask |= 1 << card
    return mask


def cards_in(mask: int) -> list[int]:
    return [card for card in range(NUM_CARDS) if mask >> card & 1]


def tidy_ranks(text: str, field: str) -> str:
    """Ranks as typed (`"9, 3"`, `"10j"`), each once and in ascending order."""
    if isinstance(text, str):
        ranks = set(_SEPARATORS.sub("", text.upper().replace("10", "T")))
        if ranks <= set(RANKS):
            return "".join(rank for rank in RANKS if rank in ranks)
    raise InputError(f'{field} must be ranks from {RANKS}, such as "39", not {quoted(text)}')


def cards_of_ranks(ranks: str) -> int:
    return EVERY_SUIT * sum(1 << RANKS.index(rank) for rank in ranks)


def check_in_deck(deck: Collection[str], cards: Sequence[int]) -> None:
    """Refuse a card that is repeated, or that a short deck lacks."""
    card_mask(cards)
    for card in cards:
        if CARD_NAMES[card] not in deck:
            ranks, suits = map(set, zip(*deck, strict=True))
            raise InputError(
                f"{CARD_NAMES[card]} is not in a deck of {len(ranks)} ranks and {len(suits)} suits"
            )
