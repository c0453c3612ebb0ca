"""Records that Python lays out with NumPy and compiled code reaches through one pointer.

    class Outbox(Struct):
        due_s: Lanes

`Outbox.zeros()` is its memory, as a structured array. Compiled code reads `outbox.due_s` as
lanes, or `lane_of(outbox, 3).due_s` as one number. Numba's own records cannot hold lanes.
"""

import operator
from collections.abc import Callable
from typing import (
    Annotated,
    Any,
    ClassVar,
    NamedTuple,
    Protocol,
    Self,
    TypeAlias,
    TypeVar,
    get_args,
    get_origin,
)

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
)

from multirat.engine.lanes import DOUBLES, LANES, MASK, Vector, to_vector

CACHE_LINE_BYTES = 64
Item = TypeVar("Item")
Memory: TypeAlias = np.ndarray[Any, Any]
Int16: TypeAlias = Annotated[int, types.int16]
Int32: TypeAlias = Annotated[int, types.int32]
Float32: TypeAlias = Annotated[float, types.float32]


class Array(Protocol[Item]):
    """A field that holds the address of items, or as `Annotated[Array[X], 8]` the items."""

    def __getitem__(self, index: int) -> Item: ...
    def __setitem__(self, index: int, value: Item) -> None: ...


class _Slot(NamedTuple):
    """How a field or an item is stored."""

    dtype: Any
    alignment: int
    kind: Any  # its Numba type
    is_in_place: bool = False  # reading it gives its address


class _Reference(types.Type):  # type: ignore[misc]
    """The address of a struct or of an array's items, perhaps moved along to one lane."""

    def __init__(self, target: Any, one_lane: bool = False) -> None:
        self.target, self.one_lane = target, one_lane
        name = f"[{target.kind}]" if isinstance(target, _Slot) else target.__name__
        super().__init__(f"{name}{'_lane' * one_lane}")

    def sees(self, slot: _Slot) -> Any:
        if not self.one_lane:
            return slot.kind
        if slot.is_in_place:
            return _Reference(slot.kind.target, one_lane=True)
        return types.float64 if slot.kind == DOUBLES else None


def _slot(annotation: Any) -> _Slot:
    base, *extra = get_args(annotation) if get_origin(annotation) is Annotated else (annotation,)
    if get_origin(base) is Array:
        item = _slot(get_args(base)[0])
        if extra:
            return _Slot(np.dtype((item.dtype, extra[0])), item.alignment, _Reference(item), True)
        return _Slot(np.dtype(np.intp), 8, _Reference(item))
    if not extra and issubclass(base, Struct):
        return _Slot(base.dtype, base.alignment, _Reference(base), True)
    kind = extra[0] if extra else {float: types.float64, int: types.int64}[base]
    if kind == MASK:
        return _Slot(np.dtype(np.uint16), 2, kind)
    if isinstance(kind, Vector):
        return _Slot(np.dtype((kind.element.name, kind.llvm.count)), CACHE_LINE_BYTES, kind)
    return _Slot(np.dtype(kind.name), kind.bitwidth // 8, kind)


def aligned_zeros(count: int, dtype: Any) -> Memory:
    """Lanes that straddle two cache lines load at half the speed."""
    size = count * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE_BYTES, np.uint8)
    skip = -address(raw) % CACHE_LINE_BYTES
    memory: Memory = raw[skip : skip + size].view(dtype)
    return memory


def address(memory: Memory) -> int:
    """The caller keeps `memory` alive for as long as compiled code may use this."""
    return int(memory.ctypes.data)


class Struct:
    dtype: ClassVar[Any]
    alignment: ClassVar[int]
    slots: ClassVar[dict[str, _Slot]]

    def __init_subclass__(cls) -> None:
        cls.slots = {name: _slot(kind) for name, kind in cls.__annotations__.items()}
        cls.alignment = max(slot.alignment for slot in cls.slots.values())
        offsets, end = [], 0
        for slot in cls.slots.values():
            offsets.append(end + -end % slot.alignment)
            end = offsets[-1] + slot.dtype.itemsize
        formats = [slot.dtype for slot in cls.slots.values()]
        layout: Any = {"names": list(cls.slots), "formats": formats, "offsets": offsets}
        cls.dtype = np.dtype(layout | {"itemsize": end + -end % cls.alignment})

    @classmethod
    def zeros(cls, count: int = 1) -> Memory:
        return aligned_zeros(count, cls.dtype)

    @classmethod
    def finder(cls) -> Callable[[int], Self]:
        """Make the compiled function that turns an address into this struct."""

        def find(_: Any, address: Any) -> Any:
            return _Reference(cls)(address), (
                lambda context, builder, _, values: builder.inttoptr(values[0], cgutils.voidptr_t)
            )

        finder: Callable[[int], Self] = intrinsic(find)
        return finder


def fill(record: Any, **fields: Any) -> None:
    """Set fields of a struct's memory from Python."""
    for name, value in fields.items():
        record[name] = value


