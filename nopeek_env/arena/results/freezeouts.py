"""What many freeze-outs found."""

import dataclasses
from collections.abc import Iterator

import numpy as np
from rich.text import Text

from nopeek_env.arena.job import Job
from nopeek_env.arena.results import terminal
from nopeek_env.arena.results.base import ContestResult
from nopeek_env.arena.results.leaderboard import Cells, Leaderboard, Row
from nopeek_env.arena.results.scores import Estimate
from nopeek_env.arena.statistics import bounded_interval
from nopeek_env.arena.tallies import Tally
from nopeek_env.bots.conduct import mean_seconds
from nopeek_env.core.display.figures import Interval
from nopeek_env.core.engine.arrays import Floats
from nopeek_env.games.no_peek.rules import Rules


@dataclasses.dataclass(frozen=True)
class Finisher:
    name: str
    games: int  # That it had a seat in.
    wins: float  # A share of those.
    ci95: Interval
    mean_place: float
    place_ci95: Interval
    chips: float  # Won in a game, which says most where games are cut short.
    chips_ci95: Interval
    faults: int
    seconds_per_decision: float | None = dataclasses.field(default=None, compare=False)


@dataclasses.dataclass(frozen=True)
class FreezeoutResult(ContestResult):
    games: int
    unfinished: int  # Games that reached `max_hands` hands, and were placed by chips.
    max_hands: int
    ante_doubles_every: int
    leaderboard: tuple[Finisher, ...]

    @classmethod
    def of(cls, job: Job, tally: Tally) -> "FreezeoutResult":
        rotations, hands, unfinished = map(int, tally["counts"])
        place_bounds, chip_bounds = _bounds(job)
        finishers = []
        for bot, entrant in enumerate(job.entrants):
            wins, places, chips = tally["games"][:, bot].T
            finishers.append(
                Finisher(
                    entrant.name,
                    int(wins[0]),
                    *bounded_interval(wins, 0, 1),
                    *bounded_interval(places, *place_bounds),
                    *bounded_interval(chips, *chip_bounds),
                    int(tally["faults"][bot]),
                    mean_seconds(tally["seconds"][bot], tally["decisions"][bot]),
                )
            )
        finishers.sort(key=lambda each: (-each.wins, each.mean_place))
        length = rotations * job.rotation_size, unfinished
        limits = job.session["hands"], job.session["ante_doubles_every"]
        return cls(job.rules, job.settings.seed, hands, hands, *length, *limits, tuple(finishers))

    @property
    def length(self) -> int:
        return self.games

    @property
    def margin(self) -> float:
        return max(each.ci95[1] - each.ci95[0] for each in self.leaderboard) / 2

    def _lines(self) -> Iterator[Text]:
        every = self.ante_doubles_every
        antes = f"The ante doubles every {every:,} hands." if every else "The ante never rises."
        if self.unfinished:
            antes += f" {self.unfinished:,} games were placed by chips after {self.max_hands:,}."
        rows = []
        for place, each in enumerate(self.leaderboard, 1):
            cells: Cells = {
                "wins": "{:.1%} ({:.1%} to {:.1%})".format(each.wins, *each.ci95),
                "mean place": "{:.2f} ({:.2f} to {:.2f})".format(each.mean_place, *each.place_ci95),
                "chips a game": Estimate(each.chips, each.chips_ci95),
            }
            rows.append(
                Row(str(place), each.name, cells, each.faults, each.seconds_per_decision, {})
            )
        title, notes = f"{self.games:,} freeze-outs", f"With 95% intervals. {antes}"
        return terminal.leaderboard(
            Leaderboard(
                "freeze-out",
                self.rules,
                title,
                self._setting(),
                rows,
                notes,
                evidence=self.evidence,
            )
        )

    def _unit(self) -> str:
        return "share of games won"


def with_bounded_intervals(stored: FreezeoutResult, job: Job, tally: Tally) -> FreezeoutResult:
    """A result that 0.2.0 stored, with today's intervals for places and chips."""
    place_bounds, chip_bounds = _bounds(job)
    names, finishers = [entrant.name for entrant in job.entrants], []
    for each in stored.leaderboard:
        _, places, chips = tally["games"][:, names.index(each.name)].T
        place_ci95 = _from_part(places, each.games, each.mean_place, *place_bounds)
        chips_ci95 = _from_part(chips, each.games, each.chips, *chip_bounds)
        finishers.append(dataclasses.replace(each, place_ci95=place_ci95, chips_ci95=chips_ci95))
    return dataclasses.replace(stored, leaderboard=tuple(finishers))


def _from_part(sums: Floats, games: int, mean: float, least: float, most: float) -> Interval:
    """A checkpoint's sums lack the short closing block, of which only the mean is known.

    Its games are taken to lie at the bounds. That is so of chips that all go to the winner, and
    otherwise errs on the wide side.
    """
    count, total, squares = sums[:3].tolist()
    squares += (least + most) * (games * mean - total) - least * most * (games - count)
    return bounded_interval(np.array([games, games * mean, squares]), least, most)[1]


def _bounds(job: Job) -> tuple[Interval, Interval]:
    """Of a place, and of the chips won in a game."""
    assert isinstance(job.rules, Rules)
    seats, stack = job.rules.num_players, job.rules.stack
    return (1, seats), (-stack, (seats - 1) * stack)
