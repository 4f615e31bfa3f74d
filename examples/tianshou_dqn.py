"""Self-play with Tianshou's multi-agent DQN, one network in every seat."""

import logging

import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import nopeek_env
from nopeek_env import BatchBot, Rules, Tables, arena

RULES = Rules(num_players=3, open_fold=False)
# Tianshou gives each seat only the steps that it took, so that is where its chips must arrive.
OPTIONS = {"observation": "features", "reward": "luck_free", "payout": "own_turn"}


def make_env() -> PettingZooEnv:
    return PettingZooEnv(nopeek_env.env(RULES, **OPTIONS))


class PolicyBot(BatchBot):
    def __init__(self, policy: DiscreteQLearningPolicy) -> None:
        super().__init__()
        self.policy = policy

    def act_batch(self, tables: Tables) -> np.ndarray:
        seen = Batch(obs=tables.observe("features"), mask=tables.action_mask)
        return self.policy(Batch(obs=seen, info=None)).act


def train(steps: int, seed: int) -> DiscreteQLearningPolicy:
    torch.manual_seed(seed)
    np.random.seed(seed)  # Tianshou explores with the global generator.
    env, envs = make_env(), DummyVectorEnv([make_env] * 32)
    envs.seed(seed)
    inputs = env.observation_space["observation"].shape
    network = Net(state_shape=inputs, action_shape=RULES.num_actions, hidden_sizes=[64])
    policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.3)
    # The next observation is another seat's. So sum the rewards to the hand's end, and never
    # estimate the rest from it.
    dqn = DQN(policy=policy, optim=AdamOptimizerFactory(lr=2e-3), gamma=1, n_step_return_horizon=64)
    seats = MultiAgentOffPolicyAlgorithm(algorithms=[dqn] * RULES.num_players, env=env)
    buffer = VectorReplayBuffer(20_000, len(envs))
    seats.run_training(
        OffPolicyTrainerParams(
            training_collector=Collector(seats, envs, buffer, exploration_noise=True),
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=1024,
            update_step_num_gradient_steps_per_sample=1 / 128,
            batch_size=512,
            show_progress=False,
            verbose=False,
        )
    )
    return policy


if __name__ == "__main__":
    logging.getLogger("tianshou").setLevel(logging.ERROR)  # Its statistics warn of several seats.
    bot = PolicyBot(train(30_000, seed=0))
    result = arena.match(bot, "caller", RULES, hands=3000, seed=1000, workers=0)
    margin = result.ci95[1] - result.mean
    print(f"DQN: {result.mean:+.2f} +/- {margin:.2f} chips a hand against caller")
