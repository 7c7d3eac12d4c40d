/* The elementary functions of real floats, from the device's own library. CPUs replace the busiest. */

/// pad: float
/* PoCL has other algorithms for fewer than four lanes, and a result must not depend on its kernel's width. */
#if ON_CPU && WIDTH == 1
INLINE PASTE(E, 4) FN(pad)(T x) { return (PASTE(E, 4))x; }
#elif ON_CPU && WIDTH == 2
INLINE PASTE(E, 4) FN(pad)(T x) { return x.s0101; }
#else
INLINE T FN(pad)(T x) { return x; }
#endif

/// unpad: float
#if ON_CPU && WIDTH == 1
INLINE T FN(unpad)(PASTE(E, 4) x) { return x.s0; }
#elif ON_CPU && WIDTH == 2
INLINE T FN(unpad)(PASTE(E, 4) x) { return x.s01; }
#else
INLINE T FN(unpad)(T x) { return x; }
#endif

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

/// cospi: float
INLINE T FN(cospi)(T x) { return cospi(x); }

/// tan: float
INLINE T FN(tan)(T x) { return tan(x); }

/// asin: float
INLINE T FN(asin)(T x) { return FN(unpad)(asin(FN(pad)(x))); }

/// acos: float
INLINE T FN(acos)(T x) { return FN(unpad)(acos(FN(pad)(x))); }

/// atan: float
INLINE T FN(atan)(T x) { return FN(unpad)(atan(FN(pad)(x))); }

/// sinh: float
INLINE T FN(sinh)(T x) { return FN(unpad)(sinh(FN(pad)(x))); }

/// cosh: float
INLINE T FN(cosh)(T x) { return FN(unpad)(cosh(FN(pad)(x))); }

/// tanh: float
INLINE T FN(tanh)(T x) { return tanh(x); }

/// asinh: float
INLINE T FN(asinh)(T x) { return FN(unpad)(asinh(FN(pad)(x))); }

/// acosh: float
INLINE T FN(acosh)(T x) { return FN(unpad)(acosh(FN(pad)(x))); }

/// atanh: float
INLINE T FN(atanh)(T x) { return FN(unpad)(atanh(FN(pad)(x))); }

/// erf: float
INLINE T FN(erf)(T x) { return erf(x); }

/// pow: float
INLINE T FN(pow)(T a, T b) { return pow(a, b); }

/// hypot: float
INLINE T FN(hypot)(T a, T b) { return FN(unpad)(hypot(FN(pad)(a), FN(pad)(b))); }

/// atan2: float
INLINE T FN(atan2)(T a, T b) { return FN(unpad)(atan2(FN(pad)(a), FN(pad)(b))); }

/// logaddexp: float
INLINE T FN(logaddexp)(T a, T b)
{
    /* Equal infinities have no difference. */
    T gap = a == b ? (T)0 : fabs(a - b);
    return (a > b ? a : b) + FN(log1p)(FN(exp)(-gap));
}
