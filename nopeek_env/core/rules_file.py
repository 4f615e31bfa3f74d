"""Rules as people type them: a TOML file, or FIELD=VALUE on a command line."""

import codecs
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from nopeek_env.core.errors import InputError, one_of, quoted
from nopeek_env.games.no_peek.rules import FIELDS, RANK_FIELDS, SWITCHES, Rules

MAX_FILE_BYTES = 64 * 1024
_MAX_DOTS = 100  # On one line: tomllib's memory grows with the square of a dotted key's parts.
FORMAT_VERSION = 1

Fields = tuple[str, ...]

_SWITCH_WORDS = {"true": True, "yes": True, "on": True, "1": True} | dict.fromkeys(
    ("false", "no", "off", "0"), False
)
# What word processors make of typed quotes and spaces.
_PLAIN_TEXT = str.maketrans("“”„‘’\u00a0", '"""\'\' ', "\ufeff\u200b\x1a")


def build_rules(
    preset: str | None = None,
    file: Path | None = None,
    players: int | None = None,
    assignments: Iterable[str] | None = None,
    **defaults: Any,
) -> Rules:
    """A preset, overridden in turn by `defaults`, a file, `players` and FIELD=VALUE assignments."""
    options = defaults | typed_options(file, players, assignments, FIELDS)
    file_preset = options.pop("preset", "classic")
    return Rules.from_preset(file_preset if preset is None else preset, **options)


def typed_options(
    file: Path | None, players: int | None, assignments: Iterable[str] | None, fields: Fields
) -> dict[str, Any]:
    """The values given for either game's `fields`, and a file's `preset` if it names one."""
    options = read_rules_file(file, fields) if file else {}
    if players is not None:
        options["num_players"] = players
    return options | dict(parse_assignment(text, fields) for text in assignments or ())


def parse_assignment(text: str, fields: Fields = FIELDS) -> tuple[str, Any]:
    name, equals, value = text.translate(_PLAIN_TEXT).partition("=")
    if not equals:
        raise InputError(f"--rule takes FIELD=VALUE, such as num_players=3, not {quoted(text)}")
    field = _field(name, fields)
    return field, _typed(field, value.strip().strip("\"'"))


def read_rules_file(path: Path, fields: Fields = FIELDS) -> dict[str, Any]:
    """The fields that a file sets, and its `preset` if it names one."""
    try:
        with path.open("rb") as file:
            return parse_rules_file(file.read(MAX_FILE_BYTES + 1), fields)
    except OSError as error:
        raise InputError(f"cannot read the rules file {path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_rules_file(data: bytes, fields: Fields = FIELDS) -> dict[str, Any]:
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"a rules file may hold at most {MAX_FILE_BYTES // 1024} KiB")
    # No field's value depends on its case, and TOML knows `true` in lower case alone.
    text = re.sub(r"\r\n?", "\n", _decode(data)).translate(_PLAIN_TEXT).lower()
    if not text.strip():  # As a failed save leaves it: the default rules would be a wrong guess.
        raise InputError("the rules file is empty")
    lines = (line for line in text.split("\n") if not line.lstrip().startswith("#"))
    if any(line.count(".") > _MAX_DOTS for line in lines):
        raise InputError("not a rules file: a line is too long")
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"not valid TOML: {error}{_line_of(error, text)}") from None
    except (RecursionError, ValueError):
        raise InputError("not a rules file: a value is too long or too deeply nested") from None
    section = document.pop("rules") if isinstance(document.get("rules"), dict) else {}
    entries = [*document.items(), *section.items()]
    for name, version in entries:  # First, as a later format may have fields unknown here.
        if _plain_name(name) == "format_version" and _number(version) != FORMAT_VERSION:
            raise InputError(
                f"format_version is {quoted(version)}, but this release reads {FORMAT_VERSION}"
            )

    options: dict[str, Any] = {}
    for name, value in entries:
        field = _field(name, (*fields, "preset", "format_version"))
        if field in options:
            raise InputError(f"{field} is set twice")
        options[field] = _typed(field, value)
    options.pop("format_version", None)
    return options


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    if b"\0" in data[:2]:  # UTF-16 with no mark: the zero is half of the first letter.
        return data.decode("utf-16-le" if data[0] else "utf-16-be", errors="replace")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def _line_of(error: tomllib.TOMLDecodeError, text: str) -> str:
    found = re.search(r"line (\d+)", str(error))
    line = text.split("\n")[int(found[1]) - 1] if found else text.rstrip().split("\n")[-1]
    repeated = "overwrite" in str(error)
    advice = "Set each field once" if repeated else "Write field = value, with text in quotes"
    return f", in {quoted(line.strip())}. {advice}"


def _plain_name(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def _field(name: str, known: Iterable[str]) -> str:
    return one_of("rules field", _plain_name(name), known)


def _typed(field: str, value: Any) -> Any:
    """Read the forms that people type. What makes no sense passes on for `Rules` to refuse."""
    if field in RANK_FIELDS:
        parts = value if isinstance(value, list) else [value]
        if all(type(part) is str or (type(part) is int and 0 < part < 10**16) for part in parts):
            return " ".join(map(str, parts)).strip("[]()").replace('"', "").replace("'", "")
    elif field == "bet_sizes" and isinstance(value, str):
        if re.search(r"\d,0\d\d\b", value):
            raise InputError(f"write bet_sizes without thousands separators, not {quoted(value)}")
        return [_number(size) for size in re.findall(r"[^\s,;\[\]()]+", value)]
    elif field == "bet_sizes" and isinstance(value, list):
        return [_number(size) for size in value]
    elif field in (*SWITCHES, "last_turns"):
        word = str(value) if value in (0, 1) and type(value) is int else value
        return _SWITCH_WORDS.get(word.strip().lower(), value) if isinstance(word, str) else value
    elif field != "preset":
        return _number(value)
    return value


def _number(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"\s*[+-]?[0-9]{1,18}(\.0*)?\s*", value):
        return int(value.split(".")[0])
    return int(value) if isinstance(value, float) and value.is_integer() else value
