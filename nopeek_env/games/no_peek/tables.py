"""Many public positions at once, for bots that decide and search in batches."""

import numpy as np

from nopeek_env.core.actions import check_integers
from nopeek_env.core.cards import NUM_CARDS
from nopeek_env.core.dealer import RUN_OUTS
from nopeek_env.core.engine.arrays import Flags, Floats, Ints
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.core.tables import BaseTables, bits_of
from nopeek_env.games.no_peek.engine import ranking, stepping
from nopeek_env.games.no_peek.evaluation import estimate_equity
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.table import Table


class Tables(BaseTables[Rules, Table]):
    """The batch form of `Table`: each property is a fresh array with a row for each table.

    Where `Table` has None for a seat, this has -1.
    """

    _table = Table

    @property
    def leader(self) -> Ints:
        return self._column("leader")

    @property
    def pot(self) -> Ints:
        return self._column("pot")

    @property
    def to_call(self) -> Ints:
        prices = np.empty(len(self), np.int64)
        stepping.prices(self._positions, prices)
        return prices

    @property
    def costs(self) -> Ints:
        """By action: the chips that it puts in; 0 unless it is legal."""
        chips = np.empty((len(self), self.rules.num_actions), np.int64)
        stepping.costs(self._positions, chips)
        return chips

    @property
    def winnable(self) -> Ints:
        """The chips now in the pot that the seat to act can win by staying in."""
        chips = np.empty(len(self), np.int64)
        stepping.winnable(self._positions, chips)
        return chips

    @property
    def behind(self) -> Ints | Floats:
        """The whole chips that each seat has not put in; infinite without a stack."""
        if not self.rules.stack:
            return np.full((len(self), self.rules.num_players), np.inf)
        return self._by_seat("stacks") - self.committed

    @property
    def live(self) -> Flags:
        return bits_of(self._positions["live"], self.rules.num_players)

    @property
    def showing(self) -> Flags:
        """By seat and card, at 13 × suit + rank: whether the seat has turned it."""
        cards = bits_of(self._by_seat("showing").ravel(), NUM_CARDS)
        return cards.reshape(len(self), self.rules.num_players, NUM_CARDS)

    @property
    def committed(self) -> Ints:
        return self._by_seat("committed")

    @property
    def cards_left(self) -> Ints:
        return self._by_seat("cards_left")

    @property
    def strengths(self) -> Ints:
        """`hand_strength` of each seat's showing cards."""
        return self._by_seat("strength")

    @property
    def categories(self) -> Ints:
        """From 0 for a high card, or no card, through 1 for a pair, to 9 for five of a kind."""
        return self.strengths >> ranking.CATEGORY_SHIFT

    def equity(self, run_outs: int = RUN_OUTS, seed: int | None = 0) -> Floats:
        """Each seat's equity: exact where `run_outs` deals cover every case, else sampled."""
        return self.estimate_equity(run_outs, streams(seed, Purpose.EQUITY, len(self)))[0]

    def estimate_equity(self, run_outs: int, seeds: Ints) -> tuple[Floats, Flags]:
        """`equity` from a well-mixed 63-bit seed for each table, and where it is exact."""
        seeds = check_integers(seeds, len(self), 2**63, "seed")
        players = self.rules.num_players
        return estimate_equity(self._positions, players, run_outs, seeds, self.threads)
