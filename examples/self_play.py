"""Learn from nothing by self-play on `BatchEnv`: one network plays every seat, by REINFORCE."""

import numpy as np
import torch
from torch.distributions import Categorical

from nopeek_env import BatchBot, BatchEnv, Rules, Tables, arena

RULES = Rules(num_players=3, open_fold=False)


def credit(seats: np.ndarray, rewards: np.ndarray, done: np.ndarray) -> np.ndarray:
    """For each step and table, what the seat that acted was paid from then to the hand's end.

    A step pays every seat, and most of a seat's pay arrives on other seats' turns. So keep a
    total for each seat, and give each decision the total of the seat that made it.
    """
    to_come, earned = np.zeros_like(rewards[0]), np.zeros(seats.shape, np.float32)
    for time in reversed(range(len(seats))):
        to_come = rewards[time] + np.where(done[time][:, None], 0.0, to_come)
        earned[time] = to_come[np.arange(len(to_come)), seats[time]]
    return earned


class Learner(BatchBot):
    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        self.network = torch.nn.Sequential(
            torch.nn.Linear(inputs, 64), torch.nn.Tanh(), torch.nn.Linear(64, actions)
        )

    def choices(self, observations: np.ndarray, masks: np.ndarray) -> Categorical:
        logits = self.network(torch.from_numpy(observations))
        return Categorical(logits=logits.masked_fill(torch.from_numpy(masks == 0), -torch.inf))

    def act_batch(self, tables: Tables) -> np.ndarray:
        return self.choices(tables.observe("features"), tables.action_mask).mode.numpy()


def train(updates: int, seed: int) -> Learner:
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # More only slow down a network this small.
    batch = BatchEnv(64, RULES, observation="features", reward="luck_free")
    learner = Learner(batch.observation_space.shape[0], RULES.num_actions)
    optimiser = torch.optim.Adam(learner.network.parameters(), lr=0.005)
    step = batch.reset(seed=seed)
    for _ in range(updates):
        log_chances, entropies, outcomes = [], [], []
        for _ in range(32):
            choices, seats = learner.choices(step.observation, step.action_mask), step.seat
            actions = choices.sample()
            step = batch.step(actions.numpy())  # Now step.seat is the next to act.
            log_chances.append(choices.log_prob(actions))
            entropies.append(choices.entropy())
            outcomes.append((seats, step.rewards, step.done))
        earned = credit(*map(np.stack, zip(*outcomes, strict=True)))
        gain = torch.stack(log_chances) * torch.from_numpy(earned)
        optimiser.zero_grad()
        (-gain - 0.1 * torch.stack(entropies)).mean().backward()  # Entropy keeps it trying bets.
        optimiser.step()
    return learner


if __name__ == "__main__":
    result = arena.match(train(100, seed=0), "caller", RULES, hands=3000, seed=1000, workers=0)
    margin = result.ci95[1] - result.mean
    print(f"self-play: {result.mean:+.2f} +/- {margin:.2f} chips a hand against caller")
