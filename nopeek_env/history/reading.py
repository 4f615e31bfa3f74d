"""Stream the hands of a history file, however it was saved."""

import contextlib
import io
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nopeek_env.core.display.words import printable
from nopeek_env.core.errors import InputError
from nopeek_env.core.files.text import decode, encoding_of
from nopeek_env.history.hand import Hand
from nopeek_env.history.parsing import MAX_LINE_LENGTH, parse_hand

_BLANK = " \t\n\ufeff\u00a0\x1a"  # With the marks that joined files carry in their middle.
_START_BYTES = 12  # Short of the first name, so that no character is cut in two.
# These are refused once, rather than with a fault for each of their lines.
_NOT_TEXT = re.compile(rb"\x1f\x8b|PK\x03|BZh|\xfd7zXZ|\(\xb5/\xfd|\x89PNG|GIF8")
_OTHER_JSON = {r"\{$": ("indented JSON", "."), r"\[\s*(\{|$)": ("a JSON array", ".[]")}


class Line(NamedTuple):
    """A line that is not blank, with its number in the file."""

    number: int
    text: str  # In which a byte that did not fit the file's `encoding` is escaped.
    encoding: str

    def hand(self) -> Hand:
        # The first accented name may come late in a file, and files get joined. So a line that
        # has one is put back into bytes, and decoded by itself.
        try:
            if self.text.isascii():
                return parse_hand(self.text)
            return parse_hand(decode(self.text.encode(self.encoding, "surrogateescape")))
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
        yield from _one_a_line(_lines(io.BufferedReader(file)))  # type: ignore[arg-type]


def lines_in(data: bytes) -> Iterator[Line]:
    return _one_a_line(_lines(io.BufferedReader(io.BytesIO(data))))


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


def _lines(file: io.BufferedReader) -> Iterator[Line]:
    start = file.peek(_START_BYTES)[:_START_BYTES]
    if _NOT_TEXT.match(start):
        raise InputError("not a hand history: expected text, one hand a line, not compressed")
    # The start tells only UTF-16 from the rest, which `Line.hand` decodes a line at a time.
    found = encoding_of(start)
    encoding, errors = (found, "replace") if "16" in found else ("utf-8", "surrogateescape")
    with io.TextIOWrapper(file, encoding, errors) as text:
        number = 0
        while line := text.readline(MAX_LINE_LENGTH + 1):
            number += 1
            if len(line) > MAX_LINE_LENGTH and not line.endswith("\n"):
                yield Line(number, line, encoding)
                while line and not line.endswith("\n"):
                    line = text.readline(MAX_LINE_LENGTH)
            elif line := line.strip(_BLANK):
                yield Line(number, line, encoding)
