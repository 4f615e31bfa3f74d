"""Sessions of No Peek, for PettingZoo and for Gymnasium. An agent is a player, whose seat moves."""

import copy
import functools
from collections.abc import Mapping
from typing import Any, SupportsIndex, Unpack

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from nopeek_env.bots.base import remembers
from nopeek_env.core.actions import check_action
from nopeek_env.core.dealer import RUN_OUTS, History
from nopeek_env.core.engine.arrays import NOBODY, Flags, Masks, Observations
from nopeek_env.core.errors import InputError, not_for, whole_number
from nopeek_env.core.game import Frame
from nopeek_env.core.keywords import shows_options
from nopeek_env.core.seeding import check_seed
from nopeek_env.envs.aec import AEC, Observation
from nopeek_env.envs.opponents import Opponents
from nopeek_env.envs.options import (
    RENDER_MODES,
    NoPeekOptions,
    OpponentsOption,
    Options,
    RenderMode,
    TurnOptions,
    refuse_truncating_learner,
)
from nopeek_env.envs.single import GymnasiumBase
from nopeek_env.games.no_peek.rules import Preset, Rules
from nopeek_env.games.no_peek.sessions import HANDS, Sessions, SessionView
from nopeek_env.games.no_peek.table import Table
from nopeek_env.history import Hand


class SessionOptions(NoPeekOptions, total=False):
    hands: int
    ante_doubles_every: int


class SessionTurnOptions(SessionOptions, TurnOptions): ...


class SessionAEC(AEC[Rules, Table]):
    """Each hand's result is paid when it ends. Players who are out are skipped."""

    _dealer: Sessions

    def __init__(
        self,
        preset: object = None,
        render_mode: str | None = None,
        *,
        hands: int = HANDS,
        ante_doubles_every: int = 0,
        **options: object,
    ) -> None:
        self._length = hands, ante_doubles_every
        if (
            preset is None
            and options.get("rules") is None
            and options.get("game") in (None, Rules.game)
        ):
            preset = "table_stakes"
        super().__init__(preset, render_mode, **options)
        self.metadata["name"], self._episode = "no_peek_session_v0", "session"
        self._state_view = SessionView(self._dealer, self._game.layout("cards", self.rules))
        self.state_space = self._state_view.space

    @property
    def finished_hands(self) -> list[tuple[Hand, tuple[int, ...]]]:
        """What the last step or reset ended, as the arguments of a bot's `saw_hand`."""
        finished = []
        for _, table, players, history in self._dealer.finished:
            names = [self.possible_agents[player] for player in players]
            finished.append((Hand.of(table, names, [action for _, action in history]), players))
        return finished

    def step(self, action: SupportsIndex | None) -> None:
        if self._dealt and self._dealer.to_act[0] == NOBODY:  # A closing step ends no hand.
            self._dealer.finished = []
        super().step(action)

    def observe(self, agent: str) -> Observation:
        row, mask = self._view.observe(0, self._number_of(agent))
        return {"observation": row, "action_mask": mask}

    def state(self) -> Observations:
        """The `cards` observation of `player_0`."""
        return self._state_view.observe(0, self._number_of("player_0"))[0]

    def render(self) -> Frame:
        self._require_deal()
        names = [f"player_{player}" for player in self._dealer.players[0] if player != NOBODY]
        return self._game.render(self._dealer.dealer, 0, self.render_mode, names)

    def _set_table(self, chosen: Options) -> gymnasium.spaces.Box:
        if not isinstance(chosen.rules, Rules):
            raise not_for(chosen.game.name, "a session", "its game is already many holes")
        run_outs = RUN_OUTS if chosen.reward == "luck_free" else 0
        self._dealer = Sessions(chosen.rules, 1, *self._length, run_outs)
        self._view = SessionView(self._dealer, chosen.layout)
        return self._view.space


@shows_options(SessionAEC, AEC, Options)
def session_env(
    preset: Preset | None = None,
    render_mode: RenderMode | None = None,
    **options: Unpack[SessionTurnOptions],
) -> SessionAEC:
    """Takes `hands`, `ante_doubles_every` and the options of `env`; by default `table_stakes`."""
    return SessionAEC(preset, render_mode, **options)


_correcting_session = functools.partial(SessionAEC, illegal_action="nearest")


