"""Sets of cards, ranks, seats and actions are bit masks. These work in compiled code only."""

from collections.abc import Callable

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from nopeek_env.core.engine.arrays import Record
from nopeek_env.core.engine.compiled import inlined


def _instruction(emit: Callable[[ir.IRBuilder, ir.Value], ir.Value]) -> Callable[[int], int]:
    def define(context: object, mask: object) -> object:
        return types.int64(types.int64), lambda _, builder, __, args: emit(builder, args[0])

    operation: Callable[[int], int] = intrinsic(define)
    return operation


count_bits = _instruction(lambda builder, mask: builder.ctpop(mask))
lowest_bit = _instruction(lambda builder, mask: builder.cttz(mask, cgutils.false_bit))


@inlined
def has_bit(mask: int, bit: int) -> bool:
    return (mask >> bit) & 1 != 0


@inlined
def next_bit(mask: int, after: int) -> int:
    """The first set bit above `after`, wrapping round: for seats, the next one clockwise."""
    above = mask >> (after + 1) << (after + 1)
    return lowest_bit(above if above else mask)


@inlined
def nth_bit(mask: int, skipped: int) -> int:
    """The set bit that has this many below it."""
    bit = 0
    for width in (32, 16, 8, 4, 2, 1):
        below = count_bits(mask >> bit & ((1 << width) - 1))
        beyond = skipped >= below
        skipped -= below * beyond
        bit += width * beyond
    return bit


@inlined
def every_seat(position: Record) -> range:
    """The mask tells LLVM how short a loop this is, so that it is unrolled and not vectorised."""
    return range(position.rules.num_players & 7)


# By players, observer and seat + 1.
_SEAT_FROM = np.fromfunction(
    lambda players, observer, seat: ((seat - 1 - observer) % players.clip(1) + 1) * (seat > 0),
    (8, 8, 8),
    dtype=np.int8,
).astype(np.uint8)


@inlined
def seat_from(observer: int, seat: int, players: int) -> int:
    """1 for the observer's own seat, 2 for the next clockwise and so on; 0 for NOBODY."""
    # The masks spare each index a test for being negative.
    return _SEAT_FROM[players & 7, observer & 7, (seat + 1) & 7]
