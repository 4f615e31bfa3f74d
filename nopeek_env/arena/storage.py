"""What a run keeps on disk: a checkpoint to resume from, and the history file that goes with it."""

import contextlib
import json
import os
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nopeek_env.arena.blocks import Played, Tally, empty_tally, rounds_in
from nopeek_env.arena.job import Job
from nopeek_env.core.errors import InputError, quoted
from nopeek_env.core.files import claim_folder, locked, replacing
from nopeek_env.history import HandWriter

# Raise this if a seed comes to give other numbers, or old and new blocks would be mixed.
FORMAT_VERSION = 1
CHECKPOINT = "checkpoint.json"
MAX_BYTES = 16 * 2**20
SAVE_SECONDS = 1.0
_TAIL_BYTES = 4096


class State(NamedTuple):
    """Replaced whole, so that Ctrl-C never finds it half updated."""

    tally: Tally
    history_bytes: int


class Store:
    """Adds up a run's blocks, and with `out` keeps the sums as of the last whole block.

    A short closing block is left out of the checkpoint, so that a finished run can be made longer.
    """

    def __init__(self, job: Job, out: Path | None, history: Path | None) -> None:
        self._job, self._out, self._history = job, out, history
        self._whole = State(empty_tally(job), 0)
        self.tally = self._whole.tally
        self.most_rounds = 0  # That any sitting has played.
        self._saved_at = time.monotonic()
        self._writer: HandWriter | None = None
        self._identity = self._describe(out) if out else {}

    @contextlib.contextmanager
    def opened(self, rounds_wanted: int) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            resuming = False
            if self._out:
                resuming = (self._out / CHECKPOINT).exists()
                if not resuming:
                    claim_folder(self._out, ", or one with a run to resume")
                stack.enter_context(locked(self._out))
                if resuming:
                    self._resume(self._out, rounds_wanted)
            if self._history:
                self._writer = stack.enter_context(HandWriter(self._history, append=resuming))
            stack.callback(self._close)
            self._save()
            yield

    def add(self, played: Played) -> None:
        self.most_rounds = max(self.most_rounds, rounds_in(self.tally) + rounds_in(played.tally))
        if self._writer:
            self._writer.write_lines(played.lines)
        self.tally = {name: sums + played.tally[name] for name, sums in self.tally.items()}
        if rounds_in(played.tally) == self._job.block_rounds:
            written = sum(map(len, played.lines))  # The lines are ASCII.
            self._whole = State(self.tally, self._whole.history_bytes + written)
        if time.monotonic() - self._saved_at >= SAVE_SECONDS:
            self._save()

    def _close(self) -> None:
        if self.most_rounds:
            self._save()
        elif self._out:  # Nothing was played, so leave the folder free for a mended command.
            (self._out / CHECKPOINT).unlink(missing_ok=True)
            if self._history and self._history.is_file() and not self._history.stat().st_size:
                self._history.unlink()

    def _describe(self, out: Path) -> dict[str, Any]:
        """All that decides the numbers, but for how many hands are played."""
        job, history = self._job, self._history and self._history.resolve()
        if history and history.is_relative_to(out.resolve()):  # The folder may then be moved.
            history = history.relative_to(out.resolve())
        return {
            "game": job.game.name,
            "bots": [entrant.name for entrant in job.entrants],
            "rules": job.game.rules.as_dict(),
            "contest": job.seating.kind,
            "seed": job.seed,
            "on_fault": "fold" if job.forgives else "stop",
            "save_hands": history and str(history),
            "fingerprints": [entrant.fingerprint(job.game.name) for entrant in job.entrants],
        }

    def _save(self) -> None:
        self._saved_at = time.monotonic()
        if not self._out:
            return
        whole = self._whole
        document = {
            "format_version": FORMAT_VERSION,
            "run": self._identity,
            "most_rounds": self.most_rounds,
            "history_bytes": whole.history_bytes,
            "history_tail": self._synced_tail(whole.history_bytes),
            "tally": {name: sums.tolist() for name, sums in whole.tally.items()},
        }
        with replacing(self._out / CHECKPOINT) as file:
            file.write(json.dumps(document).encode() + b"\n")

    def _synced_tail(self, size: int) -> int:
        """A checksum of the history just before `size`, once that much is safely on disk."""
        if not self._history or not size:
            return 0
        with self._history.open("r+b") as file:
            os.fsync(file.fileno())
            start = file.seek(max(0, size - _TAIL_BYTES))
            return zlib.crc32(file.read(size - start))

    def _resume(self, out: Path, rounds_wanted: int) -> None:
        path = out / CHECKPOINT
        try:
            with path.open("rb") as file:
                stored = json.loads(file.read(MAX_BYTES))
            if stored["format_version"] != FORMAT_VERSION:
                raise InputError(
                    f"its format_version is {quoted(stored['format_version'])}, but this release "
                    f"reads {FORMAT_VERSION}"
                )
            _check_same(stored["run"], self._identity)
            tally = {name: np.array(stored["tally"][name], np.float64) for name in self.tally}
            size, tail = int(stored["history_bytes"]), stored["history_tail"]
            most_rounds = int(stored["most_rounds"])
            for name, sums in tally.items():
                if sums.shape != self.tally[name].shape or not np.isfinite(sums).all():
                    raise ValueError
            rounds = rounds_in(tally)
            if size < 0 or not 0 <= rounds <= most_rounds or rounds % self._job.block_rounds:
                raise ValueError
            if most_rounds > rounds_wanted:
                played = most_rounds * self._job.round_size
                raise InputError(f"it has already played {played:,}, so ask for at least as many")
            self._cut_history(size, tail)
        except InputError as error:
            raise InputError(f"cannot resume the run in {out}: {error}") from None
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
            raise InputError(f"cannot resume the run in {out}: {CHECKPOINT} is damaged") from None
        self._whole, self.tally, self.most_rounds = State(tally, size), tally, most_rounds

    def _cut_history(self, size: int, tail: object) -> None:
        """Drop the hands written since the checkpoint: they are about to be played again."""
        if not self._history or not (size or self._history.is_file()):
            return
        if not self._history.is_file() or self._synced_tail(size) != tail:
            raise InputError(f"{self._history} no longer holds the hands that it saved")
        os.truncate(self._history, size)


def _check_same(stored: dict[str, Any], wanted: dict[str, Any]) -> None:
    for key, value in wanted.items():
        was = stored[key]
        if was == value:
            continue
        if key == "fingerprints":
            index = next(index for index, each in enumerate(value) if was[index] != each)
            raise InputError(f"the bot {quoted(wanted['bots'][index])} has changed since it began")
        if key == "rules":
            key = next(field for field in (*value, *was) if was.get(field) != value.get(field))
            was, value = was.get(key), value.get(key)
        raise InputError(f"it was played with {key} = {was!r}, not {value!r}")
