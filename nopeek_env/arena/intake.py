"""Take in folders of entries: each is checked, and one that fails is left out."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from nopeek_env.arena.checking import checked, failure
from nopeek_env.arena.settings import ContestSettings
from nopeek_env.arena.storage.ladder_copies import keep_entry
from nopeek_env.arena.storage.ladder_file import Ladder, Member
from nopeek_env.bots.conduct import LeftOut
from nopeek_env.bots.entrants import BotOrSpec, Entrant, enter
from nopeek_env.bots.entries import entries_in, unwrapped
from nopeek_env.bots.specs import holds_entries, parse_spec
from nopeek_env.core.errors import InputError, quoted
from nopeek_env.core.files.writing import WriteError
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


def _failing(
    entries: Mapping[str, Path], rules: BaseRules, settings: ContestSettings
) -> dict[str, LeftOut]:
    """An entry may end its process, so it is never checked in this one."""
    workers = settings.workers or int(settings.scheduler is None)
    found = checked(list(entries.items()), rules, settings.but(hands=None, workers=workers))
    return {each.name: LeftOut(each.name, each.reason, each.fault) for each in found if each.reason}


def _name_is_taken(name: str) -> LeftOut:
    return LeftOut(name, "another bot already has that name")


def admitted(
    field: Field, rules: BaseRules, settings: ContestSettings
) -> tuple[tuple[Entrant, ...], tuple[LeftOut, ...]]:
    """For a contest that plays entries where they lie: all who play, and who are left out."""
    names = [each.name for each in field.entrants if each.name in field.entries]
    entries = {name: path for name, path in field.entries.items() if name not in names}
    left_out = _failing(entries, rules, settings) | {name: _name_is_taken(name) for name in names}
    passed = (
        Entrant.pinned(parse_spec(path), name, is_entry=True)
        for name, path in entries.items()
        if name not in left_out
    )
    return (*field.entrants, *passed), tuple(left_out.values())


def take_entries(
    ladder: Ladder, folder: Path, field: Field, settings: ContestSettings, replay: bool
) -> set[str]:
    """Copy new and changed entries to the ladder, if they pass. Returns the names they replace."""
    specs, left_out = dict[str, str](), dict[str, LeftOut]()
    given, entries = {each.name for each in field.entrants}, field.entries
    for name, path in entries.items():
        member = ladder.bots.get(name)
        try:
            if name in given or (member and not (member.is_entry or replay)):
                left_out[name] = _name_is_taken(name)
            elif (spec := keep_entry(path, folder)) != (member and member.spec):
                specs[name] = spec
        except WriteError:
            raise
        except (InputError, OSError) as error:
            left_out[name] = LeftOut(name, str(failure(name, path, error).reason))
    copies = {name: (folder / spec).absolute() for name, spec in specs.items()}
    for name, each in _failing(copies, ladder.played_rules(), settings).items():
        # Its copy is not kept, so the recipe names the entry itself.
        fault = each.fault and each.fault.moved(copies[name], entries[name])
        stays = ". Its earlier version stays on the ladder" * (name in ladder.bots)
        left_out[name] = LeftOut(name, each.reason + stays, fault)
        del specs[name]
    replaced = specs.keys() & ladder.bots
    ladder.bots |= {name: Member(spec, "") for name, spec in specs.items()}
    for source, names in field.folders.items():
        ladder.note_left_out(os.path.abspath(source), names, left_out)
    return replaced
