"""The expert's network earns its keep, and its trainer makes a bot that works."""

import dataclasses
import json
import subprocess
import sys

import numpy as np
import pytest

from core_helpers import MIXES, ROOT, SAMPLES, decision_points
from nopeek_agents.expert import ExpertBot
from nopeek_env import Action, Rules, Tables, arena, load_bot
from nopeek_env.bots.weights import load_weights
from nopeek_env.core.errors import InputError
from nopeek_env.solver import endgame

pytestmark = pytest.mark.filterwarnings("ignore::nopeek_env.bots.policy.UntrainedRulesWarning")


def test_in_a_crowd_the_expert_does_not_leave_the_betting_to_others():
    tables = Tables.of([each for each in decision_points(Rules(), 300, 30) if each.to_call == 0])
    fair_shares = tables.equity(4096)[np.arange(len(tables)), tables.to_act] * tables.live.sum(1)
    ahead = (fair_shares > 1.1) & (tables.live.sum(1) > 2)
    assert ahead.sum() > 20
    assert (load_bot("expert").act_batch(tables)[ahead] == Action.BET).mean() > 0.8


def test_the_expert_plays_endgames_as_the_solver_does():
    tables = Tables.of(decision_points(Rules(2), tables=40, steps=40))
    _, solved, best = endgame(tables)
    assert 0 < solved.sum() < len(tables)
    assert load_bot("expert").act_batch(tables)[solved].tolist() == best[solved].tolist()


@pytest.mark.rules
@pytest.mark.parametrize(
    "rules", [*MIXES.values(), Rules(7, max_raises=20, bet_sizes=(1, 2, 3, 500), split_ties=True)]
)
def test_the_expert_plays_legally_under_any_rules(rules):
    tables = decision_points(rules, tables=6)
    actions = load_bot("expert").act_batch(Tables.of(tables))
    assert all(action in table.legal_actions for table, action in zip(tables, actions, strict=True))


def without_its_network():
    shipped = load_bot("expert").weights
    zeros = [(0 * matrix, 0 * bias) for matrix, bias in shipped.layers]
    return ExpertBot(weights=dataclasses.replace(shipped, layers=zeros))


def test_the_network_halves_what_the_search_loses_without_it(monkeypatch):
    tables = Tables.of(decision_points(MIXES["mini"], tables=60, steps=25))
    exact, unsolved = endgame(tables, budget=1e6).values, endgame(tables, budget=0)
    monkeypatch.setattr("nopeek_env.solver.values.network.endgame", lambda _: unsolved)

    def chips_lost(bot):
        return (exact.max(axis=1) - exact[np.arange(len(tables)), bot.act_batch(tables)]).sum()

    assert chips_lost(load_bot("expert")) < chips_lost(without_its_network()) / 2


def test_a_policy_is_no_value_network():
    with pytest.raises(InputError, match="holds a policy network"):
        ExpertBot(weights=load_weights(SAMPLES / "policy_v1.npz"))


def test_the_trainer_makes_an_expert_and_overwrites_nothing(tmp_path):
    script = [sys.executable, ROOT / "train/expert.py", "--passes=3", "--tables=96", "--out=run"]
    subprocess.run(script, cwd=tmp_path, check=True, capture_output=True)
    trained = tmp_path / "run/expert.npz"
    assert load_weights(trained).command == "python train/expert.py " + " ".join(script[2:])
    assert arena.match(trained, "caller", "heads_up", hands=400).ci95[0] > 0

    onward = [*script[:2], "--passes=1", "--tables=24", "--threads=2", "--out=more"]
    printed = subprocess.check_output([*onward, f"--start={trained}", "--json"], cwd=tmp_path)
    assert json.loads(printed)["weights"] == "more/expert.npz"
    first, later = (
        load_weights(tmp_path / out / "expert.npz").layers[0][0] for out in ("run", "more")
    )
    assert 0 < np.abs(later - first).max() < 0.02

    before = trained.read_bytes()
    again = subprocess.run(script, cwd=tmp_path, capture_output=True, text=True)
    assert (again.returncode, trained.read_bytes()) == (2, before)
    assert "not empty" in again.stderr
