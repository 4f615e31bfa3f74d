"""Matches and tournaments: which bot is better, and how sure that is."""

from nopeek_env.arena.clock import off_the_clock
from nopeek_env.arena.contests import match, tournament
from nopeek_env.arena.referee import BotError
from nopeek_env.arena.results import MatchResult, TournamentResult

__all__ = ["BotError", "MatchResult", "TournamentResult", "match", "off_the_clock", "tournament"]
