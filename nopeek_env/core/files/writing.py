"""Write files so that an interruption, a full disk or a second run loses nothing."""

import contextlib
import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

import filelock

from nopeek_env.core.errors import InputError

_MARKED_BYTES = 2**20  # How far into a file its mark may be.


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


def check_output(path: Path, mark: bytes | None = None, folder: Path | None = None) -> None:
    """Refuse an output that could not be written, or would replace a file that is not ours.

    `mark` is a pattern that is found in any earlier output of this kind, from any release. Without
    one the file has to be new. `folder` is one that the command is about to make.
    """
    parent = (Path(os.path.realpath(path)) if path.is_symlink() else path).parent
    is_coming = folder and parent.resolve() == folder.resolve() and not parent.exists()
    if not (is_coming or parent.is_dir()):
        raise InputError(f"cannot write {path}: there is no folder {parent}")
    if not (is_coming or os.access(parent, os.W_OK)):
        raise InputError(f"cannot write {path}: {parent} is not a writable folder")
    if not os.path.lexists(path):
        return
    if mark is None:
        raise InputError(f"{path} already exists: give a new file")
    if not path.is_file():
        raise InputError(f"cannot write {path}: it is not a plain file")
    with writing(path), path.open("rb") as file:
        start = file.read(_MARKED_BYTES)
    if start and not re.search(mark, start):
        raise InputError(
            f"{path} already exists, and this command did not write it: give a new file"
        )


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that takes the place of `path` whole, or not at all."""
    with _staging(path) as partial, _synced(partial) as file:
        yield file


def write_texts(texts: Mapping[Path, str]) -> None:
    """None takes its place until all are on disk, and the last one takes it last."""
    with contextlib.ExitStack() as stack:
        for path, text in reversed(list(texts.items())):
            # Spreadsheets take a CSV file for UTF-8 only if it starts with a byte-order mark.
            encoding = "utf-8-sig" if path.suffix.lower() == ".csv" else "utf-8"
            partial = stack.enter_context(_staging(path.resolve() if path.is_symlink() else path))
            with _synced(partial) as file:
                file.write(text.encode(encoding, "replace"))


@contextlib.contextmanager
def _staging(path: Path) -> Iterator[Path]:
    partial = path.with_name(f".{path.name}.partial")
    try:
        with writing(path):
            yield partial
            partial.replace(path)
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


@contextlib.contextmanager
def _synced(path: Path) -> Iterator[BinaryIO]:
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextlib.contextmanager
def holding(
    folder: Path, is_new: bool = True, advice: str = "", own: Collection[Path] = ()
) -> Iterator[None]:
    """Keep an output folder to this run. A new one is claimed, and removed if it stays empty."""
    with removing_if_unused(folder):
        if is_new:
            claim_folder(folder, advice, own)
        with locked(folder):
            yield


@contextlib.contextmanager
def resumable(folder: Path, file: str, what: str, own: Collection[Path] = ()) -> Iterator[None]:
    """Hold a folder that is new, or has `what` in `file`. A failed write says how to go on."""
    with holding(folder, not (folder / file).exists(), f", or one that holds {what}", own):
        try:
            yield
        except WriteError as error:
            advice = "Once that is fixed, the run can resume: run the same command again"
            raise WriteError(f"{error}. {advice}") from error


def claim_folder(folder: Path, advice: str = "", own: Collection[Path] = ()) -> None:
    """Make an output folder, refusing one that already holds anything but the command's `own`."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: give a new or empty folder")
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    left_by_a_kill = {folder / ".lock", *folder.glob(".*.lock"), *folder.glob(".*.partial")}
    if set(folder.iterdir()) - left_by_a_kill - set(own):
        raise InputError(f"{folder} is not empty: give a new or empty folder{advice}")


@contextlib.contextmanager
def removing_if_unused(folder: Path) -> Iterator[None]:
    """Afterwards, remove the folder and its parents, if they were made meanwhile and are empty."""
    missing = [each for each in (folder, *folder.parents) if not os.path.lexists(each)]
    try:
        yield
    finally:
        for each in missing:
            with contextlib.suppress(OSError):
                each.rmdir()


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
            # Safe from filelock 3.29.5: it turns down a deleted file, and deletes none itself.
            with contextlib.suppress(OSError):  # On Windows, filelock does this.
                marker.unlink()
            lock.release()
