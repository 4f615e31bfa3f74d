"""A command never destroys what it did not write, and if it fails leaves only saved progress.

Release 0.2.0 wrote `samples/reports_0_2`.
"""

import contextlib
import errno
import functools
import io
import itertools
import os
import re
import shlex
import shutil
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import pytest

from arena_helpers import untimed
from command_helpers import nopeek
from core_helpers import SAMPLES
from nopeek_env.arena.results import ratings
from nopeek_env.arena.storage import fingerprints
from nopeek_env.arena.storage.ladder_file import Ladder
from nopeek_env.core.files import documents
from nopeek_env.core.files.writing import WriteError

pytest.importorskip("jinja2")

INPUTS = {
    "a.npz": SAMPLES / "policy_v1.npz",
    "hands.jsonl": SAMPLES / "history_v1.jsonl",
    "model.zip": SAMPLES / "model_0_2.zip",
}
TINY = "--preset mini --rule cards_per_player=2"
QUICK = "--hands 12 --workers 0"
REPORTS = "--csv tournament.csv --html tournament.html"
RUN = r"new/run/(checkpoint\.json|results\.json|leaderboard\.csv|report\.html)|saved\.jsonl"
LADDER = r"(new/)?ladder/(ladder\.json|weights/\w+\.npz)"
TRAIN = (
    "train --preset mini --steps 64 --tables 8 --n-steps 8 --batch-size 64 --hidden 4 --threads 1 "
    "--opponents caller,a.npz --yardstick caller --eval-hands 4 --final-hands 0"
)

play_digest = functools.cache(fingerprints.play_digest)


class Case(NamedTuple):
    command: str
    progress: str = ""  # A pattern for the files that a failure may add or change.
    resume: str | None = ""  # Added to the command to finish it, or None if it cannot resume.


CASES = {
    "match": Case(
        f"match caller maniac {TINY} {QUICK} --out new/run --save-hands saved.jsonl", RUN
    ),
    "match, no folder": Case(f"match caller maniac {TINY} {QUICK} --save-hands saved.jsonl"),
    "tournament": Case(f"tournament caller maniac {TINY} {QUICK} --out new/run {REPORTS}", RUN),
    "freezeout": Case(
        f"freezeout caller maniac {TINY} --rule stack=4 --games 4 --workers 0 --out new/run "
        "--save-hands saved.jsonl",
        RUN,
    ),
    "ladder, new": Case(f"ladder new/ladder caller a.npz --preset mini {QUICK}", LADDER),
    "ladder, add": Case("ladder ladder b.npz --workers 0 --csv ladder.csv", LADDER),
    "ladder, extend": Case("ladder ladder --hands 204 --workers 0", LADDER),
    "ladder, drop": Case("ladder ladder --drop bets"),
    "ladder, replace": Case(
        "ladder ladder --drop bets bets=b.npz --workers 0", r"ladder/set_aside\.json"
    ),
    "review": Case(f"review caller {TINY} --hands 2 --html review.html"),
    "convert": Case("convert model.zip new.npz"),
    "replay": Case("replay hands.jsonl --gif hand.gif"),
    "play": Case(
        f"play caller {TINY} --hands 2 --seed 0 --save-hands saved.jsonl", r"saved\.jsonl", None
    ),
    "train": Case(f"{TRAIN} --out new/run", "new/run/[^.].*", "--resume"),
    "train, plot": Case(f"train --plot {shlex.quote(str(SAMPLES / 'training_v2'))} --out c.svg"),
}


@pytest.fixture(autouse=True)
def _quickly(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(fingerprints, "play_digest", play_digest)
    monkeypatch.setattr(ratings, "RESAMPLES", 20)
    monkeypatch.setattr(documents, "SAVE_SECONDS", 0)


@pytest.fixture
def afresh(tmp_path, monkeypatch):
    """Moves to a new folder, which has inputs, a ladder and earlier reports."""
    numbers = itertools.count()

    def move():
        monkeypatch.chdir(shutil.copytree(SAMPLES / "reports_0_2", tmp_path / str(next(numbers))))
        shutil.copytree(SAMPLES / "ladder_v1", "ladder")
        for name, sample in INPUTS.items():
            shutil.copy(sample, name)
        with zipfile.ZipFile(shutil.copy("a.npz", "b.npz"), "a") as other:
            other.comment = b"the same weights in another file"
        return contents()

    return move


def contents():
    """An empty folder has None."""
    paths = [each for each in Path().rglob("*") if each.is_file() or not any(each.iterdir())]
    return {each.as_posix(): each.read_bytes() if each.is_file() else None for each in paths}


def run(command):
    name, *words = shlex.split(command)
    if name != "train":
        assert nopeek(name, *words, typed="c\n\n" * 40).exit_code == 0
        return
    pytest.importorskip("sb3_contrib")
    from nopeek_agents.training import ppo

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["ppo.py", *words])
        patch.setattr("nopeek_agents.training.command.run", lambda command: command())
        with pytest.raises(SystemExit, match="0"):
            ppo.main()


