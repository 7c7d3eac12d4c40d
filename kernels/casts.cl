/* Conversions between types. lib/base/scalar.c gives the same results on the host. */

/// cast: bool from complex
INLINE T CAST(FROM x) { return TRUTH((x.re != 0) | (x.im != 0)); }

/// cast: bool from any
INLINE T CAST(FROM x) { return TRUTH(x != (FROM)0); }

/// cast: signed unsigned from bool signed unsigned
INLINE T CAST(FROM x) { return CONVERT(T, x); }

/// cast: signed unsigned from float complex
INLINE T CAST(FROM x)
{
    /* Only values in range are converted: drivers disagree on the others, even with _sat. */
    const E lowest = (E)-1 < 0 ? (E)(1ul << (BITS - 1)) : 0, highest = (E)~lowest;
    const float limit = ((E)-1 < 0 ? 1.0f : 2.0f) * (float)(1ul << (BITS - 1));
    FROM_R real = REAL_PART(x);
    FROM_R inside = real > (float)lowest ? real : real == real ? (FROM_R)(float)lowest : (FROM_R)0;
    inside = real >= limit ? (FROM_R)0 : inside;
    return CONVERT(I, real >= limit) ? (T)highest : CONVERT(T, inside);
}

/// cast: f16 bf16 from f64 c128
INLINE T CAST(FROM x)
{
    /* Rounds to odd first, so that the second rounding sees no false tie. */
    FROM_R real = REAL_PART(x);
    T nearest = CONVERT(T, real);
    FROM_R back = CONVERT(FROM_R, nearest);
    U bits = AS(U, nearest);
    bits = CONVERT(I, fabs(back) > fabs(real)) ? bits - 1u : bits;
    return FN(narrow)(AS(T, CONVERT(I, back != real) ? bits | 1u : bits));
}

/// cast: bf16 from i32 u32 i64 u64
INLINE T CAST(FROM x)
{
    /* The bits that f32 cannot hold become one sticky bit, so that the second rounding sees no false tie. */
    VECTOR(ulong) size = CONVERT(VECTOR(ulong), abs(x));
    VECTOR(ulong) low = (VECTOR(ulong))0xfffffffffful >> min(clz(size), (VECTOR(ulong))40);
    T exact = CONVERT(T, (size | ((size & low) + low)) & ~low);
    return FN(narrow)(CONVERT(I, x < (FROM)0) ? -exact : exact);
}

/// cast: float from any
INLINE T CAST(FROM x) { return FN(narrow)(CONVERT(T, REAL_PART(x))); }

/// cast: complex from complex
INLINE T CAST(FROM x) { return (T){CONVERT(R, x.re), CONVERT(R, x.im)}; }

/// cast: complex from any
INLINE T CAST(FROM x) { return (T){CONVERT(R, x), (R)0}; }
