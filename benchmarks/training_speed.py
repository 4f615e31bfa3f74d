"""Steps a second of train/ppo.py at six seats, beside MaskablePPO on PettingZoo's hold'em.

The peer is set up as in PettingZoo's SB3 tutorial: one environment in which the model plays
every seat, and the library's default settings. Both get every core.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import gymnasium
from pettingzoo.classic import texas_holdem_v4
from sb3_contrib import MaskablePPO

from timing import compare

TRAINER = Path(__file__).parent.parent / "train" / "ppo.py"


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


def peer() -> float:
    model = MaskablePPO("MlpPolicy", EverySeat(), seed=0, device="cpu").learn(2048)
    started = time.perf_counter()
    model.learn(16_384)
    return model.num_timesteps / (time.perf_counter() - started)


def ours(*flags: str) -> float:
    """The sizes are those of a default run. The first round is left out, as it loads code."""
    sizes = ["--steps=1000000", "--tables=1024", "--checkpoint-steps=250000"]
    unscored = ["--eval-hands=12", "--final-hands=0"]
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, TRAINER, *sizes, *unscored, *flags, "--json", "--out", folder]
        output = subprocess.run(command, check=True, capture_output=True).stdout
    first, *rest = json.loads(output)["history"]
    return (rest[-1]["steps"] - first["steps"]) / sum(point["seconds"] for point in rest)


if __name__ == "__main__":
    rate = {
        "hold'em": peer(),
        "against the league": ours(),
        "against equity": ours("--opponents=equity"),
    }
    compare(rate, "against the league", "hold'em", 15)
    compare(rate, "against equity", "hold'em", 15)
