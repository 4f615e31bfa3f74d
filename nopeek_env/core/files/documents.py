"""Read and write versioned files. One that is damaged or newer is refused with the reason."""

import contextlib
import json
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NoReturn, TypeVar

import msgspec

from nopeek_env.core.errors import InputError, quoted
from nopeek_env.core.files.text import decode
from nopeek_env.core.files.writing import write_texts

MAX_BYTES = 64 * 2**20
SAVE_SECONDS = 1.0

Document = TypeVar("Document")


@contextlib.contextmanager
def reading(path: Path, what: str) -> Iterator[bytes]:
    """A file's bytes, cut just past `MAX_BYTES`. An error in the block names the file."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the {what} {path}: {error.strerror}") from None
    try:
        yield data
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def version_of(fields: object, newest: int, key: str = "format_version") -> int:
    """Ask before reading any other field, as a later format may have changed them."""
    if not isinstance(fields, dict) or key not in fields:
        raise InputError(f"it is damaged: it gives no {key}")
    version = fields[key]
    if version in range(1, newest + 1):
        return int(version)
    readable = f"1 to {newest}" if newest > 1 else "1"
    advice = ": a newer file needs a newer nopeek-env" if type(version) is int and version else ""
    raise InputError(f"{key} is {quoted(version)}, but this release reads {readable}{advice}")


def read_document(path: Path, kind: type[Document], newest: int) -> Document:
    """A JSON file in any format up to the `newest`, as a type that msgspec can check."""
    with reading(path, "file") as data:
        return parse_document(decode(data), kind, newest)


def parse_document(text: str, kind: type[Document], newest: int) -> Document:
    try:
        fields = json.loads(text, parse_constant=_refuse_constant)
        version_of(fields, newest)
        return msgspec.convert(fields, kind)
    except InputError:
        raise
    except (ValueError, OverflowError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(f"it is damaged: {str(error)[:200]}") from None


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"it has {name} where a number should be")


def damaged(path: Path, reason: str) -> InputError:
    return InputError(f"{path}: it is damaged: {reason}")


def write_document(path: Path, document: msgspec.Struct) -> None:
    write_texts({path: json.dumps(msgspec.to_builtins(document)) + "\n"})


def check_same(stored: Mapping[str, object], wanted: Mapping[str, object]) -> None:
    for key, value in wanted.items():
        if stored[key] != value:
            raise InputError(f"it was played with {key} = {stored[key]!r}, not {value!r}")


class SaveTimer:
    """A save is due once a second, or less often if saving would take a tenth of the time."""

    def __init__(self) -> None:
        self._due = time.monotonic() + SAVE_SECONDS

    def save_if_due(self, save: Callable[[], None]) -> None:
        if (start := time.monotonic()) >= self._due:
            save()
            self._due = start + SAVE_SECONDS * max(1, 10 * (time.monotonic() - start))
