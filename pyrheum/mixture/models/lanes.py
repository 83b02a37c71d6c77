"""Eight doubles in one SIMD register, for kernels. A lane holds a class or a patient.

Numba would keep a short row of sums in memory; this type keeps it in a register. LLVM splits it
on processors whose registers are narrower.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from pyrheum.core.arrays import Floats
from pyrheum.core.compiled import instruction

WIDTH = 8
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)


def aligned(size: int) -> Floats:
    """Return zeros whose lanes do not straddle cache lines."""
    room = np.zeros(size + WIDTH)
    skip = -(room.ctypes.data // room.itemsize) % WIDTH
    return room[skip : skip + size]


def padded(count: int, to: int = WIDTH) -> int:
    """Round up to whole lanes."""
    return -(-count // to) * to


class Lanes(types.Type):
    """Numba's name for the type."""


_LANES = Lanes("lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), _VECTOR.as_pointer())


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order)
    return builder.shuffle_vector(vector, vector, mask)


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


@instruction
def load(_: Any, array: Any, at: Any) -> Any:
    """Read eight values of a contiguous array, from the flat position ``at``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _LANES(array, types.intp), generate


@instruction
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Write eight values to a contiguous array, from the flat position ``at``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(array, types.intp, lanes), generate


@instruction
def add_to_first_half(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Add four lanes to an array, which some processors do twice as fast as eight."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        half = _shuffled(builder, arguments[2], list(range(WIDTH // 2)))
        address = _address(context, builder, signature, arguments)
        address = builder.bitcast(address, half.type.as_pointer())
        builder.store(builder.fadd(builder.load(address, align=8), half), address, align=8)

    return types.void(array, types.intp, lanes), generate


@instruction
def spread(_: Any, value: Any) -> Any:
    """Put one number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), arguments[0], cgutils.int32_t(0))
        return _shuffled(builder, first, [0] * WIDTH)

    return _LANES(types.float64), generate


def _lane_by_lane(combine: Callable[..., Any]) -> Any:
    def typed(_: Any, left: Any, right: Any) -> Any:
        return _LANES(left, right), lambda _, builder, __, both: combine(builder, *both)

    return instruction(typed)


def _across_lanes(combine: Callable[..., Any]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[0]
        for distance in (4, 2, 1):
            partners = _shuffled(builder, vector, [lane ^ distance for lane in range(WIDTH)])
            vector = combine(builder, vector, partners)
        return builder.extract_element(vector, cgutils.int32_t(0))

    return instruction(lambda _, lanes: (types.float64(lanes), generate))


def _define(symbol: Callable[..., Any], combine: Callable[..., Any]) -> None:
    type_callable(symbol)(lambda _: lambda a, b: _LANES if a == b == _LANES else None)
    lower_builtin(symbol, Lanes, Lanes)(lambda _, builder, __, both: combine(builder, *both))


maximum = _lane_by_lane(_larger)
largest = _across_lanes(_larger)
total = _across_lanes(ir.IRBuilder.fadd)
_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
