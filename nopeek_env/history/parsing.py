"""Read one line of a history, and check it against the rules."""

import dataclasses
import functools
import json
import math
from typing import Annotated, Any

import msgspec

from nopeek_env.core.cards import CARD_NAMES, card_mask, parse_card, parse_cards
from nopeek_env.core.errors import InputError, one_of, quoted
from nopeek_env.core.files.documents import version_of
from nopeek_env.games.no_peek.render.words import chips_words
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.history.hand import FORMAT_VERSION, GAME, Hand
from nopeek_env.history.rerun import rerun
from nopeek_env.history.steps import steps_of

MAX_LINE_LENGTH = 1 << 20  # Several times the longest hand that any rules allow.
_ROUNDING = 0.006  # A share of a split pot may be written to two decimals.

_Scalar = bool | int | float | str | None


class _Record(msgspec.Struct):
    rules: dict[str, _Scalar | list[_Scalar]]
    players: tuple[str, ...]
    cards: list[list[str]]
    actions: list[tuple[int, str]]
    results: tuple[Annotated[float, msgspec.Meta(gt=-1e15, lt=1e15)], ...]
    up_card: str | None = None
    stacks: Any = None  # An unknown key like any other, unless the rules have a stack.


def parse_hand(line: str) -> Hand:
    """A hand that the kernel has replayed to the stated results. Unknown keys are ignored."""
    record = _record(_load(line))
    rules = _rules(json.dumps(record.rules))
    for key in ("players", "cards", "results"):
        if len(values := getattr(record, key)) != rules.num_players:
            raise InputError(
                f"{key} must list one entry for each of {rules.num_players} seats, "
                f"not {quoted(values)}"
            )
    up_card, cards = _cards(record)
    numbers = {name: action for action, name in enumerate(rules.action_names)}
    actions = tuple((seat, numbers.get(name, -1)) for seat, name in record.actions)
    hand = Hand(
        rules, record.players, up_card, cards, actions, record.results, _stacks(record, rules)
    )

    outcome = rerun(rules, hand.stacks, up_card, cards, [action for _, action in actions])
    if outcome is not None and outcome[1] == [seat for seat, _ in actions]:
        table = outcome[0]
    else:  # Slower, but it knows the actions' other names, and says what is wrong.
        steps = steps_of(hand, record.actions)
        seats = (seat for seat, _ in actions)
        played = zip(seats, (each.action for each in steps if each.action is not None), strict=True)
        hand, table = dataclasses.replace(hand, actions=tuple(played)), steps[-1].after
    for seat, (stated, actual) in enumerate(zip(hand.results, table.results, strict=True)):
        if not math.isclose(stated, actual, rel_tol=0, abs_tol=_ROUNDING):
            raise InputError(
                f"the result of seat {seat} is given as {stated:g}, "
                f"but the play comes to {chips_words(actual)}"
            )
    return hand


def _load(line: str) -> dict[str, Any]:
    if len(line) > MAX_LINE_LENGTH:
        raise InputError(f"too long for a hand: over {MAX_LINE_LENGTH:,} characters")
    if not line.lstrip().startswith("{"):
        raise InputError(f"expected one hand, as a JSON object, not {quoted(line)}")
    if "\N{REPLACEMENT CHARACTER}" in line:
        raise InputError(
            "a character does not fit the encoding that the file starts in: save it all as UTF-8"
        )
    try:
        document: dict[str, Any] = _DECODER.decode(line)
    except json.JSONDecodeError as error:
        if error.pos >= len(line) or error.msg.startswith("Unterminated"):
            raise InputError("the hand is cut short: each must be whole, on one line") from None
        raise InputError(f"not valid JSON at column {error.colno}: {error.msg}") from None
    except InputError:
        raise
    except (RecursionError, ValueError):
        raise InputError("not a hand: a value is too long or too deeply nested") from None
    return document


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise InputError(f"{quoted(key)} is given twice")
        fields[key] = value
    return fields


def _number(digits: str) -> float:
    """Some tools write 2 as 2.0."""
    number = float(digits)
    return int(number) if number.is_integer() else number


# Not msgspec's, which takes the last of a repeated key and refuses half a character in a name.
_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_float=_number)


def _record(document: dict[str, Any]) -> _Record:
    version_of(document, FORMAT_VERSION, key="version")
    one_of("game", document.get("game", GAME), [GAME])  # Another game may have other keys.
    try:
        return msgspec.convert(document, _Record)
    except (msgspec.ValidationError, UnicodeError) as error:
        cause, _, place = str(error).replace("`", "").partition(" - at $.")
        raise InputError(f"{place or 'the hand'}: {cause[0].lower()}{cause[1:]}") from None


@functools.lru_cache(maxsize=16)
def _rules(fields: str) -> Rules:
    given = json.loads(fields).items()
    return Rules.of_session_hand(
        **{one_of("rules field", name, Rules.__match_args__): value for name, value in given}
    )


def _stacks(record: _Record, rules: Rules) -> tuple[int, ...] | None:
    if not rules.stack:
        return None
    if record.stacks is None:
        raise InputError("the rules have a stack, so the hand must give its stacks, by seat")
    return rules.check_stacks(record.stacks, in_session=True)


def _cards(record: _Record) -> tuple[str | None, tuple[tuple[str, ...], ...]]:
    piles = [parse_cards(pile) for pile in record.cards]
    up_card = [] if record.up_card is None else [parse_card(record.up_card)]
    card_mask(card for pile in (up_card, *piles) for card in pile)  # Refuses a repeat.
    named = tuple(tuple(CARD_NAMES[card] for card in pile) for pile in piles)
    return CARD_NAMES[up_card[0]] if up_card else None, named
