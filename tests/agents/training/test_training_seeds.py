"""Several seeds, here or on a cluster, and several runs in one picture."""

import json
import shutil

import numpy as np
import pytest
from matplotlib.figure import Figure

from nopeek_agents.training import Settings, plot, train
from nopeek_env import load_bot
from training_helpers import contents, flags, learnt, tiny

SHORT = {"steps": 1024, "checkpoint_steps": 512, "baselines": "caller", "exploiter": "maniac"}


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    return train(tiny(tmp_path_factory.mktemp("three"), seed=4, seeds=3, final_hands=20, **SHORT))


def test_the_interval_is_students_across_the_seeds(three, tmp_path):
    means = [run.baselines[0]["mean"] for run in three.seeds.values()]
    margin = 4.3027 * np.std(means, ddof=1) / np.sqrt(3)
    assert margin > 0
    expected = [np.mean(means) - margin, np.mean(means) + margin]
    assert three.baselines[0]["ci95"] == pytest.approx(expected, abs=1e-3)
    scores = [[point["score"] for point in run.history] for run in three.seeds.values()]
    assert [point["score"] for point in three.history] == pytest.approx(np.mean(scores, axis=0))
    conceded = [run.history[-1]["conceded"] for run in three.seeds.values()]
    assert three.history[-1]["conceded"] == pytest.approx(np.mean(conceded))
    assert [each["seed"] for each in json.loads(json.dumps(three.as_dict()))["seeds"]] == [4, 5, 6]
    assert "95% interval across seeds" in str(three)
    assert (three.folder / "curve.png").exists()
    train(tiny(tmp_path, seed=5, **SHORT))
    np.testing.assert_equal(learnt(tmp_path), learnt(three.folder / "seed-5"))


def test_a_cluster_trains_what_this_process_would_and_resumes(three, tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    local |= {"processes": False, "n_workers": 1, "threads_per_worker": 2}
    with distributed.LocalCluster(**local) as cluster:
        address = cluster.scheduler_address
        begun = train(tiny(tmp_path, seed=4, seeds=2, scheduler=address, max_rounds=1, **SHORT))
        assert begun.steps == 512
        train(Settings(resume=True, out=tmp_path, seeds=3, scheduler=address))
    for seed in ("seed-4", "seed-5", "seed-6"):
        np.testing.assert_equal(learnt(tmp_path / seed), learnt(three.folder / seed))
        assert len(list((tmp_path / seed / "tensorboard").iterdir())) == 2


def test_runs_are_plotted_together_if_they_were_scored_alike(three, command, tmp_path):
    command(*flags(steps=512, out="_lr $1 or $2"))
    assert command("--plot", three.folder, "_lr $1 or $2", "--out=both.svg")[0] == 0
    picture = (tmp_path / "both.svg").read_text()
    assert "mean of 3 seeds" in picture
    assert "_lr" in picture
    train(tiny(tmp_path / "other", steps=512, yardstick="caller"))
    with pytest.raises(ValueError, match="scored alike"):
        plot([three.folder, tmp_path / "other"], tmp_path / "mixed.png")


@pytest.mark.parametrize("name", ["curves.png", "curves.svg", "curves.pdf"])
def test_a_plot_replaces_only_an_earlier_plot(three, command, tmp_path, name):
    for _ in range(2):
        _, output, _ = command("--plot", three.folder, "--out", name, "--json")
        assert json.loads(output) == {"plot": name}
    Figure().savefig(name)
    before = contents(tmp_path)
    code, _, messages = command("--plot", three.folder, "--out", name)
    assert (code, contents(tmp_path)) == (2, before)
    assert "did not write it" in messages


@pytest.mark.parametrize(
    ("words", "lost", "message"),
    [
        ("--device=abacus", None, "abacus"),
        ("--steps=2048", "seed-6/checkpoint.pt", "cannot resume"),
    ],
)
def test_seeds_are_left_alone_when_any_cannot_go_on(three, command, tmp_path, words, lost, message):
    shutil.copytree(three.folder, tmp_path / "run")
    if lost:
        (tmp_path / "run" / lost).unlink()
    before = contents(tmp_path)
    code, _, messages = command("--resume", "--out=run", "--seeds=20", words)
    assert (code, contents(tmp_path)) == (2, before)
    assert message in messages


def test_a_folder_of_seeds_is_its_best_policy_as_a_start_and_as_a_bot(three):
    start = Settings(init=three.folder, preset="mini").start.state["action_net.bias"]
    for spec in (three.policy, three.folder):
        np.testing.assert_equal(load_bot(spec).weights.layers[-1][1], start.numpy())


def test_the_report_says_so_when_the_seeds_are_not_level(tmp_path):
    train(tiny(tmp_path / "run", seeds=2, max_rounds=1))
    result = train(tiny(tmp_path / "run", seeds=3, max_rounds=1, resume=True))
    assert "Trained 1,024 to 2,048 steps for each of 3 seeds" in str(result)
