"""Perfect play, where it can be computed."""

from nopeek_env import Rules, Tables
from nopeek_env.bots.base import DeterministicBot
from nopeek_env.core.engine.arrays import Ints
from nopeek_env.solver.exact.solving import MAX_WORK, best_actions, exact_values, game_work


class OptimalBot(DeterministicBot):
    """Plays the exact solution of small games, and of late positions in any game.

    It never guesses: a position that it cannot solve is an error.
    """

    @staticmethod
    def can_play(rules: Rules) -> bool:
        """Whether it can play a hand from the start. The browser table offers it only then."""
        return game_work(rules) <= MAX_WORK

    def act_batch(self, tables: Tables) -> Ints:
        return best_actions(exact_values(tables))
