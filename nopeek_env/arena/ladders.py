"""Keep a lasting table of pairings, and play only those that are missing."""

import os
import warnings
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Unpack

from nopeek_env.arena.contests import check_destinations
from nopeek_env.arena.intake import field_of
from nopeek_env.arena.job import resolved
from nopeek_env.arena.ladder_update import Update
from nopeek_env.arena.results.ladders import LadderResult
from nopeek_env.arena.settings import TERMS, ContestSettings, PlayOptions, check_path
from nopeek_env.arena.storage.ladder_copies import kept_spec, left_by_a_first_command
from nopeek_env.arena.storage.ladder_file import (
    LADDER,
    Ladder,
)
from nopeek_env.bots.entrants import BotOrSpec, enter
from nopeek_env.core.errors import InputError, one_of
from nopeek_env.core.files.documents import check_same
from nopeek_env.core.files.writing import (
    check_output,
    locked,
    resumable,
)
from nopeek_env.core.keywords import shows_options
from nopeek_env.core.rules import BaseRules
from nopeek_env.core.seeding import check_seed


@shows_options(ContestSettings)
def ladder(
    folder: str | os.PathLike[str],
    bots: Iterable[BotOrSpec] | Mapping[str, BotOrSpec] = (),
    rules: str | BaseRules | None = None,
    *,
    drop: Iterable[str] = (),
    replay: bool = False,
    hands: int | None = None,
    seed: int | None = None,
    save_hands: str | os.PathLike[str] | None = None,
    pairing: tuple[str, str] | None = None,
    **options: Unpack[PlayOptions],
) -> LadderResult:
    """Add bots to the ladder in `folder`, play the pairings that it lacks, and rate every bot.

    `bots` is a list of what `load_bot` takes and of folders of entries, or a mapping from names.
    `drop` names bots to remove first, and `replay` plays afresh the pairings of any bot that has
    changed. `save_hands` keeps the hands of one `pairing`, or else of the given bots' pairings.
    `rules`, `hands` (for each pairing), `seed`, `on_fault`, `timeout` and `budget` default to the
    ladder's own, and the rest is as for `match`. Without `bots`, `replay`, `hands` or `save_hands`
    it runs no bot.
    """
    own = "drop", "replay", "hands", "seed", "save_hands", "pairing"
    for name in options:
        one_of("option", name, (*own, *PlayOptions.__annotations__))
    path = check_path("folder", folder)
    settings = ContestSettings(hands=hands, save_hands=save_hands, **options)
    terms = {name: getattr(settings, name) for name in TERMS if name in options}
    field, dropped = (
        field_of(bots, "a ladder", [path]),
        [drop] if isinstance(drop, str) else [*drop],
    )
    rules, seed = None if rules is None else resolved(rules), check_seed(seed)
    if pairing is not None and not (save_hands and len(pairing) == len(set(pairing)) == 2):
        raise InputError("a pairing is two bots' names, and says whose hands save_hands keeps")
    if not (any(field) or (path / LADDER).exists()):
        raise InputError(f"there is no ladder in {path}: give some bots to start one")
    if not (any(field) or dropped or replay or settings.hands or save_hands):
        stored = _opened(path, rules, seed)
        if terms.items() <= vars(stored.settings()).items():
            return LadderResult.of(stored, path, 0)
    if settings.save_hands:
        check_destinations(path, settings.save_hands)
        check_output(settings.save_hands, folder=path)

    with resumable(path, LADDER, "a ladder", left_by_a_first_command(path)):
        stored = (
            _opened(path, rules, seed)
            if (path / LADDER).exists()
            else Ladder.new(resolved(rules), seed or 0)
        )
        played = Update(stored, path, settings, field, dropped, terms).run(replay, pairing)
    return LadderResult.of(stored, path, played)


def check_room(folder: Path, names: Collection[str], resuming: bool = False) -> None:
    """Refuse now what would keep new bots with these names out of the ladder. Nothing changes.

    A run that is `resuming` is only warned of a changed bot, whose replay can wait.
    """
    with locked(folder):
        stored = _opened(folder)
    if not os.access(folder, os.W_OK):
        raise InputError(f"cannot add to the ladder in {folder}: it is not a writable folder")
    update = Update(stored, folder, ContestSettings())
    update.check_size(names)
    for name in names:
        if name in stored.bots:
            raise update.taken(name)
    if changed := update.changed_among(stored.bots):
        if not resuming:
            raise update.refusal(changed)
        warnings.warn(f"before this run can join it, {update.refusal(changed)}", stacklevel=2)


def names_of(folder: Path, weights: Path) -> list[str]:
    """What the ladder calls the bots that play from a file with these contents."""
    spec = str(kept_spec(enter([weights], "a ladder")[0]))
    return [name for name, member in _opened(folder).bots.items() if member.spec == spec]


def rules_of(folder: Path) -> BaseRules | None:
    """Those of the ladder in `folder`, or None if there is none yet."""
    return _opened(folder).played_rules() if (folder / LADDER).exists() else None


def _opened(folder: Path, rules: BaseRules | None = None, seed: int | None = None) -> Ladder:
    try:
        stored = Ladder.read(folder)
        was = {"game": stored.game, "seed": stored.seed} | stored.played_rules().as_dict()
        check_same(was, {} if rules is None else {"game": rules.game} | rules.as_dict())
        check_same(was, {} if seed is None else {"seed": seed})
    except InputError as error:
        raise InputError(f"cannot use the ladder in {folder}: {error}") from None
    return stored
