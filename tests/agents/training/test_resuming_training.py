"""A run goes on from its last checkpoint, whatever stopped it and whichever release began it."""

import contextlib
import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from stable_baselines3.common.callbacks import BaseCallback
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from arena_helpers import file_size_limit
from core_helpers import ROOT, SAMPLES
from nopeek_agents.training import Settings, plot, train
from nopeek_agents.training.checkpoint import TrainingCheckpoint
from nopeek_env import arena
from nopeek_env.bots.weights import load_weights
from training_helpers import TINY, contents, flags, learnt, tiny


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return learnt(train(tiny(tmp_path_factory.mktemp("unbroken"))).folder)


@pytest.mark.parametrize("stop_after", [512, 1536, 2560])
def test_an_interrupted_run_resumes_to_the_unbroken_result(
    command, unbroken, tmp_path, monkeypatch, stop_after
):
    def interrupt(label, done):
        if done >= stop_after / TINY["steps"]:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(
            "nopeek_agents.training.runs.run.showing_progress",
            lambda _: contextlib.nullcontext(interrupt),
        )
        code, _, messages = command(*flags(out="broken"))
    assert code == 130
    assert "--resume --out broken" in messages
    assert command("--resume", "--out=broken")[0] == 0
    np.testing.assert_equal(learnt(tmp_path / "broken"), unbroken)


@pytest.mark.parametrize(("limit", "file"), [(5000, "checkpoint.pt"), (None, "model.zip")])
def test_a_failed_write_names_the_file_and_the_run_resumes(
    command, unbroken, tmp_path, limit, file
):
    if limit is None:
        train(tiny(tmp_path / "run", max_rounds=1))
        limit = (tmp_path / "run" / file).stat().st_size - 1000
        (tmp_path / "run" / file).unlink()
    with file_size_limit(limit):
        code, _, messages = command(*flags(out="run"), *["--resume"] * (tmp_path / "run").exists())
    assert code == 2
    assert f"cannot write run/{file}: File too large" in messages
    assert "the run can resume: --resume --out run" in messages
    assert command("--resume", "--out=run")[0] == 0
    np.testing.assert_equal(learnt(tmp_path / "run"), unbroken)


def test_a_run_in_progress_is_not_joined_and_a_killed_one_resumes(command, tmp_path):
    script = [sys.executable, ROOT / "train/ppo.py", *flags(steps=10**7, out="run")]
    with subprocess.Popen(script, stderr=subprocess.DEVNULL) as process:
        try:
            while not (tmp_path / "run/checkpoint.pt").exists() and process.poll() is None:
                time.sleep(0.05)
            code, _, messages = command("--resume", "--out=run", "--steps=1")
        finally:
            process.kill()
    assert (code, process.returncode) == (2, -signal.SIGKILL)
    assert "another run is using" in messages
    before = learnt(tmp_path / "run")["scores"]
    assert command("--resume", "--out=run", f"--steps={before[-1][0] + 1024}")[0] == 0
    assert learnt(tmp_path / "run")["scores"][:-1] == before


@pytest.mark.filterwarnings("error::nopeek_env.bots.policy.UntrainedRulesWarning")
@pytest.mark.parametrize(
    ("sample", "more", "steps"),
    [
        ("training_v1", ["--steps=4096"], [3072, 4096]),
        ("golf_training_v1", ["--steps=1536"], [1024, 1536]),
        ("interrupted_training_v1", ["--opponents=league,ppo", "--players=2,6"], [1024, 3072]),
        ("training_v2", ["--steps=4096"], [3072, 4096]),
        ("training_v3", ["--steps=1024"], [512, 1024]),
        ("training_v4", ["--steps=1024", "--opponents=league"], [512, 1024]),
    ],
)
def test_a_stored_run_opens_whole_and_goes_on(command, tmp_path, sample, more, steps):
    folder = shutil.copytree(SAMPLES / sample, tmp_path / "run")
    settings, before = Settings.load(folder), learnt(folder)
    assert arena.match(folder / "policy.npz", "random", settings.table_rules[0], hands=20).hands

    for name in ("policy.npz", "last.npz"):
        (folder / name).unlink()
    assert command("--resume", "--out=run", "--max-rounds=0")[0] == 0
    for name in ("policy.npz", "last.npz"):  # Written afresh, from the checkpoint.
        was, now = (load_weights(each / name).layers for each in (SAMPLES / sample, folder))
        np.testing.assert_equal(now, was)

    assert command("--resume", "--out=run", *more)[0] == 0
    after = learnt(folder)
    assert [before["scores"][-1][0], after["scores"][-1][0]] == steps
    assert after["scores"][: len(before["scores"])] == before["scores"]
    np.testing.assert_equal(after["states"][2 : len(before["states"])], before["states"][2:])


