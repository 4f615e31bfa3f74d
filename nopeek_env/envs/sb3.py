"""Stable-Baselines3's `VecEnv` over the batched tables. Importing this needs the `train` extra."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from nopeek_env.core.actions import check_actions
from nopeek_env.core.dealer import EVERY_TABLE
from nopeek_env.core.engine.arrays import Flags, Float32s, Ints, Masks, Observations
from nopeek_env.core.errors import InputError, require_extra
from nopeek_env.core.keywords import shows_options
from nopeek_env.core.reset_options import PerTable
from nopeek_env.envs.options import (
    RENDER_MODES,
    GolfOptions,
    GolfPreset,
    Options,
    RenderMode,
    SeatOptions,
    SharedOptions,
    check_render_mode,
)
from nopeek_env.envs.single import GymnasiumOptions, Presets
from nopeek_env.envs.versus import Versus
from nopeek_env.games.golf.rules import GolfRules

require_extra("train", "stable_baselines3")

from stable_baselines3.common.vec_env import VecEnv  # noqa: E402
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices  # noqa: E402

_FIXED = ("rules", "preset", "game", "threads", *SharedOptions.__annotations__)


class GolfSeatOptions(GolfOptions, SeatOptions): ...


class NoPeekVecEnv(VecEnv):
    """Takes the options of `NoPeek-v0`. Finished episodes restart within the step.

    Every array is fresh: SB3 keeps what it gets.
    """

    @shows_options(Versus, Options)
    def __init__(
        self,
        num_envs: int,
        preset: Presets | None = None,
        render_mode: RenderMode | None = None,
        **options: Unpack[GymnasiumOptions],
    ) -> None:
        versus = Versus(num_envs, preset, **options)
        self._versus, self._tables = versus, versus.dealer.every_table
        self._masks: Masks | None = None
        self._own_attributes: list[dict[str, object]] = [{} for _ in self._tables]
        self.rules, self.render_modes = versus.rules, RENDER_MODES
        self.render_mode = check_render_mode(render_mode)
        actions = spaces.Discrete(versus.num_actions)
        super().__init__(versus.num_tables, versus.observation_space, actions)

    def reset(self) -> Observations:
        if len(self._options) != self.num_envs:
            raise InputError(
                f"got {len(self._options)} sets of options, for {self.num_envs} tables"
            )
        self._versus.reset(self._seeds[0], PerTable(self._options) if any(self._options) else None)
        self._reset_seeds()
        self._reset_options()
        rows, self._masks = self._versus.observe(self._tables)
        self.reset_infos = self._infos(self._masks.copy(), np.zeros(self.num_envs, np.bool_))
        return rows

    def step_async(self, actions: ArrayLike) -> None:
        self._actions = check_actions(actions, self.num_envs, self._versus.num_actions)

    def step_wait(self) -> tuple[Observations, Float32s, Flags, list[dict[str, Any]]]:
        self._require_deal()
        versus = self._versus
        rewards, done, corrected = versus.step(self._tables, self._actions)
        rows, masks = versus.observe(self._tables)
        self._masks, infos = masks.copy(), self._infos(masks, corrected)

        ended = np.flatnonzero(done)
        for table, row in zip(ended.tolist(), rows[ended], strict=True):
            infos[table] |= {"terminal_observation": row, "TimeLimit.truncated": False}
        versus.restart(ended)
        rows[ended], self._masks[ended] = versus.observe(ended)
        restarted = self._infos(self._masks[ended], np.zeros(len(ended), np.bool_), ended)
        for table, info in zip(ended.tolist(), restarted, strict=True):
            self.reset_infos[table] = info
        return rows, rewards.astype(np.float32), done, infos

    def action_masks(self) -> Flags:
        return self._require_deal().astype(np.bool_)

    def env_method(
        self, method_name: str, *args: object, indices: VecEnvIndices = None, **keywords: object
    ) -> Any:
        if method_name == "action_masks":
            return self.action_masks()[list(self._get_indices(indices))]
        if method_name == "render":
            self._require_deal()
            render = self._versus.render
            return [render(each, self.render_mode) for each in self._get_indices(indices)]
        raise AttributeError(f"the batched tables have no method {method_name!r}")

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [self._attribute(attr_name, table) for table in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """`opponents` change at once, and `seat` from the next episode. The rules are fixed."""
        tables = {range(self.num_envs)[table] for table in self._get_indices(indices)}
        shared = attr_name in ("opponents", "seat", "render_mode")
        if shared and len(tables) < self.num_envs:
            raise AttributeError(f"the tables share their {attr_name}: leave out `indices`")
        if attr_name == "opponents":
            self._versus.change_opponents(value)
        elif attr_name == "seat":
            self._versus.fix_seat(value)
        elif attr_name == "render_mode":
            self.render_mode = check_render_mode(value)
        elif attr_name in (*_FIXED, "table", "history", *self.rules.as_dict(), *dir(self)):
            raise AttributeError(f"{attr_name} cannot be changed: make a new environment")
        else:
            for table in tables:
                self._own_attributes[table][attr_name] = value

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Any]:
        self._require_deal()
        return [self._versus.render(table, "rgb_array") for table in range(self.num_envs)]

    def close(self) -> None:
        """There is nothing to release."""

    def _attribute(self, name: str, table: int) -> object:
        versus, own = self._versus, self._own_attributes[table]
        if name in ("table", "history"):
            self._require_deal()
            return versus.table(table, True) if name == "table" else versus.dealer.history(table)
        if name in ("opponents", "seat"):
            return versus.opponents.given if name == "opponents" else versus.fixed_seat
        return own[name] if name in own else getattr(self, name)

    def _infos(
        self, masks: Masks, corrected: Flags, tables: Ints | slice = EVERY_TABLE
    ) -> list[dict[str, object]]:
        info = {key: rows[tables] for key, rows in self._versus.info().items()}
        info |= {"action_mask": masks, "illegal_action": corrected}
        columns = (rows if rows.ndim > 1 else rows.tolist() for rows in info.values())
        return [dict(zip(info, row, strict=True)) for row in zip(*columns, strict=True)]

    def _require_deal(self) -> Masks:
        if self._masks is None:
            raise RuntimeError("nothing has been dealt: call reset() first")
        return self._masks


class GolfVecEnv(NoPeekVecEnv):
    """Takes the options of `Golf-v0`."""

    @shows_options(Versus, Options, GolfRules)
    def __init__(
        self,
        num_envs: int,
        rules: GolfPreset | Sequence[GolfPreset] | None = None,
        render_mode: RenderMode | None = None,
        **options: Unpack[GolfSeatOptions],
    ) -> None:
        super().__init__(num_envs, render_mode=render_mode, game="golf", rules=rules, **options)
