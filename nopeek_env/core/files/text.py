"""Turn the bytes of a user's file into text: UTF-8, UTF-16 or Windows-1252."""

import chardet

from nopeek_env.core.errors import InputError

SAMPLE_BYTES = 2**19  # A file's encoding is that of its start.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def encoding_of(start: bytes) -> str:
    encoding = chardet.detect(
        start, max_bytes=SAMPLE_BYTES, include_encodings=_ENCODINGS, compat_names=False
    )["encoding"]
    if encoding is None:
        raise InputError("this is not text: save it as UTF-8, not compressed")
    return "utf-8" if encoding == "ascii" else encoding


def decode(data: bytes) -> str:
    return data.decode(encoding_of(data), "replace")
