"""Train plain PPO and DQN by environment id, with no masks, against bots that always call.

A masked action is played as the nearest legal one, so the learners need to know nothing of masks.
"""

import numpy as np
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecMonitor

from nopeek_env.envs.sb3 import NoPeekVecEnv

GAME = {"num_players": 3, "opponents": "caller", "observation": "features", "reward": "luck_free"}


def report(model: BaseAlgorithm, hands: int = 4000) -> None:
    tables = VecMonitor(NoPeekVecEnv(200, **GAME))  # The same game, batched: far quicker.
    tables.seed(1000)
    mean, deviation = evaluate_policy(model, tables, hands)
    margin = 1.96 * deviation / np.sqrt(hands)
    print(f"{type(model).__name__}: {mean:+.2f} +/- {margin:.2f} chips a hand against caller")


if __name__ == "__main__":
    envs = make_vec_env("nopeek_env:NoPeek-v0", n_envs=8, env_kwargs=GAME)
    # gamma is 1 because luck-free rewards are unbiased only when undiscounted.
    common = {"learning_rate": 2e-3, "gamma": 1.0, "seed": 0}

    ppo = PPO("MlpPolicy", envs, n_steps=64, batch_size=128, n_epochs=4, gae_lambda=0.8, **common)
    report(ppo.learn(16_000))

    dqn = DQN("MlpPolicy", envs, batch_size=64, train_freq=1, target_update_interval=500, **common)
    report(dqn.learn(16_000))
