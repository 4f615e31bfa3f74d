"""With `out`, a run goes on where it stopped, and only if it is the same run."""

import dataclasses
import json
import os
import shutil
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

from arena_helpers import BLOCK, TINY, Caller, Dies, file_size_limit, untimed
from nopeek_agents.baselines import CallerBot, ManiacBot
from nopeek_agents.heuristic import HeuristicBot
from nopeek_env import Action, arena
from nopeek_env.core.files.writing import locked
from nopeek_env.history import HandWriter, read_hands

SAMPLE = Path(__file__).parents[1] / "samples" / "run_v1"
BOTS = "arena_helpers:Dies", "random"
KILLED_RUN = f"""
from arena_helpers import TINY
from nopeek_env import arena
from nopeek_env.core.files import documents

documents.SAVE_SECONDS = 0
arena.match(*{BOTS}, TINY, hands={4 * BLOCK}, out="run", save_hands="run/hands.jsonl")
"""


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Dies, "loads", 0)


def files_in(folder):
    return {path.name: untimed(path.read_bytes()) for path in Path(folder).iterdir()}


def test_a_killed_run_resumes_to_the_same_files_as_an_unbroken_one():
    settings = {"DIE_AT_BLOCK": "2", "DIE_BY": "9", "PYTHONPATH": os.pathsep.join(sys.path)}
    killed = subprocess.run([sys.executable, "-c", KILLED_RUN], env=os.environ | settings)
    assert killed.returncode == -signal.SIGKILL
    with open("run/hands.jsonl", "a") as file:
        file.write('{"version":1,"game":"no_')  # As if the kill had come in mid-write.

    def play(out):
        return arena.match(*BOTS, TINY, hands=4 * BLOCK, out=out, save_hands=f"{out}/hands.jsonl")

    resumed = play("run")
    assert Dies.loads == 3  # The blocks that were left, and one to recognise that part of a hand.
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


def test_a_finished_run_opens_once_its_bot_is_edited_or_gone_but_does_not_go_on():
    def play(hands):
        return arena.match("bot.py:Caller", "caller", TINY, hands=hands, out="run")

    Path("bot.py").write_text("from arena_helpers import Caller")
    first, files = play(4), files_in("run")
    Path("bot.py").write_text("from arena_helpers import Raises as Caller")
    for _ in ("edited", "gone"):
        with pytest.warns(UserWarning, match=r"stored results.* 'bot\.py:Caller' has changed"):
            assert play(4) == first
        with pytest.raises(ValueError, match=r"the bot 'bot\.py:Caller' has changed"):
            play(8)
        Path("bot.py").unlink(missing_ok=True)
    assert files_in("run") == files


def test_a_finished_run_opens_without_a_bot_whose_path_looks_like_a_name():
    bot = Path("lr=0.1/bot.py")
    bot.parent.mkdir()
    bot.write_text("from arena_helpers import Caller")
    first = arena.match(f"{bot}:Caller", "caller", TINY, hands=4, out="run")
    bot.unlink()
    with pytest.warns(UserWarning, match="stored results"):
        assert arena.match(f"{bot}:Caller", "caller", TINY, hands=4, out="run") == first


def test_another_bot_under_an_old_name_is_refused():
    arena.match("mine=caller", "caller", TINY, hands=4, out="run")
    with pytest.raises(ValueError, match="'mine' was another bot"):
        arena.match("mine=maniac", "caller", TINY, hands=4, out="run")


def test_a_shipped_bot_changes_with_its_play_and_not_with_its_code(monkeypatch):
    def play(hands):
        return arena.match("caller", "random", TINY, hands=hands, out="run")

    play(4)
    rewritten = lambda _, tables: np.where(tables.to_call, Action.CALL, Action.CHECK)  # noqa: E731
    monkeypatch.setattr(CallerBot, "act_batch", rewritten)
    monkeypatch.setattr("nopeek_agents.baselines.__spec__.origin", __file__)
    assert play(8).hands == 8
    monkeypatch.setattr(CallerBot, "act_batch", ManiacBot().act_batch)
    with pytest.raises(ValueError, match="'caller' has changed"):
        play(12)


def test_a_small_change_in_a_shipped_bots_play_is_seen(monkeypatch):
    arena.match("heuristic", "random", hands=12, out="run")
    usual = HeuristicBot().act_batch

    def calls_in_pots_of_forty(_, tables):
        return np.where((tables.pot == 40) & (tables.to_call > 0), Action.CALL, usual(tables))

    monkeypatch.setattr(HeuristicBot, "act_batch", calls_in_pots_of_forty)
    with pytest.raises(ValueError, match="'heuristic' has changed"):
        arena.match("heuristic", "random", hands=24, out="run")


