"""The simple bots, and the yardstick."""

import numpy as np

from nopeek_agents import strategies
from nopeek_env import BatchBot, Tables
from nopeek_env.bots.base import DeterministicBot, Strategy, require_decisions
from nopeek_env.core.engine.arrays import Floats, Ints
from nopeek_env.core.engine.threads import in_slices
from nopeek_env.games.no_peek.observation import equity_memo

_TABLES_PER_THREAD = 128


class RandomBot(BatchBot):
    """Picks any legal action, each as likely as the rest."""

    def act_batch(self, tables: Tables) -> Ints:
        legal = tables.action_mask
        picks: Ints = np.where(legal, self.generator.random(legal.shape), -1.0).argmax(axis=1)
        return picks

    def probabilities(self, tables: Tables) -> Floats:
        require_decisions(tables)
        legal = tables.action_mask
        chances: Floats = legal / legal.sum(axis=1, keepdims=True)
        return chances


class CompiledBot(BatchBot):
    _strategy: Strategy

    def act_batch(self, tables: Tables) -> Ints:
        seeds = self.generator.integers(2**63, size=len(tables))
        actions = np.empty(len(tables), np.int64)
        in_slices(
            lambda *part: strategies.decide_all(self._strategy.number, equity_memo(), *part),
            (tables.records(), seeds, actions),
            tables.threads,
            _TABLES_PER_THREAD,
        )
        return actions


class CallerBot(CompiledBot, DeterministicBot):
    """Checks and calls."""

    _strategy = Strategy(strategies.__name__, strategies.CALLER)


class ManiacBot(CompiledBot, DeterministicBot):
    """Bets and raises whenever it may, and otherwise calls."""

    _strategy = Strategy(strategies.__name__, strategies.MANIAC)


class EquityBot(CompiledBot):
    """The yardstick: bets above a fair share of equity, and folds below the pot odds."""

    _strategy = Strategy(strategies.__name__, strategies.EQUITY)
