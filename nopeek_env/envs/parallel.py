"""PettingZoo's parallel API, for libraries that take no other."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Generic, Literal, Self, SupportsIndex, Unpack, overload

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from nopeek_env.core.dealer import History
from nopeek_env.core.engine.arrays import Observations
from nopeek_env.core.errors import InputError, quoted
from nopeek_env.core.game import Frame
from nopeek_env.core.keywords import shows_options
from nopeek_env.core.tables import RulesT, TableT
from nopeek_env.envs.aec import AEC, GolfTurnOptions, Info, NoPeekTurnOptions, Observation
from nopeek_env.envs.options import GolfPreset, Options, RenderMode
from nopeek_env.games.golf.rules import GolfRules
from nopeek_env.games.no_peek.rules import Preset, Rules

if TYPE_CHECKING:  # A game loads on first use.
    from nopeek_env.games.golf.table import GolfTable
    from nopeek_env.games.no_peek.table import Table


class Parallel(ParallelEnv, Generic[RulesT, TableT]):  # type: ignore[misc]
    """A step is still one decision: the actions of the seats that are not to act are ignored."""

    def __init__(self, turns: AEC[RulesT, TableT]) -> None:
        self._turns = turns
        self.metadata, self.render_mode, self.rules = turns.metadata, turns.render_mode, turns.rules
        self.possible_agents, self.state_space = turns.possible_agents, turns.state_space
        self.observation_spaces, self.action_spaces = turns.observation_spaces, turns.action_spaces
        self.agents: list[str] = []

    @property
    def unwrapped(self) -> Self:
        return self

    @property
    def table(self) -> TableT:
        return self._turns.table

    @property
    def history(self) -> History:
        return self._turns.history

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[np.int64]":
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: Mapping[str, object] | None = None
    ) -> tuple[dict[str, Observation], dict[str, Info]]:
        self._turns.reset(seed, options)
        self.agents = self.possible_agents.copy()
        return self._observed()

    def step(
        self, actions: Mapping[str, SupportsIndex]
    ) -> tuple[
        dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], dict[str, Info]
    ]:
        turns = self._turns
        if not self.agents:
            turns._refuse_step()
        mover = turns.agent_selection
        if not turns.terminations[mover]:  # Else it ended as it was dealt, and this step pays.
            if not isinstance(actions, Mapping) or mover not in actions:
                raise InputError(f"{mover} is to act, but has no action in {quoted(actions)}")
            turns.step(actions[mover])
        observations, infos = self._observed(mover)
        if turns.terminations[mover]:
            self.agents = []
        endings = turns.terminations.copy(), turns.truncations.copy()
        return observations, turns.rewards.copy(), *endings, infos

    def state(self) -> Observations:
        return self._turns.state()

    def render(self) -> Frame:
        return self._turns.render()

    def _observed(self, mover: str | None = None) -> tuple[dict[str, Observation], dict[str, Info]]:
        turns, observations, infos = self._turns, {}, {}
        for agent in self.agents:
            to_act = agent == turns.agent_selection and not turns.terminations[agent]
            observations[agent] = turns.observe(agent)
            if not to_act:  # Some learners reject an empty mask.
                observations[agent]["action_mask"][turns._dealer.engine.closing_action] = 1
            corrected = agent == mover and turns.infos[agent]["illegal_action"]
            infos[agent] = turns.infos[agent] | {"to_act": to_act, "illegal_action": corrected}
        return observations, infos


@overload
def parallel_env(
    preset: Preset | None = None,
    render_mode: RenderMode | None = None,
    **options: Unpack[NoPeekTurnOptions],
) -> "Parallel[Rules, Table]": ...


@overload
def parallel_env(
    preset: GolfPreset | None = None,
    render_mode: RenderMode | None = None,
    *,
    game: Literal["golf"] = ...,
    rules: GolfPreset | None = None,
    **options: Unpack[GolfTurnOptions],
) -> "Parallel[GolfRules, GolfTable]": ...


@shows_options(AEC, Options)
def parallel_env(
    preset: object = None,
    render_mode: str | None = None,
    *,
    illegal_action: object = "nearest",
    **options: object,
) -> Parallel:
    """Takes the options of `env`. Illegal actions become the nearest legal ones by default."""
    return Parallel(AEC(preset, render_mode, illegal_action=illegal_action, **options))
