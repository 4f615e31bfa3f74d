"""The PettingZoo environment: one table, every seat an agent, one hand an episode."""

import operator
from typing import Any

import numpy as np

from nopeek_env.core.actions import ILLEGAL_ACTION_MODES, check_action
from nopeek_env.core.arrays import NOBODY
from nopeek_env.core.errors import one_of
from nopeek_env.envs.turns import TurnBasedEnv
from nopeek_env.games.no_peek.dealer import Dealer, luck_run_outs
from nopeek_env.games.no_peek.engine import stepping
from nopeek_env.games.no_peek.observation import LAYOUTS, find_layout
from nopeek_env.games.no_peek.render import render
from nopeek_env.games.no_peek.rules import Rules, resolve_rules
from nopeek_env.games.no_peek.stacked_deals import stacked_cards
from nopeek_env.games.no_peek.table import Table


def env(preset: str | Rules = "classic", render_mode: str | None = None, **options: Any) -> "AEC":
    """The PettingZoo environment. Any `Rules` field overrides the preset."""
    return AEC(preset, render_mode, **options)


class AEC(TurnBasedEnv):
    """Players who are out are skipped."""

    metadata = TurnBasedEnv.metadata | {"name": "no_peek_v0"}
    _episode = "hand"
    _dealer: Dealer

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
        self.rules = resolve_rules(preset, options, ["render_mode"])
        layout = find_layout(observation)
        self._illegal_action = one_of("illegal_action", illegal_action, ILLEGAL_ACTION_MODES)
        self._dealer = Dealer(self.rules, 1, luck_run_outs(reward))
        super().__init__(self.rules, layout, LAYOUTS["cards"], render_mode)

    @property
    def table(self) -> Table:
        self._require_deal()
        return self._dealer.table(0)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._dealer.reset(seed, stacked_cards(self.rules, options))
        self._seat_agents(self._dealer.positions["to_act"][0])
        self._paid = [0.0] * len(self.agents)
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        if not self.agents:
            self._refuse_step()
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
            self._settle(agent)
        if self._over:
            self.terminations = dict.fromkeys(self.agents, True)
            to_act = 0
        self.agent_selection = self.agents[to_act]
        if self.render_mode == "human":
            self.render()

    def render(self) -> Any:
        return render(self.table, self._dealer.last_move(0), self.render_mode)

    def _settle(self, actor: str) -> None:
        dealer = self._dealer
        tally = dealer.standings if dealer.counts_luck else dealer.results
        totals = tally(dealer.every_table)[0].tolist()
        self._pay(actor, map(operator.sub, totals, self._paid))
        self._paid = totals
