"""The tables that the learner plays at, as Stable-Baselines3's `VecEnv`, and who sits with it."""

import collections
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from nopeek_agents import strategies
from nopeek_agents.baselines import RandomBot
from nopeek_agents.strategies import EQUITY, RANDOM, SHOWN_EQUITY
from nopeek_agents.training.rollouts.snapshot import Snapshot
from nopeek_agents.training.settings import RunSettings
from nopeek_agents.training.wrapper import Wrapper
from nopeek_env.bots.base import Strategy, compiled_strategy
from nopeek_env.bots.referee import Referee
from nopeek_env.core.dealer import RUN_OUTS
from nopeek_env.core.engine.arrays import Flags, Float32s, Floats, Ints, Masks, Observations
from nopeek_env.core.errors import InputError, one_of, quoted
from nopeek_env.core.rules import BaseRules
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.envs.opponents import LEARNER, LearnerTables
from nopeek_env.envs.options import space_for
from nopeek_env.games import find_game
from nopeek_env.games.no_peek.rules import Rules

MAX_SNAPSHOTS = 16
_FEWER_FOR_LUCK = 4
_FEWEST_BETS = 10  # Folding to fewer is no sign of a habit.


def _is_large(rules: BaseRules) -> bool:
    """A small deck gets no short cuts: most of its equities are exact, as perfect play needs."""
    return isinstance(rules, Rules) and len(rules.deck) > 16


class League:
    """`self` seats are the learner's own, and it learns from each. `past` is one snapshot."""

    beginner: Snapshot  # Stands in for `past` until the first checkpoint.

    def __init__(
        self, settings: RunSettings, alike: float, explore: float, locate: Callable[[str], str]
    ) -> None:
        """`alike` and `explore` are as in the recipe. `locate` gives a bot's spec to load."""
        shares, self._game = settings.opponents, settings.game
        self.names, self._alike, self._explore, self._locate = list(shares), alike, explore, locate
        self._members = np.array(
            [LEARNER if name == "self" else index for index, name in enumerate(shares)]
        )
        self._thresholds = np.cumsum(list(shares.values()))[:-1] / sum(shares.values())
        self.snapshots: collections.deque[Snapshot] = collections.deque(maxlen=MAX_SNAPSHOTS)

    def reseed(self, seed: int | None) -> None:
        own_seed, *seeds = streams(seed, Purpose.BOTS, 1 + len(self.names)).tolist()
        self.generator = np.random.default_rng(own_seed)
        self.referees = [
            None if name in ("self", "past") else Referee(self._locate(name), self._game, each)
            for name, each in zip(self.names, seeds, strict=True)
        ]

    def draw_past(self) -> None:
        """One snapshot at a time keeps its batches large."""
        pool = self.snapshots or [self.beginner]
        self._past = pool[self.generator.integers(len(pool))]

    def line_up(self, players: Ints, seats: int) -> Ints:
        """By table and seat, the index of a member or LEARNER, who has at least one seat."""
        draws = self.generator.random((len(players), seats + 2))
        members, alike, own_seat = draws[:, 2:], draws[:, :1] < self._alike, draws[:, 1] * players
        drawn: Ints = self._members[
            self._thresholds.searchsorted(np.where(alike, members[:, :1], members))
        ]
        drawn[np.arange(seats) >= players[:, None]] = 0  # Nobody sits there.
        drawn[np.arange(len(players)), own_seat.astype(np.int64)] = LEARNER
        return drawn

    def past_actions(self, observations: Observations, masks: Masks) -> Ints:
        ratings = self._past.rate(observations)
        exploring = self.generator.random(len(masks)) < self._explore
        ratings[exploring] = self.generator.random(ratings[exploring].shape)
        actions: Ints = np.where(masks, ratings, -np.inf).argmax(axis=1)
        return actions


