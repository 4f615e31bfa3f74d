"""Stream the hands of a history file, however it was saved."""

import contextlib
import io
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from nopeek_env.core.display.words import printable
from nopeek_env.core.errors import InputError
from nopeek_env.core.files.text import SAMPLE_BYTES, encoding_of
from nopeek_env.history.hand import Hand
from nopeek_env.history.parsing import MAX_LINE_LENGTH, parse_hand

_BLANK = " \t\n\ufeff\u00a0\x1a"  # With the marks that joined files carry in their middle.
# These are refused once, rather than with a fault for each of their lines.
_OTHER_JSON = {r"\{$": ("indented JSON", "."), r"\[\s*(\{|$)": ("a JSON array", ".[]")}


class Line(NamedTuple):
    """A line that is not blank, with its number in the file."""

    number: int
    text: str

    def hand(self) -> Hand:
        try:
            return parse_hand(self.text)
        except InputError as error:
            raise InputError(f"line {self.number}: {printable(str(error))}") from None


def read_hands(path: str | os.PathLike[str]) -> Iterator[Hand]:
    """Each hand of a file, checked. The first bad one raises an error with its line number."""
    for line in read_lines(Path(path)):
        yield line.hand()


def read_lines(path: Path) -> Iterator[Line]:
    """`-` is standard input."""
    with contextlib.ExitStack() as stack:
        try:
            file = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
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


def _lines(file: BinaryIO) -> Iterator[Line]:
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
