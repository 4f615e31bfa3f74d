"""The PettingZoo environment: one table, with every seat an agent."""

from typing import Any

import numpy as np
from gymnasium import spaces

from nopeek_env.core.actions import check_action, illegal_action
from nopeek_env.core.dealer import History
from nopeek_env.core.engine.arrays import NOBODY, Observations
from nopeek_env.core.engine.moves import ILLEGAL
from nopeek_env.core.errors import one_of
from nopeek_env.envs.agents import TurnBasedEnv
from nopeek_env.envs.options import Options

PAYOUTS = ("at_once", "own_turn")


def env(preset: Any = None, render_mode: str | None = None, **options: Any) -> "AEC":
    """The PettingZoo environment. Any field of the rules overrides the preset."""
    return AEC(preset, render_mode, **options)


class AEC(TurnBasedEnv):
    """Players who are out are skipped."""

    def __init__(
        self,
        preset: Any = None,
        render_mode: str | None = None,
        *,
        illegal_action: str = "raise",
        payout: str = "at_once",
        **options: Any,
    ) -> None:
        chosen = Options(
            preset, ["render_mode", "payout"], illegal_action=illegal_action, **options
        )
        game, rules = chosen.game, chosen.rules
        space = self._set_table(chosen)
        super().__init__(f"{game.name}_v0", game.episode, rules, space, render_mode)
        self._game, self._layout = game, chosen.layout
        self._illegal_action = chosen.illegal_action
        self._pays_own_turn = one_of("payout", payout, PAYOUTS) == "own_turn"
        self._num_actions, self._size, self._dtype = rules.num_actions, space.shape, space.dtype
        self.state_space = game.layout("cards", rules).space(rules)

    @property
    def table(self) -> Any:
        self._require_deal()
        return self._dealer.table(0, self._closing_seat)

    @property
    def history(self) -> History:
        self._require_deal()
        return self._dealer.history(0)  # type: ignore[no-any-return]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._dealer.reset(seed, options)
        self._seat_agents()
        self._owed = [0.0] * len(self.agents)
        self._closing_seat: int | None = None
        self._just_paid = False
        self._report(self._dealer.info())
        to_act = int(self._dealer.to_act[0])
        if to_act == NOBODY:  # As when the cards that were due at a starting position end it.
            self._settle(None, to_act, True)
        self._select(to_act)

    def step(self, action: Any) -> None:
        if not self.agents:
            self._refuse_step()
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._retire(action)
            return
        if type(action) is not int or not 0 <= action < self._num_actions:
            action = check_action(action, self._num_actions)

        if self._closing_seat is not None:
            to_act, due, corrected = NOBODY, False, self._check_closing(action)
        else:
            to_act, due = self._dealer.play_one(action)
            if corrected := to_act == ILLEGAL:
                dealer, mode = self._dealer, self._illegal_action
                legal = dealer.legalise(dealer.every_table, np.array([action]), mode)
                to_act, due = dealer.play_one(int(legal[0]))
        self.infos[agent] = {**self.infos[agent], "illegal_action": corrected}
        self._cumulative_rewards[agent] = 0.0
        if due or self._just_paid or self._pays_own_turn:
            self._settle(agent, to_act, due)
        self._select(to_act)

    def observe(self, agent: str) -> dict[str, Any]:
        seat = self._number_of(agent)
        row, mask = np.empty(self._size, self._dtype), np.empty(self._num_actions, np.int8)
        self._layout.fill_one(self._dealer.positions, seat, row, mask)
        return {"observation": row, "action_mask": mask}

    def state(self) -> Observations:
        """The `cards` observation from seat 0: nothing is private, so that is everything."""
        self._require_deal()
        return self._dealer.tables(self._dealer.every_table).observe("cards", 0).reshape(-1)  # type: ignore[no-any-return]

    def render(self) -> Any:
        self._require_deal()
        return self._game.render(self._dealer, 0, self.render_mode, None)

    def _set_table(self, chosen: Options) -> spaces.Box:
        """Make the dealer, and give the space of one agent's observation."""
        self._dealer: Any = chosen.dealer(1)
        return chosen.layout.space(chosen.rules)

    def _check_closing(self, action: int) -> bool:
        """Whether this had to be changed into the lone check."""
        closing = self._dealer.engine.closing_action
        if action != closing and self._illegal_action == "raise":
            raise illegal_action(action, [closing], self.rules.action_names)
        return bool(action != closing)

    def _settle(self, mover: str | None, to_act: int, due: bool) -> None:
        dealer, rewards = self._dealer, [0.0] * len(self._owed)
        if due:
            rewards = dealer.collect(dealer.every_table, np.array([to_act == NOBODY]))[0].tolist()
            self._report(dealer.info())
        if self._pays_own_turn:
            self._owed = [owed + reward for owed, reward in zip(self._owed, rewards, strict=True)]
            rewards = [0.0] * len(rewards)
            if mover is not None:
                seat = self._numbers[mover]
                rewards[seat], self._owed[seat] = self._owed[seat], 0.0
        self._pay(rewards)
        self._just_paid = due

    def _report(self, info: dict[str, Any]) -> None:
        for agent in self.agents if info else ():
            own = {
                key: rows[0].copy() if rows.ndim > 1 else rows.item() for key, rows in info.items()
            }
            self.infos[agent] = self.infos[agent] | own

    def _select(self, to_act: int) -> None:
        if to_act == NOBODY and self._pays_own_turn:
            to_act = 0 if self._closing_seat is None else self._closing_seat + 1
            self._closing_seat = to_act if to_act < len(self._owed) else None
        if 0 <= to_act < len(self._owed):
            self.agent_selection = self.possible_agents[to_act]
        else:
            self._terminate()
        if self.render_mode == "human":
            self.render()
