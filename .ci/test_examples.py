"""Each example runs and achieves what it says. These train, so `make test` leaves them out."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from torchrl.envs import check_env_specs

from nopeek_env import BatchEnv, load_bot

ROOT = Path(__file__).parent.parent
LEARNERS = {
    "sb3_by_id.py": ["PPO", "DQN"],
    "sb3_subprocesses.py": ["MaskablePPO"],
    "self_play.py": ["self-play"],
}
# At three seats against `caller`, play that ignores the cards wins nothing, and `equity` over 1.
LEARNED_CHIPS = 0.6


def names_in(example):
    return runpy.run_path(str(ROOT / "examples" / example))


def output_of(example, folder):
    done = subprocess.run(
        [sys.executable, ROOT / "examples" / example],
        cwd=folder,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def intervals(output):
    lines = re.findall(r"^(\S+): (\S+) \+/- (\S+) chips a hand", output, re.MULTILINE)
    return {name: float(mean) + float(margin) * np.array([-1, 1]) for name, mean, margin in lines}


def test_every_example_is_run_here_and_described_in_the_manual():
    examples = {path.name for path in ROOT.glob("examples/*.py")}
    assert examples == set(re.findall(r'"(\w+\.py)"', Path(__file__).read_text()))
    manual = (ROOT / "docs/integrations.md").read_text(encoding="utf-8")
    assert examples == set(re.findall(r"examples/(\w+\.py)", manual))


@pytest.mark.parametrize("example", LEARNERS)
def test_the_learners_learn_to_beat_the_caller(example, tmp_path):
    results = intervals(output_of(example, tmp_path))
    assert list(results) == LEARNERS[example]
    assert all(low > LEARNED_CHIPS for low, _ in results.values()), results


def test_self_play_credits_each_decision_with_its_own_seats_result():
    batch, bot = BatchEnv(16, num_players=4), load_bot("random", seed=0)
    step, history = batch.reset(seed=0), []
    for _ in range(100):
        seats, step = step.seat, batch.step(bot.act_batch(batch.tables))
        history.append((seats, step.rewards, step.done))
    seats, rewards, done = map(np.stack, zip(*history, strict=True))
    earned = names_in("self_play.py")["credit"](seats, rewards, done)
    assert done.sum() > 100
    for time, table in np.ndindex(seats.shape):
        endings = time + np.flatnonzero(done[time:, table])
        result = rewards[endings[0], table, seats[time, table]] if len(endings) else 0
        assert earned[time, table] == result


def test_random_play_through_gymnasiums_wrappers_loses(tmp_path):
    _, high = intervals(output_of("gymnasium_wrappers.py", tmp_path))["random"]
    assert high < -1


def test_gymnasiums_wrappers_record_what_the_bare_tables_pay():
    example = names_in("gymnasium_wrappers.py")
    inner, bare = (gymnasium.make_vec("NoPeek-v0", 32, opponents="heuristic") for _ in range(2))
    played, true_step = [], inner.step
    inner.step = lambda actions: played.append(actions) or true_step(actions)
    recorded = example["play"](example["wrapped"](inner), steps=50)

    bare.reset(seed=0)
    paid = []
    for actions in played:
        _, rewards, done, _, info = bare.step(actions)
        assert not info["illegal_action"].any()
        paid.extend(rewards[done])
    assert len(paid) > 100
    assert recorded.tolist() == paid


def test_torchrl_plays_hands_that_sum_to_zero(tmp_path):
    hands = re.findall(r"\[(.*)\]", output_of("torchrl_masks.py", tmp_path))
    chips = np.array([hand.split(",") for hand in hands], float)
    assert chips.shape == (5, 4)
    assert chips.all()
    assert not chips.sum(axis=1).any()


@pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested")
def test_torchrl_pays_each_seat_its_result():
    example = names_in("torchrl_masks.py")
    torch.manual_seed(0)
    env = example["make_env"](seed=0)
    check_env_specs(env)
    actor = example["make_actor"](env)
    for _ in range(20):
        hand = env.rollout(max_steps=1000, policy=actor)
        assert (hand["agents", "mask"].sum(dim=1) == 1).all()
        assert tuple(hand["next", "agents", "reward"].sum(dim=0).flatten()) == env.table.results
