"""Take in folders of entries: each is checked, and one that fails is left out."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from nopeek_env.arena.checking import checked
from nopeek_env.arena.settings import ContestSettings
from nopeek_env.bots.conduct import LeftOut
from nopeek_env.bots.entrants import BotOrSpec, Entrant, enter
from nopeek_env.bots.entries import entries_in, unwrapped
from nopeek_env.bots.specs import holds_entries, parse_spec
from nopeek_env.core.errors import InputError, quoted
from nopeek_env.core.rules import BaseRules

MAX_ENTRIES = 1000


class Field(NamedTuple):
    """The bots that a command was given."""

    entrants: tuple[Entrant, ...]  # Those that were named one by one.
    folders: dict[Path, dict[str, Path]]  # The entries in each, by name.

    @property
    def entries(self) -> dict[str, Path]:
        return {name: path for each in self.folders.values() for name, path in each.items()}


def field_of(
    bots: Iterable[BotOrSpec] | Mapping[str, BotOrSpec], contest: str, outputs: Collection[Path]
) -> Field:
    """No entry is loaded. `outputs` are the command's own, which may lie among the entries."""
    if isinstance(bots, str | Mapping) or not isinstance(bots, Iterable):
        return Field(enter(bots, contest), {})
    given = [(bot, holds_entries(bot)) for bot in bots]
    field = Field(enter([bot for bot, folder in given if not folder], contest), {})
    for folder in dict.fromkeys(folder for _, folder in given if folder):
        entries = {name: unwrapped(path) for name, path in entries_in(folder, outputs).items()}
        for name in sorted(entries.keys() & field.entries):
            raise InputError(f"two of the folders have an entry called {quoted(name)}: rename one")
        field.folders[folder] = entries
    if len(field.entries) > MAX_ENTRIES:
        raise InputError(f"{contest} takes at most {MAX_ENTRIES:,} entries")
    return field


def failing(
    entries: Mapping[str, Path], rules: BaseRules, settings: ContestSettings
) -> dict[str, LeftOut]:
    """An entry may end its process, so it is never checked in this one."""
    workers = settings.workers or int(settings.scheduler is None)
    found = checked(list(entries.items()), rules, settings.but(hands=None, workers=workers))
    return {each.name: LeftOut(each.name, each.reason, each.fault) for each in found if each.reason}


def name_is_taken(name: str) -> LeftOut:
    return LeftOut(name, "another bot already has that name")


def admitted(
    field: Field, rules: BaseRules, settings: ContestSettings
) -> tuple[tuple[Entrant, ...], tuple[LeftOut, ...]]:
    """For a contest that plays entries where they lie: all who play, and who are left out."""
    names = [each.name for each in field.entrants if each.name in field.entries]
    entries = {name: path for name, path in field.entries.items() if name not in names}
    left_out = failing(entries, rules, settings) | {name: name_is_taken(name) for name in names}
    passed = (
        Entrant.pinned(parse_spec(path), name, is_entry=True)
        for name, path in entries.items()
        if name not in left_out
    )
    return (*field.entrants, *passed), tuple(left_out.values())
