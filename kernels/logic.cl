/* Comparisons, classes of values, and selection. */

/// any_lane: any
INLINE bool FN(any_lane)(I mask)
{
#if WIDTH == 1
    return mask != 0;
#elif NATIVE_CLANG
    return __builtin_reduce_or(mask) != 0;
#else
    return any(mask);
#endif
}

/// zero: complex
INLINE T FN(zero)(void) { return (T){(R)0, (R)0}; }

/// zero: any
INLINE T FN(zero)(void) { return (T)0; }

/// where: complex
INLINE T FN(where)(B condition, T a, T b)
{
    return (T){REAL(where)(condition, a.re, b.re), REAL(where)(condition, a.im, b.im)};
}

/// where: any
INLINE T FN(where)(B condition, T a, T b) { return CONVERT(I, condition) != (I)0 ? a : b; }

/// equal: complex
INLINE B FN(equal)(T a, T b) { return TRUTH((a.re == b.re) & (a.im == b.im)); }

/// equal: any
INLINE B FN(equal)(T a, T b) { return TRUTH(a == b); }

/// not_equal: complex
INLINE B FN(not_equal)(T a, T b) { return TRUTH((a.re != b.re) | (a.im != b.im)); }

/// not_equal: any
INLINE B FN(not_equal)(T a, T b) { return TRUTH(a != b); }

/// less: bool signed unsigned float
INLINE B FN(less)(T a, T b) { return TRUTH(a < b); }

/// less_equal: bool signed unsigned float
INLINE B FN(less_equal)(T a, T b) { return TRUTH(a <= b); }

/// greater: bool signed unsigned float
INLINE B FN(greater)(T a, T b) { return TRUTH(a > b); }

/// greater_equal: bool signed unsigned float
INLINE B FN(greater_equal)(T a, T b) { return TRUTH(a >= b); }

/// isnan: any
INLINE B FN(isnan)(T x) { return FN(not_equal)(x, x); }

/// isinf: bool signed unsigned
INLINE B FN(isinf)(T x) { return (B)0; }

/// isinf: float
INLINE B FN(isinf)(T x) { return TRUTH(fabs(x) == INFINITY); }

/// isinf: complex
INLINE B FN(isinf)(T x) { return REAL(isinf)(x.re) | REAL(isinf)(x.im); }

/// isfinite: bool signed unsigned
INLINE B FN(isfinite)(T x) { return (B)1; }

/// isfinite: float
INLINE B FN(isfinite)(T x) { return TRUTH(fabs(x) < INFINITY); }

/// isfinite: complex
INLINE B FN(isfinite)(T x) { return REAL(isfinite)(x.re) & REAL(isfinite)(x.im); }

/// signbit: float
INLINE B FN(signbit)(T x) { return TRUTH(AS(I, x) < 0); }

/// signbit: bool signed unsigned
INLINE B FN(signbit)(T x) { return TRUTH(x < (T)0); }
