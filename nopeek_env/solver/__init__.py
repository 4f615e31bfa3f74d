"""Ground truth: exact solutions, how far a bot is from perfect, and what each decision cost."""

from nopeek_env.solver.exact.solving import Endgame, Solution, TooLargeError, endgame, solve
from nopeek_env.solver.exploitability.exact_response import Mistake
from nopeek_env.solver.exploitability.exploiting import Exploit, exploit
from nopeek_env.solver.exploitability.upper_bound import UpperBound, upper_bound
from nopeek_env.solver.reviewing.decisions import Decision
from nopeek_env.solver.reviewing.mistakes import mistakes_in
from nopeek_env.solver.reviewing.review import Review, review
from nopeek_env.solver.reviewing.totals import PlayerReview, SpotCheck

__all__ = [
    "Decision",
    "Endgame",
    "Exploit",
    "Mistake",
    "PlayerReview",
    "Review",
    "Solution",
    "SpotCheck",
    "TooLargeError",
    "UpperBound",
    "endgame",
    "exploit",
    "mistakes_in",
    "review",
    "solve",
    "upper_bound",
]
