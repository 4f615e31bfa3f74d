"""Tell which bytes of a history file a run wrote. It cuts no others."""

import os
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from nopeek_env.core.files.writing import writing

_TAIL_BYTES = 4096
_OPENING, _PLAY = b'{"version":', b'"players"'


class Written(NamedTuple):
    """A run's part of its history file."""

    size: int = 0  # Up to the last whole block.
    tail: int = 0  # A checksum of the bytes just before that.
    # What follows, noted before it is written: the next block, or a short one that ends the run.
    next_size: int = 0
    next_checksum: int = 0

    def about_to_add(self, data: bytes) -> "Written":
        return self._replace(next_size=len(data), next_checksum=zlib.crc32(data))

    def having_added(self, path: Path) -> "Written":
        """Once the next block is safely on disk."""
        size = self.size + self.next_size
        with writing(path), path.open("r+b") as file:
            os.fsync(file.fileno())
        return Written(size, _checksum(path, size - _TAIL_BYTES, size) or 0)

    def starts(self, path: Path) -> bool:
        return not self.size or _checksum(path, self.size - _TAIL_BYTES, self.size) == self.tail

    def goes_on_in(self, path: Path) -> bool:
        return _checksum(path, self.size, self.size + self.next_size) == self.next_checksum


def holds_only(path: Path, start: int, lines: Iterable[str]) -> bool:
    """Whether from `start` to its end the file holds the first of these hands, or part of one.

    Their rules are passed over, as another release may have listed fewer of them.
    """
    with path.open("rb") as file:
        file.seek(start)
        for line in map(str.encode, lines):
            head, _, play = file.readline(2 * len(line)).partition(_PLAY)
            if not head:
                return not play
            is_a_hand = _OPENING.startswith(head[: len(_OPENING)]) and b"\n" not in head
            if not (is_a_hand and line.partition(_PLAY)[2].startswith(play)):
                return False
            if not play.endswith(b"\n"):
                break
        return not file.read(1)


def _checksum(path: Path, start: int, stop: int) -> int | None:
    if not path.is_file() or path.stat().st_size < stop:
        return None
    with path.open("rb") as file:
        return zlib.crc32(file.read(stop - file.seek(max(0, start))))
