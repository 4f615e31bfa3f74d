"""What a match or a tournament found."""

import dataclasses
from typing import Any

from nopeek_env.arena.blocks import Tally, rounds_in
from nopeek_env.arena.game import Game
from nopeek_env.arena.job import Job
from nopeek_env.arena.statistics import estimate, spread
from nopeek_env.core.figures import Interval

FORMAT_VERSION = 1


@dataclasses.dataclass(frozen=True)
class Estimate:
    mean: float
    ci95: Interval


@dataclasses.dataclass(frozen=True)
class Score:
    """One bot's result. `mean` and `ci95` have the luck removed; the raw ones do not."""

    name: str
    mean: float
    ci95: Interval
    raw_mean: float
    raw_ci95: Interval
    style: dict[str, float]
    faults: int


@dataclasses.dataclass(frozen=True)
class Standing(Score):
    place: int
    places: tuple[int, int]  # The best and the worst that the evidence allows.
    tied_with: tuple[str, ...]


@dataclasses.dataclass(frozen=True)
class Result:
    _game: Game = dataclasses.field(repr=False, compare=False)
    seed: int
    hands: int
    deals: int

    @property
    def rules(self) -> Any:
        return self._game.rules

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        game = self._game
        heading = {"format_version": FORMAT_VERSION, "game": game.name, "unit": game.unit}
        fields = dataclasses.asdict(self)
        del fields["_game"]
        return heading | fields | {"rules": game.rules.as_dict()}

    def __str__(self) -> str:
        from nopeek_env.arena.terminal import as_text

        return as_text(self)


@dataclasses.dataclass(frozen=True)
class MatchResult(Result):
    """The figures are the first bot's. `bots` has both bots' scores, for each seat they held."""

    mean: float
    ci95: Interval
    raw_mean: float
    raw_ci95: Interval
    winner: str | None  # None if it is too close to call.
    bots: tuple[Score, Score]


@dataclasses.dataclass(frozen=True)
class TournamentResult(Result):
    seating: str  # "round_robin" or "mixed".
    leaderboard: tuple[Standing, ...]
    head_to_head: dict[str, dict[str, Estimate]]

    def to_csv(self) -> str:
        """A row for each bot, with its head-to-head results."""
        from nopeek_env.arena.spreadsheet import as_csv

        return as_csv(self)

    def to_html(self) -> str:
        """A self-contained page with plots. It needs the `report` extra."""
        from nopeek_env.arena.report import as_html

        return as_html(self)


def widest_margin(job: Job, tally: Tally) -> float:
    """The half-width that `precision` is about: the first bot's in a match, else the widest."""
    bots = range(1 if job.seating.kind == "match" else len(job.entrants))
    return max(estimate(tally["adjusted"][:, bot], _swing(job, tally, bot))[1] for bot in bots)


def match_result(job: Job, tally: Tally) -> MatchResult:
    a, b = _score(job, tally, 0), _score(job, tally, 1)
    winner = a.name if a.ci95[0] > 0 else b.name if a.ci95[1] < 0 else None
    figures = a.mean, a.ci95, a.raw_mean, a.raw_ci95
    return MatchResult(*_heading(job, tally), *figures, winner, (a, b))


def tournament_result(job: Job, tally: Tally) -> TournamentResult:
    count = len(job.entrants)
    scores = [_score(job, tally, bot) for bot in range(count)]
    order = sorted(range(count), key=lambda bot: -scores[bot].mean)
    # Bonferroni's rule: 95% sure of all the claims that one bot is above another, together.
    level = 1 - 0.05 / (count * (count - 1) / 2)

    leaderboard, head_to_head = [], {}
    for place, bot in enumerate(order, 1):
        above, tied, versus = 0, [], {}
        for other in (each for each in order if each != bot):
            swing = max(_swing(job, tally, bot), _swing(job, tally, other))
            lead, margin = estimate(tally["lead"][:, bot, other], swing, level)
            above += lead < -margin
            tied += [scores[other].name] * (abs(lead) <= margin)
            versus[scores[other].name] = Estimate(*_interval(tally["versus"][:, bot, other], swing))
        places = above + 1, above + 1 + len(tied)
        leaderboard.append(
            Standing(**vars(scores[bot]), place=place, places=places, tied_with=tuple(tied))
        )
        head_to_head[scores[bot].name] = versus
    heading = _heading(job, tally)
    return TournamentResult(*heading, job.seating.kind, tuple(leaderboard), head_to_head)


def _heading(job: Job, tally: Tally) -> tuple[Game, int, int, int]:
    rounds = rounds_in(tally)
    return job.game, job.seed, rounds * job.round_size, rounds * job.seating.num_deals


def _score(job: Job, tally: Tally, bot: int) -> Score:
    counts = zip(job.game.styles, tally["style"][:, :, bot].tolist(), strict=True)
    return Score(
        job.entrants[bot].name,
        *_interval(tally["adjusted"][:, bot], _swing(job, tally, bot)),
        *_interval(tally["raw"][:, bot], _swing(job, tally, bot, "raw")),
        {style.name: times / max(chances, 1) for style, (times, chances) in counts},
        int(tally["faults"][bot]),
    )


def _swing(job: Job, tally: Tally, bot: int, kind: str = "adjusted") -> float:
    return max(spread(tally[f"{kind}_hands"][:, bot]), job.game.least_swing)


def _interval(sums: Any, swing: float) -> tuple[float, Interval]:
    mean, margin = estimate(sums, swing)
    return mean, (mean - margin, mean + margin)
