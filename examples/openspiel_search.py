"""Search No Peek with OpenSpiel: exactly by expectiminimax, and by MCTS as a bot for matches.

nopeek match examples/openspiel_search.py:MCTS random --preset mini --hands 200
"""

import numpy as np
import pyspiel
from open_spiel.python.algorithms import mcts, minimax

from nopeek_env import Table, openspiel, solver


class MCTS:
    def __init__(self, seed: int | None = None, simulations: int = 50) -> None:
        self.random = np.random.RandomState(np.random.MT19937(seed))
        self.simulations = simulations

    def act(self, table: Table) -> int:
        state = openspiel.state_at(table)
        rollouts = mcts.RandomRolloutEvaluator(random_state=self.random)
        exploration = 2 * table.pot  # Returns are chips, so this grows with the stakes.
        search = mcts.MCTSBot(
            state.get_game(), exploration, self.simulations, rollouts, random_state=self.random
        )
        return search.step(state)


if __name__ == "__main__":
    six_cards = {"num_ranks": 3, "num_suits": 2, "cards_per_player": 2}
    game = pyspiel.load_game("no_peek", {"num_players": 2, "max_raises": 1, **six_cards})
    value, _ = minimax.expectiminimax(game.new_initial_state(), game.max_game_length(), None, 0)
    print(f"expectiminimax: {value:.9f}")
    print(f"nopeek solve:   {solver.solve(game.rules).value:.9f}")
