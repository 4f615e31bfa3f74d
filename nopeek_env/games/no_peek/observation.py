"""No Peek's observation layouts, by name."""

import threading

import numpy as np

from nopeek_env.core.arrays import Ints, Masks, Observations, Records
from nopeek_env.core.errors import one_of
from nopeek_env.core.layout import Layout as Layout
from nopeek_env.core.layout import Section
from nopeek_env.games.no_peek.engine import card_view, compact_view, feature_view
from nopeek_env.games.no_peek.engine.equity import RUN_OUTS
from nopeek_env.games.no_peek.engine.position import MAX_PLAYERS
from nopeek_env.games.no_peek.rules import Rules


class _Cards(Layout):
    name = "cards"
    sections = (
        Section("First the table", card_view.TABLE_FIELDS),
        Section("Then each seat, clockwise from the observer's", card_view.SEAT_FIELDS, None),
    )

    def fill(self, positions: Records, observers: Ints, rows: Observations, masks: Masks) -> None:
        card_view.encode_all(positions, observers, rows, masks)

    def fill_one(self, positions: Records, observer: int, row: Observations, mask: Masks) -> None:
        card_view.encode_one(positions, observer, row, mask)


class _Features(Layout):
    name = "features"
    sections = (
        Section("First the table", feature_view.TABLE_FIELDS),
        Section(
            "Then seven blocks: the observer, the other live players clockwise, and zeros",
            feature_view.SEAT_FIELDS,
            MAX_PLAYERS,
        ),
        Section(
            "Then two hands: the observer's, and that of the rival with the most equity",
            feature_view.HAND_FIELDS,
            2,
        ),
    )
    tables_per_thread = 32

    def __init__(self, run_outs: int = RUN_OUTS) -> None:
        self._run_outs = run_outs

    def with_run_outs(self, run_outs: int) -> Layout:
        return _Features(run_outs)

    def fill(self, positions: Records, observers: Ints, rows: Observations, masks: Masks) -> None:
        feature_view.encode_all(positions, observers, rows, masks, self._run_outs, equity_memo())


class _Compact(Layout):
    name = "compact"
    sections = (
        Section("First the table", compact_view.TABLE_FIELDS),
        Section("Then each seat, clockwise from the observer's", compact_view.SEAT_FIELDS, None),
    )
    holds_integers = True

    def fill(self, positions: Records, observers: Ints, rows: Observations, masks: Masks) -> None:
        compact_view.encode_all(positions, observers, rows, masks)


LAYOUTS: dict[str, Layout] = {each.name: each for each in (_Cards(), _Features(), _Compact())}
_per_thread = threading.local()


def equity_memo() -> Records:
    """This thread's store of recent estimates. It changes speed, never results."""
    if not hasattr(_per_thread, "memo"):
        _per_thread.memo = np.zeros(1 << 15, feature_view.MEMO)
    memo: Records = _per_thread.memo
    return memo


def find_layout(name: str, rules: Rules | None = None) -> Layout:
    return LAYOUTS[one_of("observation", name, LAYOUTS)]
