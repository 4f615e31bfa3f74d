"""Turn the bytes of a user's file into text."""

import math

import charset_normalizer

from nopeek_env.core.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


def encoding_of(data: bytes) -> str:
    matches = charset_normalizer.from_bytes(
        data * 3,  # A rules file may be one short line, which is too little to judge by.
        cp_isolation=_ENCODINGS,
        threshold=math.inf,  # TOML and JSON have more punctuation than it expects of prose.
        preemptive_behaviour=False,
    )
    if (best := matches.best()) is None:
        raise InputError("this is not text: save it as UTF-8")
    # Nearly any bytes read as Windows-1252, but they are seldom valid UTF-8 by chance.
    is_utf8 = any("utf_8" in each.could_be_from_charset for each in matches)
    return "utf_8" if is_utf8 and best.encoding == "cp1252" else best.encoding


def decode(data: bytes) -> str:
    """Text saved as UTF-8, UTF-16 or Windows-1252, without its byte-order mark."""
    return data.decode(encoding_of(data), "replace").removeprefix("\ufeff")