def test_a_run_from_before_exploiters_keeps_its_league_and_how_it_scores(tmp_path):
    folder = shutil.copytree(SAMPLES / "interrupted_training_v1", tmp_path / "run")
    stored = json.loads((folder / "settings.json").read_text())["opponents"]
    settings = Settings(resume=True, out=folder, opponents="league,ppo")
    assert settings.opponents == stored != Settings(opponents="league,ppo").opponents
    assert settings.exploiter is None


@pytest.fixture
def first_format(tmp_path):
    return shutil.copytree(SAMPLES / "training_v1", tmp_path / "run")


def test_a_run_of_the_first_format_keeps_its_recipe_and_its_command_line(command, first_format):
    settings = Settings.load(first_format)
    assert (settings.n_steps, settings.batch_size, settings.n_epochs) == (16, 32, 3)
    assert (settings.ent_coef, settings.gae_lambda, settings.activation) == (0.01, 0.8, "tanh")
    assert command(*settings.command.split()[2:-2], "--resume", "--out=run")[0] == 0


def test_a_rule_that_a_run_does_not_mention_has_its_default(command, first_format):
    _edit('"split_ties": false, ', "")(first_format)
    assert command("--resume", "--out=run", "--preset=mini")[0] == 0


def test_settings_saved_again_by_a_windows_editor_still_read(first_format):
    path = first_format / "settings.json"
    settings, text = Settings.load(first_format), path.read_text().replace("\n", "\r\n")
    for encoding in ("utf-8-sig", "utf-16"):
        path.write_bytes(text.encode(encoding))
        assert Settings.load(first_format) == settings


def _cut(name):
    return lambda folder: (folder / name).write_bytes((folder / name).read_bytes()[:300])


def _edit(old, new):
    def edit(folder):
        text = json.dumps(json.loads((folder / "settings.json").read_text()))
        assert old in text
        (folder / "settings.json").write_text(text.replace(old, new))

    return edit


def _with_code(folder):
    torch.save({"format_version": 1, "best": contextlib.nullcontext()}, folder / "checkpoint.pt")


@pytest.mark.parametrize(
    ("damage", "words", "message"),
    [
        (None, flags(), "add --resume"),
        (None, ["--resume", "--seed=9"], "other seed"),
        (None, ["--resume", "--seeds=2"], "other seeds"),
        (None, ["--resume", "--preset=heads_up"], "other rules"),
        (None, ["--resume", "--opponents=caller"], "other opponents"),
        (_cut("checkpoint.pt"), ["--resume", "--steps=9000"], "damaged"),
        (lambda folder: (folder / "checkpoint.pt").unlink(), ["--resume"], "no checkpoint.pt"),
        (None, ["--resume", "--steps=9000", "--device=abacus"], "abacus"),
        (_with_code, ["--resume"], "damaged"),
        (_cut("settings.json"), ["--resume"], "settings.json: it is damaged"),
        (_edit('"format_version": 1', '"format_version": 5'), ["--resume"], "format_version is 5"),
        (_edit('"hidden": [8]', '"hidden": [9]'), ["--resume"], "does not fit"),
        (_edit('"entropy": 0.01', '"entropy": null'), ["--resume"], "$.entropy"),
        (_edit('"self": 1.0', '"self": "n/a"'), ["--resume"], "a share above 0"),
        (_edit('"ante"', '"blind"'), ["--resume"], "blind"),
    ],
)
def test_a_run_is_left_alone_when_it_cannot_go_on(command, first_format, damage, words, message):
    if damage:
        damage(first_format)
    before = contents(first_format)
    code, _, messages = command(*words, "--out=run")
    assert code == 2
    assert message in messages
    assert contents(first_format) == before


def test_a_checkpoint_from_a_later_release_is_refused_with_its_version(tmp_path):
    torch.save({"format_version": 4}, tmp_path / "checkpoint.pt")
    with pytest.raises(ValueError, match="format_version is 4"):
        TrainingCheckpoint.load(tmp_path)


def test_opening_a_finished_run_changes_nothing(tmp_path):
    train(tiny(tmp_path, steps=512))
    before = {path: path.stat().st_ino for path in contents(tmp_path)}, contents(tmp_path)
    assert train(Settings(resume=True, out=tmp_path)).steps == 512
    assert ({path: path.stat().st_ino for path in contents(tmp_path)}, contents(tmp_path)) == before


