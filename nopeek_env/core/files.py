"""Write files so that an interruption loses nothing."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from nopeek_env.core.errors import InputError


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that takes the place of `path` whole, or not at all."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def claim_folder(folder: Path, advice: str = "") -> None:
    """Make an output folder, refusing one that already holds something."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: give a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    if any(not entry.name.endswith(".partial") for entry in folder.iterdir()):
        raise InputError(f"{folder} is not empty: give a new or empty folder{advice}")


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep a second run out. The system frees the lock however this process ends."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another run is using {folder}") from None
        except OSError:
            pass  # Some network file systems have no locks.
        yield
    finally:
        os.close(handle)
