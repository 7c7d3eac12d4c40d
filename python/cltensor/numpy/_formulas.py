"""NumPy's elementwise functions that the library lacks or defines otherwise, composed of those that it has.

Each gets arrays that have the types of NumPy's loop already.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import cltensor as xp
from cltensor import Array


def _is_integral(x: Array) -> bool:
    return x.dtype.kind in "biu"


def in_single_precision(formula: Callable[..., Array]) -> Callable[..., Array]:
    """Makes a formula of several steps compute float16 as float32, so that its result is rounded once."""

    def widened(*operands: Array) -> Array:
        return formula(*[xp.astype(x, xp.float32) if x.dtype is xp.float16 else x for x in operands])

    return widened


def unless_integral(function: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """For roundings, which leave bools and integers as they are."""
    return lambda x: xp.copy(x) if _is_integral(x) else function(x)


def absolute(x: Array) -> Array:
    return xp.copy(x) if x.dtype is xp.bool else xp.abs(x)


def reciprocal(x: Array) -> Array:
    return xp.where(xp.abs(x) == 1, x, 0) if _is_integral(x) else xp.reciprocal(x)


def power(base: Any, exponent: Any) -> Array:
    if type(exponent) is int and exponent < 0:
        raise ValueError("Integers to negative integer powers are not allowed.")
    return xp.pow(base, exponent)


def ordering(compare: Callable[[Any, Any], Array]) -> Callable[[Any, Any], Array]:
    """Extends a comparison to complex numbers, by their real and then their imaginary parts."""

    def extended(a: Any, b: Any) -> Array:
        like = a if isinstance(a, Array) else b
        if like.dtype.kind != "c":
            return compare(a, b)
        a, b = (xp.asarray(each, like.dtype, device=like.device) for each in (a, b))
        by_real = compare(xp.real(a), xp.real(b)) & ~xp.isnan(xp.imag(a)) & ~xp.isnan(xp.imag(b))
        return xp.where(xp.real(a) == xp.real(b), compare(xp.imag(a), xp.imag(b)), by_real)

    return extended


def extremum(real: Callable[[Any, Any], Array], wins: Callable[[Any, Any], Array]) -> Callable[..., Array]:
    """`maximum` or `minimum`, for complex numbers too."""

    def extended(a: Any, b: Any) -> Array:
        like = a if isinstance(a, Array) else b
        if like.dtype.kind != "c":
            return real(a, b)
        a = xp.asarray(a, like.dtype, device=like.device)
        return xp.where(xp.isnan(a) | ordering(wins)(a, b), a, b)

    return extended


maximum = extremum(xp.maximum, xp.greater_equal)
minimum = extremum(xp.minimum, xp.less_equal)


def ignoring_nan(choose: Callable[[Array, Array], Array]) -> Callable[[Array, Array], Array]:
    def extended(a: Array, b: Array) -> Array:
        if _is_integral(a):
            return choose(a, b)
        return xp.where(xp.isnan(b), a, xp.where(xp.isnan(a), b, choose(a, b)))

    return extended


def scaling(factor: float) -> Callable[..., Array]:
    return in_single_precision(lambda x: x * factor)


def exp2(x: Array) -> Array:
    return xp.pow(2.0, x)


@in_single_precision
def cbrt(x: Array) -> Array:
    root = xp.copysign(xp.abs(x) ** (1 / 3), x)
    # The exponent is not exactly a third. One step of Newton's method removes that error.
    return xp.where(xp.isfinite(x) & (x != 0), root - (root - x / (root * root)) / 3, x)


@in_single_precision
def logaddexp2(a: Array, b: Array) -> Array:
    excess = xp.log1p(exp2(-xp.abs(a - b))) * math.log2(math.e)
    return xp.where(a == b, a + 1, xp.maximum(a, b) + excess)


def heaviside(x: Array, at_zero: Array) -> Array:
    return xp.where(x == 0, at_zero, xp.where(xp.isnan(x), x, xp.astype(x > 0, x.dtype)))


def divmod(a: Any, b: Any) -> tuple[Array, Array]:
    return xp.floor_divide(a, b), xp.remainder(a, b)


def modf(x: Array) -> tuple[Array, Array]:
    whole = xp.trunc(x)
    return xp.copysign(xp.where(xp.isinf(x), 0, x - whole), x), whole


def spacing(x: Array) -> Array:
    # NumPy's float16 loop steps upwards, and its others step away from zero.
    towards = math.inf if x.dtype is xp.float16 else xp.where(x < 0, -math.inf, xp.full_like(x, math.inf))
    return xp.where(xp.isinf(x), math.nan, xp.nextafter(x, towards) - x)


def _magnitude(x: Array) -> Array:
    """|x| in the unsigned type of the same width, which holds it even for the most negative x."""
    return xp.astype(xp.abs(x), f"uint{8 * x.dtype.itemsize}")


def bitwise_count(x: Array) -> Array:
    bits = xp.astype(_magnitude(x), xp.uint64)
    pairs = bits - ((bits >> 1) & 0x5555_5555_5555_5555)
    nibbles = (pairs & 0x3333_3333_3333_3333) + ((pairs >> 2) & 0x3333_3333_3333_3333)
    octets = (nibbles + (nibbles >> 4)) & 0x0F0F_0F0F_0F0F_0F0F
    return (octets * 0x0101_0101_0101_0101) >> 56


def gcd(a: Array, b: Array) -> Array:
    """Euclid's algorithm, in the unsigned type. It waits to see whether further steps are needed."""
    a, b = xp.broadcast_arrays(_magnitude(a), _magnitude(b))
    while True:
        for _ in range(8):
            a, b = xp.where(b == 0, a, b), a % b
        xp.eval(a, b)
        if not xp.any(b):
            return a


