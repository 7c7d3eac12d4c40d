/* The elementary functions of real floats, from the device's own library. */

/// rsqrt: float
INLINE T FN(rsqrt)(T x) { return rsqrt(x); }

/// exp: float
INLINE T FN(exp)(T x) { return exp(x); }

/// expm1: float
INLINE T FN(expm1)(T x) { return expm1(x); }

/// log: float
INLINE T FN(log)(T x) { return log(x); }

/// log1p: float
INLINE T FN(log1p)(T x) { return log1p(x); }

/// log2: float
INLINE T FN(log2)(T x) { return log2(x); }

/// log10: float
INLINE T FN(log10)(T x) { return log10(x); }

/// sin: float
INLINE T FN(sin)(T x) { return sin(x); }

/// cos: float
INLINE T FN(cos)(T x) { return cos(x); }

/// tan: float
INLINE T FN(tan)(T x) { return tan(x); }

/// asin: float
INLINE T FN(asin)(T x) { return asin(x); }

/// acos: float
INLINE T FN(acos)(T x) { return acos(x); }

/// atan: float
INLINE T FN(atan)(T x) { return atan(x); }

/// sinh: float
INLINE T FN(sinh)(T x) { return sinh(x); }

/// cosh: float
INLINE T FN(cosh)(T x) { return cosh(x); }

/// tanh: float
INLINE T FN(tanh)(T x) { return tanh(x); }

/// asinh: float
INLINE T FN(asinh)(T x) { return asinh(x); }

/// acosh: float
INLINE T FN(acosh)(T x) { return acosh(x); }

/// atanh: float
INLINE T FN(atanh)(T x) { return atanh(x); }

/// erf: float
INLINE T FN(erf)(T x) { return erf(x); }

/// erfc: float
INLINE T FN(erfc)(T x) { return erfc(x); }

/// pow: float
INLINE T FN(pow)(T a, T b) { return pow(a, b); }

/// hypot: float
INLINE T FN(hypot)(T a, T b) { return hypot(a, b); }

/// atan2: float
INLINE T FN(atan2)(T a, T b) { return atan2(a, b); }

/// logaddexp: float
INLINE T FN(logaddexp)(T a, T b)
{
    /* Equal infinities have no difference. */
    T gap = a == b ? (T)0 : fabs(a - b);
    return (a > b ? a : b) + FN(log1p)(FN(exp)(-gap));
}
