"""Many tables stepped by one call, with every seat yours: the environment for self-play."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Generic, Literal, TypedDict, Unpack, cast, overload

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike
from typing_extensions import TypeVar

from nopeek_env.core.actions import check_actions
from nopeek_env.core.dealer import BaseDealer, History, Step
from nopeek_env.core.engine.moves import all_allowed
from nopeek_env.core.errors import check_switch
from nopeek_env.core.keywords import shows_options
from nopeek_env.core.rules import BaseRules
from nopeek_env.core.tables import BaseTable, BaseTables
from nopeek_env.envs.options import GolfOptions, GolfPreset, NoPeekOptions, Options
from nopeek_env.games.golf.rules import GolfRules
from nopeek_env.games.no_peek.rules import Preset, Rules

if TYPE_CHECKING:  # A game loads on first use.
    from nopeek_env.games.golf.dealer import GolfStep
    from nopeek_env.games.golf.table import GolfTables
    from nopeek_env.games.no_peek.tables import Tables

# With these defaults, a bare `BatchEnv` in an annotation means No Peek's.
RulesT = TypeVar("RulesT", bound=BaseRules, default=Rules, covariant=True)
TablesT = TypeVar("TablesT", bound=BaseTables, default="Tables", covariant=True)
StepT = TypeVar("StepT", bound="Step | GolfStep", default=Step, covariant=True)


class BatchOptions(TypedDict, total=False):
    threads: int
    copy: bool


class NoPeekBatchOptions(NoPeekOptions, BatchOptions): ...


class GolfBatchOptions(GolfOptions, BatchOptions): ...


class BatchEnv(Generic[RulesT, TablesT, StepT]):
    """`num_tables` tables whose finished episodes restart at once.

    With `copy=False`, each call overwrites the arrays that the last one returned.
    """

    @overload
    def __init__(
        self: "BatchEnv[Rules, Tables, Step]",
        num_tables: int,
        preset: Preset | None = None,
        **options: Unpack[NoPeekBatchOptions],
    ) -> None: ...

    @overload
    def __init__(
        self: "BatchEnv[GolfRules, GolfTables, GolfStep]",
        num_tables: int,
        preset: GolfPreset | None = None,
        *,
        game: Literal["golf"] = ...,
        rules: GolfPreset | None = None,
        **options: Unpack[GolfBatchOptions],
    ) -> None: ...

    @shows_options(Options)
    def __init__(
        self,
        num_tables: int,
        preset: object = None,
        *,
        illegal_action: object = "raise",
        threads: object = 1,
        copy: object = True,
        **options: object,
    ) -> None:
        own = BatchOptions.__annotations__
        chosen = Options(preset, own, illegal_action=illegal_action, **options)
        self.rules = cast(RulesT, chosen.rules)
        self._layout, self._episode = chosen.layout, chosen.game.episode
        self._illegal_action, self._copy = chosen.illegal_action, check_switch("copy", copy)
        self._dealer = cast(
            "BaseDealer[RulesT, BaseTable, TablesT]", chosen.dealer(num_tables, threads)
        )
        self._dealt = False
        self.num_tables = len(self._dealer)
        self.observation_space = self._layout.space(self.rules)
        self.action_space = spaces.Discrete(self.rules.num_actions)
        self._num_actions, self._dtype = self.rules.num_actions, self._layout.dtype(self.rules)

    @property
    def tables(self) -> TablesT:
        """A snapshot of every table, for bots."""
        self._require_deal()
        return self._dealer.tables(self._dealer.every_table)

    @property
    def history(self) -> list[History]:
        self._require_deal()
        return [self._dealer.history(table) for table in range(self.num_tables)]

    def reset(self, seed: int | None = None, options: Mapping[str, object] | None = None) -> StepT:
        """Start an episode at every table. A stacked deal goes to all of them."""
        self._dealer.reset(seed, options)
        step = self._blank_step()
        # The cards that were due at a starting position may have ended its episode.
        self._dealer.finish_step(self._layout, step, pay_all=False)
        self._dealt, self._reused = True, None if self._copy else step
        self._masks = step.action_mask.copy()
        return step

    def step(self, actions: ArrayLike) -> StepT:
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

    def _blank_step(self) -> StepT:
        rows = np.empty((self.num_tables, *self.observation_space.shape), self._dtype)
        masks = np.empty((self.num_tables, self._num_actions), np.int8)
        step: StepT = self._dealer.blank_step(rows, masks)
        return step

    def _require_deal(self) -> None:
        if not self._dealt:
            raise RuntimeError(f"no {self._episode} has been dealt: call reset() first")
