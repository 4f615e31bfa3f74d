"""Perfect play, where it can be computed."""

from nopeek_env import Tables
from nopeek_env.bots.base import DeterministicBot
from nopeek_env.core.arrays import Ints
from nopeek_env.solver.exact.solving import best_actions, exact_values


class OptimalBot(DeterministicBot):
    """Plays the exact solution of small two-player games, and of late positions in any game.

    It never guesses: a position that it cannot solve is an error.
    """

    def act_batch(self, tables: Tables) -> Ints:
        return best_actions(exact_values(tables))
