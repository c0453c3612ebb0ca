"""A Numba type that holds one number for each of 16 nodes, and arithmetic on it.

LLVM maps it to whatever the processor has: AVX-512, AVX2 or Arm's Neon. Scalars mix with lanes
freely. Nothing is reordered or fused unasked, so infinities and ties behave as in Python.
"""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Annotated, Any, TypeAlias, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.core.typeconv import Conversion
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable

from multirat.engine.jit import inlined

LANES = 16
Function = TypeVar("Function", bound=Callable[..., Any])


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, llvm_element: Any, count: int = LANES) -> None:
        self.element, self.llvm = element, ir.VectorType(llvm_element, count)
        super().__init__(f"lanes_{element}")

    def can_convert_from(self, _: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Number) else None


DOUBLES = Vector(types.float64, ir.DoubleType())
SINGLES = Vector(types.float32, ir.FloatType())
BYTES = Vector(types.uint8, ir.IntType(8))
MASK = Vector(types.boolean, ir.IntType(1))
register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))

Lanes: TypeAlias = Annotated[Any, DOUBLES]  # the node: float32 cannot hold a time of day
Singles: TypeAlias = Annotated[Any, SINGLES]  # the network
Mask: TypeAlias = Annotated[Any, MASK]
Booleans: TypeAlias = Annotated[Any, BYTES]  # a mask as NumPy stores it


def to_vector(context: Any, builder: Any, value: Any, given: Any, wanted: Vector) -> Any:
    """Emit code that repeats a scalar in every lane. Lanes pass through."""
    if isinstance(given, Vector):
        return value
    first = ir.IntType(32)(0)
    scalar = context.cast(builder, value, given, wanted.element)
    vector = builder.insert_element(wanted.llvm(ir.Undefined), scalar, first)
    from_first = ir.VectorType(first.type, wanted.llvm.count)(None)
    return builder.shuffle_vector(vector, vector, from_first)


lower_cast(types.Number, Vector)(
    lambda context, builder, given, wanted, value: to_vector(context, builder, value, given, wanted)
)


def _operands_type(operands: tuple[Any, ...]) -> Vector:
    vectors = [kind for kind in operands if isinstance(kind, Vector)]
    return next((kind for kind in vectors if kind != MASK), DOUBLES)


def _define(name: Any, emit: Callable[..., Any], arity: int, result: Any = None) -> None:
    """Give `name` a meaning on lanes. `emit` takes LLVM's builder and the operands as vectors."""

    is_ours = name.__module__.startswith("multirat.")

    def infer(*operands: Any) -> Any:
        if is_ours or any(isinstance(kind, Vector) for kind in operands):
            return result or _operands_type(operands)
        return None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wanted = _operands_type(signature.args)
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(to_vector(context, builder, *pair, wanted) for pair in pairs))

    # Numba binds arguments by the typer's signature, so it cannot take *operands.
    typers = (lambda a: infer(a), lambda a, b: infer(a, b), lambda a, b, c: infer(a, b, c))
    type_callable(name)(lambda _: typers[arity - 1])
    if is_ours:
        lower_builtin(name, *[types.Any] * arity)(lower)
        return
    lower_builtin(name, *[Vector] * arity)(lower)
    if arity == 2:
        lower_builtin(name, Vector, types.Number)(lower)
        lower_builtin(name, types.Number, Vector)(lower)


def primitive(emit: Callable[..., Any], result: Any = None) -> Callable[[Function], Function]:
    """Declare a function that exists only in compiled code. `emit` writes its LLVM."""

    def declare(function: Function) -> Function:
        _define(function, emit, function.__code__.co_argcount, result)
        return function

    return declare


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        signature = ir.FunctionType(kind, [kind] * len(values))
        full_name = f"llvm.{name}.v{LANES}{kind.element.intrinsic_name}"
        function = cgutils.get_or_insert_function(builder.module, signature, full_name)
        return builder.call(function, values)

    return emit


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


def _bits(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(LANES)), ir.IntType(64))


def _power_of_two(builder: Any, whole: Any) -> Any:
    # Adding 2^52 leaves the biased exponent in the low bits, from where it is shifted into place.
    integers = ir.VectorType(ir.IntType(64), LANES)
    biased = builder.bitcast(builder.fadd(whole, whole.type([2.0**52 + 1023] * LANES)), integers)
    return builder.bitcast(builder.shl(biased, integers([52] * LANES)), whole.type)


