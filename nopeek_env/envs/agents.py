"""PettingZoo's bookkeeping: agents, their spaces, and what they are owed."""

from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from nopeek_env.core.errors import InputError, unknown
from nopeek_env.envs.options import RENDER_MODES, check_render_mode


class TurnBasedEnv(AECEnv):  # type: ignore[misc]
    """Checks order and bounds itself: PettingZoo's wrappers would cost several times the game.

    All agents end together.
    """

    metadata: dict[str, Any] = {  # noqa: RUF012
        "render_modes": RENDER_MODES,
        "render_fps": 1,
        "is_parallelizable": False,
    }

    def __init__(
        self, name: str, episode: str, rules: Any, space: spaces.Box, render_mode: str | None
    ) -> None:
        self.metadata = self.metadata | {"name": name}
        self.render_mode = check_render_mode(render_mode)
        self.rules, self._episode, self._dealt = rules, episode, False
        self.possible_agents = [f"player_{number}" for number in range(rules.num_players)]
        self.agents: list[str] = []
        self._numbers = {agent: number for number, agent in enumerate(self.possible_agents)}
        self.action_spaces = {agent: spaces.Discrete(rules.num_actions) for agent in self._numbers}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(space.low, space.high, dtype=space.low.dtype.type),
                action_mask=spaces.Box(0, 1, (rules.num_actions,), np.int8),
            )
            for agent in self._numbers
        }

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            self._refuse_step()
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self._require_deal()
        return super().agent_iter(max_iter)

    def close(self) -> None:
        """There is nothing to release."""

    def _number_of(self, agent: str) -> int:
        if not self._dealt:
            self._require_deal()
        if agent not in self._numbers:
            raise unknown("agent", agent, self._numbers)
        return self._numbers[agent]

    def _seat_agents(self) -> None:
        self._dealt = True
        self.agents = agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(agents, False)
        self.truncations = self.terminations.copy()
        self.infos: dict[str, Any] = {agent: {"illegal_action": False} for agent in agents}

    def _pay(self, rewards: Iterable[float]) -> None:
        self.rewards = dict(zip(self.possible_agents, rewards, strict=True))
        for agent, reward in self.rewards.items():
            self._cumulative_rewards[agent] += reward

    def _terminate(self) -> None:
        self.terminations = dict.fromkeys(self.agents, True)
        self.agent_selection = self.agents[0]

    def _retire(self, action: Any) -> None:
        """Remove the selected agent, whom the game or a wrapper has ended."""
        if action is not None:
            raise InputError(
                f"the {self._episode} is over, so the only action left is None; or call reset()"
            )
        agent = self.agent_selection
        self.agents.remove(agent)
        del self.terminations[agent], self.truncations[agent]
        del self._cumulative_rewards[agent], self.infos[agent]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        if self.agents:
            agent = self.agent_selection = self.agents[0]
            if not self.terminations[agent]:  # Play cannot go on with a seat empty.
                self.truncations = dict.fromkeys(self.agents, True)

    def _refuse_step(self) -> NoReturn:
        self._require_deal()
        raise RuntimeError(f"the {self._episode} is over and every agent has left: call reset()")

    def _require_deal(self) -> None:
        if not self._dealt:
            raise RuntimeError(f"no {self._episode} has been dealt: call reset() first")
