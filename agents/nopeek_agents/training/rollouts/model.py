"""SB3's MaskablePPO, less the work that it does for each table in Python."""

from collections.abc import Sequence
from typing import Any, Self, cast

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.distributions import (
    MaskableCategorical,
    MaskableCategoricalDistribution,
    MaybeMasks,
)
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

from nopeek_agents.training.rollouts.env import TrainingEnv
from nopeek_agents.training.seat_network import SeatNetwork
from nopeek_env import Tables

_ILLEGAL = -1e8  # SB3's logit for a masked action.
_STEPS_A_LESSON = 3  # Cards change about this often.
_LESSON_RUN_OUTS, _LESSON_BATCH = 256, 512


class TablesPPO(MaskablePPO):
    """It learns, saves and loads as its parent does. A `SeatNetwork` also learns equities."""

    _lessons: Sequence[tuple[torch.Tensor, torch.Tensor]] = ()

    def _setup_model(self) -> None:
        super()._setup_model()
        if type(usual := self.policy.action_dist) is MaskableCategoricalDistribution:
            self.policy.action_dist = _LeanDistribution(usual.action_dim)

    def collect_rollouts(
        self,
        env: VecEnv,
        callback: BaseCallback,
        rollout_buffer: Any,
        n_rollout_steps: int,
        use_masking: bool = True,
    ) -> bool:
        """Our tables give their masks as one array, and have no infos and no time limit."""
        tables = env.unwrapped
        if not (use_masking and isinstance(tables, TrainingEnv)):
            return super().collect_rollouts(
                env, callback, rollout_buffer, n_rollout_steps, use_masking
            )
        self.policy.set_training_mode(False)
        rollout_buffer.reset()
        learns_equity = isinstance(self.policy.features_extractor, SeatNetwork)
        self._lessons = lessons = list[tuple[torch.Tensor, torch.Tensor]]()
        callback.on_rollout_start()
        for n_steps in range(n_rollout_steps):  # Callbacks read these names, which are SB3's.
            obs_tensor = torch.as_tensor(self._last_obs, device=self.device)
            action_masks = tables.action_masks()
            with torch.no_grad():
                chosen, values, log_probs = self.policy(obs_tensor, action_masks=action_masks)
            actions = chosen.cpu().numpy()
            new_obs, rewards, dones, infos = env.step(actions)
            self.num_timesteps += env.num_envs
            if learns_equity and n_steps % _STEPS_A_LESSON == 0:
                lessons.append((obs_tensor, _equities(tables, self.num_timesteps)))
            callback.update_locals(locals())
            if not callback.on_step():
                return False
            step = self._last_obs, actions[:, None], rewards, self._last_episode_starts
            rollout_buffer.add(*step, values, log_probs, action_masks=action_masks)
            self._last_obs, self._last_episode_starts = new_obs, dones  # type: ignore[assignment]
        with torch.no_grad():
            values = self.policy.predict_values(torch.as_tensor(new_obs, device=self.device))
        rollout_buffer.compute_returns_and_advantage(last_values=values, dones=dones)
        callback.on_rollout_end()
        return True

    def train(self) -> None:
        """The side task comes after PPO's update, which must see the network that acted."""
        super().train()
        network, optimizer = (
            cast(SeatNetwork, self.policy.features_extractor),
            self.policy.optimizer,
        )
        if not self._lessons or not next(network.parameters()).requires_grad:
            return
        rows, equities = (
            torch.cat(each).to(self.device) for each in zip(*self._lessons, strict=True)
        )
        for batch in torch.split(torch.randperm(len(rows)), _LESSON_BATCH):
            predicted = network.equities(rows[batch].float())
            optimizer.zero_grad()
            (-equities[batch] * predicted.log()).sum(1).mean().backward()  # type: ignore[no-untyped-call]
            optimizer.step()
        self.logger.record(
            "train/equity_error", float((predicted.detach() - equities[batch]).std())
        )
        self._lessons = ()

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_lessons"]


def _equities(env: TrainingEnv, seed: int) -> torch.Tensor:
    """At the tables just decided, clockwise from each mover."""
    shares = cast(Tables, env.decided).equity(_LESSON_RUN_OUTS, seed)
    seats = (env.movers[:, None] + np.arange(shares.shape[1])) % shares.shape[1]
    return torch.as_tensor(np.take_along_axis(shares, seats, 1), dtype=torch.float32)


class _LeanDistribution(MaskableCategoricalDistribution):
    """The same distribution, normalised once, and with a row for each action, which is quicker."""

    def __init__(self, action_dim: int) -> None:
        self.action_dim = action_dim
        self._log_probs: torch.Tensor | None = None

    @property
    def distribution(self) -> MaskableCategorical:  # type: ignore[override]
        return MaskableCategorical(logits=self._normalised().T)

    def proba_distribution(self, action_logits: torch.Tensor) -> Self:
        self._unmasked = action_logits.view(-1, self.action_dim)
        self.apply_masking(None)
        return self

    def apply_masking(self, masks: MaybeMasks) -> None:
        self._logits, self._log_probs = self._unmasked, None
        if masks is not None:
            legal = torch.as_tensor(masks, dtype=torch.bool, device=self._logits.device)
            self._logits = self._logits.where(legal.reshape(self._logits.shape), _ILLEGAL)

    def log_prob(self, actions: torch.Tensor) -> torch.Tensor:
        return self._normalised().gather(0, actions.long().view(1, -1))[0]

    def entropy(self) -> torch.Tensor:
        return -(self._normalised().exp() * self._normalised()).sum(0)

    def sample(self) -> torch.Tensor:
        totals = self._normalised().exp().cumsum(0)
        draws = (1 - torch.rand_like(totals[0])) * totals[-1]  # Above 0, so never a masked action.
        return (totals < draws).sum(0)

    def mode(self) -> torch.Tensor:
        return self._logits.argmax(1)

    def _normalised(self) -> torch.Tensor:
        if self._log_probs is None:
            self._log_probs = self._logits.T.contiguous().log_softmax(0)
        return self._log_probs
