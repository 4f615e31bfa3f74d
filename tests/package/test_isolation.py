"""Environments can be copied and sent to workers, and leave the rest of a program alone."""

import copy
import multiprocessing
import pickle
import random
import subprocess
import sys

import gymnasium
import numpy as np
import pytest

import nopeek_env
from core_helpers import BASELINES, constant_policy
from nopeek_env import Action, BatchEnv, load_bot

OPTIONS = {"preset": "baseball", "num_players": 3, "reward": "luck_free", "observation": "features"}
ID = "nopeek_env:NoPeek-v0"


def step_aec(env):
    if env.table.is_over:
        env.reset()
    env.step(Action.CALL)
    return env.last()


def step_single(env):
    outcome = env.step(Action.CALL)
    return (outcome, env.reset()) if outcome[2] else outcome


def step_many(env):
    return tuple(env.step(np.full(3, Action.CALL)))


WAYS_IN = {
    "aec": (lambda: nopeek_env.env(illegal_action="nearest", **OPTIONS), step_aec),
    "batch": (lambda: BatchEnv(3, illegal_action="nearest", **OPTIONS), step_many),
    "single": (lambda: gymnasium.make(ID, opponents=["random", "equity"], **OPTIONS), step_single),
    "vector": (lambda: gymnasium.make_vec(ID, 3, opponents="random", **OPTIONS), step_many),
}


@pytest.mark.parametrize("name", WAYS_IN)
def test_a_copy_made_mid_hand_plays_on_alike_and_apart(name):
    make, step = WAYS_IN[name]
    env = make()
    env.reset(seed=0)
    step(env)
    copies = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = [step(env) for _ in range(30)]
    for each in copies:
        np.testing.assert_equal([step(each) for _ in range(30)], expected)


@pytest.mark.parametrize("seed", [0, None])
def test_global_generators_are_untouched(seed):
    before = pickle.dumps((random.getstate(), np.random.get_state()))
    for make, step in WAYS_IN.values():
        env = make()
        env.reset(seed=seed)
        step(env)
    env = nopeek_env.env()
    env.reset(seed=seed)
    for name in BASELINES:
        load_bot(name, seed=seed).act(env.table)
    assert pickle.dumps((random.getstate(), np.random.get_state())) == before


def threaded_play(env):
    return [env.step(np.full(env.num_tables, Action.CALL)).observation for _ in range(3)]


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_worker_plays_on_with_threads_of_its_own(method):
    if method not in multiprocessing.get_all_start_methods():
        pytest.skip(f"this system cannot {method}")
    env = BatchEnv(200, observation="features", illegal_action="nearest", threads=2)
    env.reset(seed=0)
    threaded_play(env)  # The parent's threads exist before the fork.
    with multiprocessing.get_context(method).Pool(1) as pool:
        theirs = pool.apply_async(threaded_play, [env]).get(timeout=300)
    np.testing.assert_equal(theirs, threaded_play(env))


def test_playing_bots_imports_no_torch(tmp_path):
    constant_policy([0, 1, 0, 0, 0]).save(tmp_path / "policy.npz")
    script = f"""
import sys, nopeek_env
assert not {{"numba", "nopeek_agents"}} & set(sys.modules)
env = nopeek_env.env("mini")
env.reset(seed=0)
assert "nopeek_agents" not in sys.modules
for name in (*{BASELINES}, sys.argv[1]):
    nopeek_env.load_bot(name).act(env.table)
print(sorted({{"torch", "stable_baselines3", "matplotlib"}} & set(sys.modules)))
"""
    command = [sys.executable, "-c", script, tmp_path / "policy.npz"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.stdout == "[]\n", run.stderr
