"""Matches, tournaments, ladders and freeze-outs: which bot is better, and how sure that is."""

from nopeek_env.arena.checking import CheckResult, check
from nopeek_env.arena.comparing_runs import Comparison, compare_runs
from nopeek_env.arena.contests import freezeout, match, tournament
from nopeek_env.arena.datasets import dataset
from nopeek_env.arena.ladders import ladder
from nopeek_env.arena.results.freezeouts import FreezeoutResult
from nopeek_env.arena.results.ladders import LadderResult
from nopeek_env.arena.results.matches import MatchResult, TournamentResult
from nopeek_env.bots.clock import off_the_clock
from nopeek_env.bots.referee import BotError

__all__ = [
    "BotError",
    "CheckResult",
    "Comparison",
    "FreezeoutResult",
    "LadderResult",
    "MatchResult",
    "TournamentResult",
    "check",
    "compare_runs",
    "dataset",
    "freezeout",
    "ladder",
    "match",
    "off_the_clock",
    "tournament",
]
