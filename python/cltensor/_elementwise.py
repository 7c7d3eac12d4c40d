"""The elementwise functions. Operands broadcast and promote, and Python numbers are weak scalars."""

from __future__ import annotations

from ._array import Array, Operand
from ._calls import OPTIONAL, binary, operation, unary
from ._exact import comparison

abs = unary("abs", "|x|, which is real for a complex x.")
acos = unary("acos", "The inverse cosine.")
acosh = unary("acosh", "The inverse hyperbolic cosine.")
asin = unary("asin", "The inverse sine.")
asinh = unary("asinh", "The inverse hyperbolic sine.")
atan = unary("atan", "The inverse tangent.")
atanh = unary("atanh", "The inverse hyperbolic tangent.")
bitwise_invert = unary("bitwise_invert", "~x, of integers and bools.")
ceil = unary("ceil", "x rounded up.")
conj = unary("conj", "The complex conjugate.")
cos = unary("cos", "The cosine of radians.")
cosh = unary("cosh", "The hyperbolic cosine.")
erf = unary("erf", "The error function.")
exp = unary("exp", "e to the power x.")
expm1 = unary("expm1", "exp(x) - 1, accurate near 0.")
floor = unary("floor", "x rounded down.")
imag = unary("imag", "The imaginary part, in a new array.")
isfinite = unary("isfinite", "Whether x is neither infinite nor NaN.")
isinf = unary("isinf", "Whether x, or either part of it, is infinite.")
isnan = unary("isnan", "Whether x, or either part of it, is NaN.")
log = unary("log", "The natural logarithm.")
log1p = unary("log1p", "log(1 + x), accurate near 0.")
log2 = unary("log2", "The logarithm to base 2.")
log10 = unary("log10", "The logarithm to base 10.")
logical_not = unary("logical_not", "Whether x is zero.")
negative = unary("negative", "-x.")
positive = unary("positive", "+x, in a new array.")
real = unary("real", "The real part, in a new array.")
reciprocal = unary("reciprocal", "1 / x.")
round = unary("round", "The nearest integer, with halves to even.")
rsqr = unary("rsqr", "1 / (x * x).")
rsqrt = unary("rsqrt", "1 / sqrt(x).")
sign = unary("sign", "x / |x|, and 0 at 0.")
signbit = unary("signbit", "Whether the sign bit is set.")
sin = unary("sin", "The sine of radians.")
sinh = unary("sinh", "The hyperbolic sine.")
sqrt = unary("sqrt", "The square root.")
square = unary("square", "x * x.")
tan = unary("tan", "The tangent of radians.")
tanh = unary("tanh", "The hyperbolic tangent.")
trunc = unary("trunc", "x rounded towards zero.")

add = binary("add", "x1 + x2.")
atan2 = binary("atan2", "The angle of the point with y = x1 and x = x2.")
bitwise_and = binary("bitwise_and", "x1 & x2.")
bitwise_left_shift = binary("bitwise_left_shift", "x1 << x2; 0 once every bit is shifted out.")
bitwise_or = binary("bitwise_or", "x1 | x2.")
bitwise_right_shift = binary("bitwise_right_shift", "x1 >> x2, keeping the sign.")
bitwise_xor = binary("bitwise_xor", "x1 ^ x2.")
copysign = binary("copysign", "|x1| with the sign of x2.")
divide = binary("divide", "x1 / x2. Integers give float32.")
equal = comparison("equal", "x1 == x2.")
floor_divide = binary("floor_divide", "x1 // x2. An integer divided by 0 gives 0.")
fmod = binary("fmod", "The remainder with the sign of x1, as in C.")
greater = comparison("greater", "x1 > x2.")
greater_equal = comparison("greater_equal", "x1 >= x2.")
hypot = binary("hypot", "sqrt(x1 * x1 + x2 * x2), without overflow.")
less = comparison("less", "x1 < x2.")
less_equal = comparison("less_equal", "x1 <= x2.")
logaddexp = binary("logaddexp", "log(exp(x1) + exp(x2)), without overflow.")
logical_and = binary("logical_and", "Whether both are nonzero.")
logical_or = binary("logical_or", "Whether either is nonzero.")
logical_xor = binary("logical_xor", "Whether exactly one is nonzero.")
maximum = binary("maximum", "The larger; NaN if either is.")
minimum = binary("minimum", "The smaller; NaN if either is.")
multiply = binary("multiply", "x1 * x2.")
nextafter = binary("nextafter", "The value next to x1 in the direction of x2.")
not_equal = comparison("not_equal", "x1 != x2.")
pow = binary("pow", "x1 ** x2.")
remainder = binary("remainder", "x1 % x2, which has the sign of x2.")
subtract = binary("subtract", "x1 - x2.")

_clip = operation("clt_clip", min=OPTIONAL, max=OPTIONAL)
_where = operation("clt_where")


def clip(x: Array, /, min: Operand | None = None, max: Operand | None = None) -> Array:
    """x limited to [min, max], in its own type."""
    return _clip(x, min, max)


def where(condition: Array, x1: Operand, x2: Operand, /) -> Array:
    """x1 where the condition holds, else x2."""
    return _where(condition, x1, x2)
