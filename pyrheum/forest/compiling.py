"""What the forest's kernels need beyond ``core.compiled``."""

from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types

from pyrheum.core.compiled import Function, count_bits, instruction, lean_helper
from pyrheum.core.parallel import stop_if_cancelled

LANES = 16  # Keys of 32 bits in the widest vector register.
_SLICE_SECONDS = 0.1  # Ctrl-C feels instant, and the calls between slices cost nothing.

# In a kernel, ``int`` leaves an unsigned number unsigned.
signed = cast(Callable[[Any], int], np.int64)


def inlined(function: Function) -> Function:
    """Compile a helper into its callers, where passing it many arrays would cost more than it."""
    return lean_helper(function, forceinline=True)


def apart(function: Function) -> Function:
    """Compile a helper that calls ``compile_plainly``; else an ``inlined`` caller would copy it."""
    return lean_helper(function, forceinline=False)


@instruction
def short_loops(_: Any) -> Any:
    """Keep the calling function's loops rolled up.

    Most nodes hold few rows. Unrolled loops are slower on those, and far slower to compile.
    """

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        builder.function.attributes.add("optsize")
        return context.get_dummy_value()

    return types.none(), generate


@instruction
def no_overlap(_: Any) -> Any:
    """Promise that the calling function writes only to arrays that overlap no other argument."""

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        for argument in builder.function.args:
            if isinstance(argument.type, ir.PointerType):
                argument.add_attribute("noalias")
        return context.get_dummy_value()

    return types.none(), generate


def _load_vector(context: Any, builder: Any, kind: Any, array: Any, start: Any, lanes: int) -> Any:
    vector = ir.VectorType(context.get_data_type(kind.dtype), lanes)
    address = builder.gep(context.make_array(kind)(context, builder, array).data, [start])
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=4)


@instruction
def count_below(_: Any, keys: Any, start: Any, key: Any) -> Any:
    """Count the keys below ``key`` among the ``LANES`` from ``start``, in one vector comparison."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        array, first, wanted = arguments
        block = _load_vector(context, builder, keys, array, first, LANES)
        copies = block.type(None)
        for lane in range(LANES):
            copies = builder.insert_element(copies, wanted, ir.IntType(32)(lane))
        below = builder.bitcast(builder.icmp_unsigned("<", block, copies), ir.IntType(LANES))
        return builder.zext(builder.ctpop(below), ir.IntType(64))

    return types.int64(keys, types.intp, keys.dtype), generate


@instruction
def nonzero_bits(_: Any, values: Any, start: Any) -> Any:
    """Return a bit for each of the 64 integers from ``start``, set unless it is zero."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        array, first = arguments
        block = _load_vector(context, builder, values, array, first, 64)
        return builder.bitcast(builder.icmp_unsigned("!=", block, block.type(None)), ir.IntType(64))

    return types.int64(values, types.intp), generate


@lean_helper
def lowest_bit(word: int) -> int:
    """Return the position of the lowest one."""
    return count_bits(~word & (word - 1))


def slice_sizes(first: int = 1) -> Iterator[int]:
    """Yield amounts of work that grow until one takes a tenth of a second, so that Ctrl-C acts."""
    size = first
    while True:
        stop_if_cancelled()
        began = perf_counter()
        yield size
        if perf_counter() - began < _SLICE_SECONDS:
            size *= 2


def slices(total: int, first: int = 1) -> Iterator[slice]:
    """Cut ``range(total)`` into pieces of ``slice_sizes``."""
    start, sizes = 0, slice_sizes(first)
    while start < total:
        stop = min(total, start + next(sizes))
        yield slice(start, stop)
        start = stop
