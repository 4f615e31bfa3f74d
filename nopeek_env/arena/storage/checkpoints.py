"""What a match or a tournament keeps on disk: a checkpoint to resume from, and its hands."""

import contextlib
import dataclasses
import math
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from nopeek_env.arena.job import Job
from nopeek_env.arena.playing.blocks import Played, playing
from nopeek_env.arena.replaying import ChangedBotError, contest_command, have_changed
from nopeek_env.arena.settings import ContestSettings
from nopeek_env.arena.storage import fingerprints
from nopeek_env.arena.storage.saved_hands import Written, holds_only
from nopeek_env.arena.tallies import Tally, empty_tally, rotations_in
from nopeek_env.bots.conduct import Fault, first_few
from nopeek_env.bots.specs import parse_spec
from nopeek_env.core.errors import InputError, quoted
from nopeek_env.core.files.documents import (
    SaveTimer,
    check_same,
    damaged,
    read_document,
    write_document,
)
from nopeek_env.core.files.writing import writing
from nopeek_env.core.rules import resolve_rules
from nopeek_env.history import HandWriter

# Raise this if a seed comes to give other numbers, or old and new blocks would be mixed.
FORMAT_VERSION = 4
CHECKPOINT = "checkpoint.json"

Count = Annotated[int, msgspec.Meta(ge=0, le=2**62)]


class _RunRecord(msgspec.Struct):
    """All that decides the numbers, but for how many hands are played."""

    game: str
    bots: list[str]
    rules: dict[str, object]
    contest: str
    seed: int
    on_fault: str
    save_hands: str | None  # The file is known by its contents, so it may be moved.
    fingerprints: list[str]
    session: dict[str, int] = {}
    plays: list[str] = []  # Records of the bots' play, from format 3.
    budget: float | None = None

    def __post_init__(self) -> None:
        self.fingerprints = list(map(fingerprints.as_read, self.fingerprints))
        self.plays = self.plays or [""] * len(self.bots)
        if not len(self.bots) == len(self.fingerprints) == len(self.plays):
            raise ValueError("each bot needs a fingerprint and a record of its play")


class _CheckpointFile(msgspec.Struct):
    format_version: int
    run: _RunRecord
    most_rotations: Count = msgspec.field(name="most_rounds")
    tally: dict[str, list[object]]
    history_bytes: Count
    history_tail: Count
    history_next: tuple[Count, Count] = (0, 0)
    evidence: list[Fault] = []  # From format 4, as are the tally's times.


class _State(NamedTuple):
    """As of the last whole block. It is replaced whole, so Ctrl-C never finds it half updated."""

    tally: Tally
    written: Written
    evidence: list[Fault]


