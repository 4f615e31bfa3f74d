"""Name the numbers of an observation once, for its encoder, its space and its documentation."""

import abc
import collections
import hashlib
import itertools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from nopeek_env.core.engine.arrays import Ints, Masks, Observations, Records
from nopeek_env.core.engine.threads import in_slices

Bound = float | Callable[[Any], float]  # A number, or how to work it out from the rules.


class Field(NamedTuple):
    name: str
    meaning: str
    size: int = 1
    low: Bound = 0.0
    high: Bound = 1.0


class Section(NamedTuple):
    title: str
    fields: tuple[Field, ...]
    repeats: int | None = 1  # None for once a seat.
    prefix: str = ""  # Of its fields' names once split. A plural adds an axis for the repeats.


def offsets(name: str, fields: tuple[Field, ...]) -> Any:
    """Where each field starts, and their total `size`, as constants for compiled code."""
    starts = itertools.accumulate((field.size for field in fields), initial=0)
    names: Any = [*(field.name for field in fields), "size"]
    block: Any = collections.namedtuple(name, names)  # type: ignore[misc]
    return block(*starts)


def signature(blocks: Iterable[tuple[Field, ...]]) -> str:
    """Changes with the fields, so that weights can tell which layout they were made for."""
    shape = [[(field.name, field.size) for field in fields] for fields in blocks]
    return hashlib.sha256(repr(shape).encode()).hexdigest()[:12]


class Layout(abc.ABC):
    name: str
    sections: tuple[Section, ...]
    tables_per_thread = 1024  # Fewer are not worth waking a thread for.
    holds_integers = False

    @abc.abstractmethod
    def fill(
        self, positions: Records, observers: Ints, rows: Observations, masks: Masks
    ) -> None: ...

    def fill_one(self, positions: Records, observer: int, row: Observations, mask: Masks) -> None:
        """`fill`, for a lone table."""
        self.fill(positions, np.array([observer]), row[None], mask[None])

    def with_run_outs(self, run_outs: int) -> "Layout":
        """The same fields, with any equities estimated from this many run-outs."""
        return self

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

    def split(self, rows: Any, num_players: int) -> dict[str, Any]:
        """Views of each field. It only slices and reshapes, which any array library can."""
        fields, start = {}, 0
        for section in self.sections:
            size, repeats = (
                sum(each.size for each in section.fields),
                section.repeats or num_players,
            )
            block = rows[..., start : start + size * repeats]
            if section.prefix.endswith("s."):
                block = block.reshape((*block.shape[:-1], repeats, size))
            start, at = start + size * repeats, 0
            for name, _, width, *_ in section.fields:
                fields[section.prefix + name] = (
                    block[..., at : at + width] if width > 1 else block[..., at]
                )
                at += width
        return fields

    def places_among(self, num_players: int, seats: int) -> Ints:
        """Where the numbers for a smaller table go, in a row with room for more seats."""
        places: list[int] = []
        start = 0
        for section in self.sections:
            block = sum(field.size for field in section.fields)
            places += range(start, start + block * (section.repeats or num_players))
            start += block * (section.repeats or seats)
        return np.array(places)

    def dtype(self, rules: Any) -> Any:
        """Integers take 16 bits, unless the rules allow more chips or points than that holds."""
        if not self.holds_integers:
            return np.float32
        return np.int16 if self._bounds(rules).max() < 2**15 else np.int32

    def space(self, rules: Any) -> spaces.Box:
        low, high = self._bounds(rules).astype(self.dtype(rules))
        return spaces.Box(low, high, dtype=self.dtype(rules))

    def blank(self, count: int, rules: Any) -> tuple[Observations, Masks]:
        """Room for this many observations and action masks."""
        rows = np.empty((count, self.size(rules.num_players)), self.dtype(rules))
        return rows, np.empty((count, rules.num_actions), np.int8)

    def encode(
        self,
        positions: Records,
        observers: Ints,
        rules: Any,
        threads: int = 1,
        out: tuple[Observations, Masks] | None = None,
    ) -> tuple[Observations, Masks]:
        """Observations and action masks, a row for each position."""
        rows, masks = out or self.blank(len(positions), rules)
        in_slices(self.fill, (positions, observers, rows, masks), threads, self.tables_per_thread)
        return rows, masks

    @property
    def signature(self) -> str:
        return signature(section.fields for section in self.sections)

    def _bounds(self, rules: Any) -> Any:
        """The lowest value of each number, and then the highest."""
        fields = self.fields(rules.num_players)
        bounds = [
            [bound(rules) if callable(bound) else bound for bound in (field.low, field.high)]
            for field in fields
        ]
        return np.repeat(bounds, [field.size for field in fields], axis=0).T
