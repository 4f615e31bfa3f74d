"""The `ppo` bot: the shipped policy from train/ppo.py, for every table size."""

from pathlib import Path

from nopeek_env.bots.policy import PolicyBot
from nopeek_env.bots.weights import load_weights

SHIPPED_WEIGHTS = Path(__file__).parent / "weights" / "ppo.npz"


class PPOBot(PolicyBot):
    """A small network trained by PPO self-play on the classic game, at 2 to 7 seats."""

    def __init__(self, seed: int | None = None) -> None:
        super().__init__(load_weights(SHIPPED_WEIGHTS), "ppo")
