"""Turn the bytes of a user's file into text."""

import chardet

from nopeek_env.core.errors import InputError

_ENCODINGS = ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def encoding_of(data: bytes) -> str:
    data = data.replace(b"\x1a", b" ")  # DOS's end-of-file mark would make a short file binary.
    encoding = chardet.detect(data, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    if encoding is None:
        raise InputError("this is not text: save it as UTF-8")
    return encoding


def decode(data: bytes) -> str:
    """Text saved as UTF-8, UTF-16 or Windows-1252, without its byte-order mark."""
    return data.decode(encoding_of(data), "replace").removeprefix("\ufeff")
