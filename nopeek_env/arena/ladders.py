"""Keep a lasting table of pairings, and play only those that are missing."""

import contextlib
import os
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Unpack

from nopeek_env.arena.job import Job, resolved
from nopeek_env.arena.playing.blocks import playing
from nopeek_env.arena.replaying import ChangedBotError, have_changed, ladder_command
from nopeek_env.arena.results.ladders import LadderResult
from nopeek_env.arena.seating import each_against_the_rest
from nopeek_env.arena.settings import ContestSettings, PlayOptions, check_path
from nopeek_env.arena.storage.fingerprints import fingerprint, is_upgrade, play_records
from nopeek_env.arena.storage.ladder_file import (
    FORMAT_VERSION,
    LADDER,
    MAX_BOTS,
    SET_ASIDE,
    WEIGHTS,
    Ladder,
    Member,
    copies_in,
    keep_weights,
    kept_spec,
    left_by_a_first_command,
    remove_unused_copies,
)
from nopeek_env.bots.entrants import BotOrSpec, Entrant, enter
from nopeek_env.bots.loading import load_spec
from nopeek_env.core.display.progress import showing_progress
from nopeek_env.core.errors import InputError, one_of, quoted
from nopeek_env.core.files.documents import SaveTimer, check_same, write_document
from nopeek_env.core.files.writing import (
    WriteError,
    locked,
    removing_if_unused,
    replacing,
    resumable,
)
from nopeek_env.core.keywords import shows_options
from nopeek_env.core.rules import BaseRules
from nopeek_env.core.seeding import check_seed

PAIRING_HANDS = 10_000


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
    **options: Unpack[PlayOptions],
) -> LadderResult:
    """Add bots to the ladder in `folder`, play the pairings that it lacks, and rate every bot.

    `bots` is a list of what `load_bot` takes, or a mapping from names. `drop` names bots to remove
    first, and `replay` plays afresh the pairings of any bot that has changed. `rules`, `hands`
    (for each pairing) and `seed` default to the ladder's own, and the other options are as for
    `match`. With no bots, `drop`, `replay` or `hands`, it only reads the ladder.
    """
    for name in options:
        one_of("option", name, ("drop", "replay", "hands", "seed", *PlayOptions.__annotations__))
    path, settings = check_path("folder", folder), ContestSettings(hands=hands, **options)
    entrants, dropped = enter(bots, "a ladder"), [drop] if isinstance(drop, str) else list(drop)
    rules, seed = None if rules is None else resolved(rules), check_seed(seed)
    if not (entrants or (path / LADDER).exists()):
        raise InputError(f"there is no ladder in {path}: give some bots to start one")
    if not (entrants or dropped or replay or settings.hands):
        return LadderResult.of(_opened(path, rules, seed), path, 0)

    with resumable(path, LADDER, "a ladder", left_by_a_first_command(path)):
        stored = _opened(path, rules, seed) if (path / LADDER).exists() else _new(rules, seed)
        played = _Update(stored, path, settings, entrants, dropped).run(replay)
    return LadderResult.of(stored, path, played)


def check_room(folder: Path, names: Collection[str], resuming: bool = False) -> None:
    """Refuse now what would keep new bots with these names out of the ladder. Nothing changes.

    A run that is `resuming` is only warned of a changed bot, whose replay can wait.
    """
    with locked(folder):
        stored = _opened(folder)
    if not os.access(folder, os.W_OK):
        raise InputError(f"cannot add to the ladder in {folder}: it is not a writable folder")
    update = _Update(stored, folder, ContestSettings())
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


def _new(rules: BaseRules | None, seed: int | None) -> Ladder:
    rules = resolved(rules)
    return Ladder(FORMAT_VERSION, rules.game, rules.as_dict(), seed or 0, 0, {}, [])


def _opened(folder: Path, rules: BaseRules | None = None, seed: int | None = None) -> Ladder:
    try:
        stored = Ladder.read(folder)
        was = {"game": stored.game, "seed": stored.seed} | stored.played_rules().as_dict()
        check_same(was, {} if rules is None else {"game": rules.game} | rules.as_dict())
        check_same(was, {} if seed is None else {"seed": seed})
    except InputError as error:
        raise InputError(f"cannot use the ladder in {folder}: {error}") from None
    return stored


