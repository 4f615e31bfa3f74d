"""Write files so that an interruption, a full disk or a second run loses nothing."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import filelock

from nopeek_env.core.errors import InputError


class WriteError(OSError):
    """A write failed. The message names the file."""


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name `path` in any error from the system, which for a full disk names no file."""
    try:
        yield
    except WriteError:
        raise
    except OSError as error:
        raise WriteError(f"cannot write {path}: {error.strerror or error}") from error


@contextlib.contextmanager
def resumable(how: str) -> Iterator[None]:
    """Add to a failed write's message that the run can resume, and `how`."""
    try:
        yield
    except WriteError as error:
        raise WriteError(f"{error}. Once that is fixed, the run can resume: {how}") from error


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that takes the place of `path` whole, or not at all."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with writing(path):
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def claim_folder(folder: Path, advice: str = "") -> None:
    """Make an output folder, refusing one that already holds something."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: give a new or empty folder")
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    left_by_a_kill = {folder / ".lock", *folder.glob(".*.lock"), *folder.glob(".*.partial")}
    if set(folder.iterdir()) - left_by_a_kill:
        raise InputError(f"{folder} is not empty: give a new or empty folder{advice}")


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep a second run out of a folder or a file. The lock ends with this process at latest."""
    real = path.resolve()
    marker = real / ".lock" if real.is_dir() else real.with_name(f".{real.name}.lock")
    lock = filelock.FileLock(marker, thread_local=False)
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(f"another run is using {path}") from None
    except (OSError, NotImplementedError):
        pass  # A read-only folder, or a network file system without locks.
    try:
        yield
    finally:
        if lock.is_locked:
            with contextlib.suppress(OSError):  # On Windows, filelock does this.
                marker.unlink()
            lock.release()
