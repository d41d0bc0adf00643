"""Single machine instructions that Numba has no name for."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic


def _count_bits(_: Any, mask: Any) -> Any:
    """The number of ones in a mask."""
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])


def _lowest_bit(_: Any, mask: Any) -> Any:
    """The position of the lowest one in a mask."""
    defined = cgutils.false_bit
    return types.int64(types.int64), lambda _, builder, __, args: builder.cttz(args[0], defined)


def _prefetch(_: Any, array: Any, index: Any, offset: Any) -> Any:
    """Start loading the memory `offset` bytes into `array[index]`. Harmless for any index."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        element = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        number = cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        read, keep, of_data = number(0), number(3), number(1)
        builder.call(function, [builder.gep(element, [args[2]]), read, keep, of_data])
        return context.get_dummy_value()

    return types.none(array, types.int64, types.int64), generate


count_bits = intrinsic(_count_bits)
lowest_bit = intrinsic(_lowest_bit)
prefetch = intrinsic(_prefetch)
