"""Six-Card Golf, as the trainer sees it."""

from typing import Any, ClassVar

from nopeek_agents.training.games import Score
from nopeek_agents.training.settings import Settings
from nopeek_env.arena import match
from nopeek_env.bots.base import Bot
from nopeek_env.bots.golf import GolfPolicyBot
from nopeek_env.bots.weights import Weights
from nopeek_env.core.arrays import Flags, Floats, Ints
from nopeek_env.core.errors import InputError, not_for_golf
from nopeek_env.envs.golf_versus import GolfVersus
from nopeek_env.envs.opponents import Opponents
from nopeek_env.envs.versus import Versus
from nopeek_env.games.golf.observation import find_layout
from nopeek_env.games.golf.rules import GolfRules, build_golf_rules

_POINTS_TO_A_REWARD = 10  # Brings returns near 1, where the value network starts.


class _TrainingTables(GolfVersus):
    def step(self, tables: Ints, actions: Ints) -> tuple[Floats, Flags, Flags]:
        rewards, done, corrected = super().step(tables, actions)
        return rewards / _POINTS_TO_A_REWARD, done, corrected


class Golf:
    unit = "points a hole ahead"
    yardstick = "heuristic"
    baselines: tuple[str, ...] = ("random", "heuristic", "lookahead")
    league: ClassVar[dict[str, float]] = {"heuristic": 2, "lookahead": 1, "self": 1}
    defaults: ClassVar[dict[str, Any]] = {
        "steps": 2_000_000,
        "observation": "features",
        "reward": "luck_free",
        "hidden": [64, 64],
        "rollout_steps": 16,
        "minibatches": 16,
        "epochs": 3,
        "learning_rate": 3e-3,
        "gae_lambda": 0.5,
        "entropy": 0.01,
    }

    def rules(
        self, preset: str | None, file: Any, players: int | None, assignments: list[str] | None
    ) -> dict[str, Any]:
        return build_golf_rules(preset, file, players, assignments, holes=1).as_dict()

    def tables(self, settings: Settings, opponents: Opponents) -> Versus:
        if len(settings.rules) > 1:
            raise InputError("Golf trains at one table size at a time: give --players 2, 3 or 4")
        return _TrainingTables(
            settings.tables,
            GolfRules(**settings.rules[0]),
            opponents=opponents,
            observation=settings.observation,
            reward=settings.reward,
            threads=settings.threads,
        )

    def layout(self, settings: Settings) -> str:
        return find_layout(settings.observation).signature

    def bot(self, weights: Weights) -> Bot:
        return GolfPolicyBot(weights, "the policy")

    def sparring_partner(self, weights: Weights, seed: int) -> Bot:
        return self.bot(weights)

    def score(self, bot: Bot, rival: str, rules: dict[str, Any], hands: int, seed: int) -> Score:
        played = match(bot, rival, GolfRules(**rules), hands=hands, seed=seed)
        return Score(played.mean, played.ci95[1] - played.mean)

    def exploitability(self, bot: Bot, rules: list[dict[str, Any]]) -> Score:
        raise not_for_golf("--exploitability", "the game is too large to solve")
