"""train/ppo.py learns, repeats itself, resumes, and refuses mistakes before it writes."""

import contextlib
import dataclasses
import json
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from PIL import Image

from core_helpers import ROOT, SAMPLES
from nopeek_agents.training import command
from nopeek_agents.training.checkpoint import Checkpoint
from nopeek_agents.training.ppo import Trainer
from nopeek_agents.training.settings import Settings
from nopeek_env import Rules, arena
from nopeek_env.bots.weights import load_weights
from nopeek_env.solver import exploit

TINY = [
    "--preset=mini",
    "--steps=3072",
    "--tables=32",
    "--checkpoint-steps=1024",
    "--hidden=8",
    "--opponents=equity,self,past,random",
    "--eval-hands=20",
    "--final-hands=0",
    "--threads=1",
]


@pytest.fixture
def train(monkeypatch, capsys, tmp_path):
    """Runs the command here, and returns its exit code, its output and its messages."""
    monkeypatch.chdir(tmp_path)

    def run(*flags):
        monkeypatch.setattr(sys, "argv", ["ppo.py", *map(str, flags)])
        with pytest.raises(SystemExit) as stopped:
            command.main()
        return stopped.value.code, *capsys.readouterr()

    return run


def learnt(folder):
    """All that a run has learnt, without its timings."""
    saved = Checkpoint.load(folder / "checkpoint.pt")
    return {
        "networks": {name: tensor.numpy() for name, tensor in saved.networks.items()},
        "league": saved.snapshots,
        "scores": [(point["steps"], point["score"]) for point in saved.history],
        "policy": load_weights(folder / "policy.npz").layers,
    }


def test_a_short_heads_up_run_beats_random(train, tmp_path):
    code, output, _ = train("--preset=heads_up", "--steps=30000", "--final-hands=400", "--json")
    summary, folder = json.loads(output), tmp_path / "runs/ppo-1"
    assert code == 0
    assert summary["steps"] >= 30_000
    assert [row["opponent"] for row in summary["baselines"]][::4] == ["random", "equity"]
    assert arena.match(summary["policy"], "random", "heads_up", hands=2000, seed=5).ci95[0] > 0.5
    assert Image.open(folder / "curve.png").width > 500
    assert list((folder / "tensorboard").glob("events.*"))

    weights = load_weights(folder / "policy.npz")
    assert weights.rules == [Rules.from_preset("heads_up").as_dict()]
    assert weights.command.startswith("python train/ppo.py --preset=heads_up --steps=30000")


def test_a_seed_repeats_a_run_whatever_the_threads(train, tmp_path):
    for name, flags in {"a": [], "b": ["--threads=2"], "c": ["--seed=1"]}.items():
        assert train(*TINY, "--tables=64", *flags, "--out", name)[0] == 0
    np.testing.assert_equal(learnt(tmp_path / "a"), learnt(tmp_path / "b"))
    assert learnt(tmp_path / "a")["scores"] != learnt(tmp_path / "c")["scores"]


@pytest.mark.parametrize("stop_after", [512, 1536, 2560])
def test_an_interrupted_run_resumes_to_the_unbroken_result(
    train, tmp_path, monkeypatch, stop_after
):
    train(*TINY, "--out=whole")
    share_left = Trainer._share_left

    def interrupt(trainer):
        if trainer.steps_done >= stop_after:
            raise KeyboardInterrupt
        return share_left(trainer)

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "_share_left", interrupt)
        code, _, messages = train(*TINY, "--out=broken")
    assert code == 130
    assert "--resume --out broken" in messages
    assert train("--resume", "--out=broken")[0] == 0
    np.testing.assert_equal(learnt(tmp_path / "broken"), learnt(tmp_path / "whole"))


def test_a_run_in_progress_is_not_joined_and_a_killed_one_resumes(train, tmp_path):
    script = [sys.executable, ROOT / "train/ppo.py", *TINY, "--steps=10000000", "--out=run"]
    with subprocess.Popen(script, stderr=subprocess.DEVNULL) as process:
        try:
            while not (tmp_path / "run/checkpoint.pt").exists() and process.poll() is None:
                time.sleep(0.05)
            code, _, messages = train("--resume", "--out=run", "--steps=1")
        finally:
            process.kill()
    assert (code, process.returncode) == (2, -signal.SIGKILL)
    assert "another run is using" in messages
    before = learnt(tmp_path / "run")["scores"]
    assert train("--resume", "--out=run", f"--steps={before[-1][0] + 1024}")[0] == 0
    assert learnt(tmp_path / "run")["scores"][:-1] == before


def test_the_best_checkpoint_is_kept_beside_the_last(train, tmp_path):
    summary = json.loads(train(*TINY, "--exploitability", "--out=run", "--json")[1])
    measured = [-point["score"] for point in summary["history"]]
    assert exploit("run/policy.npz", "mini").exploitability == min(measured)
    assert exploit("run/last.npz", "mini").exploitability == measured[-1]


