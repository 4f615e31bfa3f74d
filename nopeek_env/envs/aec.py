"""The PettingZoo environment: one table, with every seat an agent."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from typing import (
    TYPE_CHECKING,
    Any,
    Generic,
    Literal,
    NoReturn,
    Self,
    SupportsIndex,
    TypedDict,
    Unpack,
    cast,
    get_args,
    overload,
)

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from nopeek_env.core.actions import check_action, illegal_action
from nopeek_env.core.dealer import History
from nopeek_env.core.engine.arrays import NOBODY, Floats, Ints, Masks, Observations
from nopeek_env.core.engine.moves import ILLEGAL
from nopeek_env.core.errors import InputError, one_of, unknown
from nopeek_env.core.game import Frame
from nopeek_env.core.keywords import shows_options
from nopeek_env.core.tables import RulesT, TableT
from nopeek_env.envs.options import (
    RENDER_MODES,
    GolfOptions,
    GolfPreset,
    NoPeekOptions,
    Options,
    Payout,
    RenderMode,
    TurnOptions,
    check_render_mode,
)
from nopeek_env.games.golf.rules import GolfRules
from nopeek_env.games.no_peek.rules import Preset, Rules

if TYPE_CHECKING:  # A game loads on first use.
    from nopeek_env.games.golf.table import GolfTable
    from nopeek_env.games.no_peek.table import Table


class NoPeekTurnOptions(NoPeekOptions, TurnOptions): ...


class GolfTurnOptions(GolfOptions, TurnOptions): ...


class Observation(TypedDict):
    observation: Observations
    action_mask: Masks


class Info(TypedDict, total=False):
    """An agent's `info`. docs/reference/options.md says which environments give each key."""

    illegal_action: bool
    to_act: bool
    scores: Ints
    totals: Ints
    holes_played: int
    players: Ints
    chips: Floats
    places: Floats
    hands_played: int


