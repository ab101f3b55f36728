"""Vector operations that only whole numbers have."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .vectors import LANES, Vector, _pointer


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, vector: ir.Value) -> ir.Value:
    name = f"llvm.{name}.v{vector.type.count}{vector.type.element.intrinsic_name}"
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(result, [vector.type]), name)
    return builder.call(function, [vector])


@intrinsic
def multiply_pairs(_: Any, a: Any, b: Any) -> Any:
    """Multiply 32 lanes of int16, and add neighbours into 16 lanes of int32. Most processors do it in one step."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        wide, narrow = (ir.VectorType(ir.IntType(32), count) for count in (2 * LANES, LANES))
        products = builder.mul(*(builder.sext(vector, wide) for vector in args))
        even, odd = (ir.Constant(narrow, list(range(first, 2 * LANES, 2))) for first in (0, 1))
        return builder.add(*(builder.shuffle_vector(products, products, lanes) for lanes in (even, odd)))

    return Vector(types.int32)(Vector(types.int16), Vector(types.int16)), emit


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        return _call(builder, "vector.reduce.add", args[0].type.element, args[0])

    return vector.element(vector), emit


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    """The number of bits set in an integer, or in each lane of a vector."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        return _call(builder, "ctpop", args[0].type, args[0]) if isinstance(bits, Vector) else builder.ctpop(args[0])

    return bits(bits), emit


def _comparison(symbol: str) -> Any:
    @intrinsic
    def compare(_: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
            mask = builder.bitcast(builder.icmp_unsigned(symbol, *args), ir.IntType(args[0].type.count))
            return builder.zext(mask, ir.IntType(64))

        return types.int64(a, a), emit

    return compare


# Each gives an integer with a bit set for each unsigned lane where it holds.
at_most, equal = _comparison("<="), _comparison("==")


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    """The place of the lowest bit set in an integer that is not 0."""
    return mask(mask), lambda context, builder, signature, args: builder.cttz(args[0], cgutils.true_bit)


@intrinsic
def load_shorts(_: Any, array: Any, index: Any) -> Any:
    """16 cells of an int16 array, as float32."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        cells = _pointer(context, builder, array, args[0], args[1], ir.VectorType(ir.IntType(16), LANES))
        return builder.sitofp(builder.load(cells, align=1), context.get_value_type(signature.return_type))

    return Vector(types.float32)(array, types.intp), emit
