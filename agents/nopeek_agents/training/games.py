"""What the trainer needs to know about each game."""

import dataclasses
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from nopeek_agents.training.settings import Settings
from nopeek_env import Rules, Tables
from nopeek_env.arena import match
from nopeek_env.bots.base import Bot
from nopeek_env.bots.policy import PolicyBot
from nopeek_env.bots.weights import Weights
from nopeek_env.core.arrays import Flags, Float32s, Floats, Ints, Masks
from nopeek_env.core.errors import one_of
from nopeek_env.core.rules_file import build_rules
from nopeek_env.envs.opponents import Opponents
from nopeek_env.envs.versus import NoPeekVersus, Versus
from nopeek_env.games.no_peek.engine.equity import RUN_OUTS
from nopeek_env.games.no_peek.engine.position import CHECK, FOLD
from nopeek_env.games.no_peek.observation import find_layout
from nopeek_env.solver import exploit


class Score(NamedTuple):
    """Higher is better."""

    mean: float
    margin: float  # Half the width of the 95% interval.


class Game(Protocol):
    unit: str
    yardstick: str  # Checkpoints are judged against this bot.
    baselines: tuple[str, ...]
    league: ClassVar[dict[str, float]]  # What `--opponents league` stands for.
    defaults: ClassVar[dict[str, Any]]

    def rules(
        self, preset: str | None, file: Any, players: int | None, assignments: list[str] | None
    ) -> dict[str, Any]: ...

    def tables(self, settings: Settings, opponents: Opponents) -> Versus: ...

    def layout(self, settings: Settings) -> str:
        """The signature of the observation's fields."""

    def bot(self, weights: Weights) -> Bot: ...

    def sparring_partner(self, weights: Weights, seed: int) -> Bot:
        """The policy as the learner meets it in the league."""

    def score(
        self, bot: Bot, rival: str, rules: dict[str, Any], hands: int, seed: int
    ) -> Score: ...

    def exploitability(self, bot: Bot, rules: list[dict[str, Any]]) -> Score:
        """Negated, so that higher is better. Refuses a game where it would not be exact."""


class _TrainingTables(NoPeekVersus):
    """Hides open folds, which never gain, and brings all table sizes to one scale of reward."""

    run_outs = 128  # Rougher estimates of luck are still unbiased, and take half the time.

    def observe(self, tables: Ints) -> tuple[Float32s, Masks]:
        rows, masks = super().observe(tables)
        masks[:, FOLD] &= 1 - masks[:, CHECK]
        return rows, masks

    def step(self, tables: Ints, actions: Ints) -> tuple[Floats, Flags, Flags]:
        rewards, done, corrected = super().step(tables, actions)
        chips_at_stake = self.rules.bet_sizes[-1] * (self._players[tables] / 2) ** 1.5
        return rewards / chips_at_stake, done, corrected


class _SparringPartner(PolicyBot):
    """Sometimes bets or calls out of character, so that the learner meets every line of play."""

    SLIPS = 0.05

    def act_batch(self, tables: Tables) -> Ints:
        staying_in = tables.action_mask
        staying_in[:, FOLD] = 0
        slips = (self.generator.random(staying_in.shape) + staying_in).argmax(axis=1)
        slipped = self.generator.random(len(tables)) < self.SLIPS
        return np.where(slipped, slips, super().act_batch(tables))


class NoPeek:
    unit = "chips a hand"
    yardstick = "equity"
    baselines: tuple[str, ...] = ("random", "caller", "maniac", "heuristic", "equity")
    league: ClassVar[dict[str, float]] = {
        "equity": 10,
        "self": 4,
        "past": 2,
        "heuristic": 1,
        "caller": 1,
        "maniac": 1,
        "random": 1,
    }
    defaults: ClassVar[dict[str, Any]] = {
        "steps": 2_500_000,
        "observation": "features",
        "reward": "luck_free",
        "hidden": [64, 64],
        "rollout_steps": 16,
        "minibatches": 16,
        "epochs": 3,
        "learning_rate": 2e-3,
        "gae_lambda": 0.8,
        "entropy": 0.01,
    }

    def rules(
        self, preset: str | None, file: Any, players: int | None, assignments: list[str] | None
    ) -> dict[str, Any]:
        return build_rules(preset, file, players, assignments).as_dict()

    def tables(self, settings: Settings, opponents: Opponents) -> Versus:
        return _TrainingTables(
            settings.tables,
            [Rules(**each) for each in settings.rules],
            opponents=opponents,
            observation=settings.observation,
            reward=settings.reward,
            threads=settings.threads,
        )

    def layout(self, settings: Settings) -> str:
        return find_layout(settings.observation).signature

    def bot(self, weights: Weights) -> Bot:
        return PolicyBot(weights, "the policy")

    def sparring_partner(self, weights: Weights, seed: int) -> Bot:
        partner = _SparringPartner(dataclasses.replace(weights, run_outs=RUN_OUTS), "the policy")
        partner.reseed(seed)
        return partner

    def score(self, bot: Bot, rival: str, rules: dict[str, Any], hands: int, seed: int) -> Score:
        played = match(bot, rival, Rules(**rules), hands=hands, seed=seed)
        return Score(played.mean, played.ci95[1] - played.mean)

    def exploitability(self, bot: Bot, rules: list[dict[str, Any]]) -> Score:
        worst = max(exploit(bot, Rules(**each), exact=True).exploitability for each in rules)
        return Score(-worst, 0.0)


def find_game(name: str) -> Game:
    from nopeek_agents.training.golf import Golf  # Which imports `Score` from here.

    games: dict[str, Game] = {"no_peek": NoPeek(), "golf": Golf()}
    return games[one_of("game", name, games)]
