"""Price every decision of some finished hands against the best action there."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nopeek_env.core.engine.arrays import Flags, Floats, Ints
from nopeek_env.core.errors import whole_number
from nopeek_env.games.no_peek.engine.position import CALL, CHECK, FOLD
from nopeek_env.games.no_peek.table import Table
from nopeek_env.games.no_peek.tables import Tables
from nopeek_env.history.hand import Hand
from nopeek_env.history.steps import steps_of
from nopeek_env.solver.exact.solving import best_actions
from nopeek_env.solver.values.network import shared_network

KINDS = (
    "folds too much",
    "calls too much",
    "misses bets",
    "misses raises",
    "bets too much",
    "raises too much",
    "wrong bet size",
)
STAGES = ("early", "middle", "late")  # Thirds of the live players' cards.

_ROUNDING = 1e-9
_ESTIMATE_ERROR = 0.025  # In bets. An estimated cost below this may be no mistake at all.


@dataclasses.dataclass(frozen=True)
class Decision:
    """At `table`, `seat` chose `played` over `best`, which `cost` it chips on average."""

    hand: int  # Counted from 1.
    players: tuple[str, ...]
    seat: int
    table: Table
    played: int
    best: int
    cost: float
    exact: bool  # Whether the cost is the solver's, or the value network's estimate.
    kind: str


class Priced(NamedTuple):
    """Decisions, as a row each."""

    tables: Tables
    hand: Ints  # An index into the hands that were priced.
    played: Ints
    best: Ints
    changes: Floats  # [decision, seat]: what playing so, and not the best, did to each value.
    exact: Flags

    @property
    def costs(self) -> Floats:
        costs = -self.changes[np.arange(len(self.hand)), self.tables.to_act]
        return np.where(costs > _ROUNDING, costs, 0.0)

    @property
    def kinds(self) -> Ints:
        """Indices into KINDS. Each means nothing where the cost is 0."""
        wagered, should_wager = ~np.isin([self.played, self.best], [CHECK, CALL, FOLD])
        facing_bet = self.tables.to_call > 0
        cases = [self.played == FOLD, wagered & should_wager, wagered, should_wager]
        return np.select(cases, [0, 6, 4 + facing_bet, 2 + facing_bet], 1)

    @property
    def stages(self) -> Ints:
        """Indices into STAGES."""
        tables = self.tables
        face_down = (tables.cards_left * tables.live).sum(axis=1)
        dealt = tables.rules.cards_per_player * tables.live.sum(axis=1)
        stages: Ints = len(STAGES) * (dealt - face_down) // dealt
        return stages.clip(0, len(STAGES) - 1)

    def mistakes(self, rows: Ints, hands: Sequence[Hand], numbers: Sequence[int]) -> list[Decision]:
        """Those of these rows that cost more than the values could be out by."""
        costs, kinds, seats = self.costs, self.kinds, self.tables.to_act
        least = np.where(self.exact, 0, _ESTIMATE_ERROR * self.tables.rules.bet_sizes[-1])
        return [
            Decision(
                hand=numbers[self.hand[row]],
                players=hands[self.hand[row]].players,
                seat=int(seats[row]),
                table=self.tables[row],
                played=int(self.played[row]),
                best=int(self.best[row]),
                cost=float(costs[row]),
                exact=bool(self.exact[row]),
                kind=KINDS[kinds[row]],
            )
            for row in rows[costs[rows] > least[rows]].tolist()
        ]


def price(hands: Sequence[Hand], seat: int | None = None) -> Priced | None:
    """The decisions of hands that share their rules, or of one seat in them, if any."""
    moves = [
        (step.before, index, step.action)
        for index, hand in enumerate(hands)
        for step in steps_of(hand)
        if step.action is not None and seat in (None, step.seat)
    ]
    if not moves:
        return None
    before, hand, played = zip(*moves, strict=True)
    tables, rows = Tables.of(before), np.arange(len(moves))
    outcomes = shared_network().outcomes(tables)
    best = best_actions(outcomes.for_seats(tables.to_act))
    changes = outcomes.values[rows, played] - outcomes.values[rows, best]
    return Priced(tables, np.array(hand), np.array(played), best, changes, outcomes.exact)


def mistakes_in(hand: Hand, seat: int) -> list[Decision]:
    """A seat's mistakes in one finished hand, in the order that it made them."""
    priced = price([hand], whole_number("seat", seat, 0, hand.rules.num_players - 1))
    return priced.mistakes(np.arange(len(priced.hand)), [hand], [1]) if priced else []