def lane_of(struct: Item, lane: int) -> Item:
    """The same struct with each of its `Lanes` as that lane's number, and no other fields."""
    raise NotImplementedError


def from_item(array: Array[Item], index: int) -> Array[Item]:
    """The same array, counted from `index` on."""
    raise NotImplementedError


def prefetch(struct: object) -> None:
    """Start loading a struct into the cache. Its address need not be valid."""
    raise NotImplementedError


def take_ticket(counter: Array[int]) -> int:
    """Add one to `counter[0]` atomically, and return what it was."""
    raise NotImplementedError


def _read(context: Any, builder: Any, pointer: Any, slot: _Slot, kind: Any) -> Any:
    if slot.is_in_place:
        return pointer
    stored = ir.IntType(LANES) if kind == MASK else context.get_value_type(kind)
    value = builder.load(
        builder.bitcast(pointer, stored.as_pointer()), align=min(slot.alignment, 8)
    )
    return builder.bitcast(value, MASK.llvm) if kind == MASK else value


def _write(context: Any, builder: Any, pointer: Any, value: Any, given: Any, kind: Any) -> None:
    if kind == MASK:
        value = builder.bitcast(value, ir.IntType(LANES))
    elif isinstance(kind, Vector):
        value = to_vector(context, builder, value, given, kind)
    else:
        value = context.cast(builder, value, given, kind)
    builder.store(value, builder.bitcast(pointer, value.type.as_pointer()), align=2)


def _field(builder: Any, pointer: Any, owner: Any, name: str) -> Any:
    return builder.gep(pointer, [cgutils.intp_t(owner.target.dtype.fields[name][1])], True)


def _item(builder: Any, pointer: Any, index: Any, item_bytes: int) -> Any:
    offset = builder.mul(builder.sext(index, cgutils.intp_t), cgutils.intp_t(item_bytes))
    return builder.gep(pointer, [offset], True)


class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = _Reference

    def generic_resolve(self, owner: Any, name: str) -> Any:
        return owner.sees(owner.target.slots[name])


def _get_field(context: Any, builder: Any, owner: Any, pointer: Any, name: str) -> Any:
    slot = owner.target.slots[name]
    return _read(context, builder, _field(builder, pointer, owner, name), slot, owner.sees(slot))


def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    owner, given = signature.args
    kind = owner.sees(owner.target.slots[name])
    _write(context, builder, _field(builder, values[0], owner, name), values[1], given, kind)


def _get_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    slot = signature.args[0].target
    pointer = _item(builder, values[0], values[1], slot.dtype.itemsize)
    return _read(context, builder, pointer, slot, signature.return_type)


def _set_item(context: Any, builder: Any, signature: Any, values: Any) -> None:
    array, _, given = signature.args
    pointer = _item(builder, values[0], values[1], array.target.dtype.itemsize)
    _write(context, builder, pointer, values[2], given, array.sees(array.target))


def _take_ticket(context: Any, builder: Any, _: Any, values: Any) -> Any:
    counter = builder.bitcast(values[0], cgutils.intp_t.as_pointer())
    return builder.atomic_rmw("add", counter, cgutils.intp_t(1), "monotonic")


def _prefetch(context: Any, builder: Any, _: Any, values: Any) -> Any:
    arguments = [values[0], *map(cgutils.int32_t, (0, 2, 1))]  # to read, into the second level
    signature = ir.FunctionType(ir.VoidType(), [value.type for value in arguments])
    builder.call(
        cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0"), arguments
    )
    return context.get_dummy_value()


register_model(_Reference)(models.OpaqueModel)
infer_getattr(_Fields)
lower_getattr_generic(_Reference)(_get_field)
lower_setattr_generic(_Reference)(_set_field)
type_callable(operator.getitem)(
    lambda _: lambda array, index: array.sees(array.target) if type(array) is _Reference else None
)
lower_builtin(operator.getitem, _Reference, types.Integer)(_get_item)
type_callable(operator.setitem)(
    lambda _: lambda array, index, value: numba.none if type(array) is _Reference else None
)
lower_builtin(operator.setitem, _Reference, types.Integer, types.Any)(_set_item)
type_callable(lane_of)(lambda _: lambda struct, lane: _Reference(struct.target, one_lane=True))
lower_builtin(lane_of, _Reference, types.Integer)(
    lambda context, builder, _, values: _item(builder, values[0], values[1], 8)
)
type_callable(from_item)(lambda _: lambda array, index: array)
lower_builtin(from_item, _Reference, types.Integer)(
    lambda context, builder, signature, values: _item(
        builder, values[0], values[1], signature.args[0].target.dtype.itemsize
    )
)
type_callable(prefetch)(lambda _: lambda struct: numba.none)
lower_builtin(prefetch, _Reference)(_prefetch)
type_callable(take_ticket)(lambda _: lambda counter: types.int64)
lower_builtin(take_ticket, _Reference)(_take_ticket)
