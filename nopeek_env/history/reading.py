"""Stream the hands of a history file, and check each against the rules."""

import dataclasses
import functools
import io
import json
import math
import os
import re
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec

from nopeek_env.core.cards import CARD_NAMES, card_mask, parse_card, parse_cards
from nopeek_env.core.display.words import printable
from nopeek_env.core.errors import InputError, one_of, quoted
from nopeek_env.core.files.documents import version_of
from nopeek_env.core.files.text import SAMPLE_BYTES, encoding_of
from nopeek_env.games.no_peek.render.words import chips_words
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.history.hand import FORMAT_VERSION, GAME, Hand, rerun
from nopeek_env.history.steps import steps_of

MAX_LINE_LENGTH = 1 << 20  # Several times the longest hand that any rules allow.
_BLANK = " \t\n\ufeff\u00a0\x1a"  # With the marks that joined files carry in their middle.
# These are refused once, rather than with a fault for each of their lines.
_OTHER_JSON = {r"\{$": ("indented JSON", "."), r"\[\s*(\{|$)": ("a JSON array", ".[]")}
_LAST_TOKEN = re.compile(r"(?<!\})[\w\\.+-]*|")
_ROUNDING = 0.006  # A share of a split pot may be written to two decimals.

_Scalar = bool | int | float | str | None


class CutShortError(InputError):
    """A line stops before its hand does, as the last one may if its writer was killed."""


class Line(NamedTuple):
    """A line that is not blank, with its number in the file."""

    number: int
    text: str

    def hand(self) -> Hand:
        try:
            return parse_hand(self.text)
        except InputError as error:
            kind = CutShortError if isinstance(error, CutShortError) else InputError
            raise kind(f"line {self.number}: {printable(str(error))}") from None


def read_hands(path: str | os.PathLike[str]) -> Iterator[Hand]:
    """Each hand of a file, checked. The first bad one raises an error with its line number."""
    for line in read_lines(Path(path)):
        yield line.hand()


def whole_hands(path: Path, torn: list[int]) -> Iterator[Hand]:
    """Like `read_hands`, but a last line that is cut short is left out, and numbered in `torn`."""
    lines = read_lines(path)
    for index, line in enumerate(lines):
        try:
            yield line.hand()
        except CutShortError as error:
            if not index or next(lines, None):
                raise
            warnings.warn(f"{error}. The rest is used", stacklevel=3)
            torn.append(line.number)


def history_file(source: object) -> Path | None:
    """Where a history or a bot may be given: the path, if it is a history's."""
    if not isinstance(source, str | os.PathLike):
        return None
    path = Path(os.path.expanduser(source))
    is_history = str(source) == "-" or path.suffix.lower() in (".jsonl", ".json", ".ndjson")
    is_other_file = os.path.exists(path) and not os.path.isdir(path)
    is_bots_file = path.suffix.lower() in (".npz", ".onnx", ".py", ".zip")
    return path if is_history or (is_other_file and not is_bots_file) else None


def read_lines(path: Path) -> Iterator[Line]:
    """`-` is standard input."""
    try:
        file = sys.stdin.buffer if str(path) == "-" else path.open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    assert isinstance(file, io.BufferedIOBase)
    with file:
        yield from _one_a_line(_lines(file))


def lines_in(data: bytes) -> Iterator[Line]:
    return _one_a_line(_lines(io.BytesIO(data)))


def _one_a_line(lines: Iterator[Line]) -> Iterator[Line]:
    if first := next(lines, None):
        for pattern, (form, pick) in _OTHER_JSON.items():
            if re.match(pattern, first.text):
                raise InputError(
                    f"line {first.number}: this is {form}, but a history has one hand a line "
                    f"(jq -c '{pick}' converts it)"
                )
        yield first
    yield from lines


def _lines(file: io.BufferedIOBase) -> Iterator[Line]:
    buffered = io.BufferedReader(file, SAMPLE_BYTES)
    whole_hands = buffered.peek().rsplit(b"}", 1)[0]  # So that no character is cut in two.
    with io.TextIOWrapper(buffered, encoding_of(whole_hands), "replace") as text:
        number = 0
        while line := text.readline(MAX_LINE_LENGTH + 1):
            number += 1
            if len(line) > MAX_LINE_LENGTH and not line.endswith("\n"):
                yield Line(number, line)
                while line and not line.endswith("\n"):
                    line = text.readline(MAX_LINE_LENGTH)
            elif line := line.strip(_BLANK):
                yield Line(number, line)


class _Record(msgspec.Struct):
    rules: dict[str, _Scalar | list[_Scalar]]
    players: tuple[str, ...]
    cards: list[list[str]]
    actions: list[tuple[int, str]]
    results: tuple[Annotated[float, msgspec.Meta(gt=-1e15, lt=1e15)], ...]
    up_card: str | None = None
    stacks: object = None  # An unknown key like any other, unless the rules have a stack.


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


def _load(line: str) -> dict[str, object]:
    if len(line) > MAX_LINE_LENGTH:
        raise InputError(f"too long for a hand: over {MAX_LINE_LENGTH:,} characters")
    if not line.lstrip().startswith("{"):
        raise InputError(f"expected one hand, as a JSON object, not {quoted(line)}")
    try:
        document: dict[str, object] = _DECODER.decode(line)
    except json.JSONDecodeError as error:
        # A cut may also fall inside a number, an escape, or a word such as null.
        if error.msg.startswith("Unterminated") or _LAST_TOKEN.fullmatch(line, error.pos):
            raise CutShortError("the hand is cut short: each must be whole, on one line") from None
        raise InputError(f"not valid JSON at column {error.colno}: {error.msg}") from None
    except InputError:
        raise
    except (RecursionError, ValueError):
        raise InputError("not a hand: a value is too long or too deeply nested") from None
    if "\N{REPLACEMENT CHARACTER}" in line:
        raise InputError(
            "a character does not fit the encoding that the file starts in: save it all as UTF-8"
        )
    return document


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields: dict[str, object] = {}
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


def _record(document: dict[str, object]) -> _Record:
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
