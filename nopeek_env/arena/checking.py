"""Try bots out, and say what is wrong with each and how fast it is."""

import contextlib
import dataclasses
import functools
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Unpack

import numpy as np

from nopeek_env.arena.job import Block, Job, resolved, scoring_of
from nopeek_env.arena.playing.blocks import ask, play_match, seated
from nopeek_env.arena.playing.scheduling import running
from nopeek_env.arena.seating import Seating
from nopeek_env.arena.settings import ContestSettings, HostOptions
from nopeek_env.bots.base import decides_in_batches
from nopeek_env.bots.clock import Clock
from nopeek_env.bots.conduct import Fault, mean_seconds
from nopeek_env.bots.entrants import BotOrSpec, Entrant, enter
from nopeek_env.bots.entries import MAIN_FILES, entries_in, unwrapped
from nopeek_env.bots.referee import MAX_BATCH, BotError, Referee
from nopeek_env.bots.specs import holds_entries
from nopeek_env.core.display.figures import duration
from nopeek_env.core.display.progress import showing_progress
from nopeek_env.core.display.terminal import for_stdout
from nopeek_env.core.display.words import counted, printable
from nopeek_env.core.engine.arrays import Ints
from nopeek_env.core.errors import InputError, MissingExtraError, one_of, whole_number
from nopeek_env.core.keywords import shows_options
from nopeek_env.core.rules import BaseRules
from nopeek_env.games import game_of

HANDS, MAX_HANDS = 300, 100_000
ENOUGH_SECONDS = 10  # Of a slow bot's decisions.
_FEW_TABLES = 4  # Between looks at the time, for a bot that takes them one by one.
_LONGEST_REASON = 1000


@dataclasses.dataclass(frozen=True)
class Checked:
    name: str
    passed: bool
    reason: str | None = None  # Why not.
    fault: Fault | None = None  # If it got as far as playing.
    decisions: int = 0  # That were timed.
    seconds_per_decision: float | None = None  # Of CPU time.
    waited_per_decision: float | None = None
    is_cut_short: bool = False

    def __str__(self) -> str:
        name, seconds, waited = (
            printable(self.name),
            self.seconds_per_decision,
            self.waited_per_decision,
        )
        if not self.passed:
            return f"{name} fails: {self.reason}{self.fault.where if self.fault else ''}"
        if seconds is None or waited is None:
            return f"{name} passes, with too few decisions to time."
        in_all = f", but {duration(waited)} in all" * (waited > 4 * seconds + 1e-3)
        speed = f"It takes {duration(seconds)} of CPU time a decision{in_all}"
        stopped = f" It is slow, so the check stopped after {ENOUGH_SECONDS} s." * self.is_cut_short
        return f"{name} passes. {speed}, over {counted(self.decisions, 'decision')}.{stopped}"


@dataclasses.dataclass(frozen=True)
class CheckResult:
    rules: BaseRules = dataclasses.field(repr=False)
    hands: int
    bots: tuple[Checked, ...]

    @property
    def passed(self) -> bool:
        return all(each.passed for each in self.bots)

    def as_dict(self) -> dict[str, object]:
        heading = {"game": self.rules.game, "passed": self.passed}
        return heading | dataclasses.asdict(self) | {"rules": self.rules.as_dict()}

    def __str__(self) -> str:
        game, episodes = game_of(self.rules), scoring_of(self.rules).episodes
        setting = f"{self.hands:,} {episodes} of {game.title} at {self.rules.num_players} seats"
        heading = f"Each bot plays {setting}, against random and {game.opponent}."
        return for_stdout("\n\n".join([heading, *map(str, self.bots)]))


