"""Show things in a terminal and ask questions there, for any card game."""

import sys
from collections.abc import Mapping
from typing import TypeVar

from rich.console import Console
from rich.text import Text

Answer = TypeVar("Answer")

FACE_DOWN = "░░"
_RED_CARD = r"(?:10|[2-9JQKA])[♥♦]"
_MAX_ANSWER_LENGTH = 200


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
