"""Read one line of a history, and check it against the rules."""

import functools
import json
import math
from typing import Any

from nopeek_env.core.cards import CARD_NAMES, NUM_CARDS, card_mask, parse_card, parse_cards
from nopeek_env.core.errors import InputError, one_of, quoted, whole_number
from nopeek_env.games.no_peek.actions import action_names
from nopeek_env.games.no_peek.render.words import chips_words
from nopeek_env.games.no_peek.rules import FIELDS, Rules
from nopeek_env.history.hand import FORMAT_VERSION, GAME, Hand
from nopeek_env.history.rerun import rerun
from nopeek_env.history.steps import steps_of

MAX_LINE_LENGTH = 1 << 20  # Several times the longest hand that any rules allow.
_ROUNDING = 0.006  # A share of a split pot may be written to two decimals.


def parse_hand(line: str) -> Hand:
    """A hand that the kernel has replayed to the stated results. Unknown keys are ignored."""
    document = _load(line)
    version = _field(document, "version")
    if type(version) not in (int, float):
        raise InputError(f"version must be a number, not {quoted(version)}")
    if version != FORMAT_VERSION:
        raise InputError(f"version is {quoted(version)}, but this release reads {FORMAT_VERSION}")
    one_of("game", document.get("game", GAME), [GAME])
    rules = _rules(_field(document, "rules"))

    players = _by_seat(document, "players", rules)
    if not all(isinstance(name, str) for name in players):
        raise InputError(f"players must be names in quotes, not {quoted(players)}")
    up_card, cards = _cards(document, rules)
    actions = _actions(_field(document, "actions"), rules)
    results = tuple(map(_chips, _by_seat(document, "results", rules)))
    hand = Hand(rules, tuple(players), up_card, cards, actions, results)

    outcome = rerun(rules, up_card, cards, [action for _, action in actions])
    if outcome is not None and outcome[1] == [seat for seat, _ in actions]:
        table = outcome[0]
    else:
        table = steps_of(hand)[-1].after  # Slower, but it names the cause.
    for seat, (stated, actual) in enumerate(zip(results, table.results, strict=True)):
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
    try:
        document: dict[str, Any] = json.loads(line, object_pairs_hook=_without_repeats)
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


def _field(document: dict[str, Any], key: str) -> Any:
    if key not in document:
        raise InputError(f"the hand has no {key!r}")
    return document[key]


def _by_seat(document: dict[str, Any], key: str, rules: Rules) -> list[Any]:
    values = _field(document, key)
    if not isinstance(values, list) or len(values) != rules.num_players:
        raise InputError(
            f"{key} must list one entry for each of {rules.num_players} seats, not {quoted(values)}"
        )
    return values


def _rules(fields: Any) -> Rules:
    if not isinstance(fields, dict):
        raise InputError(f"rules must be a JSON object, not {quoted(fields)}")
    for name, value in fields.items():
        one_of("rules field", name, FIELDS)
        parts = value if isinstance(value, list) else [value]
        if any(isinstance(part, list | dict) for part in parts):
            raise InputError(f"{name} cannot be {quoted(value)}")
    return _cached_rules(json.dumps(fields))


@functools.lru_cache(maxsize=16)
def _cached_rules(text: str) -> Rules:
    return Rules(**json.loads(text, parse_float=lambda digits: _whole(float(digits))))


def _whole(value: Any) -> Any:
    """Some tools write 2 as 2.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _cards(
    document: dict[str, Any], rules: Rules
) -> tuple[str | None, tuple[tuple[str, ...], ...]]:
    piles = []
    for seat, pile in enumerate(_by_seat(document, "cards", rules)):
        if not isinstance(pile, list) or len(pile) > NUM_CARDS:
            raise InputError(f"the cards of seat {seat} must be a list of cards: {quoted(pile)}")
        piles.append(parse_cards(pile))
    up_card = [] if document.get("up_card") is None else [parse_card(document["up_card"])]
    card_mask(card for pile in (up_card, *piles) for card in pile)
    named = tuple(tuple(CARD_NAMES[card] for card in pile) for pile in piles)
    return CARD_NAMES[up_card[0]] if up_card else None, named


def _actions(entries: Any, rules: Rules) -> tuple[tuple[int, int], ...]:
    if not isinstance(entries, list):
        raise InputError(f"actions must be a list, not {quoted(entries)}")
    numbers = {name: action for action, name in enumerate(action_names(rules))}
    moves = []
    for number, entry in enumerate(entries, 1):
        if not isinstance(entry, list) or len(entry) != 2 or not isinstance(entry[1], str):
            raise InputError(f'action {number} must be like [0, "check"], not {quoted(entry)}')
        seat, name = entry
        if type(seat) is not int or name not in numbers:
            try:
                seat = whole_number("its seat", _whole(seat), 0, rules.num_players - 1)
                name = one_of("action", " ".join(name.lower().split()), numbers)
            except InputError as error:
                raise InputError(f"action {number}: {error}") from None
        moves.append((seat, numbers[name]))
    return tuple(moves)


def _chips(value: Any) -> float:
    if type(value) not in (int, float) or not abs(value) < 1e15:
        raise InputError(f"results must be numbers of chips, not {quoted(value)}")
    return float(value)
