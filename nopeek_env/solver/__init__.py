"""Ground truth: exact solutions, and how far a bot is from perfect."""

from nopeek_env.solver.exact.solving import Endgame, Solution, TooLargeError, endgame, solve
from nopeek_env.solver.exploitability.exploiting import Exploit, exploit
from nopeek_env.solver.exploitability.mistakes import Mistake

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
