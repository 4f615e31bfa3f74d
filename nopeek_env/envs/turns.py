"""The PettingZoo bookkeeping that both games share."""

from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from nopeek_env.core.arrays import Float32s
from nopeek_env.core.errors import InputError, unknown
from nopeek_env.games.no_peek.observation import Layout, TableShape
from nopeek_env.games.no_peek.render import RENDER_MODES, check_render_mode


class TurnBasedEnv(AECEnv):  # type: ignore[misc]
    """Checks order and bounds itself: PettingZoo's wrappers would cost several times the game.

    Every seat is an agent, and all agents end together.
    """

    metadata: dict[str, Any] = {  # noqa: RUF012
        "render_modes": RENDER_MODES,
        "render_fps": 1,
        "is_parallelizable": False,
    }
    _episode: str  # What the game calls one.
    _dealer: Any  # The game's own, with one table.

    def __init__(
        self, rules: TableShape, observation: Layout, state: Layout, render_mode: str | None
    ) -> None:
        self.render_mode = check_render_mode(render_mode)
        self._shape, self._layout, self._state_layout = rules, observation, state
        self._num_actions = rules.num_actions
        self._size = observation.size(rules.num_players)
        self._dealt = False

        self.possible_agents = [f"player_{seat}" for seat in range(rules.num_players)]
        self.agents: list[str] = []
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.action_spaces = {agent: spaces.Discrete(self._num_actions) for agent in self._seats}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=observation.space(rules),
                action_mask=spaces.Box(0, 1, (self._num_actions,), np.int8),
            )
            for agent in self._seats
        }
        self.state_space = state.space(rules)

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def observe(self, agent: str) -> dict[str, Any]:
        seat = self._seats.get(agent)
        if seat is None:
            raise unknown("agent", agent, self._seats)
        if not self._dealt:
            self._require_deal()
        row, mask = np.empty(self._size, np.float32), np.empty(self._num_actions, np.int8)
        self._layout.fill_one(self._dealer.positions, seat, row, mask)
        return {"observation": row, "action_mask": mask}

    def state(self) -> Float32s:
        """The `cards` observation from seat 0: nothing is private, so that is everything."""
        self._require_deal()
        seat = np.zeros(1, np.int64)
        return self._state_layout.encode(self._dealer.positions, seat, self._shape)[0].reshape(-1)

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            self._refuse_step()
        agent = self.agent_selection
        observation = self.observe(agent) if observe else None
        return observation, self._cumulative_rewards[agent], self._over, False, self.infos[agent]

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self._require_deal()
        return super().agent_iter(max_iter)

    def close(self) -> None:
        """There is nothing to release."""

    def _seat_agents(self, to_act: int) -> None:
        self._dealt, self._over = True, False
        self.agents = agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(agents, False)
        self.truncations = self.terminations.copy()
        self.infos: dict[str, Any] = {agent: {"illegal_action": False} for agent in agents}
        self.agent_selection = agents[to_act]

    def _pay(self, actor: str, rewards: Iterable[float]) -> None:
        self._cumulative_rewards[actor] = 0.0
        self.rewards = dict(zip(self.agents, rewards, strict=True))
        for agent, reward in self.rewards.items():
            self._cumulative_rewards[agent] += reward

    def _retire(self, action: Any) -> None:
        if action is not None:
            raise InputError(
                f"the {self._episode} is over, so the only action left is None; or call reset()"
            )
        agent = self.agents.pop(0)
        del self.terminations[agent], self.truncations[agent]
        del self._cumulative_rewards[agent], self.infos[agent]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        if self.agents:
            self.agent_selection = self.agents[0]

    def _refuse_step(self) -> NoReturn:
        self._require_deal()
        raise RuntimeError(f"the {self._episode} is over and every agent has left: call reset()")

    def _require_deal(self) -> None:
        if not self._dealt:
            raise RuntimeError(f"no {self._episode} has been dealt: call reset() first")
