"""Cards, lists and names in English."""

from collections.abc import Sequence

from nopeek_env.core.cards import SUIT_SYMBOLS, SUITS

YOU = "You"
MAX_NAME_LENGTH = 28


def card_symbol(card: str) -> str:
    return card[0].replace("T", "10") + SUIT_SYMBOLS[SUITS.index(card[1])]


def does(name: str, verb: str) -> str:
    """A subject and its verb: "equity folds", but "You fold"."""
    return f"{name} {verb}" if name == YOU else f"{name} {'is' if verb == 'are' else verb + 's'}"


def listed(items: Sequence[str], last: str = "and") -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} {last} {items[-1]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def printable(text: str) -> str:
    """Text with no escape codes, line breaks or other characters that would steer a terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def seat_names(count: int, learner: int | None = None) -> list[str]:
    return [f"player_{seat}{' (agent)' * (seat == learner)}" for seat in range(count)]


def display_names(names: Sequence[str]) -> tuple[str, ...]:
    """Names fit to show: printable, short, and numbered by place, from 1, where they repeat."""
    tidy = [printable(" ".join(name[-200:].split())) or "player" for name in names]
    # A long name is usually a path, whose end says most.
    short = [
        name if len(name) <= MAX_NAME_LENGTH else "..." + name[3 - MAX_NAME_LENGTH :]
        for name in tidy
    ]
    return tuple(
        name if short.count(name) == 1 else f"{name} #{place}"
        for place, name in enumerate(short, 1)
    )
