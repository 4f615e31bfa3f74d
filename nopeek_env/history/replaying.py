"""Go through a history for `nopeek replay`: pick out hands, and count the faulty ones."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from nopeek_env.core.errors import InputError, whole_number
from nopeek_env.history.hand import Hand
from nopeek_env.history.reading import Line, read_lines
from nopeek_env.history.story import story

MAX_FAULTS_LISTED = 20


class Replay:
    """Iterates over the sound hands with their numbers, and gives the first faults to `warn`."""

    def __init__(self, file: Path, only: int | None, warn: Callable[[str], None]) -> None:
        self._file, self._warn = file, warn
        self._only = None if only is None else whole_number("--hand", only, 1, 10**15)
        self.faulty = 0
        self._faults: list[dict[str, Any]] = []

    def __iter__(self) -> Iterator[tuple[int, Hand]]:
        for number, line in self._lines():
            try:
                yield number, line.hand()
            except InputError as error:
                self.faulty += 1
                if self.faulty <= MAX_FAULTS_LISTED:
                    self._faults.append({"line": line.number, "message": str(error)})
                    self._warn(f"error: {error}")
        if self.faulty > MAX_FAULTS_LISTED:
            self._warn(f"and {self.faulty - MAX_FAULTS_LISTED:,} more faults")

    def check(self) -> dict[str, Any]:
        sound = sum(1 for _ in self)
        return {"hands": sound + self.faulty, "faulty": self.faulty, "faults": self._faults}

    def stories(self) -> Iterator[str]:
        return (story(hand, f"Hand {number}") for number, hand in self)

    def json_array(self) -> Iterator[str]:
        """In pieces, so that a long file is never held whole."""
        opening = "["
        for number, hand in self:
            told = {"hand": number, "story": story(hand, f"Hand {number}").splitlines()}
            yield f"{opening}\n{json.dumps(json.loads(hand.to_line()) | told)}"
            opening = ","
        yield "[]\n" if opening == "[" else "\n]\n"

    def _lines(self) -> Iterator[tuple[int, Line]]:
        number = 0
        for number, line in enumerate(read_lines(self._file), 1):
            if self._only in (None, number):
                yield number, line
            if self._only == number:
                return
        if number == 0:
            raise InputError(f"{self._file} holds no hands")
        if self._only:
            raise InputError(f"there is no hand {self._only:,}: {self._file} holds {number:,}")
