"""Stable-Baselines3's `VecEnv` over the batched tables. Importing this needs the `train` extra."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from nopeek_env.core.actions import check_actions
from nopeek_env.core.arrays import Flags, Float32s
from nopeek_env.core.errors import require_extra
from nopeek_env.envs.versus import NoPeekVersus, Versus
from nopeek_env.games.no_peek.render import RENDER_MODES, check_render_mode
from nopeek_env.games.no_peek.rules import Rules

require_extra("train", "stable_baselines3")

from stable_baselines3.common.vec_env import VecEnv  # noqa: E402
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices  # noqa: E402


class VersusVecEnv(VecEnv):
    """Finished episodes restart within the step. Every array is fresh: SB3 keeps what it gets."""

    def __init__(self, game: Versus, render_mode: str | None = None) -> None:
        self._game, self._tables = game, np.arange(game.num_tables)
        self._masks: Flags | None = None
        self.render_mode = check_render_mode(render_mode)
        self.render_modes = RENDER_MODES
        super().__init__(game.num_tables, game.observation_space, spaces.Discrete(game.num_actions))

    def reset(self) -> Float32s:
        self._game.reset(self._seeds[0], self._options[0] or None)
        self._reset_seeds()
        self._reset_options()
        return self._observe()

    def step_async(self, actions: Any) -> None:
        self._actions = check_actions(actions, self.num_envs, self._game.num_actions)

    def step_wait(self) -> tuple[Float32s, Float32s, Flags, list[dict[str, Any]]]:
        self._require_deal()
        rewards, done, corrected = self._game.step(self._tables, self._actions)
        infos: list[dict[str, Any]] = [{"illegal_action": each} for each in corrected.tolist()]
        ended = np.flatnonzero(done)
        for table, row in zip(ended.tolist(), self._game.observe(ended)[0], strict=True):
            infos[table].update({"terminal_observation": row, "TimeLimit.truncated": False})
        self._game.restart(ended)
        return self._observe(), rewards.astype(np.float32), done, infos

    def action_masks(self) -> Flags:
        return self._require_deal().copy()

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> Any:
        if method_name == "action_masks":
            return self.action_masks()[list(self._get_indices(indices))]
        if method_name == "render":
            self._require_deal()
            return [
                self._game.render(each, self.render_mode) for each in self._get_indices(indices)
            ]
        raise AttributeError(f"the batched tables have no method {method_name!r}")

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if indices is not None:
            raise AttributeError("the tables share their attributes: leave out `indices`")
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Any]:
        self._require_deal()
        return [self._game.render(table, "rgb_array") for table in range(self.num_envs)]

    def close(self) -> None:
        """There is nothing to release."""

    def _observe(self) -> Float32s:
        rows, masks = self._game.observe(self._tables)
        self._masks = masks.astype(np.bool_)
        return rows

    def _require_deal(self) -> Flags:
        if self._masks is None:
            raise RuntimeError("nothing has been dealt: call reset() first")
        return self._masks


class NoPeekVecEnv(VersusVecEnv):
    """Takes the options of `NoPeek-v0`."""

    def __init__(
        self,
        num_envs: int,
        preset: str | Rules = "classic",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(NoPeekVersus(num_envs, preset, **options), render_mode)