def test_a_run_resumes_once_the_folder_with_its_hands_and_its_bot_is_renamed():
    def play(folder, hands):
        files = {"out": f"{folder}/run", "save_hands": f"{folder}/hands.jsonl"}
        return arena.match(f"{folder}/bot.py:Caller", "random", TINY, hands=hands, **files)

    Path("old").mkdir()
    Path("old/bot.py").write_text("from arena_helpers import Caller")
    play("old", BLOCK + 10)
    Path("old").rename("new")
    assert play("new", BLOCK + 20).bots[0].name == "old/bot.py:Caller"
    assert len(list(read_hands("new/hands.jsonl"))) == BLOCK + 20


@pytest.mark.parametrize("hands", [100, BLOCK, BLOCK + 100])
@pytest.mark.parametrize("damage", ["appended", "a note", "replaced", "replaced by notes"])
def test_lines_that_a_run_did_not_write_are_never_cut(hands, damage):
    def play(hands):
        return arena.match("caller", "random", TINY, hands=hands, out="run", save_hands=file)

    file = Path("hands.jsonl")
    first = play(hands)
    arena.match("caller", "random", TINY, hands=10, seed=1, save_hands="other.jsonl")
    theirs = b"my notes" if "note" in damage else Path("other.jsonl").read_bytes()
    content = theirs if "replaced" in damage else file.read_bytes() + theirs
    file.write_bytes(content)
    with warnings.catch_warnings(record=True) as caught:
        assert play(hands) == first
    assert any("no longer holds" in str(each.message) for each in caught) == ("replaced" in damage)
    with pytest.raises(ValueError, match=r"no longer holds the hands|that this run did not write"):
        play(2 * BLOCK)
    assert file.read_bytes() == content


def test_a_bot_that_never_repeats_itself_can_have_its_saved_run_made_longer():
    for hands in (100, 200):
        arena.match("arena_helpers:Unseeded", "caller", TINY, hands=hands, out="o", save_hands="h")
    assert len(list(read_hands("h"))) == 200


@pytest.mark.parametrize("out", [None, "run"])
def test_two_runs_cannot_share_a_history_file(out):
    with HandWriter("hands.jsonl"):
        with pytest.raises(ValueError, match=r"another run is using hands\.jsonl"):
            arena.match(*BOTS, TINY, hands=4, out=out, save_hands="hands.jsonl")
        assert Path("hands.jsonl").exists()


@pytest.mark.parametrize(
    ("limit", "file"), [(100, "checkpoint.json"), (10_000, "hands.jsonl"), (600_000, "hands.jsonl")]
)
def test_a_failed_write_names_the_file_and_the_run_resumes(limit, file):
    def play(out):
        return arena.match(*BOTS, TINY, hands=2 * BLOCK, out=out, save_hands=f"{out}/hands.jsonl")

    play("unbroken")
    message = f"cannot write run/{file}: File too large.* can resume"
    with pytest.raises(OSError, match=message), file_size_limit(limit):
        play("run")
    play("run")
    assert files_in("run") == files_in("unbroken")


def test_nothing_already_there_is_overwritten():
    Path("notes.txt").write_text("mine")
    for options, cause in (
        ({"out": "."}, "is not empty"),
        ({"out": "notes.txt"}, "is a file"),
        ({"save_hands": "notes.txt"}, "already exists"),
    ):
        with pytest.raises(ValueError, match=cause):
            arena.match(*BOTS, TINY, hands=4, **options)
    assert files_in(".") == {"notes.txt": "mine"}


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


def test_a_rule_that_a_run_does_not_list_has_its_default():
    resumed = resume_sample(lambda data: data.replace(b'"ante": 1, ', b""))
    assert resumed.hands == 2 * BLOCK


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda data: data[:200], "is damaged"),
        (lambda data: b"", "is damaged"),
        (lambda data: b"[]", "is damaged"),
        (lambda data: data.replace(b"512.0", b"NaN"), "is damaged: it has NaN where a number"),
        (lambda data: data.replace(b"512.0", b"1e999"), "is damaged"),
        (lambda data: data.replace(b'"seed": 0', b'"seed": []'), "is damaged.*run.seed"),
        (lambda data: data.replace(b'"ante"', b'"blind"'), "unknown option 'blind'"),
        (lambda data: data.replace(b'version": 1', b'version": 9'), "format_version is 9"),
    ],
)
def test_a_damaged_or_newer_checkpoint_is_refused(edit, cause):
    with pytest.raises(ValueError, match=cause):
        resume_sample(edit)