@pytest.mark.parametrize("use", ["opponents", "yardstick", "exploiter", "init"])
def test_a_run_knows_its_weights_files_by_their_content(tmp_path, use):
    file, other = tmp_path / "bot.npz", SAMPLES / "training_v2/policy.npz"
    shutil.copy(SAMPLES / "training_v1/policy.npz", file)
    train(tiny(tmp_path / "whole", steps=1024, checkpoint_steps=512, **{use: file}))
    train(tiny(tmp_path / "run", steps=1024, checkpoint_steps=512, max_rounds=1, **{use: file}))
    shutil.copy(other, file)
    with pytest.raises(ValueError, match=r"bot\.npz has changed since the run began"):
        train(Settings(resume=True, out=tmp_path / "run"))
    file.unlink()
    train(Settings(resume=True, out=tmp_path / "run"))
    np.testing.assert_equal(learnt(tmp_path / "run"), learnt(tmp_path / "whole"))


@pytest.mark.parametrize("changed", ["bot.py", "model.txt"])
def test_a_run_knows_a_python_opponent_by_its_source_and_its_play(tmp_path, changed):
    (tmp_path / "model.txt").write_text("0")
    (tmp_path / "bot.py").write_text(
        "import pathlib\n"
        "class Net:\n"
        "    def __init__(self):\n"
        "        self.pick = int(pathlib.Path(__file__).with_name('model.txt').read_text())\n"
        "    def act(self, table):\n"
        "        return table.legal_actions[-self.pick]\n"
    )
    train(tiny(tmp_path / "run", opponents=f"{tmp_path / 'bot.py'}:Net", max_rounds=0))
    train(Settings(resume=True, out=tmp_path / "run", max_rounds=0))
    with (tmp_path / changed).open("a") as file:
        file.write("1")
    with pytest.raises(ValueError, match="Net has changed since the run began"):
        train(Settings(resume=True, out=tmp_path / "run"))


def test_an_opponent_that_is_edited_during_a_run_stops_it(tmp_path):
    source = "class Bot:\n    def act(self, table):\n        return table.legal_actions[{}]\n"
    (file := tmp_path / "bot.py").write_text(source.format(0))
    with pytest.raises(ValueError, match="Bot has changed since the run began"):
        train(
            tiny(tmp_path / "run", opponents=f"{file}:Bot"),
            callback=lambda *_: file.write_text(source.format(-1)),
        )
    assert TrainingCheckpoint.load(tmp_path / "run").steps == 1024


def test_a_path_may_start_with_a_tilde(command, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    home.mkdir()
    (home / "rules.toml").write_text("ante = 2")
    (home / "run.toml").write_text('out = "~/runs/a"\nrules = "~/rules.toml"')
    assert command(*flags(steps=512, config="~/run.toml"))[0] == 0
    assert command("--config=~/run.toml", "--preset=mini", "--resume")[0] == 0
    assert Settings.load("~/runs/a").table_rules[0].ante == 2
    assert Settings(init="~/runs/a").hidden == [8]
    assert plot("~/runs/a", "~/a.svg") == home / "a.svg"
    assert list(tmp_path.iterdir()) == [home]


@pytest.mark.parametrize("stop_at", ["checkpoint.pt", "last.npz"])
def test_tensorboard_has_each_update_once_wherever_the_run_was_cut_off(
    tmp_path, monkeypatch, stop_at
):
    class Notes(BaseCallback):
        def _on_step(self):
            return True

        def _on_rollout_end(self):
            self.logger.record("own/text", "hello")
            self.logger.record("own/array", np.arange(3.0))
            self.logger.record("own/tensor", torch.arange(3.0))

    def replace(partial, path, real=Path.replace):
        if path.name == stop_at:
            raise KeyboardInterrupt
        return real(partial, path)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace)
        with pytest.raises(KeyboardInterrupt):
            train(tiny(tmp_path, steps=2048), callback=Notes())
    train(Settings(resume=True, out=tmp_path), callback=Notes())
    board = EventAccumulator(str(tmp_path / "tensorboard"), {"histograms": 0}).Reload()
    for events in (
        board.Scalars("train/loss"),
        board.Scalars("rollout/ep_rew_mean"),
        board.Tensors("own/text/text_summary"),
        board.Histograms("own/array"),
        board.Histograms("own/tensor"),
    ):
        assert [event.step for event in events] == [512, 1024, 1536, 2048]
    assert [event.step for event in board.Scalars("eval/score")] == [1024, 2048]
