"""Name the numbers of an observation once, for its encoder, its space and its documentation."""

import collections
import hashlib
import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple


class Field(NamedTuple):
    name: str
    meaning: str
    size: int = 1
    low: float = 0.0
    high: float | None = 1.0  # None for chips, whose bound depends on the rules.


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