def lcm(a: Array, b: Array) -> Array:
    return _magnitude(a) // gcd(a, b) * _magnitude(b)


class _Format:
    """The bits of float32 or float64."""

    def __init__(self, dtype: xp.DType) -> None:
        self.dtype = dtype
        self.integer, self.fraction, self.bias = (
            (xp.int32, 23, 127) if dtype is xp.float32 else (xp.int64, 52, 1023)
        )

    def power_of_two(self, exponent: Array) -> Array:
        return xp.view((xp.astype(exponent, self.integer) + self.bias) << self.fraction, self.dtype)

    def scaled(self, x: Array, exponent: Array) -> Array:
        """Each half of the exponent gives a normal number, and only the second product can round."""
        return x * self.power_of_two(exponent >> 1) * self.power_of_two(exponent - (exponent >> 1))


def frexp(x: Array) -> tuple[Array, Array]:
    x = xp.astype(x, xp.float32) if x.dtype is xp.float16 else x
    layout = _Format(x.dtype)
    is_subnormal = xp.abs(x) < xp.finfo(x.dtype).smallest_normal
    normal = xp.where(is_subnormal, x * 2.0**layout.fraction, x)
    power = ((xp.view(normal, layout.integer) >> layout.fraction) & (2 * layout.bias + 1)) - (layout.bias - 1)
    # Changing the bits would be as exact, but a gradient passes only through products.
    mantissa = layout.scaled(normal, -power)
    exponent = power - xp.where(is_subnormal, layout.fraction, 0)
    is_ordinary = xp.isfinite(x) & (x != 0)
    return xp.where(is_ordinary, mantissa, x), xp.where(is_ordinary, exponent, 0)


def ldexp(x: Array, shift: Array) -> Array:
    mantissa, exponent = frexp(x)
    layout = _Format(mantissa.dtype)
    reach = 2 * (layout.bias - 2)
    total = xp.clip(exponent + xp.clip(shift, -2 * reach, 2 * reach), -reach, reach)
    return layout.scaled(mantissa, total)
