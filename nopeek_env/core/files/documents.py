"""Read and write the files that runs and ladders keep."""

import json
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import msgspec

from nopeek_env.core.errors import InputError, quoted
from nopeek_env.core.files.writing import replace_together

MAX_BYTES = 64 * 2**20
SAVE_SECONDS = 1.0

Document = TypeVar("Document")


def read_document(path: Path, kind: type[Document], newest_version: int) -> Document:
    try:
        with path.open("rb") as file:
            fields = json.loads(file.read(MAX_BYTES), parse_constant=_refuse_constant)
        version = msgspec.convert(fields, _Versioned).format_version
        if 1 <= version <= newest_version:
            return msgspec.convert(fields, kind)
    except OSError as error:
        raise InputError(f"cannot read {path.name}: {error.strerror}") from None
    except (ValueError, OverflowError, RecursionError, msgspec.ValidationError) as error:
        raise damaged(path, str(error)) from None
    raise InputError(
        f"its format_version is {quoted(version)}, but this release reads up to {newest_version}"
    )


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"it has {name} where a number should be")


def damaged(path: Path, reason: str) -> InputError:
    return InputError(f"{path.name} is damaged: {reason[:200]}")


def write_document(path: Path, document: msgspec.Struct) -> None:
    write_texts({path: json.dumps(msgspec.to_builtins(document)) + "\n"})


def write_texts(texts: Mapping[Path, str]) -> None:
    """Spreadsheets take a CSV file for UTF-8 only if it starts with a byte-order mark."""
    contents = {}
    for path, text in texts.items():
        encoding = "utf-8-sig" if path.suffix.lower() == ".csv" else "utf-8"
        contents[path.resolve() if path.is_symlink() else path] = text.encode(encoding, "replace")
    replace_together(contents)


def check_same(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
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


class _Versioned(msgspec.Struct):
    format_version: int
