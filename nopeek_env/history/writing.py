"""Write a history file as hands finish."""

import contextlib
import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from nopeek_env.core.errors import InputError
from nopeek_env.core.files.writing import locked, writing
from nopeek_env.history.hand import Hand


class HandWriter:
    """Opens `path` at once, so that a bad one is refused before any hand is played.

    A file that already holds something is refused, unless `append` is true, and so is one that
    another writer has open. Nothing is buffered, so an interrupted run keeps the hands that it
    finished, and a write that fails leaves no part of a line. A failure before the first hand
    leaves no new file.
    """

    def __init__(self, path: str | os.PathLike[str], append: bool = False) -> None:
        self._path = Path(path)
        with contextlib.ExitStack() as stack:
            # A pipe or a terminal can only be written to.
            self._is_plain_file = os.path.isfile(path) or not os.path.exists(path)
            if self._is_plain_file and self._path.resolve().parent.is_dir():
                stack.enter_context(locked(self._path))
            self._is_new = not os.path.lexists(path)
            try:
                mode = "a+" if self._is_plain_file else "a"
                self._file = stack.enter_context(io.FileIO(self._path, mode))
            except OSError as error:
                raise InputError(f"cannot save hands to {path}: {error.strerror}") from None
            if self._size() and not append:
                raise InputError(f"{path} already exists: give a new file to save hands in")
            self._opened = stack.pop_all()

    def write(self, hand: Hand) -> None:
        self.write_lines([hand.to_line()])

    def write_lines(self, lines: Iterable[str]) -> None:
        """Write what `Hand.to_line` returned, as it may have in a worker."""
        size = self._size()
        data = "".join(lines).encode()
        with writing(self._path):
            if size and not self._ends_a_line():
                data = b"\n" + data
            try:
                while data:
                    data = data[self._file.write(data) :]
            except OSError:
                if self._is_plain_file:
                    self._file.truncate(size)
                raise

    def close(self) -> None:
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._opened:
            if failure and self._is_new and not self._file.closed and not self._size():
                self._file.close()
                self._path.unlink(missing_ok=True)

    def _size(self) -> int:
        return os.fstat(self._file.fileno()).st_size if self._is_plain_file else 0

    def _ends_a_line(self) -> bool:
        self._file.seek(-1, os.SEEK_END)
        return self._file.read(1) == b"\n"
