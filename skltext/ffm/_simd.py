"""Vectors of eight float32 and raw memory access, for the kernels.

numba's auto-vectorizer cannot transpose blocks, and its loops are slow to start on rows this short.
Everything here is target-independent LLVM, which becomes AVX on x86 and pairs of NEON registers on
Arm. Addresses are plain integers, counted in bytes.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, 8)
_FUSE = ("contract",)


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__(name="skltext_float32x8")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_vector, _address, _scalar = _Vector(), types.intp, types.float32


def _instruction(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turn ``emit(builder, *arguments)`` into a function that kernels can call."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            result = emit(builder, *arguments)
            return context.get_dummy_value() if signature.return_type == types.void else result

        typed = signature, generate
        typers = (lambda _, a: typed, lambda _, a, b: typed, lambda _, a, b, c: typed)
        typer = typers[len(signature.args) - 1]
        typer.__name__ = emit.__name__
        return intrinsic(typer)

    return define


def _shuffle(builder: Any, a: Any, b: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT, len(lanes)), lanes))


def _read(builder: Any, address: Any, kind: Any) -> Any:
    return builder.load(builder.inttoptr(address, kind.as_pointer()), align=4, typ=kind)


def _write(builder: Any, address: Any, value: Any) -> None:
    builder.store(value, builder.inttoptr(address, value.type.as_pointer()), align=4)


@_instruction(_scalar(_address))
def peek(builder: Any, address: Any) -> Any:
    """Read one float32."""
    return _read(builder, address, _FLOAT)


@_instruction(_vector(_address))
def load(builder: Any, address: Any) -> Any:
    """Read a vector."""
    return _read(builder, address, _VECTOR)


poke = _instruction(types.void(_address, _scalar))(_write)
store = _instruction(types.void(_address, _vector))(_write)


def _prefetch(builder: Any, address: Any, to_write: bool) -> None:
    pointer = builder.inttoptr(address, cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [pointer.type, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [pointer, _INT(int(to_write)), _INT(3), _INT(1)])


@_instruction(types.void(_address))
def prefetch(builder: Any, address: Any) -> None:
    """Ask for a cache line. This never faults, whatever the address."""
    _prefetch(builder, address, False)


@_instruction(types.void(_address))
def claim(builder: Any, address: Any) -> None:
    """Ask for a cache line and for the right to write it, which saves a trip to another core."""
    _prefetch(builder, address, True)


@_instruction(_vector(_scalar))
def splat(builder: Any, value: Any) -> Any:
    """Eight copies of a number."""
    first = builder.insert_element(ir.Constant(_VECTOR, None), value, _INT(0))
    return _shuffle(builder, first, first, [0] * 8)


@_instruction(_vector(_vector, _vector))
def mul(builder: Any, a: Any, b: Any) -> Any:
    """``a * b``."""
    return builder.fmul(a, b, flags=_FUSE)


@_instruction(_vector(_vector, _vector, _vector))
def fma(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """``a * b + c``."""
    return builder.fadd(builder.fmul(a, b, flags=_FUSE), c, flags=_FUSE)


@_instruction(_vector(_vector, _vector))
def lows(builder: Any, a: Any, b: Any) -> Any:
    """The first half of ``a``, then the first half of ``b``."""
    return _shuffle(builder, a, b, [0, 1, 2, 3, 8, 9, 10, 11])


@_instruction(_vector(_vector, _vector))
def highs(builder: Any, a: Any, b: Any) -> Any:
    """The second half of ``a``, then the second half of ``b``."""
    return _shuffle(builder, a, b, [4, 5, 6, 7, 12, 13, 14, 15])


@_instruction(_scalar(_vector))
def total(builder: Any, a: Any) -> Any:
    """The sum of the lanes."""
    for half in (4, 2, 1):
        lanes = list(range(2 * half))
        a = builder.fadd(*(_shuffle(builder, a, a, part) for part in (lanes[:half], lanes[half:])))
    return builder.extract_element(a, _INT(0))
