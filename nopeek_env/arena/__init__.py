"""Matches, tournaments and ladders: which bot is better, and how sure that is."""

from nopeek_env.arena.clock import off_the_clock
from nopeek_env.arena.contests import match, tournament
from nopeek_env.arena.ladder_results import LadderResult
from nopeek_env.arena.ladders import ladder
from nopeek_env.arena.referee import BotError
from nopeek_env.arena.results import MatchResult, TournamentResult

__all__ = [
    "BotError",
    "LadderResult",
    "MatchResult",
    "TournamentResult",
    "ladder",
    "match",
    "off_the_clock",
    "tournament",
]
