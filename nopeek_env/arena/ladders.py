"""Keep a lasting table of pairings, and play only those that are missing."""

import contextlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from nopeek_env.arena.documents import SaveTimer, check_same, write_document
from nopeek_env.arena.entrants import Entrant, enter
from nopeek_env.arena.fingerprints import fingerprint
from nopeek_env.arena.job import Job, Settings, check_path, resolved
from nopeek_env.arena.ladder_file import (
    FORMAT_VERSION,
    LADDER,
    MAX_BOTS,
    WEIGHTS,
    Ladder,
    Member,
    keep_weights,
    kept_spec,
)
from nopeek_env.arena.ladder_results import LadderResult
from nopeek_env.arena.scheduling import playing
from nopeek_env.arena.seating import each_against_the_rest
from nopeek_env.bots.loading import load_bot
from nopeek_env.core.errors import InputError, one_of, quoted
from nopeek_env.core.files import claim_folder, locked, resumable
from nopeek_env.core.progress import showing_progress

PAIRING_HANDS = 10_000
_OPTIONS = ("drop", "hands", "seed", "workers", "scheduler", "on_fault", "timeout", "progress")


def ladder(
    folder: str | os.PathLike[str],
    bots: Iterable[Any] | Mapping[str, Any] = (),
    rules: Any = None,
    *,
    drop: Iterable[str] = (),
    **options: Any,
) -> LadderResult:
    """Add bots to the ladder in `folder`, play the pairings that it lacks, and rate every bot.

    `bots` is a list of what `load_bot` takes, or a mapping from names. `drop` names bots to remove
    first. `rules`, `hands` (for each pairing) and `seed` default to the ladder's own, and the other
    options are as for `match`. With no bots, `drop` or `hands`, it only reads the ladder.
    """
    for name in options:
        one_of("option", name, _OPTIONS)
    path, settings = check_path("folder", folder), Settings(**options)
    entrants, dropped = enter(bots, "a ladder"), [drop] if isinstance(drop, str) else list(drop)
    rules = None if rules is None else resolved(rules)
    seed = None if options.get("seed") is None else settings.seed
    if not (path / LADDER).exists():
        if not entrants:
            raise InputError(f"there is no ladder in {path}: give some bots to start one")
        claim_folder(path, ", or one that holds a ladder")
    if not (entrants or dropped or settings.hands):
        return LadderResult.of(_opened(path, rules, seed), path, 0)

    with locked(path), resumable("run the same command again"):
        stored = _opened(path, rules, seed) if (path / LADDER).exists() else _new(rules, seed)
        played = _Update(stored, path, settings).run(entrants, dropped)
    return LadderResult.of(stored, path, played)


def rules_of(folder: Path) -> Any:
    """Those of the ladder in `folder`, or None if there is none yet."""
    return _opened(folder, None, None).played_rules() if (folder / LADDER).exists() else None


def _new(rules: Any, seed: int | None) -> Ladder:
    rules = resolved(rules)
    return Ladder(FORMAT_VERSION, rules.game, rules.as_dict(), seed or 0, 0, {}, [])


def _opened(folder: Path, rules: Any, seed: int | None) -> Ladder:
    try:
        stored = Ladder.read(folder)
        was = {"game": stored.game, "seed": stored.seed} | stored.played_rules().as_dict()
        check_same(was, {} if rules is None else {"game": rules.game} | rules.as_dict())
        check_same(was, {} if seed is None else {"seed": seed})
    except InputError as error:
        raise InputError(f"cannot use the ladder in {folder}: {error}") from None
    return stored


