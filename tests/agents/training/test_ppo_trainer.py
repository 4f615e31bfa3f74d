"""train/ppo.py learns, repeats itself, and refuses mistakes before it writes."""

import inspect
import json
import runpy
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from core_helpers import ROOT, SAMPLES
from nopeek_agents.training import Settings, Wrapper, train
from nopeek_agents.training.runs.logs import CollapseWarning
from nopeek_agents.training.runs.scoring import Use, score_checkpoint, seed_for
from nopeek_env import Action, Rules, arena
from nopeek_env.bots.runs import kept
from nopeek_env.bots.weights import load_weights
from nopeek_env.golf import GolfRules
from nopeek_env.solver import exploit
from training_helpers import flags, learnt, tiny


def test_a_heads_up_run_learns_to_fold(tmp_path):
    cheap = {"exploiter": "none", "eval_hands": 2, "final_hands": 0, "checkpoint_steps": 100_000}
    run = train(Settings(preset="heads_up", steps=200_000, out=tmp_path, progress=False, **cheap))
    played = arena.match(tmp_path / "last.npz", "equity", "heads_up", hands=3000)
    assert (run.steps >= 200_000, played.bots[0].style["folds"] > 0.02) == (True, True)
    assert played.mean > 0


def test_a_short_heads_up_run_beats_random(command, tmp_path):
    code, output, _ = command("--preset=heads_up", "--steps=30000", "--final-hands=400", "--json")
    summary, folder = json.loads(output), tmp_path / "runs/ppo-1"
    assert code == 0
    assert summary["steps"] >= 30_000
    assert [row["opponent"] for row in summary["baselines"]][-2:] == ["equity", "expert"]
    settings = Settings.load(folder)
    assert "expert" not in {*settings.opponents, settings.yardstick, settings.exploiter}
    assert summary["history"][0]["conceded"] > summary["history"][-1]["conceded"]
    assert arena.match(summary["policy"], "random", "heads_up", hands=2000, seed=5).ci95[0] > 0.5
    assert Image.open(folder / "curve.png").width > 500

    board = EventAccumulator(str(folder / "tensorboard")).Reload()
    logged = [(event.step, event.value) for event in board.Scalars("eval/score")]
    np.testing.assert_allclose(logged, learnt(folder)["scores"], atol=1e-6)
    assert "train/approx_kl" in board.Tags()["scalars"]

    weights = load_weights(folder / "policy.npz")
    assert weights.rules == [Rules.from_preset("heads_up").as_dict()]
    assert weights.command.startswith("python train/ppo.py --preset=heads_up --steps=30000")


def test_a_short_golf_run_beats_the_heuristic(tmp_path):
    sizes = {"steps": 49_152, "checkpoint_steps": 49_152, "tables": 128, "final_hands": 200}
    run = train(Settings(game="golf", players=2, threads=1, out=tmp_path, **sizes))
    assert [row["opponent"] for row in run.baselines] == ["random", "heuristic", "lookahead"]
    rules = GolfRules(num_players=2, holes=1)
    assert arena.match(run.policy, "heuristic", rules, hands=4000, seed=11).ci95[0] > 0
    assert "On fresh deals, in points" in str(run)


def test_a_seed_repeats_a_run_whatever_the_threads(tmp_path):
    for name, changes in {"a": {}, "b": {"threads": 2}, "c": {"seed": 1}}.items():
        train(tiny(tmp_path / name, preset="heads_up", tables=512, n_steps=2, **changes))
    np.testing.assert_equal(learnt(tmp_path / "a"), learnt(tmp_path / "b"))
    assert learnt(tmp_path / "a")["scores"] != learnt(tmp_path / "c")["scores"]


def test_the_best_checkpoint_is_kept_beside_the_last(tmp_path):
    settings = tiny(tmp_path, exploitability=True, rule="cards_per_player=3")
    measured, (rules,) = (
        [-point["score"] for point in train(settings).history],
        settings.table_rules,
    )
    assert exploit(tmp_path / "policy.npz", rules).exploitability == min(measured)
    assert exploit(tmp_path / "last.npz", rules).exploitability == measured[-1]


@pytest.mark.parametrize(("last", "steps"), [(0.65, 3), (0.55, 1)])
def test_the_latest_checkpoint_is_kept_unless_it_is_clearly_worse(last, steps):
    scores = enumerate([0.1, 0.7, 0.3, last])
    assert (
        kept([{"steps": at, "score": each, "margin": 0.1} for at, each in scores])["steps"] == steps
    )


@pytest.mark.parametrize(
    ("first", "last", "steps"),
    [
        ((12.0, 7.0, 1.0), (5.0, 0.3, 0.2), 1),
        ((5.0, 0.3, 0.2), (12.0, 7.0, 1.0), 0),
        ((5.0, 0.3, 0.2), (-2.0, 0.0, 0.2), 0),
        ((3.0, -2.0, 2.5), (5.0, 0.3, 0.2), 1),
    ],
    ids=["grew_sound", "grew_greedy", "lost_to_the_yardstick", "a_beginners_luck"],
)
def test_with_an_exploiter_a_checkpoint_counts_by_its_worse_result(first, last, steps):
    history = [
        {"steps": at, "score": score, "margin": 0.1, "conceded": lost, "conceded_margin": margin}
        for at, (score, lost, margin) in enumerate([first, last])
    ]
    assert kept(history)["steps"] == steps


def test_a_checkpoint_concedes_what_the_exploiter_wins_from_a_table_of_it():
    settings = tiny(preset=None, players=3, exploiter="heuristic", eval_hands=240)
    scores = score_checkpoint("caller", settings, str)
    seed = seed_for(settings, Use.CHOOSING)
    played = arena.match("heuristic", "caller", Rules(num_players=3), hands=60, seed=seed)
    assert (scores["conceded"], scores["conceded_margin"]) == (played.mean, played.margin)


