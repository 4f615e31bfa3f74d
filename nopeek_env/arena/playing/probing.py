"""Know a Python bot by how it plays, as its source says nothing of the files that it reads.

A record has a letter for the bot's action at each of a list of fixed positions. It is stored with
runs and ladders, so the positions and the letters are part of their formats.
"""

import functools
import itertools
import random
import time
from collections.abc import Iterator, Sequence

import numpy as np

from nopeek_env.arena.playing.scheduling import running
from nopeek_env.arena.settings import ContestSettings
from nopeek_env.bots.clock import Clock
from nopeek_env.bots.entrants import Entrant
from nopeek_env.bots.hosting import global_generators_seeded
from nopeek_env.bots.referee import NO_ACTION, Referee
from nopeek_env.core.rules import BaseRules
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.core.tables import BaseTables
from nopeek_env.games import game_of

SEED = 2**31 - 1  # Of the bot, and of deals that it is unlikely to meet again.
_POSITIONS, _DEEPEST, _BATCH = 2048, 64, 32
_SECONDS = 2.0  # A slow bot's record is as long as it can answer in this time.
_RECORDING_TRIALS, _CHECKING_TRIALS = 3, 16
# A bot that varies can avoid its recorded action in every trial by luck. The chance of that at a
# position is below one in a thousand, whatever its odds there.
_LUCKY_SHARE, _LUCKY_LEAST = 0.01, 4
_UNKNOWN = "."  # The bot varied there, or was at fault.


def record_plays(
    bots: Sequence[tuple[Entrant, str]], rules: BaseRules, settings: ContestSettings
) -> list[str]:
    """For each bot and its stored record: that, if it may still be that bot, or else a new one.

    They are asked where the contest will ask them, so a hang or a crash is dealt with as there.
    """
    probe = functools.partial(_probe, rules, settings.timeout)
    work = [(functools.partial(probe, entrant), [stored]) for entrant, stored in bots]
    with running(work, settings.workers, settings.scheduler, settings.timeout) as records:
        return list(records) if work else []


def _probe(rules: BaseRules, timeout: float, entrant: Entrant, stored: str, clock: Clock) -> str:
    with global_generators_seeded(0):
        # Faults are forgiven, as play may never reach these positions.
        referee = Referee(entrant, rules.game, SEED, clock=clock, timeout=timeout, forgives=True)
        return _record(_trials(referee, _positions(rules), len(stored)), stored)


def _record(trials: Iterator[str], stored: str) -> str:
    if not stored:
        return _agreed(list(itertools.islice(trials, _RECORDING_TRIALS)))
    seen = []
    for trial in itertools.islice(trials, _CHECKING_TRIALS):
        seen.append(trial)
        now = _agreed(seen)
        allowed = max(_LUCKY_LEAST, _LUCKY_SHARE * len(now)) if _UNKNOWN in stored + now else 0
        if _contradictions(stored, seen) <= allowed:
            return stored
    return now


def _agreed(trials: list[str]) -> str:
    columns = zip(*trials, strict=True)
    return "".join(each[0] if len(set(each)) == 1 else _UNKNOWN for each in columns)


def _contradictions(stored: str, trials: list[str]) -> int:
    """The positions at which the bot had one answer, and now always gives another."""
    columns = zip(stored, *trials, strict=False)
    return sum(then not in now and _UNKNOWN not in (then, *now) for then, *now in columns)


def _trials(referee: Referee, positions: BaseTables, length: int) -> Iterator[str]:
    """Each asks a new copy of the bot, seeded alike: only randomness that we cannot seed varies."""
    while True:
        random.seed(SEED)
        np.random.seed(SEED)
        trial, deadline = referee.another(SEED), None
        actions: list[int] = []
        for start in range(0, len(positions[: length or None]), _BATCH):
            actions += trial.actions(positions[start : start + _BATCH]).tolist()
            deadline = deadline or time.monotonic() + _SECONDS  # The first call may compile.
            if not length and time.monotonic() > deadline:
                break
        length = len(actions)
        yield "".join(_UNKNOWN if each == NO_ACTION else chr(ord("a") + each) for each in actions)


def _positions(rules: BaseRules) -> BaseTables:
    """Reached without the bot, so that one odd choice cannot change those that follow."""
    dealer = game_of(rules).dealer(rules, _POSITIONS)
    dealer.reset(SEED)
    depths = streams(SEED, Purpose.SEATS, _POSITIONS) % _DEEPEST
    for step in range(_DEEPEST):
        tables = np.flatnonzero((depths > step) & ~dealer.over)
        legal = dealer.tables(tables).action_mask
        draws = streams(SEED, Purpose.BOTS, len(tables), step)
        # Half are the first legal action, a check or a call, so that hands get far.
        nth = np.where(draws % 2, 0, draws // 2 % legal.sum(axis=1, dtype=np.int64))
        dealer.play(tables, (legal.cumsum(axis=1) > nth[:, None]).argmax(axis=1))
        dealer.deal(np.flatnonzero(dealer.over))
    return dealer.tables(np.flatnonzero(~dealer.over))