class TrainingEnv(LearnerTables, VecEnv):
    """Each step is one of the learner's decisions at every table, in any seat that it holds.

    An episode lasts until all its seats are out. `step` returns the mover's reward, and
    `SeatBuffer` reads every seat's. Open folds are masked.
    """

    render_mode = None

    def __init__(
        self,
        settings: RunSettings,
        league: League,
        reward_unit: Callable[[BaseRules], float],
        run_outs: int,
        wrapper: Wrapper | None = None,
    ) -> None:
        mix, count = settings.table_rules, settings.tables
        self.game, self.league = find_game(settings.game), league
        self.wrapper = Wrapper() if wrapper is None else wrapper
        if not isinstance(self.wrapper, Wrapper):
            raise InputError(
                "wrapper must be an instance of a subclass of nopeek_agents.training.Wrapper, "
                f"not {quoted(wrapper)}"
            )
        # A reward's error is small beside that of the betting to come, so it needs fewer.
        self._run_outs, for_luck = run_outs, run_outs // _FEWER_FOR_LUCK
        if not all(_is_large(each) for each in mix):
            for_luck = RUN_OUTS
        for_luck *= settings.reward == "luck_free"
        LearnerTables.__init__(self, self.game.dealer(mix, count, for_luck, settings.threads))
        self.layout = self.game.layout(settings.observation, self.rules).with_run_outs(run_outs)
        # Integers take more bits under some rules, and one array holds every table's.
        self._widest = max(mix, key=lambda each: np.dtype(self.layout.dtype(each)).itemsize)

        self._units = np.resize([reward_unit(each) for each in mix], count)[:, None]
        self._infos: list[dict[str, object]] = [{} for _ in range(count)]
        space = space_for(self.layout, mix)
        if self.wrapper.changes_observations:
            shape = np.shape(self.wrapper.observation(np.array([space.high])))[1:]
            space = spaces.Box(-np.inf, np.inf, shape, np.float32)
        VecEnv.__init__(self, count, space, spaces.Discrete(self.rules.num_actions))

    def reset(self) -> Observations:
        self.dealer.seed(self._seeds[0])
        self.league.reseed(self._seeds[0])
        self.league.draw_past()
        self._seat_opponents([*map(self._strategy_of, self.league.referees)], self.league.generator)
        self._reset_seeds()
        self._episodes = np.zeros((self.num_envs, 2))  # The return and the length, so far.
        self._finished = [self._episodes[:0]]
        self._deal(self.dealer.every_table)
        self._advance()
        return self._show_learner()

    def step_async(self, actions: Ints) -> None:
        self._actions = actions.astype(np.int64)

    def step_wait(self) -> tuple[Observations, Float32s, Flags, list[dict[str, object]]]:
        tables, self.movers = self.dealer.every_table, self.to_act
        self.decided, self.decided_on = self.dealer.tables(tables), self._rows
        own = self._line_up == LEARNER
        self.dealer.play(tables, self.dealer.legalise(tables, self._actions, "nearest"))
        rewards, done = self._advance()
        self.rewards_by_seat = (rewards / self._units).astype(np.float32)
        self._episodes[:, 0] += (self.rewards_by_seat * own).sum(axis=1) / own.sum(axis=1)
        self._episodes[:, 1] += 1
        self._finished.append(self._episodes[done])
        self._episodes[done] = 0
        return self._show_learner(), self.rewards_by_seat[tables, self.movers], done, self._infos

    def action_masks(self) -> Masks:
        return self._masks

    def finished_episodes(self) -> Floats:
        """Since the last call, a row for each: the mean return of its seats, and its length."""
        finished, self._finished = np.concatenate(self._finished), [self._episodes[:0]]
        return finished

    def fold_rate(self, policy: Snapshot) -> float:
        """How often this policy would fold, at the tables where the learner now faces a bet."""
        folds = np.equal(self.rules.action_names, "fold")
        rows, masks = self._observe(self.dealer.every_table)
        choices = np.where(masks, policy.rate(rows), -np.inf).argmax(axis=1)
        return float(folds[choices].sum() / max(masks[:, folds].sum(), _FEWEST_BETS))

    def _advance(self) -> tuple[Floats, Flags]:
        """Up to the learner's next decision everywhere: each seat's reward, and what has ended."""
        tables = self.dealer.every_table
        self._last_rewards = np.zeros(self._line_up.shape)
        self._done = done = np.zeros(len(tables), np.bool_)
        self._play_opponents(tables)
        # What a new episode has paid so far comes before any decision, and so is dropped.
        since = self.dealer.collect(tables, np.zeros_like(done))
        return np.where(done[:, None], self._last_rewards, since), done

    def _in_play(self, tables: Ints) -> Ints:
        """All of them, as it deals again wherever each of the learner's seats is out."""
        rows, seats = np.nonzero(self._line_up[tables] == LEARNER)
        out = np.ones(len(tables), np.bool_)
        out[rows[~self.dealer.is_out(tables[rows], seats)]] = False
        if len(ended := tables[out]):
            unpaid = ended[~self._done[ended]]
            self._last_rewards[unpaid] = self.dealer.collect(unpaid, np.ones(len(unpaid), np.bool_))
            self._done[unpaid] = True
            self._deal(ended)
        return tables

    def _deal(self, tables: Ints) -> None:
        self.dealer.deal(tables)
        self._line_up[tables] = self.league.line_up(self.players[tables], self.rules.num_players)

    def _decide(self, opponent: int, tables: Ints) -> Ints:
        if (referee := self.league.referees[opponent]) is None:
            return self.league.past_actions(*self._observe(tables))
        return referee.actions(self.dealer.tables(tables))

    def _strategy_of(self, referee: Referee | None) -> Strategy | None:
        bot: object = referee and referee.bot
        strategy = (
            Strategy(strategies.__name__, RANDOM)
            if type(bot) is RandomBot
            else compiled_strategy(bot)
        )
        if strategy and strategy.number == EQUITY and _is_large(self.rules):
            return strategy._replace(number=SHOWN_EQUITY + self._run_outs)
        return strategy

    def _observe(self, tables: Ints) -> tuple[Observations, Masks]:
        positions = self.dealer.positions.take(tables)
        observers = positions["to_act"].astype(np.int64)
        rows, masks = self.layout.encode(positions, observers, self._widest, self.dealer.threads)
        self.game.hide_open_folds(masks)
        if self.wrapper.changes_observations:
            rows = np.asarray(self.wrapper.observation(rows), np.float32)
            if not np.isfinite(rows).all():
                raise InputError("the wrapper's observation() gave NaN or infinity")
        return rows, masks

    def _show_learner(self) -> Observations:
        self.to_act: Ints = self.dealer.to_act
        self._rows, self._masks = self._observe(self.dealer.every_table)
        return self._rows

    def env_method(
        self, method_name: str, *args: object, indices: VecEnvIndices = None, **options: object
    ) -> Any:
        one_of("method", method_name, ["action_masks"])
        return self._masks if indices is None else self._masks[list(self._get_indices(indices))]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[object]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: object, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"{attr_name} cannot be set on the training tables: use Settings")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        """There is nothing to release."""
