"""The PettingZoo environment: one table, every seat an agent, one hand an episode."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from nopeek_env.actions import ILLEGAL_ACTION_MODES, check_action
from nopeek_env.dealer import Dealer, luck_run_outs
from nopeek_env.engine import card_view, stepping
from nopeek_env.engine.position import NOBODY, Float32s
from nopeek_env.errors import InputError, one_of, unknown
from nopeek_env.observation import LAYOUTS, find_layout
from nopeek_env.render import RENDER_MODES, check_render_mode, render
from nopeek_env.rules import Rules, resolve_rules
from nopeek_env.stacking import stacked_cards
from nopeek_env.table import Table


def env(preset: str | Rules = "classic", render_mode: str | None = None, **options: Any) -> "AEC":
    """The PettingZoo environment. Any `Rules` field overrides the preset."""
    return AEC(preset, render_mode, **options)


class AEC(AECEnv):  # type: ignore[misc]
    """Checks order and bounds itself: PettingZoo's wrappers would cost several times the game.

    Players who are out are skipped, and all agents end together.
    """

    metadata = {  # noqa: RUF012
        "name": "no_peek_v0",
        "render_modes": RENDER_MODES,
        "render_fps": 1,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        preset: str | Rules = "classic",
        render_mode: str | None = None,
        *,
        observation: str = "cards",
        reward: str = "chips",
        illegal_action: str = "raise",
        **options: Any,
    ) -> None:
        self.rules = resolve_rules(preset, options)
        self.render_mode = check_render_mode(render_mode)
        self._observation = find_layout(observation).name
        self._illegal_action = one_of("illegal_action", illegal_action, ILLEGAL_ACTION_MODES)
        self._dealer = Dealer(self.rules, 1, luck_run_outs(reward))
        self._num_actions = self.rules.num_actions
        self._size = LAYOUTS[observation].size(self.rules.num_players)
        self._dealt = False

        self.possible_agents = [f"player_{seat}" for seat in range(self.rules.num_players)]
        self.agents: list[str] = []
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.action_spaces = {agent: spaces.Discrete(self._num_actions) for agent in self._seats}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=LAYOUTS[observation].space(self.rules),
                action_mask=spaces.Box(0, 1, (self._num_actions,), np.int8),
            )
            for agent in self._seats
        }
        self.state_space = LAYOUTS["cards"].space(self.rules)

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    @property
    def table(self) -> Table:
        self._require_deal()
        return self._dealer.table(0)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._dealer.reset(seed, stacked_cards(self.rules, options))
        self._dealt, self._over = True, False
        self.agents = agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(agents, False)
        self.truncations = self.terminations.copy()
        self.infos = {agent: {"illegal_action": False} for agent in agents}
        self._paid = [0.0] * len(agents)
        self.agent_selection = agents[self._dealer.positions["to_act"][0]]
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        if not self.agents:
            self._require_deal()
            raise RuntimeError("the hand is over and every agent has left: call reset()")
        if self._over:
            self._retire(action)
            return
        if type(action) is not int or not 0 <= action < self._num_actions:
            action = check_action(action, self._num_actions)

        agent, dealer = self.agent_selection, self._dealer
        to_act = stepping.ILLEGAL
        if not dealer.counts_luck:
            to_act = stepping.step_one(dealer.positions, dealer.deals, action)
        corrected = False
        if to_act == stepping.ILLEGAL:
            legal = dealer.legalise(dealer.every_table, np.array([action]), self._illegal_action)
            dealer.play(dealer.every_table, legal)
            corrected, to_act = bool(legal[0] != action), dealer.to_act[0]
        self.infos[agent] = {"illegal_action": corrected}

        self._over = bool(to_act == NOBODY)
        if self._over or dealer.counts_luck:
            self._pay(agent)
        if self._over:
            self.terminations = dict.fromkeys(self.agents, True)
            to_act = 0
        self.agent_selection = self.agents[to_act]
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, Any]:
        seat = self._seats.get(agent)
        if seat is None:
            raise unknown("agent", agent, self._seats)
        if not self._dealt:
            self._require_deal()
        row, mask = np.empty(self._size, np.float32), np.empty(self._num_actions, np.int8)
        if self._observation == "cards":
            card_view.encode_one(self._dealer.positions, seat, row, mask)
        else:
            layout = LAYOUTS[self._observation]
            layout.fill(self._dealer.positions, np.array([seat]), row[None], mask[None])
        return {"observation": row, "action_mask": mask}

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            self._require_deal()
            raise RuntimeError("the hand is over and every agent has left: call reset()")
        agent = self.agent_selection
        observation = self.observe(agent) if observe else None
        return observation, self._cumulative_rewards[agent], self._over, False, self.infos[agent]

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self._require_deal()
        return super().agent_iter(max_iter)

    def state(self) -> Float32s:
        """The `cards` observation from seat 0: nothing is private, so that is everything."""
        self._require_deal()
        rows, _ = LAYOUTS["cards"].encode(self._dealer.positions, np.zeros(1, np.int64), self.rules)
        return rows.reshape(-1)

    def render(self) -> Any:
        return render(self.table, self._dealer.last_move(0), self.render_mode)

    def close(self) -> None:
        """There is nothing to release."""

    def _pay(self, actor: str) -> None:
        dealer = self._dealer
        tally = dealer.standings if dealer.counts_luck else dealer.results
        totals = tally(dealer.every_table)[0].tolist()
        self._cumulative_rewards[actor] = 0.0
        self.rewards = {}
        for agent, total, paid in zip(self.agents, totals, self._paid, strict=True):
            self.rewards[agent] = total - paid
            self._cumulative_rewards[agent] += total - paid
        self._paid = totals

    def _retire(self, action: Any) -> None:
        if action is not None:
            raise InputError("the hand is over, so the only action left is None; or call reset()")
        agent = self.agents.pop(0)
        del self.terminations[agent], self.truncations[agent]
        del self._cumulative_rewards[agent], self.infos[agent]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        if self.agents:
            self.agent_selection = self.agents[0]

    def _require_deal(self) -> None:
        if not self._dealt:
            raise RuntimeError("no hand has been dealt: call reset() first")