def test_a_policy_that_loses_more_than_folding_would_is_called_out(tmp_path):
    class Reckless(Wrapper):
        def reward(self, rewards, observations, actions):
            return 0.0 * rewards - (actions == Action.FOLD) - (actions == Action.CHECK)

    sizes = {"learning_rate": 0.02, "final_hands": 400, "baselines": "caller,equity"}
    run = train(tiny(tmp_path, checkpoint_steps=3072, **sizes), wrapper=Reckless())
    (warning,) = run.as_dict()["warnings"]
    assert warning.startswith("At 2 seats it loses more to equity than folding every hand would")
    assert warning in str(run)


@pytest.mark.parametrize(
    "changes",
    [
        {"preset": None, "players": "2-4"},
        {"preset": None, "rules": SAMPLES / "house_rules.toml"},
        {"reward": "chips", "observation": "cards", "network": "mlp"},
        {"observation": "compact"},
        {"preset": None, "game": "golf", "players": "2,4", "opponents": "league,past"},
    ],
    ids=["sizes", "house_rules", "chips", "compact", "golf_sizes"],
)
def test_the_policy_plays_under_all_the_rules_that_it_learnt(changes, tmp_path):
    settings = tiny(tmp_path, steps=512, **changes)
    policy = train(settings).policy
    assert load_weights(policy).rules == [rules.as_dict() for rules in settings.table_rules]
    with warnings.catch_warnings(action="error"):
        for rules in settings.table_rules:
            assert arena.match(policy, "random", rules, hands=20).hands >= 20


class Timid(Wrapper):
    def reward(self, rewards, observations, actions):
        return rewards + 50.0 * (actions == 4)


def test_a_policy_that_collapses_to_folding_is_reported_and_a_sound_one_is_not(tmp_path):
    sizes = {"steps": 8192, "tables": 128, "n_steps": 4, "opponents": "maniac"}
    sizes |= {"checkpoint_steps": 4096, "learning_rate": 0.02}
    with pytest.warns(CollapseWarning, match="folds to 100% of bets. The usual causes"):
        train(tiny(tmp_path / "timid", **sizes), wrapper=Timid())
    with warnings.catch_warnings(action="error", category=CollapseWarning):
        train(tiny(tmp_path / "sound", **sizes))


def test_the_package_runs_the_file_in_train():
    assert Path(inspect.getsourcefile(train)).samefile(ROOT / "train/ppo.py")


def test_a_copy_of_the_recipe_gets_a_flag_for_a_setting_of_its_own(tmp_path, monkeypatch):
    recipe = (ROOT / "train/ppo.py").read_text(encoding="utf-8")
    recipe = recipe.replace(
        "    total_timesteps:", "    patience: float = 0.9\n    total_timesteps:"
    )
    recipe = recipe.replace("gamma=settings.gamma", "gamma=settings.patience")
    (tmp_path / "mine.py").write_text(recipe, encoding="utf-8")
    words = flags(steps=512, patience=0.25, out=tmp_path / "run")
    monkeypatch.setattr(sys, "argv", ["mine.py", *words])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(tmp_path / "mine.py"), run_name="__main__")
    from sb3_contrib import MaskablePPO

    assert MaskablePPO.load(tmp_path / "run/model.zip").gamma == 0.25


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--steps=0", "steps must be a whole number from 1"),
        ("--preset=clasic", "classic"),
        ("--rule=stack=100 --rule=ante=128 --rule=in_session=true", "leave nobody a decision"),
        ("--players=9", "num_players"),
        ("--players=two", "players must be whole numbers"),
        ("--opponents=equty", "equity"),
        ("--opponents=equty --seeds=2", "equity"),
        ("--opponents=caller=0", "share"),
        ("--opponents=,", "names no bot"),
        ("--exploiter=equilibrum", "Did you mean 'equilibrium'"),
        ("--exploiter=optimal", "the bot optimal cannot play"),
        ("--baselines=calller", "Did you mean 'caller'"),
        ("--hidden=wide", "hidden must be up to 8 whole numbers"),
        ("--learning-rate=nan", "learning_rate"),
        ("--gae-lamda=0.9", "Did you mean '--gae-lambda'"),
        ("--entropy=0.1", "Did you mean '--ent-coef'"),
        ("--learning-rate-schedule=cosin", "Did you mean 'cosine'"),
        ("--learning-rate-schedule=1e9", "take learning_rate from 0.006 to 6e+06"),
        ("--tables=65536 --n-steps=1024", "at most 4,194,304"),
        ("--device=abacus", "abacus"),
        ("--observation=pixels", "features"),
        ("--observation=cards --players=2,3", "depends on the number of players"),
        ("--reward=points", "luck_free"),
        ("--exploitability", "too large"),
        ("--init=caller", "no policy network"),
        ("--init=ppo --hidden=8", "hidden layers of [128, 128]"),
        ("--init=ppo --activation=tanh", "init has the activation relu"),
        ("--baselines=optimal", "the bot optimal cannot play"),
        ("--scheduler=tcp://127.0.0.1:1", "--seeds 2 or more"),
        ("--config=absent.toml", "absent.toml"),
        ("--game=chess", "golf"),
        ("--game=golf --preset=mini", "does not apply"),
        ("--game=golf --exploitability", "does not apply"),
        ("--game=golf --opponents=equity", "it plays no_peek"),
        ("--resume", "no run to resume"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(command, tmp_path, words, message):
    code, _, messages = command("--steps=2000", *words.split(), "--out=run")
    assert code == 2
    assert message in messages
    assert not list(tmp_path.iterdir())
