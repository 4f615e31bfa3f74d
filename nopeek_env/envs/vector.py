"""The native Gymnasium vector environment: all tables step together."""

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from nopeek_env.core.actions import check_actions
from nopeek_env.core.dealer import History
from nopeek_env.core.engine.arrays import Flags, Floats, Masks, Observations
from nopeek_env.core.errors import InputError, one_of, quoted, whole_number
from nopeek_env.core.keywords import shows_options
from nopeek_env.core.reset_options import PerTable, warn_of_near_misses
from nopeek_env.core.seeding import check_seed
from nopeek_env.envs.options import RENDER_MODES, Options, RenderMode, check_render_mode
from nopeek_env.envs.single import GymnasiumBase, GymnasiumOptions, Presets
from nopeek_env.envs.versus import Versus

_MODES = {mode.value.lower(): mode for mode in AutoresetMode}
_NO_LIMIT = 2**62


class TablesVectorEnv(GymnasiumBase, VectorEnv[Observations, ArrayLike, Floats | Flags]):
    """What `gymnasium.make_vec` builds."""

    metadata = {  # noqa: RUF012
        "render_modes": RENDER_MODES,
        "render_fps": 1,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    @shows_options(Versus, Options)
    def __init__(
        self,
        num_envs: int = 1,
        preset: Presets | None = None,
        render_mode: RenderMode | None = None,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        *,
        max_episode_steps: int | None = None,
        **options: Unpack[GymnasiumOptions],
    ) -> None:
        typed = str(getattr(autoreset_mode, "value", autoreset_mode))
        plain = typed.lower().replace("_", "").replace("-", "")
        self.autoreset_mode = _MODES[one_of("autoreset_mode", plain, _MODES)]
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = check_render_mode(render_mode)
        limit = _NO_LIMIT if max_episode_steps in (None, -1) else max_episode_steps
        self._step_limit = whole_number("max_episode_steps", limit, 1, _NO_LIMIT)
        self._versus = versus = Versus(num_envs, preset, **options)
        self.rules, self.num_envs = versus.rules, versus.num_tables
        self.single_observation_space = versus.observation_space
        self.single_action_space = spaces.Discrete(versus.num_actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._tables = versus.dealer.every_table
        self._steps, self._ended = np.zeros(self.num_envs, np.int64), self._no_flags()

    @property
    def history(self) -> list[History]:
        self._require_deal()
        return [self._versus.dealer.history(table) for table in range(self.num_envs)]

    def reset(
        self, *, seed: Any = None, options: Mapping[str, object] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        chosen, tables = ~self._no_flags(), None
        if isinstance(options, dict):
            warn_of_near_misses(options, ["reset_mask"])
            if options.get("reset_mask") is not None:
                chosen = self._check_mask(options["reset_mask"])
                tables = np.flatnonzero(chosen)
        one_each = isinstance(seed, list | tuple | np.ndarray)
        if one_each and len(seed := PerTable(seed)) != self.num_envs:
            raise InputError(f"got {len(seed)} seeds, for {self.num_envs} tables")
        self._versus.reset(self._seed_to_use(seed), options, tables)
        super().reset(seed=None if one_each else check_seed(seed))
        self._dealt, self._followed = True, self.np_random
        self._steps[chosen], self._ended[chosen] = 0, False
        return self._observed(self._no_flags(), chosen)

    def step(self, actions: ArrayLike) -> tuple[Observations, Floats, Flags, Flags, dict[str, Any]]:
        self._require_deal()
        if self.autoreset_mode == AutoresetMode.DISABLED and self._ended.any():
            raise ResetNeeded(
                f"the episode is over at table {self._ended.argmax()}: "
                "call reset(options={'reset_mask': terminated | truncated})"
            )
        versus, playing = self._versus, np.flatnonzero(~self._ended)
        actions = check_actions(actions, self.num_envs, versus.num_actions)
        rewards, done, corrected = np.zeros(self.num_envs), self._no_flags(), self._no_flags()
        rewards[playing], done[playing], corrected[playing] = versus.step(playing, actions[playing])
        self._steps[playing] += 1
        truncated = self._steps >= self._step_limit
        ending = done | truncated
        self._steps[ending] = 0

        final: dict[str, object] = {}
        if self.autoreset_mode != AutoresetMode.SAME_STEP:
            versus.restart(np.flatnonzero(self._ended))
            self._ended = ending
        elif ending.any():
            final = self._final_info(ending, corrected)
            versus.restart(np.flatnonzero(ending))
        observations, info = self._observed(corrected, ~self._no_flags())
        return observations, rewards, done, truncated, info | final

    def action_masks(self) -> Flags:
        self._require_deal()
        return self._masks.astype(np.bool_)

    def render(self) -> Any:
        self._require_deal()
        frames = tuple(self._versus.render(each, self.render_mode) for each in range(self.num_envs))
        return None if self.render_mode in (None, "human") else frames

    def _check_mask(self, mask: object) -> Flags:
        flags = np.array(mask)
        if flags.dtype != np.bool_ or flags.shape != (self.num_envs,):
            raise InputError(f"reset_mask must be {self.num_envs} booleans, not {quoted(mask)}")
        if not flags.all():
            self._require_deal()
        return flags

    def _observed(self, corrected: Flags, present: Flags) -> tuple[Observations, dict[str, Any]]:
        rows, masks = self._versus.observe(self._tables)
        self._masks = masks.copy()
        if self.render_mode == "human":
            self.render()
        return rows, self._info(masks, corrected, present)

    def _final_info(self, ending: Flags, corrected: Flags) -> dict[str, object]:
        ended = np.flatnonzero(ending)
        masks = np.zeros_like(self._masks)
        rows, masks[ended] = self._versus.observe(ended)
        observations = np.full(self.num_envs, None, object)
        for table, row in zip(ended, rows, strict=True):
            observations[table] = row
        info = self._info(masks, corrected.copy(), ending)
        return _flagged({"final_obs": observations, "final_info": info}, ending)

    def _info(self, masks: Masks, corrected: Flags, present: Flags) -> dict[str, object]:
        values = self._versus.info() | {"action_mask": masks, "illegal_action": corrected}
        return _flagged(values, present)

    def _no_flags(self) -> Flags:
        return np.zeros(self.num_envs, np.bool_)


def _flagged(info: Mapping[str, object], present: Flags) -> dict[str, object]:
    """Gymnasium marks the tables that have `key` under `_key`."""
    return {**info} | {f"_{key}": present.copy() for key in info}
