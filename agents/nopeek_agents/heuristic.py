"""The `heuristic` bot. Stored runs may name it by this module."""

from nopeek_agents import strategies
from nopeek_agents.baselines import CompiledBot
from nopeek_env.bots.base import DeterministicBot, Strategy


class HeuristicBot(CompiledBot, DeterministicBot):
    """Counts the hand showing and the cards to come: bets the best, and folds the hopeless."""

    _strategy = Strategy(strategies.__name__, strategies.HEURISTIC)
