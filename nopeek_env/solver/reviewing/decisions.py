"""Price every decision of some finished hands against the best action there."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nopeek_env.core.engine.arrays import Flags, Floats, Ints
from nopeek_env.games.no_peek.engine.position import CALL, CHECK, FOLD
from nopeek_env.games.no_peek.table import Table
from nopeek_env.games.no_peek.tables import Tables
from nopeek_env.history.hand import Hand
from nopeek_env.history.steps import steps_of
from nopeek_env.solver.exact.solving import best_actions
from nopeek_env.solver.reports import equity_to_act
from nopeek_env.solver.values.network import ValueNetwork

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
_ESTIMATE_ERROR = 0.025  # In bets. An estimated cost below this is not worth playing out.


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
    exact: bool  # Whether the cost is the solver's, or a mean over play-outs.
    kind: str
    ci95: tuple[float, float]  # Both ends are the cost, if that is exact.
    play_outs: int

    @property
    def equity(self) -> float:
        return equity_to_act(self.table)


class Priced(NamedTuple):
    """Decisions, as a row each, with the values of the solver or else of the network."""

    tables: Tables
    hand: Ints  # An index into the hands that were priced.
    played: Ints
    best: Ints
    gains: Floats  # [decision, action]: what the mover would have won over the action played.
    changes: Floats  # [decision, seat]: what playing so, and not the best, did to each value.
    exact: Flags

    @property
    def costs(self) -> Floats:
        costs = self.gains[np.arange(len(self.hand)), self.best]
        return np.where(costs > _ROUNDING, costs, 0.0)

    def kinds(self, better: Ints) -> Ints:
        """Indices into KINDS, given an action for each row that beats the one played."""
        wagered, should_wager = ~np.isin([self.played, better], [CHECK, CALL, FOLD])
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

    def suspects(
        self, hands: Sequence[Hand], numbers: Sequence[int], player: str | None = None
    ) -> list[Decision]:
        """Exact mistakes, and the network's guesses, which are yet to be played out.

        The network may be wrong about which action is best, so its second choice is a suspect too.
        """
        rows, seats, suspects = np.arange(len(self.hand)), self.tables.to_act, []
        wanted = self.made_by(player, hands)
        least = np.where(self.exact, _ROUNDING, _ESTIMATE_ERROR * self.tables.rules.bet_sizes[-1])
        gains = np.nan_to_num(self.gains)
        others = gains * ~self.exact[:, None]
        others[rows, self.best] = 0
        for better, worth in (self.best, gains), (others.argmax(axis=1), others):
            costs, kinds = worth[rows, better], self.kinds(better)
            suspects += [
                Decision(
                    hand=numbers[self.hand[row]],
                    players=hands[self.hand[row]].players,
                    seat=int(seats[row]),
                    table=self.tables[row],
                    played=int(self.played[row]),
                    best=int(better[row]),
                    cost=(cost := float(costs[row])),
                    exact=bool(self.exact[row]),
                    kind=KINDS[kinds[row]],
                    ci95=(cost, cost),
                    play_outs=0,
                )
                for row in rows[(costs > least) & wanted].tolist()
            ]
        return suspects

    def made_by(self, player: str | None, hands: Sequence[Hand]) -> Flags:
        """None stands for everybody."""
        named = np.array([[player in (None, name) for name in hand.players] for hand in hands])
        made: Flags = named[self.hand, self.tables.to_act]
        return made


def price(hands: Sequence[Hand], network: ValueNetwork, seat: int | None = None) -> Priced | None:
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
    outcomes = network.outcomes(tables)
    own = outcomes.for_seats(tables.to_act)
    best, gains = best_actions(own), own - own[rows, played][:, None]
    changes = outcomes.values[rows, played] - outcomes.values[rows, best]
    return Priced(tables, np.array(hand), np.array(played), best, gains, changes, outcomes.exact)
