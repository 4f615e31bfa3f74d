"""Each bot's figures in a match or a tournament, from the sums."""

import dataclasses

from nopeek_env.arena.job import Job
from nopeek_env.arena.statistics import estimate, interval, level_for_all_pairs, spread
from nopeek_env.arena.tallies import Tally, rotations_in
from nopeek_env.bots.conduct import mean_seconds
from nopeek_env.core.display.figures import Interval


@dataclasses.dataclass(frozen=True)
class Estimate:
    mean: float
    ci95: Interval


@dataclasses.dataclass(frozen=True)
class SeatScore:
    seat: int
    mean: float
    ci95: Interval
    raw_mean: float
    raw_ci95: Interval


@dataclasses.dataclass(frozen=True)
class BotScore:
    """One bot's result. `mean` and `ci95` have the luck removed; the raw ones do not."""

    name: str
    mean: float
    ci95: Interval
    raw_mean: float
    raw_ci95: Interval
    style: dict[str, float]
    faults: int
    # Of CPU time. It is no part of what a seed decides.
    seconds_per_decision: float | None = dataclasses.field(
        default=None, compare=False, kw_only=True
    )


@dataclasses.dataclass(frozen=True)
class Standing(BotScore):
    place: int
    places: tuple[int, int]  # The best and the worst that the evidence allows.
    tied_with: tuple[str, ...]


HeadToHead = dict[str, dict[str, Estimate]]


def score(job: Job, tally: Tally, bot: int) -> BotScore:
    counts = zip(job.scoring.styles, tally["style"][:, :, bot].tolist(), strict=True)
    return BotScore(
        job.entrants[bot].name,
        *interval(tally["adjusted"][:, bot], _swing(job, tally, bot)),
        *interval(tally["raw"][:, bot], _swing(job, tally, bot, "raw")),
        {style.name: times / max(chances, 1) for style, (times, chances) in counts},
        int(tally["faults"][bot]),
        seconds_per_decision=mean_seconds(tally["seconds"][bot], tally["decisions"][bot]),
    )


def seat_scores(job: Job, tally: Tally) -> tuple[SeatScore, ...]:
    """The first bot's. There are none for a run begun in format 1, which kept no sums by seat."""
    if tally["raw_seats"][0, 0] != rotations_in(tally):
        return ()
    return tuple(
        SeatScore(
            seat,
            *interval(tally["adjusted_seats"][:, seat], _swing(job, tally, 0)),
            *interval(tally["raw_seats"][:, seat], _swing(job, tally, 0, "raw")),
        )
        for seat in range(job.rules.num_players)
    )


def standings(job: Job, tally: Tally) -> tuple[tuple[Standing, ...], HeadToHead]:
    count = len(job.entrants)
    scores = [score(job, tally, bot) for bot in range(count)]
    order = sorted(range(count), key=lambda bot: -scores[bot].mean)
    leaderboard, head_to_head = [], {}
    for place, bot in enumerate(order, 1):
        above, tied, versus = 0, [], {}
        for other in (each for each in order if each != bot):
            swing = max(_swing(job, tally, bot), _swing(job, tally, other))
            lead, margin = estimate(tally["lead"][:, bot, other], swing, level_for_all_pairs(count))
            above += lead < -margin
            tied += [scores[other].name] * (abs(lead) <= margin)
            versus[scores[other].name] = Estimate(*interval(tally["versus"][:, bot, other], swing))
        places = above + 1, above + 1 + len(tied)
        leaderboard.append(
            Standing(**vars(scores[bot]), place=place, places=places, tied_with=tuple(tied))
        )
        head_to_head[scores[bot].name] = versus
    return tuple(leaderboard), head_to_head


def _swing(job: Job, tally: Tally, bot: int, kind: str = "adjusted") -> float:
    return max(spread(tally[f"{kind}_hands"][:, bot]), job.scoring.least_swing)
