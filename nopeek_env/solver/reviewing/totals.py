"""Add up the costs of decisions for each player, in memory that does not grow with the hands."""

import collections
import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np

from nopeek_env.arena.statistics import estimate, power_sums
from nopeek_env.core.engine.arrays import Floats, Ints
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.history.hand import Hand
from nopeek_env.solver.reviewing.decisions import KINDS, STAGES, Decision, Priced, price
from nopeek_env.solver.reviewing.mistakes import shortlist
from nopeek_env.solver.reviewing.play_outs import Choice, PlayOuts
from nopeek_env.solver.values.network import ValueNetwork

_MOST_SPOT_CHECKS, _SPOT_CHECKS_PER_HAND = 2000, 6


@dataclasses.dataclass(frozen=True)
class PlayerReview:
    """All are chips a hand. `by_kind` and `by_stage` each add up to `lost_per_hand`.

    `luck` is the part of `result` that no decision made, the player's or anyone else's. `earned`
    is the rest, and is the figure that a match measures.
    """

    name: str
    hands: int  # A name that fills several seats counts once for each.
    lost_per_hand: float
    ci95: tuple[float, float] | None  # None after a single hand.
    earned: float
    earned_ci95: tuple[float, float] | None
    luck: float
    result: float
    by_kind: dict[str, float]
    by_stage: dict[str, float]
    decisions: int
    exact_decisions: int  # The rest are the value network's estimates.


@dataclasses.dataclass(frozen=True)
class SpotCheck:
    """The estimated part of the losses, by the network and by play-outs of a random sample.

    Both are chips a hand, for the review's `player`, or else on average over all players.
    """

    estimated: float
    played_out: float
    ci95: tuple[float, float]
    play_outs: int