@contextlib.contextmanager
def disk_full_at(failing):
    """Numbers each new folder, whole file and batch of hands, and fails those in `failing`."""
    writes, here = [], Path.cwd()

    def guarded(write):
        def attempt(*arguments):
            writes.append(write)
            if len(writes) - 1 in failing:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return write(*arguments)

        return attempt

    def mkdir(path, *arguments, real=os.mkdir, **options):
        folder = Path(path).absolute()
        if folder.is_relative_to(here) and folder.parent.exists() and not folder.exists():
            return guarded(real)(path, *arguments)
        return real(path, *arguments, **options)

    class File(io.FileIO):
        write = guarded(io.FileIO.write)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "mkdir", mkdir)
        patch.setattr(os, "fsync", guarded(lambda _: None))
        patch.setattr("nopeek_env.history.writing.io", SimpleNamespace(FileIO=File))
        yield writes


@pytest.mark.parametrize("name", CASES)
def test_a_failure_at_any_write_leaves_only_saved_progress(name, afresh):
    command, progress, resume = CASES[name]
    before = afresh()
    with disk_full_at(()) as writes:
        run(command)
    finished = contents()
    assert writes
    assert finished != before

    failures = [range(first, sys.maxsize) for first in range(len(writes))]
    if name == "ladder, add":  # It undoes its work if the disk allows.
        failures += [[only] for only in range(len(writes))]
    for failing in failures:
        afresh()
        with disk_full_at(failing), pytest.raises(WriteError, match=r"cannot write .*No space"):
            run(command)
        after = contents()
        assert before.keys() <= after.keys()
        for path, content in after.items() - before.items():
            is_set_aside = isinstance(failing, list) and path == "ladder/set_aside.json"
            assert re.fullmatch(progress, path) or is_set_aside
            assert content
        assert_ladders_are_whole()
        if resume is None:
            assert finished["saved.jsonl"].startswith(after.get("saved.jsonl", b""))
        elif after != before:
            run(f"{command} {resume}")
            assert comparable(contents()) == comparable(finished)


def assert_ladders_are_whole():
    """Each has its bots' weights and no others, and the old one has lost no result."""
    for file in Path().rglob("ladder.json"):
        named = {each.spec for each in Ladder.read(file.parent).bots.values() if "/" in each.spec}
        assert named == {f"weights/{each.name}" for each in file.parent.glob("weights/*")}
    ladder = Ladder.read(Path("ladder"))
    for pairing in Ladder.read(SAMPLES / "ladder_v1").pairings:
        assert ladder.deals_of(*pairing.bots) >= pairing.deals


def comparable(files):
    """Of a file that may hold a time or the command that made it, only the name."""
    exact = (".csv", ".html", ".jsonl", "checkpoint.json", "results.json", "ladder.json")
    return {
        re.sub(r"tfevents.*", "", path): untimed(content)
        if path.endswith(exact) and "curve" not in path
        else None
        for path, content in files.items()
    }


OUTPUTS = [
    "match arena_helpers:Raises caller --workers 0 --save-hands",
    "tournament arena_helpers:Raises a.npz --workers 0 --save-hands",
    "tournament arena_helpers:Raises a.npz --workers 0 --csv",
    "tournament arena_helpers:Raises a.npz --workers 0 --html",
    "tournament arena_helpers:Raises a.npz --workers 0 --out",
    "freezeout arena_helpers:Raises caller --workers 0 --save-hands",
    "ladder new arena_helpers:Raises b.npz --workers 0 --csv",
    "ladder new arena_helpers:Raises b.npz --workers 0 --html",
    "review arena_helpers:Raises --html",
    "replay hands.jsonl --gif",
    "play caller --save-hands",
    "convert model.zip",
]


@pytest.mark.parametrize("command", OUTPUTS)
def test_an_output_never_replaces_a_file_that_the_command_did_not_write(command, afresh):
    afresh()
    Path("mine.html").write_text("<!doctype html><title>My poker tournament</title>")
    Path("mine.csv").write_text('"place","bot","notes"\n1,"caller","weak"\n')
    Path("link.html").symlink_to("mine.html")
    wrong_kind = "tournament.html" if "review" in command else "review.html"
    before = contents()
    for file in ("a.npz", "hands.jsonl", "mine.html", "mine.csv", "link.html", wrong_kind):
        with pytest.raises(ValueError, match=r"already exists|is a file|has to end in"):
            run(f"{command} {file}")
        assert contents() == before


@pytest.mark.parametrize(
    ("command", "files"),
    [
        (f"tournament caller maniac {TINY} {QUICK} {REPORTS}", "tournament.*"),
        (f"tournament random heuristic --game golf --players 2 {QUICK} {REPORTS}", "tournament.*"),
        ("ladder ladder --csv ladder.csv --html ladder.html", "ladder.*"),
        (f"review caller {TINY} --hands 2 --html review.html", "review.*"),
    ],
)
def test_a_command_replaces_its_own_report_from_any_release(command, files, afresh):
    before = afresh()
    for _ in range(2):
        run(command)
        changed = {path for path, _ in contents().items() - before.items()}
        assert changed == set(map(str, Path().glob(files)))


def test_a_users_page_in_a_tournaments_folder_is_kept(afresh):
    afresh()
    run(f"tournament caller maniac {TINY} {QUICK} --out run")
    Path("run/report.html").write_text("mine")
    before = contents()
    with pytest.raises(ValueError, match="did not write it"):
        run(f"tournament caller maniac {TINY} {QUICK} --out run --hands 40")
    assert contents() == before
