"""Two shortcuts that make kernels over text quicker to compile.

numba passes an array as seven values and guards each index against being negative, and it compiles
its string library to evaluate ``ord("x")``. In the grammar that would be a third of the first call.
"""

from typing import Any

from numba import extending, types

intrinsic: Any = extending.intrinsic  # Its type hints count an argument that callers leave out.

Pointer = Any


@intrinsic
def pointer(typing: Any, array: Any) -> Any:
    """The start of a contiguous array, to be indexed like it. It does not keep the array alive."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.make_array(array)(context, builder, args[0]).data

    return types.CPointer(array.dtype)(array), generate


@intrinsic(prefer_literal=True)
def char(typing: Any, literal: Any) -> Any:
    """The code point of a character that is written out in the call."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_constant(types.int64, ord(literal.literal_value))

    return types.int64(literal), generate