class AEC(AECEnv, Generic[RulesT, TableT]):  # type: ignore[misc]
    """Players who are out are skipped, and all agents end together.

    It checks order and bounds itself: PettingZoo's wrappers would cost several times the game.
    """

    metadata: dict[str, object] = {  # noqa: RUF012
        "render_modes": RENDER_MODES,
        "render_fps": 1,
        "is_parallelizable": False,
    }
    agent_selection: str

    def __init__(
        self,
        preset: object = None,
        render_mode: str | None = None,
        *,
        illegal_action: object = "raise",
        payout: object = "at_once",
        **options: object,
    ) -> None:
        own = ["render_mode", *TurnOptions.__annotations__]
        chosen = Options(preset, own, illegal_action=illegal_action, **options)
        game, rules = chosen.game, chosen.rules
        space = self._set_table(chosen)
        self.metadata = self.metadata | {"name": f"{game.name}_v0"}
        self.rules, self.render_mode = cast(RulesT, rules), check_render_mode(render_mode)
        self._game, self._layout, self._episode = game, chosen.layout, game.episode
        self._illegal_action, self._dealt = chosen.illegal_action, False
        self._pays_own_turn = one_of("payout", payout, get_args(Payout)) == "own_turn"
        self._num_actions, self._size = rules.num_actions, space.shape[0]
        self._no_actions = np.zeros(rules.num_actions, np.int8)
        self._dtype = np.dtype(chosen.layout.dtype(rules))

        self.possible_agents = [f"player_{number}" for number in range(rules.num_players)]
        self.agents: list[str] = []
        self._numbers = {agent: number for number, agent in enumerate(self.possible_agents)}
        self.state_space = game.layout("cards", rules).space(rules)
        self.action_spaces = {agent: spaces.Discrete(rules.num_actions) for agent in self._numbers}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(space.low, space.high, dtype=space.low.dtype.type),
                action_mask=spaces.Box(0, 1, (rules.num_actions,), np.int8),
            )
            for agent in self._numbers
        }

    @property
    def unwrapped(self) -> Self:
        return self

    @property
    def table(self) -> TableT:
        self._require_deal()
        table: TableT = self._dealer.table(0, self._closing_seat)
        return table

    @property
    def history(self) -> History:
        self._require_deal()
        history: History = self._dealer.history(0)
        return history

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[np.int64]":
        return self.action_spaces[agent]

    def agent_iter(self, max_iter: int = 2**63) -> Iterable[str]:
        self._require_deal()
        return _Turns(self, max_iter)

    @overload
    def last(
        self, observe: Literal[True] = True
    ) -> tuple[Observation, float, bool, bool, Info]: ...

    @overload
    def last(self, observe: bool) -> tuple[Observation | None, float, bool, bool, Info]: ...

    def last(self, observe: bool = True) -> tuple[Observation | None, float, bool, bool, Info]:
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

    def reset(self, seed: int | None = None, options: Mapping[str, object] | None = None) -> None:
        self._dealer.reset(seed, options)
        self._dealt = True
        self.agents = agents = self.possible_agents.copy()
        self.rewards: dict[str, float] = dict.fromkeys(agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations: dict[str, bool] = dict.fromkeys(agents, False)
        self.truncations = self.terminations.copy()
        self.infos: dict[str, Info] = {agent: {"illegal_action": False} for agent in agents}
        self._owed = [0.0] * len(self.agents)
        self._closing_seat: int | None = None
        self._just_paid = False
        self._report(self._dealer.info())
        to_act = self._dealer.to_act.item()
        if to_act == NOBODY:  # As when the cards that were due at a starting position end it.
            self._settle(None, to_act, True)
        self._select(to_act)

    def step(self, action: SupportsIndex | None) -> None:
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
        if self.infos[agent].get("illegal_action") != corrected:
            self.infos[agent] = {**self.infos[agent], "illegal_action": corrected}
        self._cumulative_rewards[agent] = 0.0
        if due or self._just_paid or self._pays_own_turn:
            self._settle(agent, to_act, due)
        if to_act >= 0 and self.render_mode is None:  # The usual case, which spares a call.
            self.agent_selection = self.possible_agents[to_act]
        else:
            self._select(to_act)

    def observe(self, agent: str) -> Observation:
        seat = self._numbers.get(agent) if self._dealt else None
        if seat is None:
            seat = self._number_of(agent)
        row, mask = np.empty(self._size, self._dtype), self._no_actions.copy()
        self._layout.fill_one(self._dealer.positions, seat, row, mask)
        return {"observation": row, "action_mask": mask}

    def state(self) -> Observations:
        """The `cards` observation from seat 0: nothing is private, so that is everything."""
        self._require_deal()
        rows: Observations = self._dealer.tables(self._dealer.every_table).observe("cards", 0)
        return rows.reshape(-1)

    def render(self) -> Frame:
        self._require_deal()
        return self._game.render(self._dealer, 0, self.render_mode, None)

    def close(self) -> None:
        """There is nothing to release."""

    def _set_table(self, chosen: Options) -> spaces.Box:
        """Make the dealer, and give the space of one agent's observation."""
        self._dealer: Any = chosen.dealer(1)  # A subclass may have sessions stand in for it.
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
            (rewards,) = dealer.collect(dealer.every_table, np.array([to_act == NOBODY])).tolist()
            self._report(dealer.info())
        if self._pays_own_turn:
            self._owed = [owed + reward for owed, reward in zip(self._owed, rewards, strict=True)]
            rewards = [0.0] * len(rewards)
            if mover is not None:
                seat = self._numbers[mover]
                rewards[seat], self._owed[seat] = self._owed[seat], 0.0
        self.rewards = dict(zip(self.possible_agents, rewards, strict=True))
        for agent, reward in self.rewards.items():
            self._cumulative_rewards[agent] += reward
        self._just_paid = due

    def _report(self, info: Mapping[str, Ints | Floats]) -> None:
        for agent in self.agents if info else ():
            own = {
                key: rows[0].copy() if rows.ndim > 1 else rows.item() for key, rows in info.items()
            }
            self.infos[agent] = self.infos[agent] | cast(Info, own)

    def _select(self, to_act: int) -> None:
        if to_act == NOBODY and self._pays_own_turn:
            to_act = 0 if self._closing_seat is None else self._closing_seat + 1
            self._closing_seat = to_act if to_act < len(self._owed) else None
        if 0 <= to_act < len(self._owed):
            self.agent_selection = self.possible_agents[to_act]
        else:
            self.terminations = dict.fromkeys(self.agents, True)
            self.agent_selection = self.agents[0]
        if self.render_mode == "human":
            self.render()

    def _number_of(self, agent: str) -> int:
        self._require_deal()
        if agent not in self._numbers:
            raise unknown("agent", agent, self._numbers)
        return self._numbers[agent]

    def _retire(self, action: object) -> None:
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


@dataclasses.dataclass
class _Turns:
    """PettingZoo's `AECIterable`, with a generator for speed."""

    env: AEC
    most: int

    def __iter__(self) -> Iterator[str]:
        env, left = self.env, self.most
        while env.agents and left > 0:
            left -= 1
            yield env.agent_selection


@overload
def env(
    preset: Preset | None = None,
    render_mode: RenderMode | None = None,
    **options: Unpack[NoPeekTurnOptions],
) -> "AEC[Rules, Table]": ...


@overload
def env(
    preset: GolfPreset | None = None,
    render_mode: RenderMode | None = None,
    *,
    game: Literal["golf"] = ...,
    rules: GolfPreset | None = None,
    **options: Unpack[GolfTurnOptions],
) -> "AEC[GolfRules, GolfTable]": ...


@shows_options(AEC, Options)
def env(preset: object = None, render_mode: str | None = None, **options: object) -> AEC:
    """The PettingZoo environment. Any field of the rules overrides the preset."""
    return AEC(preset, render_mode, **options)
