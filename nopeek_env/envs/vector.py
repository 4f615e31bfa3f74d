"""The native Gymnasium vector environment: all tables step in one compiled call."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from nopeek_env.core.actions import check_actions
from nopeek_env.core.arrays import Flags, Float32s, Floats
from nopeek_env.core.errors import InputError, one_of
from nopeek_env.core.seeding import check_seed
from nopeek_env.envs.versus import NoPeekVersus, Versus
from nopeek_env.games.no_peek.render import RENDER_MODES, check_render_mode
from nopeek_env.games.no_peek.rules import Rules

_MODES = {"nextstep": AutoresetMode.NEXT_STEP, "samestep": AutoresetMode.SAME_STEP}


class VersusVectorEnv(VectorEnv[Any, Any, Any]):
    """Gymnasium's vector interface to many tables of a game."""

    metadata = {  # noqa: RUF012
        "render_modes": RENDER_MODES,
        "render_fps": 1,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self, game: Versus, render_mode: str | None, autoreset_mode: str | AutoresetMode
    ) -> None:
        typed = str(getattr(autoreset_mode, "value", autoreset_mode))
        plain = typed.lower().replace("_", "").replace("-", "")
        self.autoreset_mode = _MODES[one_of("autoreset_mode", plain, _MODES)]
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = check_render_mode(render_mode)
        self.num_envs = game.num_tables
        self.single_observation_space = game.observation_space
        self.single_action_space = spaces.Discrete(game.num_actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._game, self._tables, self._dealt = game, np.arange(self.num_envs), False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Float32s, dict[str, Any]]:
        if isinstance(options, dict) and "reset_mask" in options:
            raise InputError("reset_mask is not supported: finished tables restart by themselves")
        self._game.reset(seed, options)
        super().reset(seed=check_seed(seed))
        self._dealt, self._ended = True, self._no_flags()
        return self._observed(self._no_flags())

    def step(self, actions: Any) -> tuple[Float32s, Floats, Flags, Flags, dict[str, Any]]:
        self._require_deal()
        game, playing = self._game, np.flatnonzero(~self._ended)
        actions = check_actions(actions, self.num_envs, game.num_actions)
        rewards, done, corrected = np.zeros(self.num_envs), self._no_flags(), self._no_flags()
        rewards[playing], done[playing], corrected[playing] = game.step(playing, actions[playing])

        final: dict[str, Any] = {}
        if self.autoreset_mode == AutoresetMode.NEXT_STEP:
            game.restart(np.flatnonzero(self._ended))
            self._ended = done.copy()
        elif done.any():
            final = self._final_info(done, corrected)
            game.restart(np.flatnonzero(done))
        observations, info = self._observed(corrected)
        return observations, rewards, done, self._no_flags(), info | final

    def action_masks(self) -> Flags:
        self._require_deal()
        return self._masks.astype(np.bool_)

    def render(self) -> Any:
        self._require_deal()
        frames = tuple(self._game.render(table, self.render_mode) for table in range(self.num_envs))
        return None if self.render_mode in (None, "human") else frames

    def _observed(self, corrected: Flags) -> tuple[Float32s, dict[str, Any]]:
        rows, masks = self._game.observe(self._tables)
        self._masks = masks.copy()
        if self.render_mode == "human":
            self.render()
        return rows, self._info(masks, corrected, ~self._no_flags())

    def _final_info(self, done: Flags, corrected: Flags) -> dict[str, Any]:
        ended = np.flatnonzero(done)
        masks = np.zeros_like(self._masks)
        rows, masks[ended] = self._game.observe(ended)
        observations = np.full(self.num_envs, None, object)
        for table, row in zip(ended, rows, strict=True):
            observations[table] = row
        info = self._info(masks, corrected.copy(), done)
        return _flagged({"final_obs": observations, "final_info": info}, done)

    def _info(self, masks: Any, corrected: Flags, present: Flags) -> dict[str, Any]:
        values = self._game.info() | {"action_mask": masks, "illegal_action": corrected}
        return _flagged(values, present)

    def _no_flags(self) -> Flags:
        return np.zeros(self.num_envs, np.bool_)

    def _require_deal(self) -> None:
        if not self._dealt:
            raise ResetNeeded("nothing has been dealt: call reset() first")


def _flagged(info: dict[str, Any], present: Flags) -> dict[str, Any]:
    """Gymnasium marks the tables that have `key` under `_key`."""
    return info | {f"_{key}": present.copy() for key in info}


class NoPeekVectorEnv(VersusVectorEnv):
    """What `gymnasium.make_vec("NoPeek-v0")` builds."""

    def __init__(
        self,
        num_envs: int = 1,
        preset: str | Rules = "classic",
        render_mode: str | None = None,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        game = NoPeekVersus(num_envs, preset, **options)
        super().__init__(game, render_mode, autoreset_mode)
        self.rules = game.rules
