"""Make one change to a ladder: admit bots, and play the pairings that it then lacks."""

import contextlib
import math
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

import msgspec

from nopeek_env.arena.intake import Field, take_entries
from nopeek_env.arena.job import Job
from nopeek_env.arena.playing.blocks import playing
from nopeek_env.arena.replaying import ChangedBotError, have_changed, ladder_command
from nopeek_env.arena.seating import each_against_the_rest
from nopeek_env.arena.settings import ContestSettings
from nopeek_env.arena.storage.fingerprints import fingerprint, is_upgrade, play_records
from nopeek_env.arena.storage.ladder_copies import (
    copies_in,
    keep_weights,
    kept_spec,
    remove_unused_copies,
)
from nopeek_env.arena.storage.ladder_file import (
    COPIES,
    LADDER,
    MAX_BOTS,
    SET_ASIDE,
    WEIGHTS,
    Ladder,
    Member,
)
from nopeek_env.bots.conduct import OVER_BUDGET, TIMEOUT
from nopeek_env.bots.entrants import Entrant
from nopeek_env.bots.loading import load_spec
from nopeek_env.core.display.progress import showing_progress
from nopeek_env.core.display.words import listed
from nopeek_env.core.errors import InputError, not_for, one_of, quoted
from nopeek_env.core.files.documents import SaveTimer, write_document
from nopeek_env.core.files.writing import (
    WriteError,
    removing_if_unused,
    replacing,
)
from nopeek_env.history.hand import GAME as GAME_WITH_HISTORIES

PAIRING_HANDS = 10_000


