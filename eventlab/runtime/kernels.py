"""Compiled loops.

Rules that keep kernels quick to compile and safe to cache:

- Allocate, sort and shuffle with numpy outside the kernel; each costs seconds to compile.
- Call only kernels of the same file: numba's cache misses a change in any other.
- Take a `start, stop` range, so that the caller can show progress and honour Ctrl-C.
- Indices are not checked. Set NUMBA_BOUNDSCHECK=1 to debug.
"""

from collections.abc import Callable
from typing import Any, cast

import numba
from llvmlite import ir
from numba.extending import intrinsic

_INT32 = ir.IntType(32)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on first use, free of the GIL, and cache the code where possible."""
    return cast(Function, _compile(function))


def lean_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A `kernel` that allocates nothing, and is merged into the kernels that call it.

    It need not count references to its arrays, where each count is an atomic instruction that
    waits for every cache miss under way; and a call does not copy the arrays' descriptions.
    """
    # numba does not document `_nrt`, but it doubles the urn's speed. A test watches that it works.
    return _compile(function, _nrt=False, forceinline=True)


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # No folder is writable, so every run compiles.
        return numba.njit(**options)(function)


@kernel
def do_nothing() -> None:
    """The cheapest way to make numba ready."""


def call_llvm(builder: Any, name: str, returns: Any, *values: Any) -> Any:
    """In an intrinsic, call one of LLVM's own functions."""
    try:
        function = builder.module.get_global(f"llvm.{name}")
    except KeyError:
        shape = ir.FunctionType(returns, [each.type for each in values])
        function = ir.Function(builder.module, shape, f"llvm.{name}")
    return builder.call(function, values)


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        how = _INT32(0), _INT32(3), _INT32(1)  # read, keep, data
        call_llvm(builder, "prefetch.p0", ir.VoidType(), address, *how)
        return context.get_dummy_value()

    return numba.void(array, index), generate


#: In a kernel, `prefetch(array, i)` starts loading `array.flat[i]` and does not wait for it.
#: It is only a hint, so any `i` is safe.
prefetch = cast(Callable[[Any, Any], None], intrinsic(_prefetch))


def _count_bits(typing_context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, words: builder.ctpop(words[0])


#: In a kernel, the number of bits that are set in an integer.
count_bits = cast(Callable[[Any], int], intrinsic(_count_bits))


def _lowest_bit(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, words: Any) -> Any:
        return builder.cttz(words[0], ir.IntType(1)(0))

    return word(word), generate


#: In a kernel, the position of the lowest bit that is set in an integer.
lowest_bit = cast(Callable[[Any], int], intrinsic(_lowest_bit))


def _matches_of_eight(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        eight = ir.VectorType(arguments[2].type, 8)
        address = builder.bitcast(builder.gep(data, [arguments[1]]), eight.as_pointer())
        wanted = ir.Constant(eight, None)
        for lane in range(8):
            wanted = builder.insert_element(wanted, arguments[2], _INT32(lane))
        equal = builder.icmp_unsigned("==", builder.load(address, align=1), wanted)
        return builder.zext(builder.bitcast(equal, ir.IntType(8)), ir.IntType(64))

    return numba.int64(array, numba.int64, array.dtype), generate


#: In a kernel, `matches_of_eight(array, i, value)` has bit j set if `array.flat[i + j] == value`.
#: It compares the eight integers at once.
matches_of_eight = cast(Callable[[Any, Any, Any], int], intrinsic(_matches_of_eight))
