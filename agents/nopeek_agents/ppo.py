"""The `ppo` bots: the shipped policies from train/ppo.py, each for every table size."""

import functools
from pathlib import Path

from nopeek_env import Rules
from nopeek_env.bots.policy import PolicyBot
from nopeek_env.bots.weights import load_weights
from nopeek_env.core.engine.arrays import Floats
from nopeek_env.core.layout import Layout
from nopeek_env.core.rules import BaseRules
from nopeek_env.core.tables import BaseTables

WEIGHTS = Path(__file__).parent / "weights"


class PPOBot(PolicyBot):
    """A small network trained by PPO self-play at 2 to 7 seats, and another for table stakes."""

    def __init__(self, seed: int | None = None, temperature: float = 0.0) -> None:
        super().__init__(load_weights(WEIGHTS / "ppo.npz"), "ppo", None, seed, temperature)

    def _scores(self, tables: BaseTables) -> Floats:
        if isinstance(tables.rules, Rules) and tables.rules.stack:
            return self.at_table_stakes._scores(tables)
        return super()._scores(tables)

    @functools.cached_property
    def at_table_stakes(self) -> PolicyBot:
        return _AnyStacks(load_weights(WEIGHTS / "ppo_table_stakes.npz"), "ppo")


class _AnyStacks(PolicyBot):
    """It learnt on mixed stacks, and sees only ratios of chips. So neither is cause to warn."""

    def _check_rules(self, rules: BaseRules, layout: Layout) -> None:
        if rules not in self._checked:
            trained, fields = self._trained[0].as_dict(), rules.as_dict()
            alike = ["stack", "min_stack"]
            if fields["bet_sizes"] == [size * fields["ante"] for size in trained["bet_sizes"]]:
                alike += ["ante", "bet_sizes"]
            super()._check_rules(
                Rules.of_session_hand(**fields | {n: trained[n] for n in alike}), layout
            )
            self._checked.add(rules)


class GolfPPOBot(PolicyBot):
    """A small network trained by PPO self-play, at 2 to 4 seats."""

    def __init__(self, seed: int | None = None, temperature: float = 0.0) -> None:
        super().__init__(load_weights(WEIGHTS / "golf_ppo.npz"), "ppo", None, seed, temperature)
