"""The observation layouts, by name. Each yields its encoder, its space and its documentation."""

import abc
import functools
import threading
from typing import Any, NamedTuple, Protocol

import numpy as np
from gymnasium import spaces

from nopeek_env.core.arrays import Float32s, Ints, Masks, Records
from nopeek_env.core.errors import one_of
from nopeek_env.core.layout import Field, signature
from nopeek_env.core.threads import in_slices
from nopeek_env.games.no_peek.engine import card_view, feature_view
from nopeek_env.games.no_peek.engine.equity import RUN_OUTS
from nopeek_env.games.no_peek.engine.position import MAX_PLAYERS
from nopeek_env.games.no_peek.rules_record import chip_unit


class TableShape(Protocol):
    """What an observation and a mask need from either game's rules."""

    @property
    def num_players(self) -> int: ...

    @property
    def num_actions(self) -> int: ...


class Section(NamedTuple):
    title: str
    fields: tuple[Field, ...]
    repeats: int | None = 1  # None for once a seat.


class Layout(abc.ABC):
    name: str
    sections: tuple[Section, ...]
    tables_per_thread: int  # Fewer are not worth waking a thread for.

    @abc.abstractmethod
    def fill(self, positions: Records, observers: Ints, rows: Float32s, masks: Masks) -> None: ...

    def fill_one(self, positions: Records, observer: int, row: Float32s, mask: Masks) -> None:
        """`fill`, for a lone table."""
        self.fill(positions, np.array([observer]), row[None], mask[None])

    def fields(self, num_players: int) -> list[Field]:
        return [
            field
            for section in self.sections
            for field in section.fields * (section.repeats or num_players)
        ]

    def size(self, num_players: int) -> int:
        return sum(
            (section.repeats or num_players) * sum(field.size for field in section.fields)
            for section in self.sections
        )

    def space(self, rules: Any) -> spaces.Box:
        # Every betting round follows at least one new card.
        most_wagered = len(rules.deck) * (rules.max_raises + 1) * rules.bet_sizes[-1]
        most_chips = rules.num_players * (rules.ante + most_wagered) / chip_unit(rules)
        return self.box(rules.num_players, most_chips)

    def box(self, num_players: int, most_chips: float = 0.0) -> spaces.Box:
        fields = self.fields(num_players)
        sizes = [field.size for field in fields]
        low = np.repeat([field.low for field in fields], sizes)
        high = np.repeat([field.high or most_chips for field in fields], sizes)
        return spaces.Box(low.astype(np.float32), high.astype(np.float32), dtype=np.float32)

    def encode(
        self, positions: Records, observers: Ints, rules: TableShape, threads: int = 1
    ) -> tuple[Float32s, Masks]:
        """Fresh observations and action masks, a row for each position."""
        rows = np.empty((len(positions), self.size(rules.num_players)), np.float32)
        masks = np.empty((len(positions), rules.num_actions), np.int8)
        in_slices(
            lambda part: self.fill(positions[part], observers[part], rows[part], masks[part]),
            len(positions),
            threads,
            self.tables_per_thread,
        )
        return rows, masks

    @property
    def signature(self) -> str:
        return signature(section.fields for section in self.sections)

    def markdown(self) -> str:
        lines = []
        for section in self.sections:
            lines += [f"{section.title}:", "", "| field | size | meaning |", "|---|---|---|"]
            lines += [
                f"| `{each.name}` | {each.size} | {each.meaning} |" for each in section.fields
            ]
            lines.append("")
        return "\n".join(lines)


class _Cards(Layout):
    name = "cards"
    sections = (
        Section("First the table", card_view.TABLE_FIELDS),
        Section("Then each seat, clockwise from the observer's", card_view.SEAT_FIELDS, None),
    )
    tables_per_thread = 1024

    def fill(self, positions: Records, observers: Ints, rows: Float32s, masks: Masks) -> None:
        card_view.encode_all(positions, observers, rows, masks)

    def fill_one(self, positions: Records, observer: int, row: Float32s, mask: Masks) -> None:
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

    def fill(self, positions: Records, observers: Ints, rows: Float32s, masks: Masks) -> None:
        feature_view.encode_all(positions, observers, rows, masks, self._run_outs, equity_memo())


LAYOUTS: dict[str, Layout] = {layout.name: layout for layout in (_Cards(), _Features())}
_per_thread = threading.local()


def equity_memo() -> Records:
    """This thread's store of recent estimates. It changes speed, never results."""
    if not hasattr(_per_thread, "memo"):
        _per_thread.memo = np.zeros(1 << 15, feature_view.MEMO)
    memo: Records = _per_thread.memo
    return memo


def find_layout(name: str) -> Layout:
    return LAYOUTS[one_of("observation", name, LAYOUTS)]


@functools.lru_cache(maxsize=8)
def sharpened(layout: Layout, run_outs: int) -> Layout:
    """The same fields, with any equities estimated from this many run-outs."""
    return _Features(run_outs) if isinstance(layout, _Features) else layout
