"""Rate a ladder's bots, by their plain mean and by Nash averaging."""

import dataclasses
import itertools
import math
from collections.abc import Sequence

import numpy as np
import scipy

from nopeek_env.arena.results import nash
from nopeek_env.arena.results.scores import Estimate
from nopeek_env.arena.statistics import (
    UNSEEN,
    estimate,
    interval,
    level_for_all_pairs,
    power_sums,
    spread,
)
from nopeek_env.arena.storage.ladder_file import Ladder
from nopeek_env.arena.tallies import GROUPS
from nopeek_env.bots.conduct import mean_seconds
from nopeek_env.core.display.figures import Interval
from nopeek_env.core.engine.arrays import Floats

RESAMPLES = 400


@dataclasses.dataclass(frozen=True)
class Rating:
    name: str
    mean: float  # Against the others, each counted once.
    ci95: Interval
    nash_weight: float  # Its share of the equilibrium mix.
    nash_mean: float  # Against that mix: 0 for the bots in it, and at most 0 for the rest.
    nash_ci95: Interval
    faults: int
    seconds_per_decision: float | None = dataclasses.field(default=None, compare=False)


@dataclasses.dataclass(frozen=True)
class Cell(Estimate):
    """Half of the row's result `alone` against a table of the column, less the reverse."""

    alone: Estimate


class Ratings:
    """Of two or more bots, each pair of which has played two deals or more."""

    def __init__(self, ladder: Ladder, names: Sequence[str], least_swing: float) -> None:
        count = len(names)
        self._names = names = sorted(names)  # As in a pairing.
        self._cells: dict[tuple[int, int], Cell] = {}
        self._payoffs = np.zeros((count, count))
        self._unseen = np.zeros((count, count))  # How far one unseen large sample would move each.
        self._beats = np.zeros((count, count), np.bool_)
        self._conduct = ladder.conduct()
        by_group, fewest = np.zeros((GROUPS, count, count)), GROUPS
        for i, j in itertools.combinations(range(count), 2):
            pairing = ladder.pairing(names[i], names[j])
            assert pairing
            lead, deals = np.array(pairing.lead), pairing.deals
            swing = max(spread(np.array(pairing.hands)), least_swing)
            mean, (low, high) = interval(lead, swing)
            first, second = (
                Estimate(*interval(np.array(sums), swing))
                for sums in (pairing.first_alone, pairing.second_alone)
            )
            self._cells[i, j] = Cell(mean, (low, high), first)
            self._cells[j, i] = Cell(0 - mean, (-high, -low), second)
            margin = estimate(lead, swing, level_for_all_pairs(count))[1]
            self._beats[i, j], self._beats[j, i] = mean > margin, mean < -margin
            self._payoffs[i, j], self._unseen[i, j] = mean, swing / deals
            sizes = (deals - np.arange(GROUPS) + GROUPS - 1) // GROUPS
            by_group[:, i, j], fewest = pairing.groups / np.maximum(sizes, 1), min(fewest, deals)
        self._payoffs -= self._payoffs.T.copy()
        self._by_group = (by_group - by_group.swapaxes(1, 2))[:fewest]
        self._ratings = self._rate()
        self._ranked = sorted(range(count), key=self._rank)

    def best_first(self) -> tuple[Rating, ...]:
        return tuple(self._ratings[bot] for bot in self._ranked)

    def head_to_head(self) -> dict[str, dict[str, Cell]]:
        names, ranked = self._names, self._ranked
        return {names[i]: {names[j]: self._cells[i, j] for j in ranked if j != i} for i in ranked}

    def cycles(self) -> tuple[tuple[str, ...], ...]:
        """For each set of bots that clearly beat each other in turn, a shortest cycle."""
        graphs = scipy.sparse.csgraph
        steps, before = graphs.shortest_path(self._beats, unweighted=True, return_predecessors=True)
        found, seen = [], np.zeros(len(steps), np.bool_)
        for bot in self._ranked:
            around = np.where(self._beats[:, bot], steps[bot], np.inf)
            if not seen[bot] and np.isfinite(around.min()):
                seen |= np.isfinite(steps[bot] + steps[:, bot])
                cycle = [min(self._ranked, key=around.__getitem__)]
                while cycle[0] != bot:
                    cycle.insert(0, before[bot, cycle[0]])
                found.append(tuple(self._names[each] for each in cycle))
        return tuple(found)

    def _rank(self, bot: int) -> tuple[float, ...]:
        rating = self._ratings[bot]
        return -rating.nash_mean, -round(rating.nash_weight, 6), -rating.mean

    def _rate(self) -> list[Rating]:
        payoffs, others = self._payoffs, len(self._names) - 1
        weights = nash.max_entropy_equilibrium(payoffs)
        nash_means = _against(payoffs, weights)
        lows, highs = np.quantile(self._resampled(), [0.025, 0.975], axis=0)
        group_sums = power_sums(self._by_group.sum(axis=2) / others)
        swings = (self._unseen + self._unseen.T).sum(axis=1) / others * len(self._by_group)
        ratings = []
        for bot, name in enumerate(self._names):
            mean, against = float(payoffs[bot].sum() / others), float(nash_means[bot])
            margin = estimate(group_sums[:, bot], swings[bot])[1]
            ends = float(min(lows[bot], against)), float(max(highs[bot], against))
            plain = mean, (mean - margin, mean + margin)
            faults, seconds, decisions = self._conduct[name]
            conduct = int(faults), mean_seconds(seconds, decisions)
            ratings.append(Rating(name, *plain, float(weights[bot]), against, ends, *conduct))
        return ratings

    def _resampled(self) -> list[Floats]:
        """Nash means of tables as they might have come out, each with its own equilibrium.

        A table's error is a random blend of the groups' deviations, scaled as Student's t is.
        """
        generator, groups = np.random.default_rng(0), len(self._by_group)
        deviations = self._by_group - self._by_group.mean(axis=0)
        found = []
        for _ in range(RESAMPLES):
            blend = generator.normal(size=groups) / math.sqrt(groups * (groups - 1))
            unseen = UNSEEN * self._unseen * generator.normal(size=self._unseen.shape)
            error = np.tensordot(blend, deviations, 1) + unseen - unseen.T
            table = self._payoffs + error * math.sqrt(
                (groups - 1) / generator.chisquare(groups - 1)
            )
            found.append(_against(table, nash.any_equilibrium(table)))
        return found


def _against(payoffs: Floats, mix: Floats) -> Floats:
    """Each bot's result against an equilibrium, without the solver's rounding."""
    results = payoffs @ mix
    return np.where(results < -1e-7 * np.abs(payoffs).max(), results, 0.0)
