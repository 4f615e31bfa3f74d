"""A training run's folder, or a folder of seeds, is a bot."""

import json
import os
import pickle
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from command_helpers import nopeek
from core_helpers import SAMPLES
from nopeek_env import arena, load_bot
from nopeek_env.bots.runs import best_run, kept
from nopeek_env.bots.specs import parse_spec

RUN = SAMPLES / "training_v2"


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def store_seed(seed, *scores, networks=None):
    folder = Path(shutil.copytree(RUN, f"seeds/seed-{seed}"))
    history = [{"steps": 1, "seconds": 1.0, "score": score, "margin": 0.2} for score in scores]
    with zipfile.ZipFile(folder / "checkpoint.pt", "w") as archive:
        document = {"format_version": 3, "networks": networks, "history": history}
        archive.writestr("archive/data.pkl", pickle.dumps(document))


@pytest.mark.parametrize("folder", ["run", "runs/lr=0.1", "lr=0.1", "10:30 (2)", "run.npz"])
def test_a_run_plays_as_its_policy_under_the_name_of_its_folder(folder):
    shutil.copytree(RUN, folder)
    result = arena.match(f"{folder}/", "caller", "mini", hands=20)
    assert result.bots[0].name == folder
    assert result.mean == arena.match(RUN / "policy.npz", "caller", "mini", hands=20).mean
    assert parse_spec(f"mine={folder}").name == "mine"


def test_a_folder_of_seeds_is_the_seed_whose_kept_policy_scored_best():
    store_seed(0, 0.6, 0.41)  # It keeps the second, which is not clearly worse.
    store_seed(2, 0.5, 0.1)
    store_seed(10, 0.5)
    Path("seeds/seed-11").mkdir()  # Not yet begun.
    assert parse_spec("seeds").file == Path("seeds/seed-2/policy.npz").absolute()


def test_real_checkpoints_are_compared_without_torch(monkeypatch):
    checkpoints = pytest.importorskip("nopeek_agents.training.checkpoint")
    pytest.importorskip("torch")
    runs = [
        Path(shutil.copytree(SAMPLES / sample, f"seeds/seed-{seed}"))
        for seed, sample in enumerate(["training_v1", "training_v2", "golf_training_v1"])
    ]
    scores = [kept(checkpoints.TrainingCheckpoint.load(run).history)["score"] for run in runs]
    monkeypatch.setitem(sys.modules, "torch", None)
    assert best_run(Path("seeds")) == runs[scores.index(max(scores))]


def test_reading_a_checkpoint_runs_no_code():
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, ("made",)

    store_seed(0, 0.5, networks=MakesAFolder())
    load_bot("seeds")
    assert not Path("made").exists()


def test_an_installed_name_wins_over_a_folder():
    shutil.copytree(RUN, "caller")
    assert parse_spec("caller").file is None
    assert parse_spec("./caller").is_weights


def test_a_ladder_and_a_stored_match_outlive_the_run():
    store_seed(0, 0.5)
    match = arena.match("seeds", "caller", "mini", hands=20, out="match")
    arena.ladder("ladder", ["seeds", "caller"], "mini", hands=20)
    shutil.rmtree("seeds")
    assert arena.ladder("ladder", hands=40).head_to_head.keys() == {"seeds", "caller"}
    with pytest.warns(UserWarning, match="stored results"):
        assert arena.match("seeds", "caller", "mini", hands=20, out="match") == match


def test_a_review_takes_a_run():
    words = "--preset", "mini", "--hands", 2, "--opponent", "caller", "--json"
    assert json.loads(nopeek("review", RUN, *words).stdout)["hands"] == 2


def test_a_folder_that_is_no_bot_is_refused_with_the_cause():
    store_seed(0, 0.5)
    store_seed(1)
    Path("empty").mkdir()
    Path("seeds/seed-0/policy.npz").unlink()
    for spec, cause in {
        "empty": "holds no policy.npz, policy.onnx or bot.py",
        "runs/gone": "it is no folder",
        "seeds/seed-0": "needs its own code",
        "seeds": "cannot read the scores in seeds/seed-1",
    }.items():
        with pytest.raises(ValueError, match=cause):
            load_bot(spec)