def test_one_policy_trains_at_several_table_sizes(train, tmp_path):
    flags = [each for each in TINY if each != "--preset=mini"]
    assert train(*flags, "--players=2-4", "--steps=1024", "--out=run")[0] == 0
    rules = load_weights(tmp_path / "run/policy.npz").rules
    assert [each["num_players"] for each in rules] == [2, 3, 4]


def test_a_rules_file_with_house_rules_trains(train, tmp_path):
    flags = [each for each in TINY if each != "--preset=mini"]
    assert train(*flags, "--rules", SAMPLES / "house_rules.toml", "--steps=512", "--out=r")[0] == 0
    (rules,) = load_weights(tmp_path / "r/policy.npz").rules
    assert arena.match("r/policy.npz", "caller", Rules(**rules), hands=20).hands >= 20
    assert rules["wild_ranks"]


def test_the_league_seats_its_members_by_their_shares(train, tmp_path):
    train(*TINY, "--out=run")
    settings = Settings.load(tmp_path / "run/settings.json")
    league = Trainer(dataclasses.replace(settings, opponents={"caller": 3, "self": 1})).league
    assert league.line_up(20_000, np.random.default_rng(0)).mean() == pytest.approx(0.25, abs=0.01)
    assert len(Checkpoint.load(tmp_path / "run/checkpoint.pt").snapshots) == 3


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--steps=0", "steps must be"),
        ("--preset=clasic", "classic"),
        ("--players=9", "num_players"),
        ("--players=two", "--players takes whole numbers"),
        ("--opponents=equty", "equity"),
        ("--opponents=caller=0", "share"),
        ("--opponents=,", "names no bot"),
        ("--hidden=wide", "--hidden takes whole numbers"),
        ("--learning-rate=nan", "learning_rate"),
        ("--device=abacus", "abacus"),
        ("--observation=pixels", "features"),
        ("--reward=points", "luck_free"),
        ("--exploitability", "two players"),
        ("--game=chess", "golf"),
        ("--resume", "no run to resume"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(train, tmp_path, flag, message):
    code, _, messages = train("--steps=2000", flag, "--out=run")
    assert code == 2
    assert message in messages
    assert not list(tmp_path.iterdir())


@pytest.fixture
def first_format(tmp_path):
    return shutil.copytree(SAMPLES / "training_v1", tmp_path / "run")


def test_a_run_of_the_first_format_goes_on(train, first_format):
    before = Checkpoint.load(first_format / "checkpoint.pt")
    assert train("--resume", "--out=run", "--steps=4096")[0] == 0
    after = Checkpoint.load(first_format / "checkpoint.pt")
    assert (before.steps, after.steps) == (3072, 4096)
    assert after.history[:-1] == before.history
    np.testing.assert_equal(after.snapshots[:-1], before.snapshots)


def test_settings_saved_again_by_a_windows_editor_still_read(first_format):
    path = first_format / "settings.json"
    settings, text = Settings.load(path), path.read_text().replace("\n", "\r\n")
    for encoding in ("utf-8-sig", "utf-16"):
        path.write_bytes(text.encode(encoding))
        assert Settings.load(path) == settings


def _cut(name):
    return lambda folder: (folder / name).write_bytes((folder / name).read_bytes()[:300])


def _edit(old, new):
    def edit(folder):
        path = folder / "settings.json"
        path.write_text(json.dumps(json.loads(path.read_text())).replace(old, new))

    return edit


def _with_code(folder):
    torch.save({"format_version": 1, "best": contextlib.nullcontext()}, folder / "checkpoint.pt")


@pytest.mark.parametrize(
    ("damage", "flags", "message"),
    [
        (None, TINY, "add --resume"),
        (None, ["--resume", "--seed=9"], "other seed"),
        (None, ["--resume", "--preset=heads_up"], "other rules"),
        (None, ["--resume", "--opponents=caller"], "other opponents"),
        (_cut("checkpoint.pt"), ["--resume", "--steps=9000"], "damaged"),
        (_with_code, ["--resume"], "damaged"),
        (_cut("settings.json"), ["--resume"], "cannot read"),
        (_edit('"format_version": 1', '"format_version": 2'), ["--resume"], "format_version is 2"),
        (_edit('"hidden": [8]', '"hidden": [9]'), ["--resume"], "does not fit"),
        (_edit('"entropy": 0.01', '"entropy": null'), ["--resume"], "entropy must be"),
        (_edit('"self": 1.0', '"self": "n/a"'), ["--resume"], "share must be"),
        (_edit('"ante"', '"blind"'), ["--resume"], "blind"),
    ],
)
def test_a_run_is_left_alone_when_it_cannot_go_on(train, first_format, damage, flags, message):
    def contents():
        return {path.name: path.read_bytes() for path in first_format.glob("[!.]*")}

    if damage:
        damage(first_format)
    before = contents()
    code, _, messages = train(*flags, "--out=run")
    assert code == 2
    assert message in messages
    assert contents() == before