class _Update:
    """One change to a ladder. Whatever can be refused is refused before anything is written."""

    def __init__(self, stored: Ladder, folder: Path, settings: Settings) -> None:
        self._ladder, self._folder, self._settings = stored, folder, settings
        self._rules = stored.played_rules()
        self._seating = each_against_the_rest(self._rules.num_players)
        settings.seed = stored.seed

    def run(self, entrants: tuple[Entrant, ...], dropped: list[str]) -> int:
        """Returns the hands played."""
        ladder, copies = self._ladder, self._copies()
        for name in dict.fromkeys(dropped):
            ladder.drop(one_of("bot in the ladder", name, ladder.bots))
        if len(ladder.bots.keys() | {each.name for each in entrants}) > MAX_BOTS:
            raise InputError(f"a ladder holds at most {MAX_BOTS} bots: drop some first")
        new = [entrant.name for entrant in entrants if entrant.name not in ladder.bots]
        for entrant in entrants:
            self._admit(entrant)
        if self._settings.hands or not ladder.deals:
            wanted = self._job(()).rounds_for(self._settings.hands or PAIRING_HANDS)
            ladder.deals = max([wanted, *(ladder.deals_of(*pair) for pair in ladder.pairs())])
        pending = [pair for pair in ladder.pairs() if ladder.deals_of(*pair) < ladder.deals]
        given = {entrant.name: entrant.storable_spec().file for entrant in entrants}
        for name in sorted({name for pair in pending for name in pair} - given.keys()):
            self._check_unchanged(ladder.entrant(name, self._folder))

        is_first = not (self._folder / LADDER).exists()
        self._save()
        try:
            for entrant in entrants:
                keep_weights(entrant, self._folder)
            copies |= self._copies()
            return self._play(pending) if pending else 0
        except InputError:  # A newcomer that cannot play would block every later command.
            for name in new:
                if not any(ladder.deals_of(name, other) for other in ladder.bots):
                    ladder.drop(name)
            raise
        finally:
            self._save()
            # A copy that was given as a bot, to rename it, may be the only one there is.
            for unused in copies - self._copies() - set(given.values()):
                unused.unlink(missing_ok=True)
            if is_first and not ladder.bots:  # Leave the folder free for a corrected command.
                (self._folder / LADDER).unlink()
                with contextlib.suppress(OSError):
                    (self._folder / WEIGHTS).rmdir()

    def _admit(self, entrant: Entrant) -> None:
        member = Member(kept_spec(entrant), fingerprint(entrant, self._rules))
        load_bot(str(entrant.spec), 0, self._rules.game)
        if self._ladder.bots.get(entrant.name, member).fingerprint != member.fingerprint:
            raise InputError(
                f"the ladder in {self._folder} has another bot called {quoted(entrant.name)}: "
                "give this one a new name, as in NAME=BOT, or drop the old one"
            )
        self._ladder.bots[entrant.name] = member  # Its file may have moved.

    def _check_unchanged(self, entrant: Entrant) -> None:
        if fingerprint(entrant, self._rules) != self._ladder.bots[entrant.name].fingerprint:
            raise InputError(
                f"the bot {quoted(entrant.name)} ({entrant.spec}) has changed or gone since it "
                "joined the ladder: restore it, give it again from its new place, or drop it"
            )

    def _play(self, pending: list[tuple[str, str]]) -> int:
        ladder, timer, played = self._ladder, SaveTimer(), 0
        entrants = {name: ladder.entrant(name, self._folder) for name in ladder.bots}
        starts = [
            (self._job((entrants[a], entrants[b])), ladder.deals_of(a, b)) for a, b in pending
        ]
        total = sum((ladder.deals - start) * job.round_size for job, start in starts)
        # A block of every pairing in turn, so that they are level wherever the run is stopped.
        size, episodes = self._job(()).block_rounds, self._job(()).scoring.episodes
        work = (
            (job, job.blocks(max(start, at), min(at + size, ladder.deals)))
            for at in range(min(start for _, start in starts) // size * size, ladder.deals, size)
            for job, start in starts
            if start < at + size
        )
        with (
            playing(work, self._settings) as blocks,
            showing_progress(self._settings.progress) as progress,
        ):
            for (a, b), tally, _ in blocks:
                ladder.add(a, b, tally)
                played += int(tally["lead"][0]) * len(self._seating.lineups)
                progress(f"{played:,} of {total:,} {episodes}", played / total)
                timer.save_if_due(self._save)
        return played

    def _job(self, entrants: tuple[Entrant, ...]) -> Job:
        return Job.of(self._rules, entrants, self._seating, self._settings)

    def _copies(self) -> set[Path]:
        specs = (
            self._ladder.entrant(name, self._folder).storable_spec() for name in self._ladder.bots
        )
        return {Path(spec.source) for spec in specs if spec.is_weights}

    def _save(self) -> None:
        write_document(self._folder / LADDER, self._ladder.as_document())
