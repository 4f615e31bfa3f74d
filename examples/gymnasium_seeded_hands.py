"""Score a policy on a fixed list of seeds, one hand each, with Gymnasium's vector API.

Stopping after some number of steps would favour short hands. Here each table takes the next seed
as its hand ends, until every seed has been played.
"""

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

GAME = {"id": "nopeek_env:NoPeek-v0", "opponents": "heuristic", "max_episode_steps": 50}


def check_or_call(masks: np.ndarray) -> np.ndarray:
    return masks.argmax(axis=-1)


def play(seeds: list[int], num_envs: int) -> dict[int, float]:
    """Each seed's return. It is the same at any table, and in `gymnasium.make`."""
    envs = gymnasium.make_vec(**GAME, num_envs=num_envs, autoreset_mode=AutoresetMode.DISABLED)
    waiting, returns = iter(seeds), dict.fromkeys(seeds, 0.0)
    playing, ended = [None] * num_envs, np.ones(num_envs, bool)
    while True:
        if ended.any():  # A table that gets no seed plays on, and is not counted.
            playing = [next(waiting, None) if ended[at] else playing[at] for at in range(num_envs)]
            _, info = envs.reset(seed=playing, options={"reset_mask": ended})
        if playing.count(None) == num_envs:
            return returns
        _, rewards, terminated, truncated, info = envs.step(check_or_call(info["action_mask"]))
        ended = terminated | truncated
        for seed, reward in zip(playing, rewards, strict=True):
            if seed is not None:
                returns[seed] += reward


if __name__ == "__main__":
    results = np.array(list(play(list(range(4000)), num_envs=256).values()))
    margin = 1.96 * results.std() / np.sqrt(len(results))
    print(f"caller: {results.mean():+.2f} +/- {margin:.2f} chips a hand against heuristic")
