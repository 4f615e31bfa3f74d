"""A run's folder: choosing it, keeping it to one run, and knowing the bots that it reads."""

import contextlib
import hashlib
import itertools
import os
import shlex
import warnings
from collections.abc import Iterator
from pathlib import Path

from nopeek_agents.training.checkpoint import MODEL_FILE, POLICY_FILES
from nopeek_agents.training.settings import RunSettings
from nopeek_env.arena.replaying import have_changed
from nopeek_env.arena.results.curves import Outline, seed_folders
from nopeek_env.arena.settings import ContestSettings
from nopeek_env.arena.storage.fingerprints import fingerprint, play_records, strengths
from nopeek_env.bots.entrants import enter
from nopeek_env.bots.loading import load_bot
from nopeek_env.bots.runs import CHECKPOINT_FILE, ONNX_FILE, SETTINGS_FILE, read_stored
from nopeek_env.bots.specs import is_installed, parse_spec
from nopeek_env.core.errors import InputError
from nopeek_env.core.files.writing import (
    WriteError,
    holding,
    removing_if_unused,
    replacing,
    writing,
)

Files = dict[str, bytes]  # By their paths within a run's folder.
COPIES = "weights"


class RunFolder:
    """Making one checks that the run can go on as it began, and writes nothing."""

    def __init__(self, settings: RunSettings) -> None:
        self._settings = settings
        numbered = (Path("runs", f"ppo-{number}") for number in itertools.count(1))
        self.path = Path(settings.out or next(each for each in numbered if not each.exists()))
        self._runs = [self.path]
        if settings.seeds > 1:
            self._runs = list(seed_folders(self.path, Outline.of(settings)).values())
        unsaved = [run for run in self._runs if not (run / CHECKPOINT_FILE).exists()]
        for run in unsaved if settings.resume else ():
            if any((run / name).exists() for name in (*POLICY_FILES, ONNX_FILE, MODEL_FILE)):
                raise InputError(
                    f"cannot resume {run}: it has a trained policy, but no {CHECKPOINT_FILE}. "
                    "Restore that, or start a new run with --init and its policy.npz"
                )

        self._stored = read_stored(self.path, lambda _, inputs: inputs) if settings.resume else {}
        self._inputs, self._copies = dict(self._stored), Files()
        self._code: list[str] = []
        self._upgraded: dict[str, str] = {}  # Shipped bots that have changed, and their digests.
        self._judges = [each for each in (settings.yardstick, settings.exploiter) if each]
        for spec in dict.fromkeys((*settings.opponents, *self._judges)):
            if spec not in ("self", "past"):
                self._know_bot(spec)
        # Once it is not needed, a run that was the start may train on.
        init = settings.init
        if init and is_installed(init):
            self._know_shipped(init)
        elif init and (unsaved or (init.lower().endswith(".npz") and os.path.isfile(init))):
            self._know(f"--init {init}", settings.start.digest)
        if self._upgraded:
            self._warn_of_upgrade()

    @property
    def changed_judges(self) -> str:
        """Tells scores from those against other strengths of the bots. Empty for the first ones."""
        return " ".join(self._upgraded[spec] for spec in self._judges if spec in self._upgraded)

    def locate(self, spec: str) -> str:
        """Weights play from the run's own copy, whatever becomes of the original."""
        if spec in self._code:  # It is imported afresh, and may have been edited meanwhile.
            self._know_source(spec)
        copy = next((self.path / COPIES).glob(f"{self._inputs.get(spec, '-')}.*"), None)
        return f"{copy}{parse_spec(spec).arguments}" if copy else spec

    def beginning(self, settings: RunSettings) -> Files:
        """What this run, or one of its seeds, holds before any training."""
        return {SETTINGS_FILE: settings.as_json(self._inputs)} | self._copies

    def begin(self) -> None:
        """Store what is new, so that opening a run leaves it as it is."""
        files, settings = self.beginning(self._settings), self._settings
        if settings.resume and files[SETTINGS_FILE] == settings.load(self.path).as_json(
            self._stored
        ):
            del files[SETTINGS_FILE]
        for name, content in files.items():
            if name == SETTINGS_FILE or not (self.path / name).exists():
                write_files(self.path, {name: content})

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """A failed write or Ctrl-C then says how to go on. An outer run has the last word."""
        folder = self.path
        flags = f"--resume --out {shlex.quote(str(folder))}"
        try:
            advice = ", or add --resume to go on with the run in it"
            with holding(folder, not self._settings.resume, advice), self._undoing():
                yield
        except KeyboardInterrupt as interrupt:
            notes = [f"Go on from the last checkpoint with {flags}"]
            interrupt.__notes__ = notes if (folder / SETTINGS_FILE).exists() else []
            raise
        except WriteError as error:
            cause = error.__cause__ if isinstance(error.__cause__, WriteError) else error
            advice = f". Once that is fixed, the run can resume: {flags}"
            has_begun = (folder / SETTINGS_FILE).exists()
            raise WriteError(f"{cause}{advice if has_begun else ''}") from cause

    @contextlib.contextmanager
    def _undoing(self) -> Iterator[None]:
        """A mistake that shows before the next checkpoint leaves the folder as it was."""
        folders = list(dict.fromkeys((*self._runs, self.path)))
        paths = [each / name for each in folders for name in (SETTINGS_FILE, *self._copies)]
        before = {path: path.read_bytes() for path in paths if path.exists()}
        progress = self._progress()
        with contextlib.ExitStack() as tidying:
            for each in folders:
                tidying.enter_context(removing_if_unused(each / COPIES))
            try:
                yield
            except Exception as error:
                if not isinstance(error, WriteError) and self._progress() == progress:
                    for path in paths:
                        if path not in before:
                            path.unlink(missing_ok=True)
                        elif path.read_bytes() != before[path]:
                            write_files(path.parent, {path.name: before[path]})
                raise

    def _progress(self) -> list[tuple[int, int]]:
        paths = (run / CHECKPOINT_FILE for run in self._runs)
        return [(each.stat().st_ino, each.stat().st_mtime_ns) for each in paths if each.exists()]

    def _know_bot(self, spec: str) -> None:
        file, settings = parse_spec(spec).file, self._settings
        source = spec if file and file.exists() else self.locate(spec)
        parsed = parse_spec(source)
        if parsed.file and parsed.is_weights:
            load_bot(source, game=settings.game)
            content = parsed.file.read_bytes()
            digest = hashlib.sha256(content).hexdigest()[:16]
            self._know(spec, digest, ", or move it away and the run will use its own copy")
            self._copies[f"{COPIES}/{digest}{parsed.file.suffix.lower()}"] = content
        elif not parsed.attribute:
            self._know_shipped(spec)
        else:
            load_bot(spec, game=settings.game)
            entrants, rules = enter([spec], "a run"), settings.table_rules[0]
            self._code.append(spec)
            self._know_source(spec)
            # Its source may be the same, and a model that it reads another.
            stored = self._inputs.get(play := f"the play of {spec}", "")
            if record := play_records(entrants, [stored], rules, ContestSettings())[0]:
                self._know(play, record)

    def _know_shipped(self, spec: str) -> None:
        """An installed bot may change, so that an upgrade strands no run."""
        if digests := strengths(parse_spec(spec), self._settings.table_rules[0]):
            released, now = digests
            first = released if self._settings.resume else now
            if self._inputs.setdefault(f"the strength of {spec}", first) != now:
                self._upgraded[spec] = now

    def _warn_of_upgrade(self) -> None:
        message = (
            f"{have_changed([*self._upgraded])} since the run in {self.path} began. It goes on "
            "with this release's, so it may differ from an unbroken run"
        )
        if self.changed_judges:
            message += ". The best checkpoint is scored again, and only later ones compete with it"
        warnings.warn(message, stacklevel=4)

    def _know_source(self, spec: str) -> None:
        self._know(spec, fingerprint(enter([spec], "a run")[0], self._settings.table_rules[0]))

    def _know(self, name: str, digest: str, advice: str = "") -> None:
        if self._inputs.setdefault(name, digest) != digest:
            advice = advice or f", or start a new run with --init {shlex.quote(str(self.path))}"
            raise InputError(f"{name} has changed since the run began: restore it{advice}")


def read_files(folder: Path) -> Files:
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def write_files(folder: Path, files: Files) -> None:
    for name, content in files.items():
        path = folder / name
        with removing_if_unused(path.parent), writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                file.write(content)
