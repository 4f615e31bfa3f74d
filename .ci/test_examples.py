"""Each example runs and achieves what it says. These train, so `make test` leaves them out.

A test with "tianshou" in its name runs in the environment that `.ci/examples` makes for it.
"""

import json
import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import gymnasium
import minari
import numpy as np
import pytest
import torch
from torchrl.envs import check_env_specs

from nopeek_env import BatchEnv, Rules, arena, load_bot
from nopeek_env.golf import GolfRules

ROOT = Path(__file__).parent.parent
LEARNERS = {
    "sb3_by_id.py": ["PPO", "DQN"],
    "sb3_subprocesses.py": ["MaskablePPO"],
    "self_play.py": ["self-play"],
    "skrl_ippo.py": ["IPPO"],
    "tianshou_dqn.py": ["DQN"],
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
    lines = re.findall(r"^(\S+): (\S+) \+/- (\S+) (?:chips|points) a ", output, re.MULTILINE)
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


@pytest.mark.parametrize("limit", [2, 50])
def test_a_seed_gives_the_same_return_at_any_table_as_alone(limit):
    example = names_in("gymnasium_seeded_hands.py")
    example["GAME"]["max_episode_steps"] = limit
    env, alone, cut_short = gymnasium.make(**example["GAME"]), {}, 0
    for seed in range(100):
        (_, info), terminated, truncated = env.reset(seed=seed), False, False
        while not (terminated or truncated):
            _, alone[seed], terminated, truncated, info = env.step(info["action_mask"].argmax())
        cut_short += not terminated
    assert bool(cut_short) == (limit == 2)
    assert example["play"](list(alone), num_envs=7) == alone


def test_calling_every_bet_loses_over_the_seeded_hands(tmp_path):
    _, high = intervals(output_of("gymnasium_seeded_hands.py", tmp_path))["caller"]
    assert high < 0


def test_maskable_ppo_learns_golf(tmp_path):
    low, _ = intervals(output_of("sb3_golf.py", tmp_path))["MaskablePPO"]
    assert low > 15  # `heuristic` leads `random` by about 20.


@pytest.mark.parametrize(("payout", "is_right"), [("own_turn", True), (None, False)])
def test_tianshou_credits_each_seat_with_its_result_only_if_paid_in_its_own_turn(payout, is_right):
    from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm as Random
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv

    example = names_in("tianshou_dqn.py")
    assert example["OPTIONS"].pop("payout") == "own_turn"
    example["OPTIONS"].update({"payout": payout} if payout else {}, reward="chips")
    env, buffer, results = example["make_env"](), VectorReplayBuffer(20_000, 1), []
    reset = env.reset
    env.reset = lambda **options: results.append(env.env.table) or reset(**options)
    collector = Collector(Random(env.action_space), DummyVectorEnv([lambda: env]), buffer)
    collector.reset(gym_reset_kwargs={"seed": 0})
    collector.collect(n_episode=100)

    steps, credited = buffer.sample(0)[0], np.zeros(3)
    for agent, rewards in zip(steps.obs.agent_id, steps.rew, strict=True):
        credited[env.agent_idx[agent]] += rewards[env.agent_idx[agent]]
    won = [table.results for table in results if table.is_over]
    assert len(won) == 100
    assert np.array_equal(credited, np.sum(won, axis=0)) == is_right


def test_openspiels_expectiminimax_agrees_with_the_solver(tmp_path):
    theirs, ours = re.findall(r"\S+$", output_of("openspiel_search.py", tmp_path), re.MULTILINE)
    assert float(theirs) == float(ours) != 0


def test_openspiels_mcts_beats_random_in_a_match():
    bot = f"{ROOT}/examples/openspiel_search.py:MCTS"
    command = [Path(sys.executable).with_name("nopeek"), "match", bot, "random", "--json"]
    printed = subprocess.check_output([*command, "--preset=mini", "--hands=200", "--workers=0"])
    assert json.loads(printed)["ci95"][0] > 1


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


def test_a_pupil_of_the_expert_beats_equity(tmp_path):
    assert intervals(output_of("imitate_expert.py", tmp_path))["pupil"][0] > 0


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("NoPeek-v0", {"rules": Rules(3, wild_ranks="2"), "opponents": {"equity": 3, "caller": 1}}),
        ("Golf-v0", {"holes": 1}),
    ],
)
def test_minari_records_an_environment_and_recovers_it(name, options, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    collector = minari.DataCollector(gymnasium.make(f"nopeek_env:{name}", **options))
    for seed in range(5):
        (_, info), has_ended = collector.reset(seed=seed), False
        while not has_ended:
            _, _, has_ended, _, info = collector.step(int(info["action_mask"].argmax()))
    collector.create_dataset("nopeek/test-v0")

    stored = minari.load_dataset("nopeek/test-v0")
    env = stored.recover_environment()
    assert (stored.total_episodes, env.unwrapped.rules) == (5, collector.unwrapped.rules)
    for seed, episode in enumerate(stored.iterate_episodes()):
        np.testing.assert_array_equal(env.reset(seed=seed)[0], episode.observations[0])
        steps = [env.step(action) for action in episode.actions]
        np.testing.assert_array_equal([each[0] for each in steps], episode.observations[1:])
        np.testing.assert_array_equal([each[1] for each in steps], episode.rewards)


def test_the_javascript_bot_plays_without_a_fault_and_beats_random():
    bot = shlex.join(["node", str(ROOT / "agents/examples/pair_bot.js")])
    assert arena.check([f"exec:{bot}"], "table_stakes").passed
    assert arena.match(f"exec:{bot}", "random", "heads_up", hands=2000, workers=1).ci95[0] > 1
    (golfer,) = arena.check([f"exec:{bot}"], GolfRules()).bots
    assert "plays No Peek, not golf" in golfer.reason
