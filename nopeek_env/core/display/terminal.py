"""Show things in a terminal and ask questions there, for any card game."""

import codecs
import io
import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from nopeek_env.core.display.words import printable

Answer = TypeVar("Answer")

FACE_DOWN = "░░"
_RED_CARD = r"(?:10|[2-9JQKA])[♥♦]"
_MAX_ANSWER_LENGTH = 200
_GAP = (0, 2, 0, 0)  # To the right of each cell.
_TO_ASCII = "nopeek.to_ascii"
_STAND_INS = dict(zip("♣♦♥♠░×µ−–—‘’“”", "cdhs#xu---''\"\"", strict=True)) | {"±": "+/-"}


def _to_ascii(error: UnicodeError) -> tuple[str, int]:
    """What to write for a character that the console lacks: K♥ becomes Kh, and café cafe."""
    assert isinstance(error, UnicodeEncodeError)
    missing = error.object[error.start]
    unaccented = unicodedata.normalize("NFKD", missing).encode("ascii", "ignore").decode()
    return _STAND_INS.get(missing) or unaccented or "?", error.start + 1


codecs.register_error(_TO_ASCII, _to_ascii)


def tolerate_any_encoding() -> None:
    """Make the standard streams use stand-ins. Only a command may: a library does not own them."""
    for stream, errors in (sys.stdin, "replace"), (sys.stdout, _TO_ASCII), (sys.stderr, _TO_ASCII):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=errors)


def for_stdout(text: str) -> str:
    """The text, with stand-ins for whatever `print` could not encode."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, _TO_ASCII).decode(encoding)


def render_text(frame: Text, mode: str | None) -> str | None:
    """Return a frame in `ansi` mode, or else print it. Either way the console can show it."""
    frame.plain = for_stdout(frame.plain)
    if mode == "ansi":
        return frame.plain
    new_console().print(frame)
    return None


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # Commands already end quietly on this.


def new_console(stderr: bool = False) -> Console:
    """A console that reads no markup or emoji codes, so that names stay as they are."""
    return _Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def coloured(text: str, style: str = "") -> Text:
    """Text with its hearts and diamonds in red."""
    styled = Text(text, style)
    styled.highlight_regex(_RED_CARD, "red")
    return styled


def table(
    headings: Sequence[str],
    rows: Iterable[Sequence[str]],
    left: int = 1,
    *,
    ruled: bool = False,
    min_width: int = 0,
    max_width: int | None = None,
) -> Text:
    """Results under their headings. The first `left` columns hold words, and the rest figures.

    Words go on in the next line after `max_width`. No cell is read as markup or escape codes.
    """
    rule = box.SIMPLE_HEAD if for_stdout("─") == "─" else box.MARKDOWN
    grid = Table(box=rule if ruled else None, show_edge=False, padding=_GAP, pad_edge=False)
    for index, heading in enumerate(headings):
        grid.add_column(
            Text(for_stdout(printable(heading))),
            justify="left" if index < left else "right",
            max_width=max_width if index < left else None,
            overflow="fold",
        )
    # Stand-ins go in first, as some are wider than what they stand for.
    return _filled(grid, ([for_stdout(printable(cell)) for cell in row] for row in rows), min_width)


def columns(rows: Iterable[Sequence[Text | str]], width: int = 0) -> Text:
    """The rows of a game's frame, lined up on the left in columns at least `width` wide."""
    return _filled(Table.grid(padding=_GAP), rows, width)


def _filled(grid: Table, rows: Iterable[Sequence[Text | str]], min_width: int) -> Text:
    """As text, which keeps its own width in any terminal: a cropped figure would be a wrong one."""
    for row in rows:
        grid.add_row(*(coloured(cell) if isinstance(cell, str) else cell for cell in row))
    for column in grid.columns:
        column.min_width = min_width
    lines = [
        Text.assemble(*((part.text, part.style or "") for part in line))
        for line in Console(width=10_000).render_lines(grid, pad=False)
    ]
    for line in lines:
        line.rstrip()
    return Text("\n").join(lines)


def read_answer(console: Console, question: str) -> str | None:
    """What was typed, in lower case and singly spaced; None for quit, or the end of input."""
    console.print(Text(question, "bold"), end=" ")
    line = sys.stdin.readline()
    if not line or not sys.stdin.isatty():
        console.print()
    answer = " ".join(line[:_MAX_ANSWER_LENGTH].lstrip("\ufeff").lower().split())
    return None if not line or answer in ("q", "quit", "exit") else answer


def choose(console: Console, question: str, answers: Mapping[str, Answer]) -> Answer | None:
    """Ask until one of `answers` is typed, with or without its spaces. None means quit."""
    unspaced = {typed.replace(" ", ""): value for typed, value in answers.items()}
    while (answer := read_answer(console, question)) is not None:
        if answer.replace(" ", "") in unspaced:
            return unspaced[answer.replace(" ", "")]
        if answer:
            console.print(f"{answer[:40]!r} is not one of the choices now.", style="yellow")
    return None
