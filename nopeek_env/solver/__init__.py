"""Ground truth: exact solutions, and how far a bot is from perfect."""

from nopeek_env.solver.solving import Solution, Solver, TooLargeError, best_actions, solve

__all__ = ["Solution", "Solver", "TooLargeError", "best_actions", "solve"]
