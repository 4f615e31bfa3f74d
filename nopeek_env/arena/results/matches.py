"""What a match or a tournament found."""

import dataclasses
from collections.abc import Iterator

from rich.text import Text

from nopeek_env.arena.job import Job
from nopeek_env.arena.results import scores, terminal
from nopeek_env.arena.results.base import MOST_NAMED, ContestResult, Ranking, some_of
from nopeek_env.arena.results.leaderboard import Figures, Leaderboard, Row
from nopeek_env.arena.results.scores import BotScore, Estimate, HeadToHead, SeatScore, Standing
from nopeek_env.arena.tallies import Tally, rotations_in
from nopeek_env.core.display.figures import Interval, sign
from nopeek_env.core.rules import BaseRules


@dataclasses.dataclass(frozen=True)
class MatchResult(ContestResult):
    """The figures are the first bot's. `bots` has both bots' scores, for each seat they held."""

    mean: float
    ci95: Interval
    raw_mean: float
    raw_ci95: Interval
    winner: str | None  # None if it is too close to call.
    bots: tuple[BotScore, BotScore]
    by_seat: tuple[SeatScore, ...] = ()

    @classmethod
    def of(cls, job: Job, tally: Tally) -> "MatchResult":
        a, b = (scores.score(job, tally, bot) for bot in range(2))
        winner = a.name if a.ci95[0] > 0 else b.name if a.ci95[1] < 0 else None
        figures = a.mean, a.ci95, a.raw_mean, a.raw_ci95
        return cls(*_heading(job, tally), *figures, winner, (a, b), scores.seat_scores(job, tally))

    @property
    def margin(self) -> float:
        """The half-width that `precision` is about."""
        return self.ci95[1] - self.mean

    def _lines(self) -> Iterator[Text]:
        return terminal.match(self._setting(), self.rules, self.bots, self.by_seat, self.evidence)


@dataclasses.dataclass(frozen=True)
class TournamentResult(Ranking):
    seating: str  # "round_robin" or "mixed".
    leaderboard: tuple[Standing, ...]
    head_to_head: HeadToHead

    @classmethod
    def of(cls, job: Job, tally: Tally) -> "TournamentResult":
        return cls(*_heading(job, tally), job.seating.kind, *scores.standings(job, tally))

    @property
    def margin(self) -> float:
        return max(each.ci95[1] - each.mean for each in self.leaderboard)

    @property
    def verdict(self) -> str:
        first = self.leaderboard[0]
        beaten_by = [
            name for name, cell in self.head_to_head[first.name].items() if sign(cell.ci95) < 0
        ]
        doubts = []
        if first.tied_with:
            doubts.append(f"is statistically tied with {some_of(first.tied_with)}")
        if beaten_by:
            doubts.append(f"loses head to head to {some_of(beaten_by)}")
        if not doubts:
            return f"{first.name} is the clear winner."
        return f"{first.name} has the best mean, but {', and '.join(doubts)}."

    def _leaderboard(self) -> Leaderboard:
        unit, is_mixed, rows = self._unit(), self.seating == "mixed", []
        for each in self.leaderboard:
            mean, raw = Estimate(each.mean, each.ci95), Estimate(each.raw_mean, each.raw_ci95)
            best, worst = each.places
            place = f"{best}–{worst}" if best < worst else str(best)
            places = {"best_place": best, "worst_place": worst}
            in_csv: Figures = {"": mean, "raw_": raw, **places, **each.style}
            rows.append(
                Row(
                    place,
                    each.name,
                    {unit: mean, "raw": raw},
                    each.faults,
                    each.seconds_per_decision,
                    in_csv,
                )
            )
        against = "less the column's, at the tables that they shared" * is_mixed
        return Leaderboard(
            kind="tournament",
            rules=self.rules,
            title="Mixed tables" if is_mixed else "Heads-up round robin",
            setting=self._setting(),
            rows=rows,
            notes=f"± is a 95% interval. The raw figure keeps the luck in. {self._ties()}",
            verdict=self.verdict,
            head_to_head=self.head_to_head,
            cell_meaning=f"The row's {unit} {against or 'against the column'}.",
            styled=self.leaderboard,
            evidence=self.evidence,
            left_out=self.left_out,
        )

    def _ties(self) -> str:
        place = {each.name: each.place for each in self.leaderboard}
        below = {
            each.name: [name for name in each.tied_with if place[name] > each.place]
            for each in self.leaderboard
        }
        if sum(map(len, below.values())) > MOST_NAMED:
            return "A range of places marks a statistical tie."
        ties = [f"{name} with {', '.join(others)}" for name, others in below.items() if others]
        return f"Statistical ties: {'; '.join(ties)}." if ties else "There are no statistical ties."


def _heading(job: Job, tally: Tally) -> tuple[BaseRules, int, int, int]:
    rotations = rotations_in(tally)
    return (
        job.rules,
        job.settings.seed,
        rotations * job.rotation_size,
        rotations * job.seating.num_deals,
    )
