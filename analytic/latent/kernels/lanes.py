"""`Lanes`: sixteen floats that Numba code adds and multiplies as one value.

The kernels work on sixteen rows at a time. Numba's own vectoriser cannot keep a tile of sums in registers
or vectorise `exp`, so the vector is spelled out here, as a plain LLVM vector that every processor supports.
Nothing here checks bounds: `load` and `store` touch `WIDTH` elements from the index they are given.
"""

import itertools
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
_FLOATS = ir.VectorType(ir.DoubleType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(64), WIDTH)
_MANTISSA_BITS, _EXPONENT_BIAS = 52, 1023
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


class Lanes(types.Type):  # type: ignore[misc]
    """The Numba type of `WIDTH` float64 values."""


_lanes = Lanes("Lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _widened(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """Return the arguments as vectors, a scalar being repeated in every lane."""
    vectors = []
    for value, kind in zip(values, signature.args, strict=True):
        if kind != _lanes:
            scalar = context.cast(builder, value, kind, types.float64)
            first = builder.insert_element(_FLOATS(ir.Undefined), scalar, ir.IntType(32)(0))
            value = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))
        vectors.append(value)
    return vectors


def _define(function: Callable[..., Any], instruction: str) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # "contract" lets a product and a sum fuse; nothing is reordered.
        operands = _widened(context, builder, signature, values)
        return getattr(builder, instruction)(*operands, flags=("contract",))

    type_callable(function)(lambda context: lambda a, b: _lanes if _lanes in (a, b) else None)
    for kinds in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(function, *kinds)(lower)


for _name, _instruction in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, f"i{_name}"), _instruction)


def _lanewise(emit: Callable[..., Any], *kinds: Any, result: Any = _lanes) -> tuple[Any, Any]:
    """Return the signature and code of an intrinsic whose instructions are `emit(builder, *vectors)`."""
    return result(*kinds), lambda context, builder, signature, values: emit(
        builder, *_widened(context, builder, signature, values)
    )


def _address(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, Any]:
    kind, index_kinds = signature.args[:2]
    array = context.make_array(kind)(context, builder, values[0])
    index = [
        context.cast(builder, value, index_kind, types.intp)
        for value, index_kind in zip(cgutils.unpack_tuple(builder, values[1]), index_kinds, strict=True)
    ]
    vector = ir.VectorType(context.get_data_type(kind.dtype), WIDTH)
    pointer = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(pointer, vector.as_pointer()), vector


@_intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """`load(array, (i, n))` is `array[i, n : n + WIDTH]`, for a C-ordered array of float64 or uint8."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer, vector = _address(context, builder, signature, values)
        loaded = builder.load(pointer, align=1, typ=vector)
        return loaded if vector == _FLOATS else builder.uitofp(loaded, _FLOATS)

    return _lanes(array, index), emit


@_intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """`store(array, (i, n), value)` sets `array[i, n : n + WIDTH]`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values)[0], align=1)

    return types.void(array, index, value), emit


@_intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """`prefetch(array, (i, n))` asks for the cache line of `array[i, n]`. Any index is safe."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = builder.bitcast(_address(context, builder, signature, values)[0], cgutils.voidptr_t)
        # For reading, into the second-level cache, as data.
        arguments = [pointer, *map(ir.IntType(32), (0, 2, 1))]
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), arguments)

    return types.void(array, index), emit


@_intrinsic
def load_columns(typing: Any, array: Any, index: Any) -> Any:
    """`load_columns(array, (n, j))` is the four columns of `array[n : n + WIDTH, j : j + 4]`, in float64."""
    result = types.UniTuple(_lanes, 4)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def shuffle(a: Any, b: Any, picks: range) -> Any:
            return builder.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), len(picks))(list(picks)))

        double, row = ir.DoubleType(), ir.VectorType(ir.DoubleType(), 4)
        first = builder.bitcast(_address(context, builder, signature, values)[0], double.as_pointer())
        stride = builder.extract_value(context.make_array(array)(context, builder, values[0]).shape, 1)
        starts = (builder.gep(first, [builder.mul(stride, stride.type(n))]) for n in range(WIDTH))
        parts = [builder.load(builder.bitcast(at, row.as_pointer()), align=1, typ=row) for at in starts]
        while len(parts) > 2:
            parts = [shuffle(a, b, range(2 * a.type.count)) for a, b in itertools.batched(parts, 2)]
        columns = [shuffle(parts[0], parts[1], range(j, 4 * WIDTH, 4)) for j in range(4)]
        return context.make_tuple(builder, result, columns)

    return result(array, index), emit


@_intrinsic
def repeat(typing: Any, x: Any) -> Any:
    """Return a scalar in every lane."""
    return _lanewise(lambda builder, vector: vector, x)


@_intrinsic
def if_less(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """Return `then if a < b else otherwise`, lane by lane."""

    def emit(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)

    return _lanewise(emit, a, b, then, otherwise)


def _call(builder: Any, name: str, result: Any, *values: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64")
    return builder.call(function, values, **options)


@_intrinsic
def total(typing: Any, x: Any) -> Any:
    """Return the sum of the lanes."""

    def emit(builder: Any, x: Any) -> Any:
        double = ir.DoubleType()
        return _call(builder, "vector.reduce.fadd", double, double(-0.0), x, fastmath=("reassoc",))

    return _lanewise(emit, x, result=types.float64)


@_intrinsic
def smallest(typing: Any, x: Any) -> Any:
    """Return the least of the lanes."""
    return _lanewise(
        lambda builder, x: _call(builder, "vector.reduce.fmin", ir.DoubleType(), x), x, result=types.float64
    )


@_intrinsic
def sqrt(typing: Any, x: Any) -> Any:
    """Return the square root of each lane."""
    return _lanewise(lambda builder, x: _call(builder, "sqrt", _FLOATS, x), x)


@_intrinsic
def nearest_integer(typing: Any, x: Any) -> Any:
    """Round each lane."""
    return _lanewise(lambda builder, x: _call(builder, "rint", _FLOATS, x), x)


@_intrinsic
def power_of_two(typing: Any, n: Any) -> Any:
    """Return 2 ** n for whole n between -1022 and 1023."""

    def emit(builder: Any, n: Any) -> Any:
        # Adding 2 ** 52 leaves the biased exponent in the lowest bits.
        biased = builder.fadd(n, _FLOATS([2.0**_MANTISSA_BITS + _EXPONENT_BIAS] * WIDTH))
        bits = builder.shl(builder.bitcast(biased, _INTEGERS), _INTEGERS([_MANTISSA_BITS] * WIDTH))
        return builder.bitcast(bits, _FLOATS)

    return _lanewise(emit, n)


@_intrinsic
def exponent(typing: Any, x: Any) -> Any:
    """Return floor(log2(x)) for positive x."""

    def emit(builder: Any, x: Any) -> Any:
        biased = builder.lshr(builder.bitcast(x, _INTEGERS), _INTEGERS([_MANTISSA_BITS] * WIDTH))
        return builder.fsub(builder.sitofp(biased, _FLOATS), _FLOATS([float(_EXPONENT_BIAS)] * WIDTH))

    return _lanewise(emit, x)
