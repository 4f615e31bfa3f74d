"""Matches and tournaments: which bot is better, and how sure that is."""

from nopeek_env.arena.matches import MatchResult, match

__all__ = ["MatchResult", "match"]
