"""`train/ppo.py --game golf`."""

import json

import pytest

from command_helpers import nopeek
from nopeek_agents.training.command import app
from nopeek_env import arena
from nopeek_env.golf import GolfRules

pytest.importorskip("sb3_contrib")


def train(*words):
    return nopeek("--game", "golf", "--threads", 1, *words, app=app)


def test_a_short_run_learns_to_beat_the_heuristic(tmp_path):
    sizes = "--steps", 49_152, "--checkpoint-steps", 49_152, "--final-hands", 200
    run = train("--players", 2, *sizes, "--tables", 128, "--out", tmp_path, "--json")
    summary = json.loads(run.stdout)
    assert [row["opponent"] for row in summary["baselines"]] == ["random", "heuristic", "lookahead"]
    rules = GolfRules(num_players=2, holes=1)
    played = arena.match(summary["policy"], "heuristic", rules, hands=4000, seed=11)
    assert played.ci95[0] > 0


def test_a_run_resumes_as_golf_without_being_told(tmp_path):
    small = "--tables", 8, "--eval-hands", 8, "--final-hands", 0, "--out", tmp_path
    train("--steps", 128, "--observation", "cards", "--reward", "points", *small)
    run = nopeek("--resume", "--steps", 256, "--out", tmp_path, "--json", app=app)
    assert [point["steps"] for point in json.loads(run.stdout)["history"]] == [128, 256]
    with pytest.raises(ValueError, match="reads the grids of 4 players, not of 2"):
        arena.match(tmp_path / "policy.npz", "random", GolfRules(num_players=2), hands=4)
    with pytest.raises(ValueError, match="for golf, not a policy for no_peek"):
        arena.match(tmp_path / "policy.npz", "random", hands=4)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--preset", "mini"), "--preset does not apply to Golf"),
        (("--exploitability",), "--exploitability does not apply to Golf"),
        (("--players", "2-4"), "one table size at a time"),
        (("--players", 6), "from 2 to 4"),
        (("--reward", "chips"), "Choose from: points, luck_free"),
        (("--opponents", "equity"), "it plays no_peek"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_written(options, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        train(*options, "--steps", 128, "--out", tmp_path / "run")
    assert not any(tmp_path.iterdir())
