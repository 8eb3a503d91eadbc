"""Vector operations on a block of ``SPARE`` 32-bit values, for kernels.

A loop over a token's characters ends in a branch that the processor cannot predict, and numba does
not vectorize so short a loop. These are generic LLVM vectors, so they compile for any processor.
Each touches a whole block: the caller sees to it that the arrays are long enough.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core.cgutils import get_or_insert_function

from skltext.text._spelling import SPARE

intrinsic: Any = extending.intrinsic  # Its type hints count an argument that callers leave out.

_LANE = ir.IntType(32)
_BLOCK = ir.VectorType(_LANE, SPARE)
_FACTORS = _BLOCK((np.random.default_rng(0).integers(1 << 31, size=SPARE) | 1).tolist())


def _address(context: Any, builder: Any, signature: Any, args: Any, position: int) -> Any:
    """The block at ``args[position][args[position + 1]]``."""
    array = context.make_array(signature.args[position])(context, builder, args[position])
    return builder.bitcast(builder.gep(array.data, [args[position + 1]]), _BLOCK.as_pointer())


def _first(builder: Any, block: Any, count: Any) -> Any:
    """The block with all but its first ``count`` values set to zero."""
    limit = builder.insert_element(_BLOCK(None), builder.trunc(count, _LANE), _LANE(0))
    limit = builder.shuffle_vector(limit, limit, _BLOCK(None))
    inside = builder.icmp_unsigned("<", _BLOCK(list(range(SPARE))), limit)
    return builder.select(inside, block, _BLOCK(None))


def _reduce(builder: Any, operation: str, block: Any) -> Any:
    name = f"llvm.vector.reduce.{operation}.v{SPARE}i32"
    function = get_or_insert_function(builder.module, ir.FunctionType(_LANE, [_BLOCK]), name)
    return builder.call(function, [block])


@intrinsic
def block_digest(typing: Any, values: Any, start: Any, count: Any) -> Any:
    """A hash of the first ``count`` values of a block."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        block = builder.load(_address(context, builder, signature, args, 0), align=4)
        return _reduce(builder, "add", builder.mul(_first(builder, block, args[2]), _FACTORS))

    return types.uint32(values, types.uint64, types.uint64), generate


@intrinsic
def block_difference(typing: Any, left: Any, i: Any, right: Any, j: Any, count: Any) -> Any:
    """Zero if two blocks agree in their first ``count`` values."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        a, b = (
            builder.load(_address(context, builder, signature, args, p), align=4) for p in (0, 2)
        )
        return _reduce(builder, "or", _first(builder, builder.xor(a, b), args[4]))

    return types.uint32(left, types.uint64, right, types.uint64, types.uint64), generate


@intrinsic
def block_copy(typing: Any, source: Any, i: Any, target: Any, j: Any) -> Any:
    """Copy a block."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        block = builder.load(_address(context, builder, signature, args, 0), align=4)
        builder.store(block, _address(context, builder, signature, args, 2), align=4)

    return types.void(source, types.uint64, target, types.uint64), generate
