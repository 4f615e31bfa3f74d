"""Stack Gymnasium's vector wrappers on the native vector environment, and play at random."""

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv
from gymnasium.wrappers import vector


def wrapped(envs: VectorEnv) -> VectorEnv:
    envs = vector.RecordEpisodeStatistics(envs)  # Innermost, so that it counts real chips.
    envs = vector.NormalizeObservation(envs)
    envs = vector.NormalizeReward(envs, gamma=1.0)
    return vector.ClipReward(envs, -5.0, 5.0)


def play(envs: VectorEnv, steps: int) -> np.ndarray:
    """The result of each hand that ends."""
    _, info = envs.reset(seed=0)
    generator, results = np.random.default_rng(0), []
    for _ in range(steps):
        masks = info["action_mask"]
        actions = (generator.random(masks.shape) * masks).argmax(axis=1)
        *_, info = envs.step(actions)
        if "episode" in info:
            results.extend(info["episode"]["r"][info["_episode"]])
    return np.array(results)


if __name__ == "__main__":
    envs = gymnasium.make_vec("nopeek_env:NoPeek-v0", num_envs=256, opponents="heuristic")
    results = play(wrapped(envs), steps=200)
    margin = 1.96 * results.std() / np.sqrt(len(results))
    print(f"random: {results.mean():+.2f} +/- {margin:.2f} chips a hand against heuristic")
