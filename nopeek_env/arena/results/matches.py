"""What a match or a tournament found."""

import dataclasses
from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType

from nopeek_env.arena.job import Job, scoring_of
from nopeek_env.arena.results import report, scores, spreadsheet, terminal
from nopeek_env.arena.results.board import MOST_NAMED, Board, Row, sign_of, some_of
from nopeek_env.arena.results.scores import Estimate, HeadToHead, Score, SeatScore, Standing
from nopeek_env.arena.tallies import Tally, rotations_in
from nopeek_env.core.display.figures import Interval
from nopeek_env.core.match_tables import changed_rules

FORMAT_VERSION = 1


@dataclasses.dataclass(frozen=True)
class Result:
    rules: Any = dataclasses.field(repr=False)
    seed: int
    hands: int
    deals: int

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        heading = {"format_version": FORMAT_VERSION, "game": self.rules.game, "unit": self._unit()}
        return heading | dataclasses.asdict(self) | {"rules": self.rules.as_dict()}

    def __str__(self) -> str:
        return terminal.as_text(self)

    @property
    def length(self) -> int:
        """In the unit that was asked for."""
        return self.hands

    def _unit(self) -> str:
        return scoring_of(self.rules).unit

    def _setting(self, each: str = "") -> str:
        """Such as "6 seats, ante=2; 6,000 hands from 1,000 deals; seed 0"."""
        changed = changed_rules(self.rules).items()
        rules = "".join(f", {key}={value}" for key, value in changed if key != "num_players")
        length = f"{self.hands:,} {scoring_of(self.rules).episodes}{each}"
        if self.deals < self.hands:
            length += f" from {self.deals:,} deals"
        return f"{self.rules.num_players} seats{rules}; {length}; seed {self.seed}"


@dataclasses.dataclass(frozen=True)
class MatchResult(Result):
    """The figures are the first bot's. `bots` has both bots' scores, for each seat they held."""

    mean: float
    ci95: Interval
    raw_mean: float
    raw_ci95: Interval
    winner: str | None  # None if it is too close to call.
    bots: tuple[Score, Score]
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

    def __rich_console__(self, *_: object) -> Iterator[RenderableType]:
        return terminal.match(self._setting(), scoring_of(self.rules), self.bots, self.by_seat)


@dataclasses.dataclass(frozen=True)
class Ranking(Result):
    @property
    def verdict(self) -> str:
        """Who is best, in words, with whatever casts doubt on that."""
        raise NotImplementedError

    def as_dict(self) -> dict[str, Any]:
        return super().as_dict() | {"verdict": self.verdict}

    def to_html(self) -> str:
        """A self-contained page with plots. It needs the `report` extra."""
        return report.as_html(self._board())

    def __rich_console__(self, *_: object) -> Iterator[RenderableType]:
        return terminal.ranking(self._board())

    def _board(self) -> Board:
        raise NotImplementedError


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
            name for name, cell in self.head_to_head[first.name].items() if sign_of(cell) < 0
        ]
        doubts = []
        if first.tied_with:
            doubts.append(f"is statistically tied with {some_of(first.tied_with)}")
        if beaten_by:
            doubts.append(f"loses head to head to {some_of(beaten_by)}")
        if not doubts:
            return f"{first.name} is the clear winner."
        return f"{first.name} has the best mean, but {', and '.join(doubts)}."

    def to_csv(self) -> str:
        """A row for each bot, with its head-to-head results."""
        rows = [
            {"place": each.place, "bot": each.name}
            | spreadsheet.columns("", each.mean, *each.ci95)
            | spreadsheet.columns("raw_", each.raw_mean, *each.raw_ci95)
            | {"best_place": each.places[0], "worst_place": each.places[1]}
            | each.style
            | {"faults": each.faults}
            for each in self.leaderboard
        ]
        return spreadsheet.as_csv(rows, self.head_to_head, self.verdict)

    def _board(self) -> Board:
        scoring = scoring_of(self.rules)
        any_faults = any(each.faults for each in self.leaderboard)
        rows = [
            Row(
                "–".join(map(str, sorted(set(each.places)))),
                each.name,
                (Estimate(each.mean, each.ci95), Estimate(each.raw_mean, each.raw_ci95)),
                {"faults": f"{each.faults:,}"} if any_faults else {},
            )
            for each in self.leaderboard
        ]
        is_mixed = self.seating == "mixed"
        against = "less the column's, at the tables that they shared" * is_mixed
        return Board(
            kind="tournament",
            rules=self.rules,
            scoring=scoring,
            title="Mixed tables" if is_mixed else "Heads-up round robin",
            setting=self._setting(),
            verdict=self.verdict,
            headings=(scoring.unit, "raw"),
            rows=rows,
            notes=f"± is a 95% interval. The raw figure keeps the luck in. {self._ties()}",
            cell_meaning=f"The row's {scoring.unit} {against or 'against the column'}.",
            head_to_head=self.head_to_head,
            styled=self.leaderboard,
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


def _heading(job: Job, tally: Tally) -> tuple[Any, int, int, int]:
    rotations = rotations_in(tally)
    return job.rules, job.seed, rotations * job.rotation_size, rotations * job.seating.num_deals
