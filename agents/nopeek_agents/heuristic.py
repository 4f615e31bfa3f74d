"""Rules of thumb from the kitchen table."""

import numpy as np

from nopeek_agents.baselines import check_or_call, smallest_wager
from nopeek_env import Action, Tables
from nopeek_env.bots.base import DeterministicBot
from nopeek_env.core.engine.arrays import Ints

# Hands are counted in steps: nothing, a pair, two pair, trips, a straight, and so on.
CARDS_PER_STEP = 4  # About this many face-down cards improve a hand by one step.
CARDS_PER_STEP_WITH_WILDS = 2
CLEAR_LEAD = 0.75
HOPELESS = 1.5
BIG_POT = 20  # In calls.


class HeuristicBot(DeterministicBot):
    """Counts the hand showing and the cards to come: bets the best, and folds the hopeless."""

    def act_batch(self, tables: Tables) -> Ints:
        me = np.arange(len(tables)), tables.to_act
        cards_per_step = CARDS_PER_STEP_WITH_WILDS if tables.rules.wild_ranks else CARDS_PER_STEP
        promise = tables.categories + tables.cards_left / cards_per_step
        rivals = np.where(tables.live, promise, -np.inf)
        rivals[me] = -np.inf
        margin = promise[me] - rivals.max(axis=1)
        leading, price = tables.leader == tables.to_act, tables.to_call

        # Bet the lead while nobody promises more, and raise only when well ahead.
        worth_a_bet = leading & (margin >= 0) & (price == 0)
        worth_a_raise = margin >= CLEAR_LEAD
        # Don't pay to chase a hand that is out of reach, though a big pot is worth a stretch.
        stretch = tables.pot >= BIG_POT * price
        hopeless = (price > 0) & ~leading & (margin <= -HOPELESS - stretch)

        otherwise = np.where(hopeless, Action.FOLD, check_or_call(tables))
        return np.where(worth_a_bet | worth_a_raise, smallest_wager(tables), otherwise)
