"""Lanes of integers for x86: two 16-bit numbers in each lane, and 32-bit sums of their products."""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from multirat.engine.lanes import LANES, SINGLES, Singles, Vector, primitive

IS_X86 = binding.get_process_triple().startswith("x86_64")
PAIRS = Vector(types.int16, ir.IntType(16), 2 * LANES)
SUMS = Vector(types.int32, ir.IntType(32))
Pairs: TypeAlias = Annotated[Any, PAIRS]
Sums: TypeAlias = Annotated[Any, SUMS]


def _shuffle(builder: Any, first: Any, second: Any, places: Any) -> Any:
    order = ir.VectorType(ir.IntType(32), len(places))(list(places))
    return builder.shuffle_vector(first, second, order)


def _x86(result: Vector, avx512: str, avx2: str, sse2: str) -> Callable[..., Any]:
    """An instruction by its three names. LLVM does not find these in plain arithmetic."""

    def emit(builder: Any, *values: Any) -> Any:
        *_, features = cpu_target.target_context.codegen().magic_tuple()
        if "+avx512bw" in features:
            name, registers = f"avx512.{avx512}.512", 1
        elif "+avx2" in features:
            name, registers = f"avx2.{avx2}", 2
        else:
            name, registers = f"sse2.{sse2}", 4
        width, parts = values[0].type.count // registers, []
        kind = ir.VectorType(result.llvm.element, result.llvm.count // registers)
        for at in range(0, width * registers, width):
            operands = [_shuffle(builder, v, v, range(at, at + width)) for v in values]
            signature = ir.FunctionType(kind, [operand.type for operand in operands])
            function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.x86.{name}")
            parts.append(builder.call(function, operands))
        while len(parts) > 1:
            first, second, *rest = parts
            parts = [*rest, _shuffle(builder, first, second, range(2 * first.type.count))]
        return parts[0]

    return emit


_products = _x86(SUMS, "pmaddw.d", "pmadd.wd", "pmadd.wd")
_pack = _x86(PAIRS, "packssdw", "packssdw", "packssdw.128")


def _pair(builder: Any, first: Any, second: Any) -> Any:
    fours = _pack(builder, first, second)  # four of the first, four of the second, and so on
    places = [lane // 4 * 8 + lane % 4 + half for lane in range(LANES) for half in (0, 4)]
    return _shuffle(builder, fours, fours, places)


def _minus_magnitude(builder: Any, value: Any) -> Any:
    is_negative = builder.icmp_signed("<", value, value.type(None))
    return builder.select(is_negative, value, builder.neg(value))


@primitive(_pair, PAIRS)
def pair(first: Sums, second: Sums) -> Pairs:
    """A number that 16 bits cannot hold becomes the nearest that they can."""


@primitive(lambda builder, a, b, addend: builder.add(addend, _products(builder, a, b)), SUMS)
def dot(a: Pairs, b: Pairs, addend: Sums) -> Sums: ...
@primitive(_x86(PAIRS, "pmulh.w", "pmulh.w", "pmulh.w"))
def high_product(a: Pairs, b: Pairs) -> Pairs:
    """Each product over 2^16, rounded down."""


@primitive(ir.IRBuilder.add)
def add(a: Pairs, b: Pairs) -> Pairs: ...
@primitive(_minus_magnitude)
def minus_magnitude(value: Pairs) -> Pairs: ...
@primitive(ir.IRBuilder.ashr)
def shift_down(value: Sums, places: Sums) -> Sums: ...
@primitive(lambda builder, value: builder.fptosi(value, SUMS.llvm), SUMS)
def truncate(value: Singles) -> Sums: ...
@primitive(lambda builder, value: builder.sitofp(value, SINGLES.llvm), SINGLES)
def to_singles(value: Sums) -> Singles: ...
@primitive(lambda builder, a: builder.bitcast(a, SUMS.llvm), SUMS)
def as_sums(value: Pairs) -> Sums: ...
@primitive(lambda builder, a: builder.bitcast(a, PAIRS.llvm), PAIRS)
def as_pairs(value: Sums) -> Pairs: ...