class Update:
    """One change to a ladder. Whatever can be refused is refused before any result is written.

    Progress is saved in the ladder itself, where readers see it. But a drop or a replay takes
    effect only at the end, so its progress is set aside meanwhile, as is that of a change that
    fails.
    """

    def __init__(
        self,
        stored: Ladder,
        folder: Path,
        settings: ContestSettings,
        field: Field = Field((), {}),  # noqa: B008
        dropped: Iterable[str] = (),
        terms: Mapping[str, float | str] = {},
    ) -> None:
        self._ladder, self._folder, self._field, self._terms = stored, folder, field, terms
        self._given = {each.name: each for each in field.entrants}
        self._dropped = [*dict.fromkeys(dropped)]
        self._today: dict[str, Member] = {}  # The bots that have been checked, as they are now.
        self._entrants: dict[str, Entrant] = {}
        self._rules, self._earlier_terms = stored.played_rules(), stored.settings()
        self._seating = each_against_the_rest(self._rules.num_players)
        if field.folders:  # A fault that the check missed must not stop everybody.
            stored.terms.setdefault("on_fault", "fold")
        stored.terms |= {name: "inf" if each == math.inf else each for name, each in terms.items()}
        self._settings = stored.settings(settings)
        self._aside = self._read_set_aside()
        self._pending: list[tuple[str, str]] = []
        self._played, self._removes_results, self._has_saved = 0, bool(self._dropped), False

    def run(self, replay: bool, pairing: tuple[str, str] | None) -> int:
        """Returns the hands played."""
        ladder, history = self._ladder, self._settings.save_hands
        if history and self._rules.game != GAME_WITH_HISTORIES:
            raise not_for(self._rules.game, "saving hands", "it has no history format")
        for name in self._dropped:
            one_of("bot in the ladder", name, [*ladder.bots, *ladder.left_out])
            ladder.drop(name)
        self.check_size([*self._given, *self._field.entries])
        self._hold_to_terms(replay)
        if self._settings.hands or not ladder.deals:
            wanted = self._job().rotations_for(self._settings.hands or PAIRING_HANDS)
            ladder.deals = max([wanted, *(ladder.deals_of(*pair) for pair in ladder.pairs())])
        self._admit(replay)

        with replacing(history) if history else contextlib.nullcontext() as file, self._changing():
            self._forget(take_entries(ladder, self._folder, self._field, self._settings, replay))
            saved = self._pairs_to_save(pairing) if history else []
            is_asked_to_play = any(self._field) or replay or self._settings.hands
            self._pending = self._without_changed_bots(replay) if is_asked_to_play else []
            if changed := self.changed_among([name for pair in saved for name in pair]):
                raise self.refusal(changed)
            self._take_up_set_aside()
            for entrant in self._given.values():
                keep_weights(entrant, self._folder)
            starts = {pair: ladder.deals_of(*pair) for pair in self._pending}
            afresh = [pair for pair in saved if starts.get(pair) == 0]
            self._play({pair: at for pair, at in starts.items() if at < ladder.deals}, afresh, file)
            if file:
                self._play_again([pair for pair in saved if pair not in afresh], file)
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
        given: list[Entrant | Path] = [*self._given.values(), *self._field.folders]
        return ladder_command(self._folder, given, self._dropped, self._settings, self._terms)

    def _hold_to_terms(self, replay: bool) -> None:
        """New terms need a replay of the bots whose results they would have changed."""
        ladder, was, now = self._ladder, self._earlier_terms, self._settings
        kinds = {TIMEOUT: was.timeout != now.timeout, OVER_BUDGET: was.budget != now.budget}
        names = {fault.bot for fault in ladder.evidence if kinds.get(fault.kind)}
        for name, (_, seconds, decisions) in ladder.conduct().items() if kinds[OVER_BUDGET] else ():
            if decisions and seconds > now.budget * decisions:
                names.add(name)
        if names and not replay:
            raise InputError(
                f"the ladder in {self._folder} needs a replay: under these limits, "
                f"{listed([*map(quoted, sorted(names))])} would have had other results. To replay "
                f"those pairings and keep the rest, run: {self._replay_command()}"
            )
        self._forget(names)

    def _forget(self, names: Iterable[str]) -> None:
        for name in names:
            self._ladder.forget_results(name)
            self._removes_results = True

    def _pairs_to_save(self, pairing: tuple[str, str] | None) -> list[tuple[str, str]]:
        names = {*self._given, *self._field.entries}
        if pairing:
            a, b = sorted(one_of("bot in the ladder", name, self._ladder.bots) for name in pairing)
            return [(a, b)]
        if not names and len(self._ladder.bots) > 2:
            raise InputError("say whose hands to save, with --pairing A B")
        return [pair for pair in self._ladder.pairs() if not names or names.intersection(pair)]

    def _without_changed_bots(self, replay: bool) -> list[tuple[str, str]]:
        """The pairings to play, once no bot in them has results from before a change.

        An entry's copy is never edited, but an upgrade can change its play. That blocks nobody.
        """
        members = self._ladder.bots
        while True:
            needed = {name for pair in self._unfinished() for name in pair}
            changed = self.changed_among(members if replay else {*needed, *self._given})
            if not (replayed := [name for name in changed if replay or members[name].is_entry]):
                break
            members |= {name: self._today[name] for name in replayed}
            self._forget(replayed)
        if needed.intersection(changed):
            raise self.refusal(changed)
        if changed:
            warnings.warn(f"these are stored results, as {self.refusal(changed)}", stacklevel=4)
        return self._unfinished()

    def _admit(self, replay: bool) -> None:
        members = self._ladder.bots
        for name, entrant in self._given.items():
            spec, member = kept_spec(entrant), members.setdefault(name, Member("", ""))
            member.spec = str(spec)  # Its file may have moved.
            member.folder = spec.folder if spec.is_command else None
        for name in () if replay else self.changed_among(self._given):
            then, now = members[name].fingerprint, self._today[name].fingerprint
            if not is_upgrade(self._given[name], then, now, self._rules.game):
                raise self.taken(name)

    def _identify(self, names: list[str]) -> None:
        """Find what these bots are today. A member takes what it had no record of."""
        members, entrants, stored = self._ladder.bots, [], []
        for name in names:
            entrants.append(self._given.get(name) or self._ladder.entrant(name, self._folder))
            today = self._today[name] = msgspec.structs.replace(
                members[name], fingerprint=fingerprint(entrants[-1], self._rules), play=""
            )
            known = members[name], self._aside.bots.get(name, today)
            records = (each.play for each in known if each.fingerprint == today.fingerprint)
            stored.append(next(filter(None, records), ""))
            if members[name].fingerprint not in ("", today.fingerprint):
                self._check_not_gone(entrants[-1])
        with showing_progress(self._settings.progress):  # It names a bot that is slow.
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
            is_named_by_digest = spec.is_weights and not self._ladder.bots[entrant.name].is_entry
            if is_named_by_digest and Path(spec.source).stem != entrant.digest:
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
        return Ladder.new(self._rules, self._ladder.seed)

    def _take_up_set_aside(self) -> None:
        ladder, aside = self._ladder, self._aside
        same = {
            name
            for name, then in aside.bots.items()
            if (now := ladder.bots.get(name))
            and (now.fingerprint, now.play) == (then.fingerprint, then.play)
            and (now.spec == then.spec or not now.is_entry)
        }
        for pairing in aside.pairings:
            is_further = ladder.deals_of(*pairing.bots) < pairing.deals <= ladder.deals
            is_fair = aside.terms == ladder.terms or not (
                any(pairing.faults) or "budget" in ladder.terms
            )
            if is_further and is_fair and same.issuperset(pairing.bots):
                ladder.put(pairing)
                ladder.keep_evidence(each for each in aside.evidence if each.bot in pairing.bots)

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        file, spared = self._folder / LADDER, copies_in(self._folder)
        before = file.read_bytes() if file.exists() else None
        with removing_if_unused(self._folder / WEIGHTS), removing_if_unused(self._folder / COPIES):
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

    def _play(
        self,
        starts: Mapping[tuple[str, str], int],
        saved: Collection[tuple[str, str]],
        file: BinaryIO | None,
    ) -> None:
        """Each pairing goes on from its start, in deals."""
        ladder, timer = self._ladder, SaveTimer()
        jobs = [(self._job(pair, pair in saved), start) for pair, start in starts.items()]
        total = sum((ladder.deals - start) * job.rotation_size for job, start in jobs)
        # A block of every pairing in turn, so that they are level wherever the run is stopped.
        size, episodes = self._job().block_rotations, self._job().scoring.episodes
        work = (
            (job, job.blocks(max(start, at), min(at + size, ladder.deals)))
            for at in range(
                min(starts.values(), default=ladder.deals) // size * size, ladder.deals, size
            )
            for job, start in jobs
            if start < at + size
        )
        with (
            playing(work, self._settings) as blocks,
            showing_progress(self._settings.progress) as progress,
        ):
            progress(f"0 of {total:,} {episodes}", 0)
            for (a, b), tally, lines, evidence in blocks if jobs else ():
                ladder.add(a, b, tally)
                ladder.keep_evidence(evidence)
                if file:
                    file.write("".join(lines).encode())
                self._played += int(tally["lead"][0]) * len(self._seating.lineups)
                progress(f"{self._played:,} of {total:,} {episodes}", self._played / total)
                timer.save_if_due(self._save)

    def _play_again(self, pairs: list[tuple[str, str]], file: BinaryIO) -> None:
        """For their hands alone. A seed gives the same deals, and the same draws to the bots."""
        jobs = {pair: self._job(pair, saves_hands=True) for pair in pairs}
        work = ((job, job.blocks(0, self._ladder.deals_of(*pair))) for pair, job in jobs.items())
        with playing(work, self._settings) as blocks:
            file.writelines(line.encode() for played in blocks for line in played.lines)

    def _job(self, names: Iterable[str] = (), saves_hands: bool = False) -> Job:
        for name in set(names) - self._entrants.keys():
            self._entrants[name] = self._ladder.entrant(name, self._folder)
        settings = self._settings if saves_hands else self._settings.but(save_hands=None)
        return Job(
            self._rules, tuple(map(self._entrants.__getitem__, names)), self._seating, settings
        )