class Store:
    """Adds up a run's blocks, and with `out` keeps the sums as of the last whole block.

    A short closing block is left out of the checkpoint, so that a finished run can be made longer.
    """

    def __init__(self, job: Job, settings: ContestSettings, command: str) -> None:
        self.job, self._settings, self._history = job, settings, settings.save_hands
        self._command = command  # That plays this kind of contest.
        self.tally = empty_tally(job)
        self.evidence: list[Fault] = []
        self.most_rotations = 0  # The longest that the run has been.
        self.stored_version = FORMAT_VERSION
        self._state = _State(self.tally, Written(), [])
        self._file = settings.out and settings.out / CHECKPOINT
        self._run = _described(job, settings) if self._file else None
        self._changed: list[str] = []
        self._is_resumed = False
        self._writer: HandWriter | None = None
        self._timer = SaveTimer()

    def load(self) -> None:
        """Read the checkpoint if there is one, refusing that of another run."""
        if not (self._file and self._run and self._file.exists()):
            return
        with self._resuming():
            stored = read_document(self._file, _CheckpointFile, FORMAT_VERSION)
            self._compare(stored.run, self._run, stored.format_version)
            self._run.plays = stored.run.plays
            try:
                self.tally = _checked_tally(stored, self.job)
            except (ValueError, TypeError, KeyError, OverflowError):
                raise damaged(self._file, "its sums do not fit the run") from None
        written = Written(stored.history_bytes, stored.history_tail, *stored.history_next)
        self.evidence = stored.evidence
        self._state = _State(self.tally, written, self.evidence)
        self.most_rotations, self._is_resumed = stored.most_rotations, True
        self.stored_version = stored.format_version

    def is_cut_off_at(self, rotations: int) -> bool:
        """Whether its sums are of just that many, and all that a changed bot leaves to report."""
        if not rotations_in(self.tally) == self.most_rotations == rotations:
            return False
        self._check_play()
        return bool(self._changed)

    def warn_of_differences(self) -> None:
        found, written = [], self._state.written
        try:
            if self._run and any(self._run.plays):
                self._check_play()
        except InputError as error:
            found.append(f"a bot cannot be checked ({error})")
        if self._changed:
            found.append(f"{have_changed(self._changed)} since it began")
        history = self._history
        if history and not (written.starts(history) and written.goes_on_in(history)):
            found.append(self._hands_are_gone())
        if found:
            stored = f"these are the stored results of the run in {self._settings.out}"
            warnings.warn(f"{stored}, and {' and '.join(found)}. {self._replay()}", stacklevel=5)

    @contextlib.contextmanager
    def adding(self, rotations_wanted: int) -> Iterator[None]:
        self._check_play()
        if self._changed:
            raise self._refusal()
        with self._resuming():
            if self._history and not self._state.written.starts(self._history):
                raise InputError(self._hands_are_gone())
            if self.most_rotations > rotations_wanted:
                played = self.most_rotations * self.job.rotation_size
                raise InputError(f"it has already played {played:,}, so ask for at least as many")
        with contextlib.ExitStack() as stack:
            if self._history:
                self._writer = stack.enter_context(HandWriter(self._history, self._is_resumed))
                if self._is_resumed:
                    with self._resuming():
                        self._cut_back(self._history, rotations_wanted)
            self._save()
            stack.callback(self._close)
            yield

    def add(self, played: Played) -> None:
        tally = {name: sums + played.tally[name] for name, sums in self.tally.items()}
        is_whole = rotations_in(played.tally) == self.job.block_rotations
        written = self._state.written
        if self._writer and self._history:
            written = written.about_to_add("".join(played.lines).encode())
            self._state = self._state._replace(written=written)
            self._save()
            self._writer.write_lines(played.lines)
            if is_whole and self._file:
                written = written.having_added(self._history)
        self.tally, self.most_rotations = tally, max(self.most_rotations, rotations_in(tally))
        self.evidence = first_few([*self.evidence, *played.evidence])
        if is_whole:
            self._state = _State(tally, written, self.evidence)
        self._timer.save_if_due(self._save)

    def _check_play(self) -> None:
        """A run of an earlier format has no records, so it takes its bots as they play today."""
        if self._run and not self._changed:
            entrants, stored = self.job.entrants, self._run.plays
            self._run.plays = fingerprints.play_records(
                entrants, stored, self.job.rules, self._settings
            )
            for bot, then, today in zip(entrants, stored, self._run.plays, strict=True):
                if then and then != today:
                    self._changed.append(bot.name)

    def _save(self) -> None:
        if self._file and self._run:
            tally, written, evidence = self._state
            checkpoint = _CheckpointFile(
                FORMAT_VERSION,
                self._run,
                self.most_rotations,
                {name: sums.tolist() for name, sums in tally.items()},
                written.size,
                written.tail,
                (written.next_size, written.next_checksum),
                evidence,
            )
            write_document(self._file, checkpoint)

    def _close(self) -> None:
        history = self._history
        if self.most_rotations or (history and history.is_file() and history.stat().st_size):
            self._save()
        elif self._file:  # Nothing was played, so leave the folder free for a corrected command.
            self._file.unlink(missing_ok=True)

    def _compare(self, was: _RunRecord, now: _RunRecord, version: int) -> None:
        rules = self.job.rules
        check_same({"game": was.game}, {"game": now.game})
        if len(was.bots) == len(now.bots):
            if version == 1:
                pairs = zip(was.fingerprints, now.fingerprints, strict=True)
                was.fingerprints = [fingerprints.upgraded(*pair, rules) for pair in pairs]
            self._follow_moved_bots(was, now)
        if was.save_hands and now.save_hands:
            was.save_hands = now.save_hands
        check_same(resolve_rules(type(rules), None, was.rules).as_dict(), now.rules)
        keys = "bots", "contest", "seed", "on_fault", "budget", "save_hands"
        check_same(msgspec.structs.asdict(was), {key: getattr(now, key) for key in keys})
        check_same(dict.fromkeys(now.session) | was.session, now.session)
        bots = zip(self.job.entrants, was.fingerprints, now.fingerprints, strict=True)
        for bot, then, today in bots:
            is_other = fingerprints.which_bot(then) != fingerprints.which_bot(today)
            if is_other and bot.name != str(bot.spec):
                raise InputError(f"{quoted(bot.name)} was another bot")
            if then != today:
                self._changed.append(bot.name)

    def _follow_moved_bots(self, was: _RunRecord, now: _RunRecord) -> None:
        """A bot that is named by its path keeps that name when its folder is renamed or gone."""
        entrants = list(self.job.entrants)
        for index, (old, entrant) in enumerate(zip(was.bots, entrants, strict=True)):
            folder, file = os.path.split(old)
            has_moved = folder and not os.path.isdir(folder) and file == Path(entrant.name).name
            is_same = entrant.digest and was.fingerprints[index] == now.fingerprints[index]
            # Without its file, a path such as lr=0.1/policy.npz reads as NAME=SPEC.
            is_gone = not entrant.digest and folder.startswith(f"{entrant.name}=")
            if (has_moved and is_same) or (is_gone and parse_spec(old).absolute() == entrant.spec):
                entrants[index], now.bots[index] = dataclasses.replace(entrant, name=old), old
        self.job = dataclasses.replace(self.job, entrants=tuple(entrants))

    def _cut_back(self, history: Path, rotations_wanted: int) -> None:
        """Drop the hands that follow the checkpoint, which are about to be played again."""
        written, size = self._state.written, history.stat().st_size
        if size == written.size:
            return
        is_noted = size == written.size + written.next_size and written.goes_on_in(history)
        # A write that was cut short, and format 1, leave hands that only playing them can confirm.
        lengths = sorted({self.most_rotations, rotations_wanted})
        is_own = is_noted or any(self._replay_matches(history, rotations) for rotations in lengths)
        if not is_own or history.stat().st_size != size:
            with history.open("rb") as file:
                kept = sum(file.tell() <= written.size for _ in iter(file.readline, b""))
            raise InputError(
                f"{history} holds lines that this run did not write. To go on, move all that "
                f"follows its first {kept:,} lines to another file"
            )
        with writing(history):
            os.truncate(history, written.size)

    def _replay_matches(self, history: Path, rotations: int) -> bool:
        work = [(self.job, self.job.blocks(rotations_in(self.tally), rotations))]
        with playing(work, self._settings) as blocks:
            lines = (line for played in blocks for line in played.lines)
            return holds_only(history, self._state.written.size, lines)

    def _refusal(self) -> ChangedBotError:
        played = f"{self.most_rotations * self.job.rotation_size} {self.job.scoring.episodes}"
        to_see = f"Ask for {played} to see its results. " if self.most_rotations > 1 else ""
        return ChangedBotError(
            f"cannot resume the run in {self._settings.out}: {have_changed(self._changed)} since "
            f"it began, and old results are never mixed with new. {to_see}{self._replay()}"
        )

    def _replay(self) -> str:
        assert self._settings.out
        command = contest_command(self._command, self.job, self._settings.out)
        return f"To replay it in a new folder, run: {command}"

    def _hands_are_gone(self) -> str:
        return f"{self._history} no longer holds the hands that it saved"

    @contextlib.contextmanager
    def _resuming(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"cannot resume the run in {self._settings.out}: {error}") from None


def _described(job: Job, settings: ContestSettings) -> _RunRecord:
    return _RunRecord(
        job.rules.game,
        [entrant.name for entrant in job.entrants],
        job.rules.as_dict(),
        job.seating.kind,
        job.settings.seed,
        settings.on_fault,
        settings.save_hands.name if settings.save_hands else None,
        [fingerprints.fingerprint(entrant, job.rules) for entrant in job.entrants],
        job.session,
        budget=settings.budget if math.isfinite(settings.budget) else None,
    )


def _checked_tally(stored: _CheckpointFile, job: Job) -> Tally:
    tally = empty_tally(job)
    for name, empty in tally.items():
        since = 2 if name.endswith("_seats") else 4 if name in ("seconds", "decisions") else 1
        if stored.format_version >= since:
            sums = tally[name] = np.array(stored.tally[name], np.float64)
            if sums.shape != empty.shape or not (abs(sums) < 1e60).all():
                raise ValueError
    played = rotations_in(tally)
    if not 0 <= played <= stored.most_rotations or played % job.block_rotations:
        raise ValueError
    return tally
