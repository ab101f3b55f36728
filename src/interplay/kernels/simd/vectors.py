"""Explicit 512-bit vectors for kernels. LLVM splits them on narrower processors.

A `Vector` takes Python's arithmetic and bit operators lane by lane. `load` and `store` take a flat index into a
C-ordered array, and are checked when Numba's bounds checks are on.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

BITS = 512
LANES = BITS // 32  # of int32 or float32
DOUBLES = BITS // 64  # lanes of uint64 or float64

# log2 of a mantissa, which lies in [1, 2).
_LOG2_POLYNOMIAL = np.polynomial.Chebyshev.interpolate(np.log2, 6, [1, 2]).convert(kind=np.polynomial.Polynomial)
XLOG2X_ERROR = 6e-6  # per count, with float32 rounding


class Vector(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Vector({element})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.element).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, BITS // vector.element.bitwidth))


def aligned(allocate: Callable, size: int, dtype: type) -> np.ndarray:
    """A flat array from `np.zeros` or `np.empty` that starts on a cache line, so that no vector straddles two."""
    spare = BITS // 8
    buffer = allocate(size * np.dtype(dtype).itemsize + spare, np.uint8)
    start = -buffer.ctypes.data % spare
    return buffer[start : start - spare].view(dtype)


def aligned_zeros(size: int, dtype: type) -> np.ndarray:
    return aligned(np.zeros, size, dtype)


def _is_float(value: ir.Value) -> bool:
    return not isinstance(value.type.element, ir.IntType)


def _constant(vector_type: ir.VectorType, value: float) -> ir.Constant:
    return ir.Constant(vector_type, [value] * vector_type.count)


def _repeated(builder: ir.IRBuilder, vector_type: ir.VectorType, value: ir.Value) -> ir.Value:
    first = builder.insert_element(ir.Constant(vector_type, ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), vector_type.count), None))


def _call(builder: ir.IRBuilder, name: str, *args: ir.Value) -> ir.Value:
    vector = args[0].type
    signature = ir.FunctionType(vector, [vector] * len(args))
    name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def _pointer(context: Any, builder: ir.IRBuilder, array_type: Any, array: Any, index: Any, vector: Any) -> ir.Value:
    fields = context.make_array(array_type)(context, builder, array)
    if context.enable_boundscheck:
        for end in (index, builder.add(index, index.type(vector.count - 1))):
            cgutils.do_boundscheck(context, builder, end, fields.nitems)
    return builder.bitcast(builder.gep(fields.data, [index]), vector.as_pointer())


def _add_or_replace(builder: ir.IRBuilder, cells: ir.Value, values: ir.Value, add: ir.Value) -> None:
    with builder.if_else(add) as (adding, replacing):
        with adding:
            plus = builder.fadd if _is_float(values) else builder.add
            builder.store(plus(values, builder.load(cells, align=1)), cells, align=1)
        with replacing:
            builder.store(values, cells, align=1)


def _define_operator(symbol: Callable, on_integers: str, on_floats: str = "") -> None:
    @type_callable(symbol)
    def infer(_: Any) -> Callable:
        return lambda a, b: a if isinstance(a, Vector) and a == b else None

    @lower_builtin(symbol, Vector, Vector)
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        if _is_float(args[0]):
            return getattr(builder, on_floats)(*args, flags=["contract"])
        return getattr(builder, on_integers)(*args)


for _name, *_instructions in (
    ("add", "add", "fadd"),
    ("sub", "sub", "fsub"),
    ("mul", "mul", "fmul"),
    ("truediv", "", "fdiv"),
    ("and", "and_"),
    ("or", "or_"),
    ("xor", "xor"),
    ("lshift", "shl"),
    ("rshift", "lshr"),
):
    for _form in (f"__{_name}__", f"__i{_name}__"):
        _define_operator(getattr(operator, _form), *_instructions)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_pointer(context, builder, array, args[0], args[1], vector), align=1)

    return Vector(array.dtype)(array, types.intp), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring a vector into the cache."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        cell = _pointer(context, builder, array, args[0], args[1], ir.VectorType(ir.IntType(8), 1))
        options = [cgutils.int32_t(option) for option in (0, 3, 1)]  # to read, into every cache, as data
        kind = ir.FunctionType(ir.VoidType(), [cell.type, *(option.type for option in options)])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [cell, *options])

    return types.none(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        builder.store(args[2], _pointer(context, builder, array, args[0], args[1], args[2].type), align=1)

    return types.none(array, types.intp, Vector(array.dtype)), emit


@intrinsic
def store_bytes(_: Any, array: Any, index: Any, vector: Any, add: Any) -> Any:
    """Widen a vector's 64 bytes into 64 cells of an int32 array, adding to them or replacing them."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        narrow, wide = (ir.VectorType(ir.IntType(width), BITS // 8) for width in (8, 32))
        values = builder.zext(builder.bitcast(args[2], narrow), wide)
        _add_or_replace(builder, _pointer(context, builder, array, args[0], args[1], wide), values, args[3])

    return types.none(array, types.intp, vector, types.boolean), emit


