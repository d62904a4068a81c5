"""A number type for numba that holds one value for each direction, and compiles to vector code.

Arithmetic acts on every lane, and an ordinary number stands for itself in all. So a formula
written for one matrix also serves the matrices of all directions at once, several times as fast.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.core.typeconv.castgraph import Conversion
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)

DIRECTIONS, LANES = 13, 16
"""The most directions to touching voxels, and the next size that vectors come in."""

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INDEX = ir.IntType(32)

_for_kernels: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic
"""Marks a function that takes argument types, and returns a signature and instructions."""


class Lanes(types.Type):
    def can_convert_from(self, _: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Number | types.Boolean) else None


_LANES = Lanes("lanes")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    """In an array it is a packed structure, since NumPy does not align to whole vectors."""

    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, _VECTOR)  # type: ignore[no-untyped-call]

    def get_data_type(self) -> Any:
        return ir.LiteralStructType([_VECTOR], packed=True)

    def as_data(self, builder: Any, value: Any) -> Any:
        return builder.insert_value(self.get_data_type()(ir.Undefined), value, 0)

    def from_data(self, builder: Any, value: Any) -> Any:
        return builder.extract_value(value, 0)


def _repeated(context: Any, builder: Any, kind: Any, _: Lanes, value: Any) -> Any:
    value = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(_VECTOR(None), value, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))


lower_cast(types.Number, Lanes)(_repeated)
lower_cast(types.Boolean, Lanes)(_repeated)


def _define(build: Callable[..., Any], *functions: Any) -> None:
    """Lets `functions` take lanes. `build` writes the instructions, given LLVM's builder."""

    def signature(a: Any, b: Any = None) -> Any:
        return _LANES(*[_LANES] * (2 if b else 1)) if _LANES in (a, b) else None

    for function in functions:
        type_callable(function)(lambda _: signature)
        lower_builtin(function, Lanes, types.VarArg(Lanes))(
            lambda _context, builder, _signature, values: build(builder, *values)
        )


def _call(builder: Any, name: str, value: Any) -> Any:
    kind, name = ir.FunctionType(_VECTOR, [_VECTOR]), f"llvm.{name}.v{LANES}f64"
    return builder.call(get_or_insert_function(builder.module, kind, name), [value])


_define(ir.IRBuilder.fadd, operator.add, operator.iadd)
_define(ir.IRBuilder.fsub, operator.sub, operator.isub)
_define(ir.IRBuilder.fmul, operator.mul, operator.imul)
_define(ir.IRBuilder.fdiv, operator.truediv)
_define(lambda b, x, y: b.uitofp(b.fcmp_ordered("==", x, y), _VECTOR), operator.eq)
_define(lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), y, x), max)
_define(lambda b, x: _call(b, "sqrt", x), math.sqrt)
_define(lambda b, x: _call(b, "exp", x), math.exp)


@_for_kernels
def as_lanes(_: Any, array: Any) -> Any:
    """A view of contiguous floats whose last axis has `LANES` places, without that axis."""
    kind = types.Array(_LANES, array.ndim - 1, "C")

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        old = context.make_array(array)(context, builder, values[0])
        new = context.make_array(kind)(context, builder)
        shape, strides = (
            [builder.extract_value(sizes, axis) for axis in range(kind.ndim)]
            for sizes in (old.shape, old.strides)
        )
        data = builder.bitcast(old.data, new.data.type)
        context.populate_array(
            new, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=old.meminfo
        )
        context.nrt.incref(builder, kind, new._getvalue())
        return new._getvalue()

    return kind(array), build


def _row_of(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    rows = builder.bitcast(data, ir.VectorType(ir.IntType(16), LANES).as_pointer())
    return builder.load(builder.gep(rows, [values[1]]), align=1)


@_for_kernels
def lanes_at(_: Any, table: Any, row: Any) -> Any:
    """A row of a contiguous table of 16-bit counts, `LANES` wide."""

    def build(context: Any, builder: Any, *call: Any) -> Any:
        return builder.uitofp(_row_of(context, builder, *call), _VECTOR)

    return _LANES(table, types.uint64), build


@_for_kernels
def any_at(_: Any, table: Any, row: Any) -> Any:
    """Whether that row holds anything but 0."""

    def build(context: Any, builder: Any, *call: Any) -> Any:
        bits = builder.bitcast(_row_of(context, builder, *call), ir.IntType(16 * LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(table, types.uint64), build


@_for_kernels
def looked_up(_: Any, table: Any, places: Any) -> Any:
    """`table[place]` in the lane of each direction."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        data = context.make_array(table)(context, builder, values[0]).data
        whole, found = builder.fptosi(values[1], ir.VectorType(_INDEX, LANES)), _VECTOR(None)
        for lane in map(_INDEX, range(DIRECTIONS)):
            place = builder.zext(builder.extract_element(whole, lane), ir.IntType(64))
            found = builder.insert_element(found, builder.load(builder.gep(data, [place])), lane)
        return found

    return _LANES(table, places), build


@_for_kernels
def summed(_: Any, lanes: Any) -> Any:
    """The sum of the lanes that are not NaN. An ordinary number is left as it is."""

    def build(_context: Any, builder: Any, _: Any, values: Any) -> Any:
        (x,) = values
        if x.type != _VECTOR:
            return x
        x = builder.select(builder.fcmp_ordered("==", x, x), x, _VECTOR(None))
        while half := x.type.count // 2:
            parts = (ir.VectorType(_INDEX, half)([*range(at, at + half)]) for at in (0, half))
            x = builder.fadd(*(builder.shuffle_vector(x, x, part) for part in parts))
        return builder.extract_element(x, _INDEX(0))

    return types.float64(lanes), build