class SingleSessionEnv(GymnasiumBase, gymnasium.Env[Observations, SupportsIndex]):
    """One player is yours. An episode ends with the session, or when you have no chips left."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 1}  # noqa: RUF012

    @shows_options(_correcting_session, Options)
    def __init__(
        self,
        preset: Preset | None = None,
        render_mode: RenderMode | None = None,
        *,
        opponents: OpponentsOption = "equity",
        player: int | None = None,
        **options: Unpack[SessionOptions],
    ) -> None:
        if "payout" in options:
            raise InputError("payout is an option of the PettingZoo environments alone")
        self._turns = _correcting_session(preset, render_mode, **options)
        self.rules, self.render_mode = self._turns.rules, render_mode
        others = self.rules.num_players - 1
        self._fixed = None if player is None else whole_number("player", player, 0, others)
        self._opponents = Opponents(opponents, others, self.rules.game, one_each=True)
        self.observation_space = self._turns.observation_space("player_0")["observation"]
        self.action_space = gymnasium.spaces.Discrete(self.rules.num_actions)
        self._player, self._done = 0, True
        self._unpaid = False  # For any hands before the learner's first decision.

    @property
    def table(self) -> Table:
        self._turns._require_deal()
        return self._turns._dealer.table(0, None if self._done else self._player)

    @property
    def history(self) -> History:
        return self._turns.history

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, object] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        refuse_truncating_learner(self.observation_space)
        self._turns.reset(self._seed_to_use(seed), options)
        super().reset(seed=check_seed(seed))
        self._followed, self._done, self._unpaid = self.np_random, False, True
        drawn = int(self.np_random.integers(self.rules.num_players))
        self._player = drawn if self._fixed is None else self._fixed
        self._opponents.reseed(int(self.np_random.integers(2**63)))  # Named bots are made afresh.
        self._play_bots()
        return self._observed()

    def step(self, action: SupportsIndex) -> tuple[Observations, float, bool, bool, dict[str, Any]]:
        if self._done:
            raise ResetNeeded("no session is under way: call reset()")
        turns, agent = self._turns, f"player_{self._player}"
        earlier = turns._cumulative_rewards[agent] if self._unpaid else 0.0
        if self._is_finished():
            turns.infos[agent]["illegal_action"] = turns._check_closing(
                check_action(action, self.rules.num_actions)
            )
            turns._cumulative_rewards[agent] = 0.0
        else:
            turns.step(action)
            self._play_bots()
        self._done, self._unpaid = self._is_finished(), False
        observation, info = self._observed()
        return observation, earlier + turns._cumulative_rewards[agent], self._done, False, info

    def action_masks(self) -> Flags:
        mask: Masks = self._observed()[1]["action_mask"]
        return mask.astype(np.bool_)

    def render(self) -> Frame:
        return self._turns.render()

    def _is_finished(self) -> bool:
        sessions = self._turns._dealer
        return bool(sessions.to_act[0] == NOBODY or sessions.seat_of(0, self._player) == NOBODY)

    def _play_bots(self) -> None:
        turns, sessions, referees = self._turns, self._turns._dealer, self._opponents.referees
        # One object may sit in several seats, and is told of each hand once.
        listeners = {id(each.bot): each for each in referees if remembers(each.bot)}.values()
        # Not `play_bots`, whose arrays would slow every step at this one table.
        while True:
            for finished in turns.finished_hands if listeners else ():
                for listener in listeners:
                    listener.tell(*finished)
            to_act = int(sessions.to_act[0])
            if to_act in (self._player, NOBODY) or sessions.seat_of(0, self._player) == NOBODY:
                return
            referee = referees[(to_act - self._player) % self.rules.num_players - 1]
            turns.step(int(referee.actions(sessions.dealer.tables(sessions.every_table))[0]))

    def _observed(self) -> tuple[Observations, dict[str, Any]]:
        agent = f"player_{self._player}"
        seen = self._turns.observe(agent)
        mask = seen["action_mask"]
        if self._is_finished():
            mask[self._turns._dealer.engine.closing_action] = 1
        info = {
            **copy.deepcopy(self._turns.infos[agent]),
            "action_mask": mask,
            "player": self._player,
        }
        return seen["observation"], info
