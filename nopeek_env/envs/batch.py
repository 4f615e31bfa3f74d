"""Many tables stepped by one call, with every seat yours: the environment for self-play."""

from typing import Any

import numpy as np
from gymnasium import spaces

from nopeek_env.core.actions import check_actions
from nopeek_env.core.dealer import History
from nopeek_env.core.engine.moves import all_allowed
from nopeek_env.core.errors import check_switch
from nopeek_env.envs.options import Options


class BatchEnv:
    """`num_tables` tables whose finished episodes restart at once.

    With `copy=False`, each call overwrites the arrays that the last one returned.
    """

    def __init__(
        self,
        num_tables: int,
        preset: Any = None,
        *,
        illegal_action: str = "raise",
        threads: int = 1,
        copy: bool = True,
        **options: Any,
    ) -> None:
        chosen = Options(preset, ["threads", "copy"], illegal_action=illegal_action, **options)
        self.rules, self._layout, self._episode = chosen.rules, chosen.layout, chosen.game.episode
        self._illegal_action, self._copy = chosen.illegal_action, check_switch("copy", copy)
        self._dealer = chosen.dealer(num_tables, threads)
        self._dealt = False
        self.num_tables = len(self._dealer)
        self.observation_space = self._layout.space(self.rules)
        self.action_space = spaces.Discrete(self.rules.num_actions)
        self._num_actions = self.rules.num_actions

    @property
    def tables(self) -> Any:
        """A snapshot of every table, for bots."""
        self._require_deal()
        return self._dealer.tables(self._dealer.every_table)

    @property
    def history(self) -> list[History]:
        self._require_deal()
        return [self._dealer.history(table) for table in range(self.num_tables)]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        """Start an episode at every table. A stacked deal goes to all of them."""
        self._dealer.reset(seed, options)
        step = self._blank_step()
        # The cards that were due at a starting position may have ended its episode.
        self._dealer.finish_step(self._layout, step, pay_all=False)
        self._dealt, self._reused = True, None if self._copy else step
        self._masks = step.action_mask.copy()
        return step

    def step(self, actions: Any) -> Any:
        """Play one action at each table. If any is refused, no table changes."""
        self._require_deal()
        dealer, asked = self._dealer, np.asarray(actions)
        step = self._reused or self._blank_step()
        # Checking against our own copy of the masks spares a pass over the positions.
        is_plain = asked.shape == (self.num_tables,) and asked.dtype.kind == "i"
        if is_plain and all_allowed(self._masks, legal := asked.astype(np.int64)):
            step.illegal_action.fill(False)
        else:
            asked = check_actions(asked, self.num_tables, self._num_actions)
            legal = dealer.legalise(dealer.every_table, asked, self._illegal_action)
            np.not_equal(legal, asked, step.illegal_action)
        dealer.step_all(legal, self._layout, step)
        self._masks[:] = step.action_mask
        return step

    def _blank_step(self) -> Any:
        space = self.observation_space
        rows = np.empty((self.num_tables, *space.shape), space.dtype)
        return self._dealer.blank_step(rows, np.empty((len(rows), self._num_actions), np.int8))

    def _require_deal(self) -> None:
        if not self._dealt:
            raise RuntimeError(f"no {self._episode} has been dealt: call reset() first")
