"""Many public positions at once, for bots that decide in batches."""

import functools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from nopeek_env.core.arrays import Flags, Float32s, Floats, Ints, Masks, Records
from nopeek_env.core.errors import InputError, whole_number
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.core.threads import MAX_THREADS, in_slices
from nopeek_env.games.no_peek.engine import equity, ranking, stepping
from nopeek_env.games.no_peek.engine.position import POSITION, RULES, UP_CARD
from nopeek_env.games.no_peek.observation import Layout, find_layout
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.rules_record import unpack_rules

if TYPE_CHECKING:
    from nopeek_env.games.no_peek.table import Table

MAX_RUN_OUTS = 1_000_000_000
_RUN_OUTS_PER_THREAD = 8192


class Tables:
    """The batch form of `Table`: each property is an array with a row for each table.

    Where `Table` has None for a seat, this has -1.
    """

    def __init__(self, positions: Records, threads: int = 1) -> None:
        """Internal: use `Tables.of`. `positions` must be nobody else's array."""
        self._positions = positions
        self._threads = threads

    @classmethod
    def of(cls, tables: Iterable["Table"], threads: int = 1) -> "Tables":
        """Batch some tables that share their rules. `threads` share the work of equity."""
        data = [table._data for table in tables]
        if len({each[: RULES.itemsize] for each in data}) != 1:
            raise InputError("a batch needs at least one table, and the same rules at each")
        threads = whole_number("threads", threads, 1, MAX_THREADS)
        return cls(np.frombuffer(bytearray().join(data), POSITION), threads)

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: int) -> "Table":
        from nopeek_env.games.no_peek.table import Table

        return Table(self._positions[index].tobytes())

    def __iter__(self) -> Iterator["Table"]:
        return (self[index] for index in range(len(self)))

    @functools.cached_property
    def rules(self) -> Rules:
        # Training may mix table sizes, and the largest has room for the rest.
        largest = self._positions["rules"]["num_players"].argmax()
        return unpack_rules(self._positions["rules"][largest].tobytes())

    @property
    def to_act(self) -> Ints:
        return self._positions["to_act"].astype(np.int64)

    @property
    def leader(self) -> Ints:
        return self._positions["leader"].astype(np.int64)

    @property
    def pot(self) -> Ints:
        return self._positions["pot"].astype(np.int64)

    @property
    def to_call(self) -> Ints:
        return self._choices[1].copy()

    @property
    def action_mask(self) -> Masks:
        return self._choices[0].copy()

    @property
    def live(self) -> Flags:
        seats = np.arange(self.rules.num_players)
        live: Flags = (self._positions["live"][:, None] >> seats) & 1 == 1
        return live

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

    def equity(self, run_outs: int = equity.RUN_OUTS, seed: int | None = 0) -> Floats:
        """Each seat's equity: exact where `run_outs` deals cover every case, else sampled."""
        if (self._positions["phase"] == UP_CARD).any():
            raise InputError("equity is not defined until the up-card is turned")
        return self._estimate(run_outs, streams(seed, Purpose.EQUITY, len(self)))[0]

    def observe(self, observation: str = "cards") -> Float32s:
        """What an environment would show the seat to act."""
        return self._observe(find_layout(observation))

    def records(self) -> Records:
        """A copy of the positions, for the compiled engine."""
        return self._positions.copy()

    def _observe(self, layout: Layout) -> Float32s:
        observers = np.maximum(self.to_act, 0)
        return layout.encode(self._positions, observers, self.rules, self._threads)[0]

    def _estimate(self, run_outs: int, seeds: Ints) -> tuple[Floats, Flags]:
        run_outs = whole_number("run_outs", run_outs, 1, MAX_RUN_OUTS)
        shares = np.empty((len(self), self.rules.num_players))
        exact = np.empty(len(self), np.bool_)
        in_slices(
            lambda part: equity.estimate_all(
                self._positions[part], run_outs, seeds[part], shares[part], exact[part]
            ),
            len(self),
            self._threads,
            max(1, _RUN_OUTS_PER_THREAD // run_outs),
        )
        return shares, exact

    def _by_seat(self, field: str) -> Ints:
        return self._positions[field][:, : self.rules.num_players].astype(np.int64)

    @functools.cached_property
    def _choices(self) -> tuple[Masks, Ints]:
        masks = np.empty((len(self), self.rules.num_actions), np.int8)
        prices = np.empty(len(self), np.int64)
        stepping.choices(self._positions, masks, prices)
        return masks, prices
