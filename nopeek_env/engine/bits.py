"""Sets of cards, ranks, seats and actions are bit masks. These work in compiled code only."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from nopeek_env.engine.cards import NUM_CARDS
from nopeek_env.engine.compiled import inlined


def _instruction(emit: Callable[[Any, Any], Any]) -> Callable[[int], int]:
    def define(context: Any, mask: Any) -> Any:
        return types.int64(types.int64), lambda _, builder, __, args: emit(builder, args[0])

    operation: Callable[[int], int] = intrinsic(define)
    return operation


count_bits = _instruction(lambda builder, mask: builder.ctpop(mask))
lowest_bit = _instruction(lambda builder, mask: builder.cttz(mask, cgutils.false_bit))


def _emit_top_rank(builder: Any, ranks: Any) -> Any:
    # A float's exponent is its top bit, and conversions vectorise on every processor.
    narrow, single = ir.IntType(32), ir.FloatType()
    bits = builder.bitcast(builder.sitofp(builder.trunc(ranks, narrow), single), narrow)
    power = builder.bitcast(builder.and_(bits, narrow(0x7F800000)), single)
    return builder.zext(builder.fptosi(power, narrow), ranks.type)


top_rank = _instruction(_emit_top_rank)  # The mask of the highest rank alone, or 0.


def _define_write_cards(context: Any, row: Any, at: Any, cards: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flags, floats = (ir.VectorType(kind, NUM_CARDS) for kind in (ir.IntType(1), ir.FloatType()))
        bits = builder.bitcast(builder.trunc(args[2], ir.IntType(NUM_CARDS)), flags)
        start = builder.gep(context.make_array(row)(context, builder, args[0]).data, [args[1]])
        target = builder.bitcast(start, floats.as_pointer())
        builder.store(builder.uitofp(bits, floats), target, align=4)
        return context.get_dummy_value()

    return types.void(types.float32[::1], types.int64, types.int64), emit


# Sets row[at : at + 52] to 1 for each card and 0 for the rest, in a few vector stores.
write_cards: Callable[[Any, int, int], None] = intrinsic(_define_write_cards)


@inlined
def has_bit(mask: int, bit: int) -> bool:
    return (mask >> bit) & 1 != 0


@inlined
def next_bit(mask: int, after: int) -> int:
    """The first set bit above `after`, wrapping round: for seats, the next one clockwise."""
    above = mask >> (after + 1) << (after + 1)
    return lowest_bit(above if above else mask)
