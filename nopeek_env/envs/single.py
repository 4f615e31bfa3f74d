"""The Gymnasium environment: one seat is yours, and bots play the rest."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from nopeek_env.core.actions import check_action
from nopeek_env.core.arrays import Flags, Float32s, Masks
from nopeek_env.core.seeding import check_seed
from nopeek_env.envs.versus import NoPeekVersus, Versus
from nopeek_env.games.no_peek.render import RENDER_MODES, check_render_mode
from nopeek_env.games.no_peek.rules import Rules

_ONLY_TABLE = np.zeros(1, np.int64)


class VersusEnv(gymnasium.Env[Any, Any]):
    """Gymnasium's interface to one table of a game."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 1}  # noqa: RUF012

    def __init__(self, game: Versus, render_mode: str | None) -> None:
        self._game = game
        self.render_mode = check_render_mode(render_mode)
        self.observation_space = game.observation_space
        self.action_space = gymnasium.spaces.Discrete(game.num_actions)
        self._dealt = self._done = False

    @property
    def table(self) -> Any:
        self._require_deal()
        return self._game.table(0)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Float32s, dict[str, Any]]:
        self._game.reset(seed, options)
        super().reset(seed=check_seed(seed))
        self._dealt, self._done = True, False
        return self._observed(corrected=False)

    def step(self, action: Any) -> tuple[Float32s, float, bool, bool, dict[str, Any]]:
        self._require_deal()
        if self._done:
            raise ResetNeeded("the episode is over: call reset()")
        actions = np.array([check_action(action, self._game.num_actions)])
        rewards, done, corrected = self._game.step(_ONLY_TABLE, actions)
        self._done = bool(done[0])
        observation, info = self._observed(bool(corrected[0]))
        return observation, float(rewards[0]), self._done, False, info

    def action_masks(self) -> Flags:
        """The legal actions, as sb3-contrib asks for them."""
        self._require_deal()
        return self._mask.astype(np.bool_)

    def render(self) -> Any:
        self._require_deal()
        return self._game.render(0, self.render_mode)

    def _observed(self, corrected: bool) -> tuple[Float32s, dict[str, Any]]:
        rows, masks = self._game.observe(_ONLY_TABLE)
        self._mask: Masks = masks[0].copy()
        info = {
            name: values[0].item() if values.ndim == 1 else values[0]
            for name, values in self._game.info().items()
        }
        if self.render_mode == "human":
            self.render()
        return rows[0], info | {"action_mask": masks[0], "illegal_action": corrected}

    def _require_deal(self) -> None:
        if not self._dealt:
            raise ResetNeeded("nothing has been dealt: call reset() first")


class NoPeekEnv(VersusEnv):
    """`NoPeek-v0`. docs/environments.md lists the options."""

    def __init__(
        self, preset: str | Rules = "classic", render_mode: str | None = None, **options: Any
    ) -> None:
        game = NoPeekVersus(1, preset, **options)
        super().__init__(game, render_mode)
        self.rules = game.rules
