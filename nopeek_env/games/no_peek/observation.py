"""No Peek's observation layouts, by name."""

import functools
import threading
from collections.abc import Callable

import numpy as np

from nopeek_env.core.dealer import RUN_OUTS
from nopeek_env.core.engine.arrays import Ints, Masks, Observations, Records
from nopeek_env.core.engine.batch_kernel import batched_encoder
from nopeek_env.core.engine.compiled import KERNELS
from nopeek_env.core.errors import one_of
from nopeek_env.core.layout import Field, Layout, Section
from nopeek_env.games.no_peek.engine import card_view, compact_view, feature_view, stakes_view
from nopeek_env.games.no_peek.engine.position import MAX_PLAYERS
from nopeek_env.games.no_peek.rules import Rules

_ENCODE_ONE = KERNELS[card_view.encode_one]


class _Cards(Layout):
    name = "cards"
    sections = (
        Section("First the table", card_view.TABLE_FIELDS),
        Section(
            "Then each seat, clockwise from the observer's", card_view.SEAT_FIELDS, None, "seats."
        ),
    )
    fill: Callable[..., None] = staticmethod(batched_encoder(card_view))

    def fill_one(self, positions: Records, observer: int, row: Observations, mask: Masks) -> None:
        _ENCODE_ONE.unchecked(positions, observer, row, mask)


class _Features(Layout):
    name = "features"
    sections = (
        Section("First the table", feature_view.TABLE_FIELDS),
        Section(
            "Then seven blocks: the observer, the other live players clockwise, and zeros",
            feature_view.SEAT_FIELDS,
            MAX_PLAYERS,
            "seats.",
        ),
        Section(
            "Then two hands: the observer's, and that of the rival with the most equity",
            feature_view.HAND_FIELDS,
            2,
            "hands.",
        ),
    )
    tables_per_thread = 32

    def __init__(self, run_outs: int = RUN_OUTS) -> None:
        self.run_outs = run_outs

    def with_run_outs(self, run_outs: int) -> Layout:
        return _Features(run_outs)

    def fill(self, positions: Records, observers: Ints, rows: Observations, masks: Masks) -> None:
        feature_view.encode_all(positions, observers, rows, masks, self.run_outs, equity_memo())


class _Compact(Layout):
    name = "compact"
    sections = (
        Section("First the table", compact_view.TABLE_FIELDS),
        Section(
            "Then each seat, clockwise from the observer's",
            compact_view.SEAT_FIELDS,
            None,
            "seats.",
        ),
    )
    holds_integers = True
    fill: Callable[..., None] = staticmethod(batched_encoder(compact_view))


class _WithStacks(Layout):
    """A layout, followed by what a stack adds to it."""

    def __init__(self, plain: Layout, num_sizes: int) -> None:
        self._plain, self._num_sizes = plain, num_sizes
        self.name, self.holds_integers = plain.name, plain.holds_integers
        self.tables_per_thread = plain.tables_per_thread
        if isinstance(plain, _Features):
            size: tuple[Field, ...] = stakes_view.SIZE_FIELDS
            added = [
                Section("With a stack, a summary follows", stakes_view.SUMMARY_FIELDS, 1, "stack.")
            ]
        else:
            unit = "chips" if plain.holds_integers else "chip units"
            table, seat, size = stakes_view.exact_fields(unit)
            added = [
                Section("With a stack, more of the table follows", table),
                Section("Then more of each seat", seat, None, "seats."),
            ]
        self.sections = (
            *plain.sections,
            *added,
            Section("Then each bet size", size, num_sizes, "sizes."),
        )

    def fill(self, positions: Records, observers: Ints, rows: Observations, masks: Masks) -> None:
        if not len(positions):
            return
        plain = self._plain
        plain.fill(positions, observers, rows, masks)
        start = plain.size(int(positions[0]["rules"]["num_players"]))
        if isinstance(plain, _Features):
            stakes_view.encode_summary(
                positions, observers, rows, start, plain.run_outs, equity_memo()
            )
        else:
            stakes_view.encode_all_exact(positions, observers, rows, start, plain.holds_integers)

    def with_run_outs(self, run_outs: int) -> Layout:
        return _WithStacks(self._plain.with_run_outs(run_outs), self._num_sizes)

    def __reduce__(self) -> tuple[object, ...]:
        return _WithStacks, (self._plain, self._num_sizes)


LAYOUTS: dict[str, Layout] = {each.name: each for each in (_Cards(), _Features(), _Compact())}
_per_thread = threading.local()


def equity_memo() -> Records:
    """This thread's store of recent estimates. It changes speed, never results."""
    if not hasattr(_per_thread, "memo"):
        _per_thread.memo = np.zeros(1 << 15, feature_view.MEMO)
    memo: Records = _per_thread.memo
    return memo


def find_layout(name: str, rules: Rules | None = None) -> Layout:
    plain = LAYOUTS[one_of("observation", name, LAYOUTS)]
    return _with_stacks(plain, rules.num_sizes) if rules and rules.stack else plain


_with_stacks = functools.cache(_WithStacks)