@shows_options(ContestSettings)
def check(
    bots: Iterable[BotOrSpec] | Mapping[str, BotOrSpec],
    rules: str | BaseRules = "classic",
    *,
    hands: int = HANDS,
    seed: int = 0,
    **options: Unpack[HostOptions],
) -> CheckResult:
    """Load each bot and play it, as the intake of a folder does. A bot that fails raises nothing.

    A folder is one bot if it has a bot.py or is a run, and otherwise holds entries.
    """
    for name in options:
        one_of("option", name, ("hands", "seed", *HostOptions.__annotations__))
    whole_number("hands", hands, 1, MAX_HANDS)
    rules, settings = resolved(rules), ContestSettings(hands=hands, seed=seed, **options)
    if isinstance(bots, str) or not isinstance(bots, Iterable):
        raise InputError("a check takes a list of bots, or a mapping from names to bots")
    named = list(bots.items() if isinstance(bots, Mapping) else _each_bot(bots))
    length = 2 * rules.num_players
    return CheckResult(rules, -(-hands // length) * length, tuple(checked(named, rules, settings)))


def _each_bot(bots: Iterable[BotOrSpec]) -> Iterator[tuple[str | None, BotOrSpec]]:
    for bot in bots:
        folder = holds_entries(bot)
        if folder and not any((folder / name).is_file() for name in MAIN_FILES):
            yield from ((name, unwrapped(path)) for name, path in entries_in(folder).items())
        else:
            yield None, bot


def checked(
    bots: Sequence[tuple[str | None, BotOrSpec]], rules: BaseRules, settings: ContestSettings
) -> list[Checked]:
    """In order. A bot without a name gets the usual one."""
    found, jobs = dict[int, Checked](), dict[int, Job]()
    for index, (name, bot) in enumerate(bots):
        try:
            (entrant,) = enter([bot] if name is None else {name: bot}, "a check")
            jobs[index] = _job(entrant, rules, settings)
        except (InputError, OSError) as error:
            found[index] = failure(name or str(bot), bot, error)
    with showing_progress(settings.progress) as show:
        while waiting := [index for index in jobs if index not in found]:
            work = [(functools.partial(_try_out, jobs[index]), [None]) for index in waiting]
            with running(work, settings.workers, settings.scheduler, settings.timeout) as results:
                for index in waiting:
                    entrant = jobs[index].entrants[0]
                    show(f"checking {printable(entrant.name)}", len(found) / len(bots))
                    try:
                        found[index] = next(results)
                    except (InputError, RuntimeError) as error:  # It brought down its worker.
                        if not str(error).startswith("a worker"):
                            raise
                        found[index] = failure(entrant.name, entrant, str(error).splitlines()[-1])
                        break
    return [found[index] for index in range(len(bots))]


def failure(name: str, bot: object, error: object) -> Checked:
    reason = str(error)
    if isinstance(bot, Entrant):
        reason = bot.without_folder(reason)
    elif isinstance(bot, Path):
        reason = reason.replace(f"{bot.parent}{os.sep}", "")
    return Checked(name, False, printable(reason[:_LONGEST_REASON]))


def _job(entrant: Entrant, rules: BaseRules, settings: ContestSettings) -> Job:
    """`random` leads it into odd positions, and a sound bot into usual ones."""
    rivals, seats = enter(["random", game_of(rules).opponent], "a check"), rules.num_players
    others = 1 - np.eye(seats, dtype=np.int64)
    seating = Seating("match", np.vstack([others, 2 * others]), np.arange(2 * seats))
    return Job(rules, (entrant, *rivals), seating, settings.but(on_fault="stop"))


class _EnoughError(Exception):
    """A slow bot has played for long enough."""


def _try_out(job: Job, _: None, clock: Clock) -> Checked:
    entrant, rotations = job.entrants[0], -(-(job.settings.hands or HANDS) // job.rotation_size)
    try:
        with seated(job, Block(0, rotations, 0), clock) as (
            referees,
            lineups,
            _deals,
            *dealt,
            _seed,
        ):
            conduct, match = referees[0].conduct, game_of(job.rules).match_tables(job.rules, *dealt)
            for rival in referees[1:]:
                rival.budget = math.inf

            def decide(referee: Referee, tables: Ints) -> Ints:
                if conduct.waited > ENOUGH_SECONDS:
                    raise _EnoughError
                size = MAX_BATCH if decides_in_batches(referee.bot) else _FEW_TABLES
                if len(tables) <= size:
                    return ask(match, referee, tables)
                parts = np.split(tables, range(size, len(tables), size))
                return np.concatenate([decide(referee, part) for part in parts])

            with contextlib.suppress(_EnoughError):
                play_match(match, lineups, referees, decide)
    except BotError as error:
        return Checked(entrant.name, False, f"it {error.fault.reason}", error.fault)
    except (InputError, MissingExtraError) as error:
        return failure(entrant.name, entrant, error)
    seconds, waited = (
        mean_seconds(each, conduct.decisions) for each in (conduct.seconds, conduct.waited)
    )
    is_cut_short = not match.dealer.over.all()
    return Checked(entrant.name, True, None, None, conduct.decisions, seconds, waited, is_cut_short)
