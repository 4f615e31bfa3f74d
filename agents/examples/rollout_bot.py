"""A batched search bot to copy.

Try it: nopeek match agents/examples/rollout_bot.py:RolloutBot heuristic --players 3
"""

import numpy as np
from numpy.typing import NDArray

from nopeek_env import BatchBot, Tables, load_bot


class RolloutBot(BatchBot):
    """Plays the hand out many times after each action, and overrules `heuristic` where it pays."""

    def __init__(self, seed: int | None = None, rollouts: int = 256) -> None:
        super().__init__(seed)
        self.rollouts = rollouts
        self.policy = load_bot("heuristic")  # How everyone is imagined to play from then on.

    def act_batch(self, tables: Tables) -> NDArray[np.int64]:
        rows, actions = tables.action_mask.nonzero()
        tried = tables[rows].after(actions)
        results = self.play_out(tried[np.arange(len(tried)).repeat(self.rollouts)])
        chips = results[np.arange(len(results)), tables.to_act[rows].repeat(self.rollouts)]
        chips = chips.reshape(len(tried), self.rollouts)
        # Rollouts are noisy, so the policy's own choice stands unless another is clearly better.
        is_usual = actions == self.policy.act_batch(tables)[rows]
        errors = chips.std(axis=1) / np.sqrt(self.rollouts)
        values = np.full(tables.action_mask.shape, -np.inf)
        values[rows, actions] = chips.mean(axis=1) + np.where(is_usual, errors, -errors) / 2
        best: NDArray[np.int64] = values.argmax(axis=1)
        return best

    def play_out(self, tables: Tables) -> NDArray[np.float64]:
        """Each seat's result at each table. The cards are drawn from the unseen ones."""
        results, playing = tables.results, np.arange(len(tables))
        while len(tables):
            tables = tables.sample(int(self.generator.integers(2**63)))
            over = tables.is_over
            results[playing[over]] = tables[over].results
            tables, playing = tables[~over], playing[~over]
            tables = tables.after(self.policy.act_batch(tables))
        return results