@intrinsic
def store_unsigned(_: Any, array: Any, index: Any, vector: Any, unit: Any, add: Any) -> Any:
    """Put a vector's unsigned counts of `unit` into 16 cells of a float64 array, adding to them or replacing them."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        wide = ir.VectorType(ir.DoubleType(), LANES)
        values = builder.fmul(builder.uitofp(args[2], wide), _repeated(builder, wide, args[3]))
        _add_or_replace(builder, _pointer(context, builder, array, args[0], args[1], wide), values, args[4])

    return types.none(array, types.intp, Vector(types.int32), types.float64, types.boolean), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """The same value in every lane."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        return _repeated(builder, context.get_value_type(signature.return_type), args[0])

    return Vector(value)(value), emit


@intrinsic
def lane(_: Any, vector: Any, index: Any) -> Any:
    return vector.element(vector, types.intp), lambda context, builder, signature, args: builder.extract_element(*args)


def _chooser(comparison: str, signed: bool = True) -> Any:
    @intrinsic
    def choose(_: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
            on_integers = builder.icmp_signed if signed else builder.icmp_unsigned
            compare = builder.fcmp_ordered if _is_float(args[0]) else on_integers
            return builder.select(compare(comparison, *args), *args)

        return a(a, a), emit

    return choose


# Both give their second argument where the first is NaN.
larger, smaller = _chooser(">"), _chooser("<")
larger_unsigned = _chooser(">", signed=False)


def _float_function(name: str) -> Any:
    @intrinsic
    def apply(_: Any, vector: Any) -> Any:
        return vector(vector), lambda context, builder, signature, args: _call(builder, name, *args)

    return apply


absolute, root = _float_function("fabs"), _float_function("sqrt")


@intrinsic
def at_least(_: Any, a: Any, b: Any) -> Any:
    """An integer with a bit set for each lane where a >= b."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        mask = builder.bitcast(builder.fcmp_ordered(">=", *args), ir.IntType(args[0].type.count))
        return builder.zext(mask, ir.IntType(64))

    return types.int64(a, a), emit


@intrinsic
def floats(_: Any, integers: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        return builder.sitofp(args[0], context.get_value_type(signature.return_type))

    return Vector(types.float32)(Vector(types.int32)), emit


@intrinsic
def doubles(_: Any, singles: Any) -> Any:
    """The low and the high half of a vector of float32, as two of float64."""
    pair = types.UniTuple(Vector(types.float64), 2)

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        places = (
            ir.Constant(ir.VectorType(ir.IntType(32), DOUBLES), list(range(at, at + DOUBLES))) for at in (0, DOUBLES)
        )
        halves = (builder.shuffle_vector(args[0], args[0], lanes) for lanes in places)
        return context.make_tuple(
            builder, pair, [builder.fpext(half, context.get_value_type(pair[0])) for half in halves]
        )

    return pair(Vector(types.float32)), emit


@intrinsic
def xlog2x(_: Any, counts: Any) -> Any:
    """Within `XLOG2X_ERROR` per count: enough to screen with, never to report."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        integer, real = args[0].type, context.get_value_type(signature.return_type)
        x = builder.sitofp(args[0], real)
        bits = builder.bitcast(x, integer)
        exponent = builder.sub(builder.lshr(bits, _constant(integer, 23)), _constant(integer, 127))
        mantissa = builder.or_(builder.and_(bits, _constant(integer, 0x7FFFFF)), _constant(integer, 0x3F800000))
        log, *terms = (_constant(real, float(term)) for term in _LOG2_POLYNOMIAL.coef[::-1])
        for term in terms:
            log = _call(builder, "fmuladd", log, builder.bitcast(mantissa, real), term)
        return builder.fmul(x, builder.fadd(log, builder.sitofp(exponent, real)), flags=["contract"])

    return Vector(types.float32)(Vector(types.int32)), emit


@intrinsic
def transpose_block(_: Any, source: Any, row: Any, column: Any, out: Any, out_row: Any, out_column: Any) -> Any:
    """Copy the 16 x 16 bytes at source[row, column], transposed, to out[out_row, out_column]."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        def line_pointers(array_type: Any, array: Any, top: Any, left: Any) -> list[ir.Value]:
            width = builder.extract_value(context.make_array(array_type)(context, builder, array).shape, 1)
            starts = (builder.add(builder.mul(builder.add(top, top.type(i)), width), left) for i in range(16))
            return [
                _pointer(context, builder, array_type, array, at, ir.VectorType(ir.IntType(8), 16)) for at in starts
            ]

        def interleave(a: ir.Value, b: ir.Value, half: int) -> ir.Value:
            order = [8 * half + i // 2 + 16 * (i % 2) for i in range(16)]
            return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(ir.IntType(32), 16), order))

        lines = [builder.load(pointer, align=1) for pointer in line_pointers(source, *args[:3])]
        for _ in range(4):  # Four perfect shuffles of 16 lines make a transposition.
            lines = [interleave(lines[i // 2], lines[i // 2 + 8], i % 2) for i in range(16)]
        for line, pointer in zip(lines, line_pointers(out, *args[3:]), strict=True):
            builder.store(line, pointer, align=1)

    return types.none(source, types.intp, types.intp, out, types.intp, types.intp), emit