for _name in ("add", "sub", "mul", "truediv"):
    for _prefix in ("", "i"):
        _emit = getattr(ir.IRBuilder, "f" + _name.removeprefix("true"))
        _define(getattr(operator, _prefix + _name), _emit, 2)
for _name, _symbol in {"lt": "<", "le": "<=", "eq": "==", "ge": ">=", "gt": ">"}.items():
    _define(getattr(operator, _name), _comparison(_symbol), 2, MASK)
for _name in ("and_", "iand", "or_", "ior"):
    _define(getattr(operator, _name), getattr(ir.IRBuilder, _name.strip("i_") + "_"), 2, MASK)
_define(operator.invert, ir.IRBuilder.not_, 1, MASK)
_define(operator.neg, ir.IRBuilder.fneg, 1)


@primitive(lambda builder, value: value)
def spread(value: float) -> Lanes: ...
@primitive(ir.IRBuilder.select)
def where(mask: Mask, chosen: Any, otherwise: Any) -> Any: ...
@primitive(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
def minimum(a: Any, b: Any) -> Any: ...
@primitive(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
def maximum(a: Any, b: Any) -> Any: ...
@primitive(_llvm("fmuladd"))
def multiply_add(a: Any, b: Any, addend: Any) -> Any: ...
@primitive(_llvm("fabs"))
def magnitude(value: Any) -> Any: ...
@primitive(_llvm("ceil"))
def ceil(value: Lanes) -> Lanes: ...
@primitive(_llvm("floor"))
def floor(value: Lanes) -> Lanes: ...
@primitive(_power_of_two)
def _two_to_the(whole: Lanes) -> Lanes: ...
@primitive(lambda builder, value: builder.fptrunc(value, SINGLES.llvm), SINGLES)
def narrow(value: Lanes) -> Singles: ...
@primitive(lambda builder, value: builder.fpext(value, DOUBLES.llvm), DOUBLES)
def widen(value: Singles) -> Lanes: ...
@primitive(lambda builder, mask: builder.zext(mask, BYTES.llvm), BYTES)
def booleans(mask: Mask) -> Booleans: ...
@primitive(_bits, types.int64)
def bits(mask: Mask) -> Any:
    """Lane n as bit n, so it is true if any lane is."""


_SET_LANES = types.SimpleIteratorType("set_lanes", types.int64)
register_model(types.SimpleIteratorType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.IntType(64).as_pointer())
)


@primitive(
    lambda builder, mask: cgutils.alloca_once_value(builder, _bits(builder, mask)), _SET_LANES
)
def each(mask: Mask) -> Iterator[int]:
    """The numbers of the lanes that are set."""
    raise NotImplementedError


def _next_set_lane(context: Any, builder: Any, _: Any, values: Any, result: Any) -> None:
    left = builder.load(values[0])
    result.set_valid(builder.icmp_unsigned("!=", left, left.type(0)))
    result.yield_(builder.cttz(left, cgutils.false_bit))
    builder.store(builder.and_(left, builder.sub(left, left.type(1))), values[0])


lower_builtin("iternext", _SET_LANES)(iternext_impl(RefType.UNTRACKED)(_next_set_lane))
type_callable(operator.getitem)(
    lambda _: lambda vector, lane: vector.element if isinstance(vector, Vector) else None
)
lower_builtin(operator.getitem, Vector, types.Integer)(
    lambda context, builder, _, values: builder.extract_element(*values)
)

_TAYLOR = tuple(math.log(2) ** n / math.factorial(n) for n in range(9, -1, -1))


@inlined
def halved(times: Lanes) -> Lanes:
    """2 ** -times, to 1 part in 10^11, and 0 past 1,000 times."""
    exponent = -minimum(times, 1023.0)
    whole = floor(exponent + 0.5)
    rest, series = exponent - whole, spread(0.0)
    for coefficient in _TAYLOR:
        series = multiply_add(series, rest, coefficient)
    # Subnormal numbers are slow, so tiny values go straight to zero.
    return where(times < 1000.0, series * _two_to_the(whole), 0.0)
