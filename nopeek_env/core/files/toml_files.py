"""Read a small TOML file as people really save it."""

import re
import tomllib

from nopeek_env.core.errors import InputError, quoted
from nopeek_env.core.files.text import decode

MAX_FILE_BYTES = 64 * 1024
_MAX_DOTS = 100  # On one line: tomllib's memory grows with the square of a dotted key's parts.
# What word processors make of typed quotes and spaces.
PLAIN_TEXT = str.maketrans("“”„‘’\u00a0", '"""\'\' ', "\ufeff\u200b\x1a")


def parse_toml(data: bytes, what: str, lower_case: bool = False) -> dict[str, object]:
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"a {what} may hold at most {MAX_FILE_BYTES // 1024} KiB")
    text = re.sub(r"\r\n?", "\n", decode(data)).translate(PLAIN_TEXT)
    if not text.strip():  # As a failed save leaves it: the defaults would be a wrong guess.
        raise InputError(f"the {what} is empty")
    lines = (line for line in text.split("\n") if not line.lstrip().startswith("#"))
    if any(line.count(".") > _MAX_DOTS for line in lines):
        raise InputError(f"not a {what}: a line is too long")
    text = text.lower() if lower_case else text
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"not valid TOML: {error}{_line_of(error, text)}") from None
    except (RecursionError, ValueError):
        raise InputError(f"not a {what}: a value is too long or too deeply nested") from None


def _line_of(error: tomllib.TOMLDecodeError, text: str) -> str:
    found = re.search(r"line (\d+)", str(error))
    line = text.split("\n")[int(found[1]) - 1] if found else text.rstrip().split("\n")[-1]
    repeated = "overwrite" in str(error)
    advice = "Set each field once" if repeated else "Write field = value, with text in quotes"
    return f", in {quoted(line.strip())}. {advice}"
