"""Train MaskablePPO at Six-Card Golf on `GolfVecEnv`, then enter the model in a match."""

import numpy as np
from sb3_contrib import MaskablePPO

from nopeek_env import arena
from nopeek_env.envs.sb3 import GolfVecEnv
from nopeek_env.golf import GolfBot, GolfRules, GolfTables

RULES = GolfRules(num_players=2, holes=1)


class ModelBot(GolfBot):
    def __init__(self, model: MaskablePPO) -> None:
        super().__init__()
        self.model = model

    def act_batch(self, tables: GolfTables) -> np.ndarray:
        seen, masks = tables.observe("features"), tables.action_mask
        return self.model.predict(seen, action_masks=masks, deterministic=True)[0]


if __name__ == "__main__":
    envs = GolfVecEnv(128, RULES, opponents="heuristic", observation="features", reward="luck_free")
    options = {"n_steps": 16, "batch_size": 256, "n_epochs": 4, "gamma": 1.0, "gae_lambda": 0.8}
    model = MaskablePPO("MlpPolicy", envs, 3e-3, seed=0, **options).learn(50_000)

    result = arena.match(ModelBot(model), "random", RULES, hands=400, seed=1000, workers=0)
    margin = result.ci95[1] - result.mean
    print(f"MaskablePPO: {result.mean:+.2f} +/- {margin:.2f} points a hole against random")