class _Update:
    """One change to a ladder. Whatever can be refused is refused before anything is written.

    Progress is saved in the ladder itself, where readers see it. But a drop or a replay takes
    effect only at the end, so its progress is set aside meanwhile, as is that of a change that
    fails.
    """

    def __init__(
        self,
        stored: Ladder,
        folder: Path,
        settings: ContestSettings,
        given: Iterable[Entrant] = (),
        dropped: Iterable[str] = (),
    ) -> None:
        self._ladder, self._folder, self._settings = stored, folder, settings
        self._given, self._dropped = {each.name: each for each in given}, [*dict.fromkeys(dropped)]
        self._today: dict[str, Member] = {}  # The bots that have been checked, as they are now.
        self._rules = stored.played_rules()
        self._seating = each_against_the_rest(self._rules.num_players)
        settings.seed = stored.seed
        self._aside = self._read_set_aside()
        self._pending: list[tuple[str, str]] = []
        self._played, self._removes_results, self._has_saved = 0, bool(self._dropped), False

    def run(self, replay: bool) -> int:
        """Returns the hands played."""
        ladder = self._ladder
        for name in self._dropped:
            ladder.drop(one_of("bot in the ladder", name, ladder.bots))
        self.check_size(self._given)
        self._admit(replay)
        for name in self.changed_among(ladder.bots) if replay else ():
            ladder.bots[name], self._removes_results = self._today[name], True
            ladder.forget_results(name)
        if self._settings.hands or not ladder.deals:
            wanted = self._job().rotations_for(self._settings.hands or PAIRING_HANDS)
            ladder.deals = max([wanted, *(ladder.deals_of(*pair) for pair in ladder.pairs())])
        self._pending = self._unfinished()
        needed = {name for pair in self._pending for name in pair}
        if changed := self.changed_among({*needed, *self._given}):
            if needed.intersection(changed):
                raise self.refusal(changed)
            warnings.warn(f"these are stored results, as {self.refusal(changed)}", stacklevel=3)
        self._take_up_set_aside()

        with self._changing():
            for entrant in self._given.values():
                keep_weights(entrant, self._folder)
            if pending := self._unfinished():
                self._play(pending)
        return self._played

    def check_size(self, names: Iterable[str]) -> None:
        if len(self._ladder.bots.keys() | names) > MAX_BOTS:
            raise InputError(f"a ladder holds at most {MAX_BOTS} bots: drop some first")

    def changed_among(self, names: Collection[str]) -> list[str]:
        """Those that are no longer the bots whose results the ladder holds."""
        members = self._ladder.bots
        self._identify([name for name in members if name in names and name not in self._today])
        return [name for name in members if name in names and members[name] != self._today[name]]

    def refusal(self, changed: list[str]) -> ChangedBotError:
        return ChangedBotError(
            f"the ladder in {self._folder} needs a replay: {have_changed(changed)} since joining "
            "it, and old results are never mixed with new. To replay those pairings and keep "
            f"the rest, run: {self._replay_command()}"
        )

    def taken(self, name: str) -> InputError:
        replace = f"replace the old one and its results with: {self._replay_command()}"
        return InputError(
            f"the ladder in {self._folder} has another bot called {quoted(name)}: give this one a "
            f"new name, as in NAME=BOT, or {replace if self._given else 'drop the old one'}"
        )

    def _replay_command(self) -> str:
        return ladder_command(self._folder, self._given.values(), self._dropped, self._settings)

    def _admit(self, replay: bool) -> None:
        members = self._ladder.bots
        for name, entrant in self._given.items():
            spec = str(kept_spec(entrant))
            members.setdefault(name, Member(spec, "")).spec = spec  # Its file may have moved.
        for name in () if replay else self.changed_among(self._given):
            then, now = members[name].fingerprint, self._today[name].fingerprint
            if not is_upgrade(self._given[name], then, now, self._rules.game):
                raise self.taken(name)

    def _identify(self, names: list[str]) -> None:
        """Find what these bots are today. A member takes what it had no record of."""
        members, entrants, stored = self._ladder.bots, [], []
        for name in names:
            entrants.append(self._given.get(name) or self._ladder.entrant(name, self._folder))
            today = self._today[name] = Member(
                members[name].spec, fingerprint(entrants[-1], self._rules)
            )
            known = members[name], self._aside.bots.get(name, today)
            records = (each.play for each in known if each.fingerprint == today.fingerprint)
            stored.append(next(filter(None, records), ""))
            if members[name].fingerprint not in ("", today.fingerprint):
                self._check_not_gone(entrants[-1])
        plays = play_records(entrants, stored, self._rules, self._settings)
        for entrant, play in zip(entrants, plays, strict=True):
            member, today = members[entrant.name], self._today[entrant.name]
            if not (member.fingerprint or play):  # It has not been loaded yet.
                self._load(entrant)
            member.fingerprint = member.fingerprint or today.fingerprint
            member.play, today.play = member.play or play, play

    def _check_not_gone(self, entrant: Entrant) -> None:
        """No replay would help then."""
        if entrant.name in self._given:
            return self._load(entrant)
        spec = entrant.storable_spec()
        try:
            if spec.is_weights and Path(spec.source).stem != entrant.digest:
                raise InputError("the ladder's copy of it is missing or damaged")
            self._load(entrant)
        except InputError as error:
            raise InputError(
                f"the bot {quoted(entrant.name)} ({spec}) has changed or gone since it joined the "
                f"ladder ({error}): restore it, give it again from its new place, or drop it"
            ) from None

    def _load(self, entrant: Entrant) -> None:
        load_spec(entrant.storable_spec(), 0, self._rules.game)

    def _unfinished(self) -> list[tuple[str, str]]:
        ladder = self._ladder
        return [pair for pair in ladder.pairs() if ladder.deals_of(*pair) < ladder.deals]

    def _read_set_aside(self) -> Ladder:
        if (self._folder / SET_ASIDE).exists():
            aside = Ladder.read(self._folder, SET_ASIDE)
            if (aside.played_rules(), aside.seed) == (self._rules, self._ladder.seed):
                return aside
        return _new(self._rules, self._ladder.seed)

    def _take_up_set_aside(self) -> None:
        ladder, aside = self._ladder, self._aside
        same = {
            name
            for name, then in aside.bots.items()
            if (now := ladder.bots.get(name))
            and (now.fingerprint, now.play) == (then.fingerprint, then.play)
        }
        for pairing in aside.pairings:
            is_further = ladder.deals_of(*pairing.bots) < pairing.deals <= ladder.deals
            if is_further and same.issuperset(pairing.bots):
                ladder.put(pairing)

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        file, spared = self._folder / LADDER, copies_in(self._folder)
        before = file.read_bytes() if file.exists() else None
        with removing_if_unused(self._folder / WEIGHTS):
            try:
                yield
                write_document(file, self._ladder.as_document())
                (self._folder / SET_ASIDE).unlink(missing_ok=True)
                spared = set()
            except Exception:
                if self._has_saved:
                    with contextlib.suppress(WriteError):  # It then stays as if interrupted.
                        self._undo(before)
                raise
            except BaseException:
                if self._played:
                    self._save()
                raise
            finally:
                remove_unused_copies(self._folder, spared)

    def _save(self) -> None:
        if self._removes_results:
            self._set_aside()
        else:
            write_document(self._folder / LADDER, self._ladder.as_document())
        self._has_saved = True

    def _set_aside(self) -> None:
        write_document(self._folder / SET_ASIDE, self._ladder.as_document(self._pending))

    def _undo(self, before: bytes | None) -> None:
        self._set_aside()
        if before is None:
            (self._folder / LADDER).unlink()
        else:
            with replacing((self._folder / LADDER).resolve()) as file:
                file.write(before)

    def _play(self, pending: list[tuple[str, str]]) -> None:
        ladder, timer = self._ladder, SaveTimer()
        entrants = {name: ladder.entrant(name, self._folder) for name in ladder.bots}
        starts = [(self._job(entrants[a], entrants[b]), ladder.deals_of(a, b)) for a, b in pending]
        total = sum((ladder.deals - start) * job.rotation_size for job, start in starts)
        # A block of every pairing in turn, so that they are level wherever the run is stopped.
        size, episodes = self._job().block_rotations, self._job().scoring.episodes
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
                self._played += int(tally["lead"][0]) * len(self._seating.lineups)
                progress(f"{self._played:,} of {total:,} {episodes}", self._played / total)
                timer.save_if_due(self._save)

    def _job(self, *entrants: Entrant) -> Job:
        return Job(self._rules, entrants, self._seating, self._settings)
