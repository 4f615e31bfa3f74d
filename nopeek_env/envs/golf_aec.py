"""Golf's PettingZoo environment: one table, every seat an agent, one game an episode."""

from typing import Any

import numpy as np

from nopeek_env.core.actions import ILLEGAL_ACTION_MODES, check_action
from nopeek_env.core.arrays import NOBODY
from nopeek_env.core.errors import one_of
from nopeek_env.envs.turns import TurnBasedEnv
from nopeek_env.games.golf.dealer import GolfDealer, margins
from nopeek_env.games.golf.observation import LAYOUTS, find_layout
from nopeek_env.games.golf.render import render
from nopeek_env.games.golf.rules import GolfRules, resolve_rules
from nopeek_env.games.golf.table import GolfTable


def golf_env(
    rules: GolfRules | None = None, render_mode: str | None = None, **options: Any
) -> "GolfAEC":
    """The PettingZoo environment. Any `GolfRules` field may be given as an option."""
    return GolfAEC(rules, render_mode, **options)


class GolfAEC(TurnBasedEnv):
    metadata = TurnBasedEnv.metadata | {"name": "golf_v0"}
    _episode = "game"
    _dealer: GolfDealer

    def __init__(
        self,
        rules: GolfRules | None = None,
        render_mode: str | None = None,
        *,
        observation: str = "cards",
        reward: str = "points",
        illegal_action: str = "raise",
        **options: Any,
    ) -> None:
        self.rules = resolve_rules(rules, options, "render_mode")
        layout = find_layout(observation)
        self._illegal_action = one_of("illegal_action", illegal_action, ILLEGAL_ACTION_MODES)
        self._dealer = GolfDealer(self.rules, 1, reward)
        super().__init__(self.rules, layout, LAYOUTS["cards"], render_mode)

    @property
    def table(self) -> GolfTable:
        self._require_deal()
        return self._dealer.table(0)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._dealer.reset(seed, options)
        self._seat_agents(int(self._dealer.to_act[0]))
        self._points = self._dealer.points()
        self._report_scores()
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        if not self.agents:
            self._refuse_step()
        if self._over:
            self._retire(action)
            return
        agent, dealer = self.agent_selection, self._dealer
        asked = np.array([check_action(action, self.rules.num_actions)])
        legal = dealer.legalise(dealer.every_table, asked, self._illegal_action)
        ended = dealer.play(dealer.every_table, legal)

        self.infos[agent] = self.infos[agent] | {"illegal_action": bool(legal[0] != asked[0])}
        if len(ended):
            self._report_scores()
        before, self._points = self._points, dealer.points()
        self._pay(agent, margins(self._points - before)[0].tolist())
        to_act = int(dealer.to_act[0])
        self._over = to_act == NOBODY
        if self._over:
            self.terminations = dict.fromkeys(self.agents, True)
        self.agent_selection = self.agents[max(to_act, 0)]
        if self.render_mode == "human":
            self.render()

    def render(self) -> Any:
        self._require_deal()
        return render(self._dealer, 0, self.render_mode)

    def _report_scores(self) -> None:
        table = self.table
        for agent in self.agents:
            self.infos[agent] = self.infos[agent] | {
                "scores": np.array(table.scores),
                "totals": np.array(table.totals),
                "holes_played": table.holes_played,
            }
