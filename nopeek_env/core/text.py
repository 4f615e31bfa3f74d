"""Turn the bytes of a user's file into text."""

import math

import charset_normalizer

from nopeek_env.core.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


def encoding_of(data: bytes) -> str:
    match = charset_normalizer.from_bytes(
        data * 3,  # A rules file may be one short line, which is too little to judge by.
        cp_isolation=_ENCODINGS,
        threshold=math.inf,  # TOML and JSON have more punctuation than it expects of prose.
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError("this is not text: save it as UTF-8")
    return match.encoding


def decode(data: bytes) -> str:
    """Text saved as UTF-8, UTF-16 or Windows-1252, without its byte-order mark."""
    return data.decode(encoding_of(data), "replace").removeprefix("\ufeff")
