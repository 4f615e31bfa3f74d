"""With `out`, a run goes on where it stopped, and only if it is the same run."""

import dataclasses
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from arena_helpers import BLOCK, TINY, Caller, Dies
from nopeek_env import arena
from nopeek_env.core.files import locked

SAMPLE = Path(__file__).parents[1] / "samples" / "run_v1"
BOTS = "arena_helpers:Dies", "random"
KILLED_RUN = f"""
from arena_helpers import TINY
from nopeek_env import arena
from nopeek_env.arena import storage

storage.SAVE_SECONDS = 0
arena.match(*{BOTS}, TINY, hands={4 * BLOCK}, out="run", save_hands="run/hands.jsonl")
"""


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Dies, "loads", 0)


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_a_killed_run_resumes_to_the_same_files_as_an_unbroken_one():
    settings = {"DIE_AT_BLOCK": "2", "DIE_BY": "9", "PYTHONPATH": os.pathsep.join(sys.path)}
    killed = subprocess.run([sys.executable, "-c", KILLED_RUN], env=os.environ | settings)
    assert killed.returncode == -signal.SIGKILL
    with open("run/hands.jsonl", "a") as file:
        file.write('{"version":1,"game":"no_')  # As if the kill had come in mid-write.

    def play(out):
        return arena.match(*BOTS, TINY, hands=4 * BLOCK, out=out, save_hands=f"{out}/hands.jsonl")

    resumed = play("run")
    assert Dies.loads == 2  # Only the blocks that were left.
    assert resumed == play("unbroken")
    assert files_in("run") == files_in("unbroken")


def test_an_interrupted_tournament_resumes_to_the_same_precision(monkeypatch):
    def play(**options):
        return arena.tournament([*BOTS, "maniac"], TINY, precision=0.04, **options)

    with monkeypatch.context() as patch:
        patch.setenv("DIE_AT_BLOCK", "3")
        patch.setenv("DIE_BY", str(signal.SIGINT.value))
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt):
            play(out="run")
        signal.signal(signal.SIGINT, handler)
    resumed = play(out="run")
    assert Dies.loads == resumed.hands // (BLOCK // 6 * 6) > 3
    assert resumed == play()
    written = {"checkpoint.json", "results.json", "leaderboard.csv", "report.html"}
    assert files_in("run").keys() == written


def test_a_finished_run_can_be_repeated_or_made_longer_but_not_shorter():
    first = arena.match(*BOTS, TINY, hands=1500, out="run")
    assert json.loads(Path("run/results.json").read_text())["mean"] == first.mean
    assert arena.match(*BOTS, TINY, hands=1500, out="run") == first
    assert arena.match(*BOTS, TINY, hands=3000, out="run") == arena.match(*BOTS, TINY, hands=3000)
    with pytest.raises(ValueError, match="already played 3,000"):
        arena.match(*BOTS, TINY, hands=1500, out="run")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"b": "maniac"}, r"bots = \['caller', 'random'\], not \['caller', 'maniac'\]"),
        ({"rules": dataclasses.replace(TINY, ante=2)}, "ante = 1, not 2"),
        ({"seed": 1}, "seed = 0, not 1"),
        ({"on_fault": "fold"}, "on_fault = 'stop', not 'fold'"),
        ({"save_hands": "hands.jsonl"}, "save_hands = None"),
    ],
)
def test_resuming_another_run_is_refused_and_changes_nothing(change, reason):
    run = {"a": "caller", "b": "random", "rules": TINY, "hands": 20, "out": "run"}
    arena.match(**run)
    before = files_in("run")
    with pytest.raises(ValueError, match=f"cannot resume the run in run: .*{reason}"):
        arena.match(**run | change)
    assert files_in("run") == before


def test_resuming_with_an_edited_bot_is_refused():
    Path("bot.py").write_text("from arena_helpers import Caller")
    arena.match("bot.py:Caller", "caller", TINY, hands=4, out="run")
    Path("bot.py").write_text("from arena_helpers import Raises as Caller")
    with pytest.raises(ValueError, match=r"the bot 'bot\.py:Caller' has changed"):
        arena.match("bot.py:Caller", "caller", TINY, hands=4, out="run")


def test_resuming_without_the_saved_hands_is_refused():
    run = {"hands": BLOCK, "out": "run", "save_hands": "hands.jsonl"}
    arena.match(*BOTS, TINY, **run)
    Path("hands.jsonl").write_text("my notes")
    with pytest.raises(ValueError, match="no longer holds the hands"):
        arena.match(*BOTS, TINY, **run)
    assert Path("hands.jsonl").read_text() == "my notes"


def test_nothing_already_there_is_overwritten():
    Path("notes.txt").write_text("mine")
    for options, cause in (
        ({"out": "."}, "is not empty"),
        ({"out": "notes.txt"}, "is a file"),
        ({"save_hands": "notes.txt"}, "already exists"),
    ):
        with pytest.raises(ValueError, match=cause):
            arena.match(*BOTS, TINY, hands=4, **options)
    assert files_in(".") == {"notes.txt": b"mine"}


def test_a_mistyped_bot_leaves_the_folder_free():
    with pytest.raises(ValueError, match="unknown bot"):
        arena.match("calller", "random", TINY, hands=4, out="run", save_hands="run/hands.jsonl")
    assert arena.match("caller", "random", TINY, hands=4, out="run").hands == 4


def test_a_bot_object_cannot_be_stored():
    with pytest.raises(ValueError, match="give Caller as a name"):
        arena.match(Caller(), "random", TINY, out="run")


def test_two_runs_cannot_share_a_folder():
    arena.match(*BOTS, TINY, hands=4, out="run")
    with locked(Path("run")), pytest.raises(ValueError, match="another run is using"):
        arena.match(*BOTS, TINY, hands=4, out="run")


def resume_sample(edit=lambda data: data):
    """The sample holds the first block of this match."""
    shutil.copytree(SAMPLE, ".", dirs_exist_ok=True)
    checkpoint = Path("run/checkpoint.json")
    checkpoint.write_bytes(edit(checkpoint.read_bytes()))
    return arena.match("bots.py:Coin", "bots.py:Calls", TINY, hands=2 * BLOCK, out="run")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_run_stored_in_format_1_resumes_to_the_unbroken_result(encoding):
    """If this fails because a seed now gives other numbers, raise `storage.FORMAT_VERSION`."""
    resumed = resume_sample(lambda data: data.decode().encode(encoding))
    unbroken = arena.match("bots.py:Coin", "bots.py:Calls", TINY, hands=2 * BLOCK)
    assert resumed.ci95 + resumed.raw_ci95 == pytest.approx(unbroken.ci95 + unbroken.raw_ci95)
    stored = json.loads((SAMPLE / "run" / "results.json").read_text())
    assert stored["format_version"] == 1
    assert stored.keys() <= resumed.as_dict().keys()


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda data: data[:200], "is damaged"),
        (lambda data: b"", "is damaged"),
        (lambda data: b"[]", "is damaged"),
        (lambda data: data.replace(b"512.0", b"NaN"), "is damaged"),
        (lambda data: data.replace(b'version": 1', b'version": 2'), "format_version is 2"),
    ],
)
def test_a_damaged_or_newer_checkpoint_is_refused(edit, cause):
    with pytest.raises(ValueError, match=cause):
        resume_sample(edit)