class Totals:
    """Everybody's figures, and the suspected mistakes of `player`, or of all."""

    def __init__(self, network: ValueNetwork, player: str | None, places: int, seed: int) -> None:
        self._network, self._player, self._places = network, player, places
        self.hands = self._ante = 0
        self.rules: Rules | None = None
        self.suspects: list[Decision] = []
        self.untrained: dict[str, None] = {}
        self.row_of: dict[str, int] = {}
        # By row: the sums of `add`'s figures, and power sums of what was lost and earned in a hand.
        self._totals = np.zeros((0, 5 + len(KINDS) + len(STAGES)))
        self._power_sums = np.zeros((0, 2, 5))
        # The player's estimated losses: how many, their sum, and some drawn at random with costs.
        self._guesses, self._guessed = 0, 0.0
        self._drawn: dict[int, tuple[Choice, float]] = {}
        self._generator = np.random.default_rng(streams(seed, Purpose.SEARCH, 1))

    def add(self, hands: Sequence[Hand], numbers: Sequence[int]) -> None:
        rules, results = hands[0].rules, np.array([hand.results for hand in hands], np.float64)
        self.rules = rules if not self.hands or rules == self.rules else None
        self.hands, self._ante = self.hands + len(hands), max(self._ante, rules.ante)
        earned, counts = np.zeros_like(results), np.zeros((*results.shape, 2))
        kinds, stages = (np.zeros((*results.shape, len(each))) for each in (KINDS, STAGES))
        if priced := price(hands, self._network):
            costs, mover = priced.costs, (priced.hand, priced.tables.to_act)
            np.add.at(earned, priced.hand, priced.changes)
            np.add.at(counts, mover, np.column_stack([np.ones(len(costs)), priced.exact]))
            np.add.at(kinds, (*mover, priced.kinds(priced.best)), costs)
            np.add.at(stages, (*mover, priced.stages), costs)
            suspects = self.suspects + priced.suspects(hands, numbers, self._player)
            self.suspects = shortlist(suspects, self._places)
            is_guess = (costs > 0) & ~priced.exact & priced.made_by(self._player, hands)
            self._draw(priced, np.flatnonzero(is_guess))
            if not priced.exact.all():
                self.untrained |= dict.fromkeys(self._network.untrained_rules(rules))

        rows = self._rows(hands)
        figures = np.dstack([np.ones_like(earned), earned, results, counts, kinds, stages])
        np.add.at(self._totals, rows, figures)
        # A hand is one sample, however many of its seats the name fills.
        same_name = rows[:, :, None] == rows[:, None, :]
        is_first = same_name.argmax(axis=2) == np.arange(rules.num_players)
        samples = same_name @ np.dstack([kinds.sum(axis=2), earned])
        samples /= same_name.sum(axis=2, keepdims=True)
        powers = power_sums(samples[is_first][None])
        np.add.at(self._power_sums, rows[is_first], np.moveaxis(powers, 0, -1))

    def _rows(self, hands: Sequence[Hand]) -> Ints:
        """By hand and seat, with room made for any new name."""
        row_of = self.row_of
        rows = [[row_of.setdefault(name, len(row_of)) for name in hand.players] for hand in hands]
        if len(row_of) > len(self._totals):
            self._totals = np.pad(self._totals, ((0, len(row_of)), (0, 0)))
            self._power_sums = np.pad(self._power_sums, ((0, len(row_of)), (0, 0), (0, 0)))
        return np.array(rows)

    def _draw(self, priced: Priced, rows: Ints) -> None:
        """Each place in `_drawn` stays a uniform draw from all the guesses so far."""
        if not len(rows):
            return
        costs = priced.costs
        self._guesses += len(rows)
        self._guessed += float(costs[rows].sum())
        draws = self._generator.integers(self._guesses, size=_MOST_SPOT_CHECKS)
        for place in np.flatnonzero(draws < len(rows)).tolist():
            row = int(rows[draws[place]])
            choice = Choice(priced.tables[row], int(priced.played[row]), int(priced.best[row]))
            self._drawn[place] = choice, float(costs[row])

    def spot_check(self, play_outs: PlayOuts) -> SpotCheck | None:
        if not self._guesses:
            return None
        drawn = list(self._drawn.values())[: _SPOT_CHECKS_PER_HAND * self.hands]
        counts, guessed = collections.Counter(choice for choice, _ in drawn), dict(drawn)
        found = play_outs.costs(counts, "checking the totals")
        errors = np.concatenate([costs - guessed[choice] for choice, costs in found.items()])
        error, margin = estimate(power_sums(errors), swing=self._ante)
        own = slice(None) if self._player is None else self.row_of[self._player]
        hands = float(self._totals[own, 0].sum())
        estimated, per_hand = self._guessed / hands, self._guesses / hands
        mean, margin = estimated + per_hand * error, per_hand * margin
        return SpotCheck(estimated, mean, (mean - margin, mean + margin), len(errors))

    def players(self) -> Iterator[PlayerReview]:
        for name, totals, sums in zip(self.row_of, self._totals, self._power_sums, strict=False):
            hands, _, _, decisions, exact, *_ = totals.tolist()
            _, earned, result, _, _, *split = (totals / hands).tolist()
            lost = sum(split[: len(KINDS)])
            ci95 = self._interval(lost, sums[0])
            yield PlayerReview(
                name=name,
                hands=int(hands),
                lost_per_hand=lost,
                ci95=ci95 and (max(0.0, ci95[0]), ci95[1]),
                earned=earned,
                earned_ci95=self._interval(earned, sums[1]),
                luck=result - earned,
                result=result,
                by_kind=dict(zip(KINDS, split[: len(KINDS)], strict=True)),
                by_stage=dict(zip(STAGES, split[len(KINDS) :], strict=True)),
                decisions=int(decisions),
                exact_decisions=int(exact),
            )

    def _interval(self, mean: float, sums: Floats) -> tuple[float, float] | None:
        if sums[0] < 2:
            return None
        margin = estimate(sums, swing=self._ante)[1]
        return mean - margin, mean + margin
