"""Write a history file as hands finish."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

from nopeek_env.core.errors import InputError
from nopeek_env.history.hand import Hand


class HandWriter:
    """Opens `path` at once, so that a bad one is refused before any hand is played.

    A file that already holds something is refused, unless `append` is true. Every write is
    flushed, so an interrupted run keeps the hands that it finished.
    """

    def __init__(self, path: Path | str, append: bool = False) -> None:
        path = Path(path)
        try:
            self._file = path.open("ab")
        except OSError as error:
            raise InputError(f"cannot save hands to {path}: {error.strerror}") from None
        if self._file.seekable() and self._file.tell() > 0:
            if not append:
                self.close()
                raise InputError(f"{path} already exists: give a new file to save hands in")
            if not _ends_a_line(path):
                self._file.write(b"\n")

    def write(self, hand: Hand) -> None:
        self.write_lines([hand.to_line()])

    def write_lines(self, lines: Iterable[str]) -> None:
        """Write what `Hand.to_line` returned."""
        self._file.write("".join(lines).encode())
        self._file.flush()

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _ends_a_line(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-1, 2)
        return file.read() == b"\n"
