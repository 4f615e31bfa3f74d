"""The Gymnasium environment: one seat is yours, and bots play the rest."""

import dataclasses
import enum
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, SupportsIndex, Unpack

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded

from nopeek_env.core.actions import check_action
from nopeek_env.core.dealer import History
from nopeek_env.core.engine.arrays import Flags, Masks, Observations
from nopeek_env.core.keywords import shows_options
from nopeek_env.core.seeding import check_seed
from nopeek_env.core.tables import BaseTable
from nopeek_env.envs.options import (
    RENDER_MODES,
    GolfOptions,
    GolfPreset,
    Options,
    RenderMode,
    SeatOptions,
    check_render_mode,
)
from nopeek_env.envs.versus import Versus
from nopeek_env.games.no_peek.rules import Preset, RulesFields

_ONLY_TABLE = np.zeros(1, np.int64)
Presets = Preset | GolfPreset | Sequence[Preset | GolfPreset]  # A list mixes table sizes.


class GymnasiumOptions(GolfOptions, RulesFields, SeatOptions, total=False):
    """Those of either game, as an id passes its `game` among them."""

    game: Literal["no_peek", "golf"] | None
    rules: Presets | None


class GymnasiumBase:
    """What our Gymnasium environments share. A run replays from its `spec` and `np_random_seed`."""

    np_random: Any
    np_random_seed: Any
    _followed: np.random.Generator | None = None
    _spec: EnvSpec | None = None
    _dealt = False

    @property
    def spec(self) -> EnvSpec | None:
        """Its options are in forms that `to_json()` can write."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec and dataclasses.replace(
            spec, kwargs={name: _plain(value) for name, value in spec.kwargs.items()}
        )

    def _seed_to_use(self, seed: Any) -> Any:
        if seed is not None or self._followed is self.np_random:
            return seed
        unknown = self.np_random_seed < 0  # The caller has assigned a generator.
        return int(self.np_random.integers(2**63)) if unknown else self.np_random_seed

    def _require_deal(self) -> None:
        if not self._dealt:
            raise ResetNeeded("nothing has been dealt: call reset() first")


def _plain(option: object) -> object:
    if isinstance(option, enum.Enum):
        return option.value
    if isinstance(option, np.ndarray | np.generic):
        return option.tolist()
    if isinstance(option, os.PathLike):
        return os.fspath(option)
    if isinstance(option, Mapping):
        return {_plain(key): _plain(value) for key, value in option.items()}
    return list(map(_plain, option)) if isinstance(option, list | tuple | range) else option


class SingleEnv(GymnasiumBase, gymnasium.Env[Observations, SupportsIndex]):
    """What `gymnasium.make` builds. docs/reference/options.md lists the options."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 1}  # noqa: RUF012

    @shows_options(Versus, Options)
    def __init__(
        self,
        preset: Presets | None = None,
        render_mode: RenderMode | None = None,
        **options: Unpack[GymnasiumOptions],
    ) -> None:
        self._versus = Versus(1, preset, **options)
        self.rules, self.render_mode = self._versus.rules, check_render_mode(render_mode)
        self.observation_space = self._versus.observation_space
        self.action_space = gymnasium.spaces.Discrete(self._versus.num_actions)
        self._done = False

    @property
    def table(self) -> BaseTable:
        self._require_deal()
        return self._versus.table(0, closing=not self._done)

    @property
    def history(self) -> History:
        self._require_deal()
        return self._versus.dealer.history(0)

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, object] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        self._versus.reset(self._seed_to_use(seed), options)
        super().reset(seed=check_seed(seed))
        self._dealt, self._done, self._followed = True, False, self.np_random
        return self._observed(corrected=False)

    def step(self, action: SupportsIndex) -> tuple[Observations, float, bool, bool, dict[str, Any]]:
        self._require_deal()
        if self._done:
            raise ResetNeeded("the episode is over: call reset()")
        actions = np.array([check_action(action, self._versus.num_actions)])
        rewards, done, corrected = self._versus.step(_ONLY_TABLE, actions)
        self._done = bool(done[0])
        observation, info = self._observed(bool(corrected[0]))
        return observation, float(rewards[0]), self._done, False, info

    def action_masks(self) -> Flags:
        """The legal actions, as sb3-contrib asks for them."""
        self._require_deal()
        return self._mask.astype(np.bool_)

    def render(self) -> Any:
        self._require_deal()
        return self._versus.render(0, self.render_mode)

    def _observed(self, corrected: bool) -> tuple[Observations, dict[str, Any]]:
        rows, masks = self._versus.observe(_ONLY_TABLE)
        self._mask: Masks = masks[0].copy()
        if self.render_mode == "human":
            self.render()
        columns = self._versus.info().items()
        info = {key: each[0] if each.ndim > 1 else each.item() for key, each in columns}
        return rows[0], info | {"action_mask": masks[0], "illegal_action": corrected}
