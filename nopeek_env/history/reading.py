"""Stream the hands of a history file, however it was saved."""

import codecs
import contextlib
import io
import itertools
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nopeek_env.core.errors import InputError
from nopeek_env.core.words import printable
from nopeek_env.history.hand import Hand
from nopeek_env.history.parsing import MAX_LINE_LENGTH, parse_hand

_BLANK = " \t\n\ufeff\u00a0\x1a"  # With the marks that joined files carry in their middle.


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
        yield from _one_a_line(_lines(io.BufferedReader(file)))  # type: ignore[arg-type]


def lines_in(data: bytes) -> Iterator[Line]:
    return _one_a_line(_lines(io.BufferedReader(io.BytesIO(data))))


def _one_a_line(lines: Iterator[Line]) -> Iterator[Line]:
    """Refuse an array or indented JSON once, rather than find a fault in each of its lines."""
    for first in itertools.islice(lines, 1):
        if first.text == "{" or re.match(r"\[\s*(\{|$)", first.text):
            form, pick = ("indented JSON", ".") if first.text == "{" else ("a JSON array", ".[]")
            raise InputError(
                f"line {first.number}: this is {form}, but a history has one hand a line "
                f"(jq -c '{pick}' converts it)"
            )
        yield first
    yield from lines


def _lines(file: io.BufferedReader) -> Iterator[Line]:
    start = file.peek(8)[:8]
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = io.TextIOWrapper(file, "utf-16", "replace")
    elif any(byte < 9 for byte in start) or start.startswith((b"\x1f\x8b", b"\x89PNG", b"GIF8")):
        raise InputError("not a hand history: expected text, one hand a line, not compressed")
    else:
        text = io.TextIOWrapper(file, "utf-8", "surrogateescape")

    with text:
        number = 0
        while line := text.readline(MAX_LINE_LENGTH + 1):
            number += 1
            if len(line) > MAX_LINE_LENGTH and not line.endswith("\n"):
                yield Line(number, line)
                while line and not line.endswith("\n"):
                    line = text.readline(MAX_LINE_LENGTH)
            elif line := line.strip(_BLANK):
                yield Line(number, _mended(line))


def _mended(line: str) -> str:
    """A line that is not UTF-8 was most likely saved by an older Windows editor."""
    try:
        line.encode()
    except UnicodeEncodeError:
        return line.encode(errors="surrogateescape").decode("cp1252", "replace")
    return line
