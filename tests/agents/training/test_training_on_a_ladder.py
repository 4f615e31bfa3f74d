"""A run takes a ladder's rules and equilibrium mix, and joins it."""

import contextlib
import json

import numpy as np
import pytest

from core_helpers import SAMPLES
from nopeek_agents.training import Settings, train
from nopeek_env import Rules, arena
from nopeek_env.core.files.writing import locked
from training_helpers import flags, learnt, tiny


@pytest.fixture
def ladder(tmp_path):
    return arena.ladder(tmp_path / "ladder", ["random", "equity"], "mini", hands=200)


def test_a_run_trains_against_the_mix_and_is_entered_when_it_is_done(command, ladder, tmp_path):
    words = flags(preset=None, opponents=None, steps=2048, ladder="ladder", out="one")
    assert json.loads(command(*words, "--max-rounds=1", "--json")[1])["entered"] is None
    settings = Settings.load(tmp_path / "one")
    assert settings.opponents == pytest.approx({"equity": 1.0})
    assert settings.table_rules == [Rules.from_preset("mini")]
    assert "on the ladder as one@2048" in command("--resume", "--out=one")[1]
    arena.ladder("ladder", ["optimal"], drop=["equity"])  # Its mix has other members now.
    assert command("--resume", "--out=one", "--opponents=ladder")[0] == 0
    assert "on the ladder as one@2048" in command("--resume", f"--out={tmp_path / 'one'}")[1]
    names = {rating.name for rating in arena.ladder("ladder").ratings}
    assert names == {"random", "optimal", "one@2048"}


def test_other_rules_are_refused_before_any_training(ladder, tmp_path):
    with pytest.raises(ValueError, match="has other rules"):
        train(tiny(tmp_path / "run", ladder=tmp_path / "ladder", preset="heads_up"))
    assert not (tmp_path / "run").exists()


def test_an_opponent_takes_a_name_and_arguments(tmp_path):
    (tmp_path / "bot.py").write_text(
        "class Picky:\n"
        "    def __init__(self, first, second):\n"
        "        assert (first, second) == (1, 'a,b')\n"
        "    def act(self, table):\n"
        "        return table.legal_actions[0]\n"
    )
    spec = f"mine={tmp_path / 'bot.py'}:Picky(1, second='a,b')"
    settings = tiny(tmp_path / "run", steps=512, opponents=f"{spec}=3,self")
    assert settings.opponents == {spec: 3, "self": 1}
    assert train(settings).steps == 512


@pytest.mark.parametrize(("seeds", "name"), [(1, "one@1024"), (2, "one/seed-1@1024")])
def test_a_busy_ladder_or_a_taken_name_is_refused_before_any_training(
    command, ladder, tmp_path, seeds, name
):
    words = flags(steps=600, seeds=seeds, ladder="ladder", out="one")
    with locked(tmp_path / "ladder"):
        assert "another run is using ladder" in command(*words)[2]
    arena.ladder("ladder", {name: "caller"})
    assert name in command(*words)[2]
    assert not (tmp_path / "one").exists()


def test_a_run_is_reported_even_if_the_ladder_has_become_busy(
    command, ladder, tmp_path, monkeypatch
):
    with contextlib.ExitStack() as other_run, monkeypatch.context() as patch:
        lock = locked(tmp_path / "ladder")
        patch.setattr(
            "nopeek_agents.training.runs.run.print_checkpoint",
            lambda *_: other_run.enter_context(lock),
        )
        with pytest.warns(UserWarning, match="not entered on the ladder: another run"):
            code, output, _ = command(*flags(steps=512, ladder="ladder", out="one"), "--json")
    assert (code, json.loads(output)["steps"], json.loads(output)["entered"]) == (2, 512, None)
    assert "on the ladder as one@512" in command("--resume", "--out=one")[1]


def test_a_run_and_its_later_seeds_outlive_a_bot_that_the_ladder_drops(tmp_path):
    folder = tmp_path / "ladder"
    old, sizes = SAMPLES / "training_v1/policy.npz", {"steps": 1024, "checkpoint_steps": 1024}
    arena.ladder(folder, {"old": old}, "mini", hands=20)
    train(tiny(tmp_path / "whole", seed=2, opponents=old, **sizes))
    train(tiny(tmp_path / "run", seeds=2, max_rounds=0, ladder=folder, opponents="ladder", **sizes))
    arena.ladder(folder, ["caller"], drop=["old"])
    assert not list(folder.glob("weights/*"))
    assert train(Settings(resume=True, out=tmp_path / "run", seeds=3)).entered
    np.testing.assert_equal(learnt(tmp_path / "run/seed-2"), learnt(tmp_path / "whole"))
