"""Rules as people type them: a TOML file, or FIELD=VALUE on a command line."""

import contextlib
import re
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

from nopeek_env.core.errors import InputError, not_for, one_of, quoted
from nopeek_env.core.files.documents import reading, version_of
from nopeek_env.core.files.toml_files import PLAIN_TEXT, parse_toml
from nopeek_env.core.rules import BaseRules, RulesT, resolve_rules

FORMAT_VERSION = 1

_SWITCH_WORDS = {"true": True, "yes": True, "on": True, "1": True} | dict.fromkeys(
    ("false", "no", "off", "0"), False
)


def rules_from_options(
    kind: type[RulesT],
    preset: str | None = None,
    file: Path | None = None,
    players: int | None = None,
    assignments: Iterable[str] | None = None,
    **defaults: object,
) -> RulesT:
    """A preset, overridden in turn by `defaults`, a file, `players` and FIELD=VALUE assignments."""
    if preset is not None and not kind.presets:
        raise not_for(kind.game, "--preset", "use --players, and --rule FIELD=VALUE")
    options = defaults | (read_rules_file(file, kind) if file else {})
    if players is not None:
        options["num_players"] = players
    options |= dict(parse_assignment(text, kind) for text in assignments or ())
    file_preset = options.pop("preset", None)
    return resolve_rules(kind, file_preset if preset is None else preset, options)


def parse_assignment(text: str, kind: type[BaseRules]) -> tuple[str, object]:
    name, equals, value = text.translate(PLAIN_TEXT).partition("=")
    if not equals:
        raise InputError(f"--rule takes FIELD=VALUE, such as num_players=3, not {quoted(text)}")
    field = _field(name, kind.__match_args__)
    return field, _typed(kind, field, value.strip().strip("\"'"))


def read_rules_file(path: Path, kind: type[BaseRules]) -> dict[str, object]:
    """The fields that a file sets, and its `preset` if it names one."""
    with reading(path, "rules file") as data:
        return parse_rules_file(data, kind)


def parse_rules_file(data: bytes, kind: type[BaseRules]) -> dict[str, object]:
    # No field's value depends on its case, and TOML knows `true` in lower case alone.
    document = parse_toml(data, "rules file", lower_case=True)
    entries = list(document.items())
    if isinstance(section := document.get("rules"), dict):
        entries.remove(("rules", section))
        entries += section.items()
    numbers = {_plain_name(name): _number(value) for name, value in entries}
    version_of({"format_version": 1} | numbers, FORMAT_VERSION)

    options: dict[str, object] = {}
    for name, value in entries:
        field = _field(name, (*kind.__match_args__, "preset", "format_version"))
        if field in options:
            raise InputError(f"{field} is set twice")
        options[field] = _typed(kind, field, value)
    options.pop("format_version", None)
    return options


def _plain_name(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def _field(name: str, known: Iterable[str]) -> str:
    return one_of("rules field", _plain_name(name), known)


def _typed(kind: type[BaseRules], field: str, value: object) -> object:
    """Read the forms that people type. What makes no sense passes on for `Rules` to refuse."""
    default = getattr(kind, field, None)
    if isinstance(default, str):  # Ranks.
        parts = value if isinstance(value, list) else [value]
        if all(type(part) is str or (type(part) is int and 0 < part < 10**16) for part in parts):
            return " ".join(map(str, parts)).strip("[]()").replace('"', "").replace("'", "")
    elif isinstance(default, tuple) and isinstance(value, str):
        if re.search(r"\d,0\d\d\b", value):
            raise InputError(f"write {field} without thousands separators, not {quoted(value)}")
        return [_size(size) for size in re.findall(r"[^\s,;\[\]()]+", value)]
    elif isinstance(default, tuple) and isinstance(value, list):
        return [_size(size) for size in value]
    elif isinstance(default, bool):
        word = str(value) if value in (0, 1) and type(value) is int else value
        return _SWITCH_WORDS.get(word.strip().lower(), value) if isinstance(word, str) else value
    elif field != "preset":
        return _number(value)
    elif isinstance(value, dict):
        raise InputError(f"preset takes a name, not {quoted(value)}")
    return value


def _number(value: object) -> object:
    if isinstance(value, str) and re.fullmatch(r"\s*[+-]?[0-9]{1,18}(\.0*)?\s*", value):
        return int(value.split(".")[0])
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _size(value: object) -> object:
    """Chips, or a share of the pot: 0.5, 1/2 or 50%."""
    if isinstance(value, str) and re.fullmatch(r"[0-9.]{1,20}(/[1-9][0-9]{0,9}|%)?", value.strip()):
        with contextlib.suppress(ValueError):
            value = float(Fraction(value.strip(" %")) / (100 if "%" in value else 1))
    return _number(value)
