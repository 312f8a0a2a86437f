"""Arithmetic on a block of floats at once, for loops too short for the compiler to vectorise well.

LLVM maps a block's lanes onto whatever vector registers the machine has. Wherever a function here takes lanes, a plain
float stands for a block of copies of itself.
"""

from collections.abc import Callable, Iterable
from math import factorial, log
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from tiewise.engine.compile import cgutils, intrinsic, types
from tiewise.engine.deferred import Deferred
from tiewise.engine.machine import data_of

WIDTH = 32
"""The lanes in a block. A school class fits in one, so that a loop over its pupils has one round."""
_FLOATS, _WORDS = ir.VectorType(ir.DoubleType(), WIDTH), ir.VectorType(ir.IntType(64), WIDTH)
_PLACE = ir.IntType(32)
_kinds: Any = Deferred("tiewise.engine.compiler.kinds")


def padded(count: int) -> int:
    """Round a length up to whole blocks of lanes."""
    return -(-count // WIDTH) * WIDTH


def aligned_zeros(count: int) -> NDArray[np.float64]:
    """Return zeros whose blocks do not straddle cache lines."""
    memory = np.zeros(count + WIDTH)
    skip = -(data_of(memory) // memory.itemsize) % WIDTH
    return memory[skip : skip + count]


def _lanes() -> Any:
    return _kinds.LanesType(WIDTH)


def _all(value: float, kind: Any = _FLOATS) -> Any:
    return ir.Constant(kind, [kind.element(value)] * WIDTH)


def _copies(builder: Any, value: Any) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    first = builder.insert_element(ir.Constant(ir.VectorType(value.type, WIDTH), ir.Undefined), value, _PLACE(0))
    return _picked(builder, first, [0] * WIDTH)


def _llvm(builder: Any, name: str, *args: Any) -> Any:
    kind = args[0].type
    full_name = f"llvm.{name}.v{WIDTH}{'f' if kind == _FLOATS else 'i'}64"
    signature = ir.FunctionType(kind, [kind] * len(args))
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, full_name), args)


def _picked(builder: Any, x: Any, lanes: Iterable[int]) -> Any:
    """Return some lanes of x. One past its end is 0."""
    places = [_PLACE(lane) for lane in lanes]
    return builder.shuffle_vector(x, ir.Constant(x.type, None), ir.Constant(ir.VectorType(_PLACE, len(places)), places))


def _lanewise(generate: Callable[..., Any], *operands: Any, result: Any = None) -> Any:
    signature = (result or _lanes())(*(kind if kind == _lanes() else types.float64 for kind in operands))
    return signature, lambda context, builder, _, args: generate(builder, *(_copies(builder, x) for x in args))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    if context.enable_boundscheck:
        for place in (args[1], builder.add(args[1], args[1].type(WIDTH - 1))):
            cgutils.do_boundscheck(context, builder, place, array.nitems)
    return builder.bitcast(builder.gep(array.data, [args[1]]), _FLOATS.as_pointer())


def _bounded(builder: Any, x: Any, comparison: str, bound: float) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, x, _all(bound)), x, _all(bound))


@intrinsic
def load(typing: Any, array: Any, at: Any) -> Any:
    """Return the block from position ``at`` of a flat array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=8)

    return _lanes()(array, types.int64), generate


@intrinsic
def store(typing: Any, array: Any, at: Any, value: Any) -> Any:
    """Write a block from position ``at`` of a flat array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(_copies(builder, args[2]), _address(context, builder, signature, args), align=8)
        return context.get_dummy_value()

    return types.none(array, types.int64, value), generate


@intrinsic
def shared_bits(typing: Any, x: Any, word: Any) -> Any:
    """Take each lane's 64 bits as a set, and count the members that it shares with ``word``."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        counts = _llvm(builder, "ctpop", builder.and_(builder.bitcast(args[0], _WORDS), _copies(builder, args[1])))
        # Set as the low bits of 2**52, a count becomes a float without a conversion, which few machines have.
        return builder.fsub(builder.bitcast(builder.or_(counts, _all(1075 << 52, _WORDS)), _FLOATS), _all(2.0**52))

    return _lanes()(x, types.int64), generate


@intrinsic
def where_bits(typing: Any, word: Any, x: Any) -> Any:
    """Return x in the lanes for which the bit of ``word`` is set, and 0 in the others."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flags = builder.bitcast(builder.trunc(args[0], ir.IntType(WIDTH)), ir.VectorType(ir.IntType(1), WIDTH))
        return builder.select(flags, _copies(builder, args[1]), _all(0))

    return _lanes()(types.uint64, x), generate


