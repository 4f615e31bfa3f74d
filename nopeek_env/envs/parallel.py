"""PettingZoo's parallel API, for libraries that take no other."""

from collections.abc import Mapping
from typing import Any

from pettingzoo import ParallelEnv

from nopeek_env.core.dealer import History
from nopeek_env.core.engine.arrays import Observations
from nopeek_env.core.errors import InputError, quoted
from nopeek_env.envs.aec import AEC

ByAgent = dict[str, Any]


def parallel_env(preset: Any = None, render_mode: str | None = None, **options: Any) -> "Parallel":
    """Takes the options of `env`. Illegal actions become the nearest legal ones by default."""
    return Parallel(AEC(preset, render_mode, **{"illegal_action": "nearest", **options}))


class Parallel(ParallelEnv):  # type: ignore[misc]
    """A step is still one decision: the actions of the seats that are not to act are ignored."""

    def __init__(self, turns: AEC) -> None:
        self._turns = turns
        self.metadata, self.render_mode, self.rules = turns.metadata, turns.render_mode, turns.rules
        self.possible_agents, self.state_space = turns.possible_agents, turns.state_space
        self.observation_spaces, self.action_spaces = turns.observation_spaces, turns.action_spaces
        self.agents: list[str] = []

    @property
    def table(self) -> Any:
        return self._turns.table

    @property
    def history(self) -> History:
        return self._turns.history

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        self._turns.reset(seed, options)
        self.agents = self.possible_agents.copy()
        return self._observed()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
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

    def render(self) -> Any:
        return self._turns.render()

    def _observed(self, mover: str | None = None) -> tuple[ByAgent, ByAgent]:
        turns, observations, infos = self._turns, {}, {}
        for agent in self.agents:
            to_act = agent == turns.agent_selection and not turns.terminations[agent]
            observations[agent] = turns.observe(agent)
            if not to_act:  # Some learners reject an empty mask.
                observations[agent]["action_mask"][turns._dealer.engine.closing_action] = 1
            corrected = agent == mover and turns.infos[agent]["illegal_action"]
            infos[agent] = turns.infos[agent] | {"to_act": to_act, "illegal_action": corrected}
        return observations, infos
