"""The simple bots, and the yardstick."""

import numpy as np

from nopeek_env import Action, BatchBot, Tables
from nopeek_env.bots.base import DeterministicBot, require_decisions
from nopeek_env.core.dealer import RUN_OUTS
from nopeek_env.core.engine.arrays import Floats, Ints

# Exact equities are sums of fractions, so one that meets a threshold may miss it by rounding.
_ROUNDING = 1e-12


def check_or_call(tables: Tables) -> Ints:
    return np.where(tables.to_call > 0, Action.CALL, Action.CHECK)


def smallest_wager(tables: Tables) -> Ints:
    """The smallest legal bet or raise, or a check or call if there is none."""
    wagers = tables.action_mask
    wagers[:, [Action.CHECK, Action.CALL, Action.FOLD]] = 0
    if tables.rules.stack:  # A fraction of the pot can be less than a fixed size.
        smallest = np.where(wagers, tables.costs, np.inf).argmin(axis=1)
    else:
        smallest = wagers.argmax(axis=1)
    return np.where(wagers.any(axis=1), smallest, check_or_call(tables))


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


class CallerBot(DeterministicBot):
    """Checks and calls."""

    def act_batch(self, tables: Tables) -> Ints:
        return check_or_call(tables)


class ManiacBot(DeterministicBot):
    """Bets and raises whenever it may, and otherwise calls."""

    def act_batch(self, tables: Tables) -> Ints:
        return smallest_wager(tables)


class EquityBot(BatchBot):
    """The yardstick: bets above a fair share of equity, and folds below the pot odds."""

    def act_batch(self, tables: Tables) -> Ints:
        seeds = self.generator.integers(2**63, size=len(tables))
        shares, _ = tables.estimate_equity(RUN_OUTS, seeds)
        return self.act_on(tables, shares[np.arange(len(tables)), tables.to_act])

    def act_on(self, tables: Tables, equity: Floats) -> Ints:
        """Decide from a given estimate of the equity of each seat to act."""
        price = tables.to_call
        above_fair_share = equity > 1 / tables.live.sum(axis=1) + _ROUNDING
        below_pot_odds = equity < price / (tables.winnable + price) - _ROUNDING
        otherwise = np.where(below_pot_odds, Action.FOLD, check_or_call(tables))
        return np.where(above_fair_share, smallest_wager(tables), otherwise)
