"""Train MaskablePPO on tables in worker processes, then enter the model in a match."""

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv

from nopeek_env import BatchBot, Rules, Tables, arena

RULES = Rules(num_players=3)


class ModelBot(BatchBot):
    def __init__(self, model: MaskablePPO) -> None:
        super().__init__()
        self.model = model

    def act_batch(self, tables: Tables) -> np.ndarray:
        seen, masks = tables.observe("features"), tables.action_mask
        return self.model.predict(seen, action_masks=masks, deterministic=True)[0]


if __name__ == "__main__":  # Workers import this file, and must not train too.
    game = {
        "preset": RULES,
        "opponents": "caller",
        "observation": "features",
        "reward": "luck_free",
        "illegal_action": "raise",  # A mask that went astray would stop the run.
    }
    envs = make_vec_env("nopeek_env:NoPeek-v0", 4, env_kwargs=game, vec_env_cls=SubprocVecEnv)
    model = MaskablePPO(
        "MlpPolicy",
        envs,
        2e-3,
        n_steps=128,
        batch_size=128,
        n_epochs=4,
        gamma=1.0,
        gae_lambda=0.8,
        seed=0,
    )
    model.learn(10_000)
    envs.close()

    result = arena.match(ModelBot(model), "caller", RULES, hands=3000, seed=1000, workers=0)
    margin = result.ci95[1] - result.mean
    print(f"MaskablePPO: {result.mean:+.2f} +/- {margin:.2f} chips a hand against caller")
