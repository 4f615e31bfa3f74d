"""A rollout buffer for tables at which the learner may hold several seats."""

from collections.abc import Callable, Generator
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples

from nopeek_agents.training.rollouts.env import TrainingEnv
from nopeek_env.core.engine.arrays import Flags, Float32s, Floats, Ints
from nopeek_env.core.errors import InputError
from nopeek_env.core.tables import BaseTables

_SAMPLED = ("observations", "actions", "values", "log_probs", "advantages", "returns")
# Gives a factor for the advantage of the decision that is due at each table.
Emphasis = Callable[[BaseTables], Floats | float]


class SeatBuffer(MaskableRolloutBuffer):
    """Follows each seat from one of its decisions to the next, past those of other seats.

    With one seat at each table, this gives the same returns as SB3's own buffer.
    """

    def __init__(self, *args: Any, env: TrainingEnv, emphasis: Emphasis, **options: Any) -> None:
        self._env, self._emphasis = env, emphasis
        super().__init__(*args, **options)

    def reset(self) -> None:
        super().reset()
        self._factors = np.empty_like(self.advantages)
        self._movers: list[Ints] = []
        self._rewards_by_seat: list[Float32s] = []

    def add(self, *step: Any, **options: Any) -> None:
        env, observations, rewards = self._env, step[0], step[2]
        advice = "pass train() a nopeek_agents.training.Wrapper"
        if not np.array_equal(rewards, env.rewards_by_seat[np.arange(self.n_envs), env.movers]):
            raise InputError(
                f"a VecEnv wrapper cannot change rewards, as it sees only the mover's: {advice}"
            )
        if observations is not env.decided_on and not np.array_equal(observations, env.decided_on):
            raise InputError(
                f"a VecEnv wrapper cannot change observations, as no bot plays with it: {advice}"
            )
        self._factors[self.pos] = self._emphasis(env.decided)
        self._movers.append(env.movers)
        self._rewards_by_seat.append(env.rewards_by_seat)
        super().add(*step, **options)

    def compute_returns_and_advantage(self, last_values: torch.Tensor, dones: Flags) -> None:
        """Generalised advantage estimation, along each seat's own decisions."""
        steps, tables = self.buffer_size, np.arange(self.n_envs)
        following = self._link_decisions(dones)
        rows = self.observations.reshape(steps * self.n_envs, *self.obs_shape)
        paid = self._env.wrapper.reward(
            self.rewards.ravel(), rows, self.actions.ravel().astype(int)
        )
        paid = np.asarray(paid, np.float32)
        if paid.size != self.rewards.size or not np.isfinite(paid).all():
            raise InputError("the wrapper's reward() must give each decision a finite number")
        self.rewards = paid.reshape(self.rewards.shape)

        # Past the steps come a row for the decision now due, and zeros for an episode's end.
        values = np.vstack([self.values, last_values.numpy(force=True).T, 0 * tables[None]])
        advantages = np.zeros_like(values)
        for step in reversed(range(steps)):
            after = following[step], tables
            surprise = self.rewards[step] + self.gamma * values[after] - values[step]
            advantage = surprise + self.gamma * self.gae_lambda * advantages[after]
            # A seat that is still waiting for its turn has no outcome yet, and teaches nothing.
            advantages[step] = np.where(following[step] < 0, 0, advantage)
        self.returns = (advantages[:steps] + self.values).astype(np.float32)
        self.advantages = (advantages[:steps] * self._factors).astype(np.float32)

    def _link_decisions(self, dones: Flags) -> Ints:
        """Total each decision's rewards, and find the step of that seat's next, or -1."""
        steps, tables = self.buffer_size, np.arange(self.n_envs)
        owed = np.zeros_like(self._rewards_by_seat[0])
        next_decision = np.full(owed.shape, -1)
        next_decision[tables, self._env.to_act] = steps
        following = np.empty((steps, self.n_envs), np.int64)
        for step in reversed(range(steps)):
            ended = dones if step == steps - 1 else self.episode_starts[step + 1] > 0
            owed[ended], next_decision[ended] = 0, steps + 1
            owed += self._rewards_by_seat[step]
            mover = tables, self._movers[step]
            self.rewards[step], following[step] = owed[mover], next_decision[mover]
            owed[mover], next_decision[mover] = 0, step
        return following

    def get(  # type: ignore[override]
        self, batch_size: int | None = None
    ) -> Generator[MaskableRolloutBufferSamples, None, None]:
        """As in SB3, less its two spare copies of every observation."""
        size = self.buffer_size * self.n_envs
        arrays = [getattr(self, name) for name in (*_SAMPLED, "action_masks")]
        tensors = [torch.from_numpy(each).flatten(0, 1).to(self.device) for each in arrays]
        order = torch.from_numpy(np.random.permutation(size)).to(self.device)
        for batch in torch.split(order, batch_size or size):
            if len(batch) > 1:  # A lone advantage cannot be normalised.
                yield MaskableRolloutBufferSamples(
                    *(each.index_select(0, batch) for each in tensors)
                )
