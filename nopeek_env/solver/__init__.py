"""Ground truth: exact solutions, and how far a bot is from perfect."""

from nopeek_env.solver.exploiting import Exploit, exploit
from nopeek_env.solver.mistakes import Mistake
from nopeek_env.solver.solving import Endgame, Solution, TooLargeError, endgame, solve

__all__ = [
    "Endgame",
    "Exploit",
    "Mistake",
    "Solution",
    "TooLargeError",
    "endgame",
    "exploit",
    "solve",
]
