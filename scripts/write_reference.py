"""Rewrite the generated tables of docs/reference/ from the code. A test checks that they agree.

Each stands between `<!-- generated: NAME -->` and `<!-- end -->`.
"""

import collections
import functools
import json
import re
import runpy
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from typer.main import get_command

from nopeek_agents.training import Settings
from nopeek_agents.training.command import flag_for, flags_of, help_for
from nopeek_env import Rules, cli
from nopeek_env.core.layout import Section
from nopeek_env.core.rules import BaseRules
from nopeek_env.games import game_of
from nopeek_env.games.no_peek.rules import PRESETS
from nopeek_env.games.no_peek.sessions import SESSION_FIELDS
from nopeek_env.golf import GolfRules

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
EXPERT = runpy.run_path(str(Path(__file__).parents[1] / "train" / "expert.py"))["app"]
SHARED_BY = 3  # An option that this many commands have alike is listed once.
OBSERVATIONS = ("cards", "features", "compact")
GAMES = {"classic": Rules(), "table_stakes": Rules.from_preset("table_stakes"), "golf": GolfRules()}


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = ([str(cell).replace("|", r"\|") for cell in row] for row in (heads, *rows))
    head, *lines = (f"| {' | '.join(row)} |" for row in cells)
    return "\n".join([head, "|---" * len(heads) + "|", *lines])


def options_of(command: Any) -> list[tuple[str, str]]:
    rows = []
    for each in (each for each in command.params if not each.hidden):
        typed, meaning = each.metavar or each.name.upper(), each.help
        if each.param_type_name == "option":
            typed = ", ".join(each.opts + each.secondary_opts) + f" {typed}" * (not each.is_flag)
        if each.default is not None and each.default is not False:
            meaning += f" [default: {each.default}]"
        rows.append((f"`{typed}`", meaning))
    return rows


def commands() -> str:
    group: Any = get_command(cli.app)
    options = {name: options_of(command) for name, command in group.commands.items()}
    uses = collections.Counter(row for rows in options.values() for row in rows)
    shared = [row for row, count in uses.items() if count >= SHARED_BY and "--" in row[0]]
    parts = ["## Shared options", table(["option", "meaning"], shared)]
    for name, rows in options.items():
        summary = group.commands[name].help.partition("\n")[0]
        flags = [f"`{typed.strip('`').split()[0]}`" for typed, _ in filter(rows.count, shared)]
        summary += f" Shared options: {', '.join(flags)}." if flags else ""
        parts += [f"## nopeek {name}", summary]
        if own := [row for row in rows if row not in shared]:
            parts.append(table(["option", "meaning"], own))
    return "\n\n".join(parts)


def settings() -> str:
    rows = []
    for field, metavar in flags_of(Settings):
        if heading := field.metadata.get("heading"):
            rows.append(("", f"**{heading}**"))
        typed = f"{flag_for(field.name)} {metavar}" if metavar else flag_for(field.name)
        rows.append((f"`{typed}`", help_for(field)))
    return table(["flag", "meaning"], rows)


def presets() -> str:
    def changes(options: Mapping[str, object]) -> str:
        return ", ".join(f"`{field} = {json.dumps(value)}`" for field, value in options.items())

    rows = [(f"`{name}`", changes(options) or "nothing") for name, options in PRESETS.items()]
    return table(["preset", "differs from the defaults in"], rows)


def fields(sections: Iterable[Section]) -> str:
    rows: list[tuple[object, ...]] = []
    for section in sections:
        rows.append(("", "", f"**{section.title}**"))
        rows += [(f"`{each.name}`", each.size, each.meaning) for each in section.fields]
    return table(["field", "size", "meaning"], rows)


def sizes() -> str:
    def size(name: str, rules: BaseRules) -> str:
        space = game_of(rules).layout(name, rules).space(rules)
        return f"{space.shape[0]} `{space.dtype}`"

    rows = [(f"`{name}`", *(size(name, each) for each in GAMES.values())) for name in OBSERVATIONS]
    return table(["`observation`", "at six seats", "at `table_stakes`", "in Golf, at four"], rows)


@functools.cache
def generated() -> dict[str, str]:
    layouts = {
        f"{rules.game} {name}": fields(game_of(rules).layout(name, rules).sections)
        for rules in (GAMES["table_stakes"], GAMES["golf"])
        for name in OBSERVATIONS
    }
    return layouts | {
        "session": fields([Section("After all the rest", SESSION_FIELDS)]),
        "sizes": sizes(),
        "presets": presets(),
        "commands": commands(),
        "settings": settings(),
        "expert": table(["flag", "meaning"], options_of(get_command(EXPERT))),
    }


def up_to_date(page: str) -> str:
    tables = generated()
    return re.sub(
        r"(?s)<!-- generated: (.*?) -->.*?<!-- end -->",
        lambda block: f"<!-- generated: {block[1]} -->\n\n{tables[block[1]]}\n\n<!-- end -->",
        page,
    )


if __name__ == "__main__":
    for path in FOLDER.glob("*.md"):
        path.write_text(up_to_date(path.read_text(encoding="utf-8")), encoding="utf-8")
