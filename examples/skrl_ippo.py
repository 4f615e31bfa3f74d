"""Self-play with skrl's IPPO on the parallel API, one policy in every seat.

Every agent acts at every step, and only the action of the seat to act is played.
"""

import numpy as np
import torch
from skrl.envs.wrappers.torch import wrap_env
from skrl.memories.torch import RandomMemory
from skrl.models.torch import CategoricalMixin, DeterministicMixin, Model
from skrl.multi_agents.torch.ippo import IPPO, IPPO_CFG
from skrl.trainers.torch import SequentialTrainer
from skrl.utils import set_seed
from skrl.utils.spaces.torch import unflatten_tensorized_space

import nopeek_env
from nopeek_env import BatchBot, Rules, Tables, arena

RULES = Rules(num_players=3, open_fold=False)
ROLLOUT = 256


class Network(Model):
    def __init__(self, spaces: dict, outputs: int) -> None:
        Model.__init__(self, **spaces, device="cpu")
        inputs = self.observation_space["observation"].shape[0]
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(inputs, 64), torch.nn.Tanh(), torch.nn.Linear(64, outputs)
        )

    def seen(self, inputs: dict) -> dict:
        return unflatten_tensorized_space(self.observation_space, inputs["observations"])


class Policy(CategoricalMixin, Network):
    def __init__(self, spaces: dict) -> None:
        Network.__init__(self, spaces, RULES.num_actions)
        CategoricalMixin.__init__(self)

    def logits(self, observation: torch.Tensor, action_mask: torch.Tensor) -> torch.Tensor:
        return self.layers(observation).masked_fill(action_mask == 0, -1e9)

    def compute(self, inputs: dict, role: str) -> tuple:
        return self.logits(**self.seen(inputs)), {}


class Value(DeterministicMixin, Network):
    def __init__(self, spaces: dict) -> None:
        Network.__init__(self, spaces, 1)
        DeterministicMixin.__init__(self)

    def compute(self, inputs: dict, role: str) -> tuple:
        return self.layers(self.seen(inputs)["observation"]), {}


class PolicyBot(BatchBot):
    def __init__(self, policy: Policy) -> None:
        super().__init__()
        self.policy = policy

    def act_batch(self, tables: Tables) -> np.ndarray:
        seen = map(torch.from_numpy, (tables.observe("features"), tables.action_mask))
        return self.policy.logits(*seen).argmax(dim=1).numpy()


def train(steps: int, seed: int) -> Policy:
    set_seed(seed)
    game = nopeek_env.parallel_env(RULES, observation="features", reward="luck_free")
    env, agents = wrap_env(game, "pettingzoo"), game.possible_agents
    spaces = {
        "observation_space": game.observation_space(agents[0]),
        "action_space": game.action_space(agents[0]),
    }
    policy, value = Policy(spaces), Value(spaces)
    # skrl 2.1 refuses its own empty defaults for these.
    unused = {name: {each: {} for each in agents} for name in vars(IPPO_CFG()) if "kwargs" in name}
    learner = IPPO(
        possible_agents=agents,
        models={agent: {"policy": policy, "value": value} for agent in agents},
        memories={agent: RandomMemory(memory_size=ROLLOUT, device="cpu") for agent in agents},
        observation_spaces=env.observation_spaces,
        state_spaces=env.state_spaces,
        action_spaces=env.action_spaces,
        device="cpu",
        cfg={
            "rollouts": ROLLOUT,
            "learning_epochs": 4,
            "learning_rate": 3e-3,
            "discount_factor": 1.0,
            "gae_lambda": 0.8,
            "entropy_loss_scale": 0.03,
            "experiment": {"write_interval": 0, "checkpoint_interval": 0},
            **unused,
        },
    )
    options = {"timesteps": steps, "headless": True, "disable_progressbar": True}
    SequentialTrainer(env=env, agents=learner, cfg=options).train()
    return policy


if __name__ == "__main__":
    bot = PolicyBot(train(40 * ROLLOUT, seed=0))
    result = arena.match(bot, "caller", RULES, hands=3000, seed=1000, workers=0)
    margin = result.ci95[1] - result.mean
    print(f"IPPO: {result.mean:+.2f} +/- {margin:.2f} chips a hand against caller")