@intrinsic
def positive_bits(typing: Any, x: Any) -> Any:
    """Return a whole number with a bit set for each lane above 0."""

    def generate(builder: Any, x: Any) -> Any:
        return builder.zext(builder.bitcast(builder.fcmp_ordered(">", x, _all(0)), ir.IntType(WIDTH)), ir.IntType(64))

    return _lanewise(generate, x, result=types.int64)


@intrinsic
def lane_sum(typing: Any, x: Any) -> Any:
    """Return the sum of the lanes."""

    def generate(builder: Any, x: Any) -> Any:
        while half := x.type.count // 2:
            x = builder.fadd(_picked(builder, x, range(half)), _picked(builder, x, range(half, 2 * half)))
        return builder.extract_element(x, _PLACE(0))

    return _lanewise(generate, x, result=types.float64)


@intrinsic
def running_sums(typing: Any, x: Any) -> Any:
    """Return in each lane the sum of x up to that lane."""

    def generate(builder: Any, x: Any) -> Any:
        for step in (2**k for k in range(WIDTH.bit_length() - 1)):
            x = builder.fadd(x, _picked(builder, x, [WIDTH] * step + list(range(WIDTH - step))))
        return x

    return _lanewise(generate, x)


@intrinsic
def copies(typing: Any, x: Any) -> Any:
    return _lanewise(lambda builder, x: x, x)


@intrinsic
def plus(typing: Any, x: Any, y: Any) -> Any:
    return _lanewise(lambda builder, x, y: builder.fadd(x, y), x, y)


@intrinsic
def times(typing: Any, x: Any, y: Any) -> Any:
    return _lanewise(lambda builder, x, y: builder.fmul(x, y), x, y)


@intrinsic
def times_plus(typing: Any, x: Any, y: Any, z: Any) -> Any:
    return _lanewise(lambda builder, *args: _llvm(builder, "fmuladd", *args), x, y, z)


@intrinsic
def quotient(typing: Any, x: Any, y: Any) -> Any:
    """Return x / y, and 0 where y is 0."""

    def generate(builder: Any, x: Any, y: Any) -> Any:
        return builder.select(builder.fcmp_ordered("==", y, _all(0)), y, builder.fdiv(x, y))

    return _lanewise(generate, x, y)


@intrinsic
def magnitude(typing: Any, x: Any) -> Any:
    return _lanewise(lambda builder, x: _llvm(builder, "fabs", x), x)


@intrinsic
def root(typing: Any, x: Any) -> Any:
    """Return the square root, and 0 for a negative number."""
    return _lanewise(lambda builder, x: _llvm(builder, "sqrt", _bounded(builder, x, ">", 0)), x)


@intrinsic
def is_positive(typing: Any, x: Any) -> Any:
    return _lanewise(lambda builder, x: builder.select(builder.fcmp_ordered(">", x, _all(0)), _all(1), _all(0)), x)


@intrinsic
def exponential(typing: Any, x: Any) -> Any:
    """Return exp(x) to 13 digits, with x held within 500 of 0 so that sums and products stay finite."""
    return _lanewise(lambda builder, x: _exponential(builder, x, 11), x)


@intrinsic
def rough_exponential(typing: Any, x: Any) -> Any:
    """The same to within 2 parts in 10 million, which is enough for a chance."""
    return _lanewise(lambda builder, x: _exponential(builder, x, 6), x)


def _exponential(builder: Any, x: Any, degree: int) -> Any:
    x = _bounded(builder, _bounded(builder, x, ">", -500), "<", 500)
    # Adding 1.5 * 2**52 rounds to a whole number, and leaves that number in the low bits.
    rounding = _all(1.5 * 2**52 + 1023)
    shifted = _llvm(builder, "fmuladd", x, _all(1 / log(2)), rounding)
    rest = _llvm(builder, "fmuladd", builder.fsub(shifted, rounding), _all(-log(2)), x)
    # Estrin's scheme joins the terms in pairs, so that few steps wait for each other.
    series = [_all(1 / factorial(power)) for power in range(degree + 1)]
    while len(series) > 1:
        joined = [_llvm(builder, "fmuladd", b, rest, a) for a, b in zip(series[::2], series[1::2], strict=False)]
        series, rest = joined + series[2 * len(joined) :], builder.fmul(rest, rest)
    power_of_two = builder.shl(builder.bitcast(shifted, _WORDS), _all(52, _WORDS))
    return builder.fmul(series[0], builder.bitcast(power_of_two, _FLOATS))
