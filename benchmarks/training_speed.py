"""Steps per CPU-second of train/ppo.py at six seats, beside MaskablePPO on PettingZoo's hold'em.

The peer is set up as in PettingZoo's SB3 tutorial: one environment in which the model plays
every seat, and the library's default settings. They take turns on one thread, scoring aside.
training_curves.py compares whole runs with an older release's.
"""

import statistics
import tempfile
import time
from typing import Any

import gymnasium
from pettingzoo.classic import texas_holdem_v4
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback

from measuring import compare
from nopeek_agents.training import Settings, train

STAGES = 4


class EverySeat(gymnasium.Env):
    def __init__(self) -> None:
        self.game = texas_holdem_v4.env()
        self.observation_space = self.game.observation_space("player_0")["observation"]
        self.action_space = self.game.action_space("player_0")

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        self.game.reset(seed=seed)
        self.seen = self.game.last()[0]
        return self.seen["observation"], {}

    def step(self, action: int) -> Any:
        actor = self.game.agent_selection
        self.game.step(action)
        self.seen, _, terminated, truncated, _ = self.game.last()
        return self.seen["observation"], self.game.rewards[actor], terminated, truncated, {}

    def action_masks(self) -> Any:
        return self.seen["action_mask"]


class TakeTurns(BaseCallback):
    """Times each stage of ours, and then gives the peer a turn."""

    def __init__(self) -> None:
        super().__init__()
        self.peer = MaskablePPO("MlpPolicy", EverySeat(), device="cpu")
        self.turns: dict[str, list[float]] = {"train/ppo.py": [], "hold'em": []}

    def _on_training_start(self) -> None:
        self._began = self.model.num_timesteps, time.process_time()

    def _on_step(self) -> bool:
        return True

    def _on_training_end(self) -> None:
        (steps, began), ended = self._began, time.process_time()
        self.turns["train/ppo.py"].append((self.model.num_timesteps - steps) / (ended - began))
        self.peer.learn(self.peer.n_steps)
        self.turns["hold'em"].append(self.peer.n_steps / (time.process_time() - ended))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        brief = {"checkpoint_steps": 131_072, "max_rounds": STAGES, "eval_hands": 12}
        settings = Settings(out=folder, final_hands=0, threads=1, progress=False, **brief)
        train(settings, callback=(clock := TakeTurns()))
    # The first turn loads code.
    rate = {name: statistics.median(rates[1:]) for name, rates in clock.turns.items()}
    compare(rate, "train/ppo.py", "hold'em", 35)
