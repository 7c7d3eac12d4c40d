/* Sine, cosine and tangent for CPUs. PoCL's vector forms give wrong results in lanes beside a huge one. */

/// quarter_turned_sin: float
/* sin(x + quarters * pi / 2), for an x that is not huge. */
INLINE T FN(quarter_turned_sin)(T x, uint quarters)
{
    /* At this size floats are integers, so the sum rounds and leaves the integer in its low bits. */
    const E shifter = BY_BITS(0x1.8p23f, 0x1.8p52);
    T shifted = fma(x, (T)PRECISE(0.63661977236758134), (T)shifter), n = shifted - shifter;
    T r = fma(n, (T)BY_BITS(-0x1.921fb6p+0f, -0x1.921fb54442d18p+0), x);
    r = fma(n, (T)BY_BITS(0x1.777a5cp-25f, -0x1.1a62633145c07p-54), r);
    r = fma(n, (T)BY_BITS(0x1.ee59dap-50f, 0x1.f1976b7ed8fbcp-110), r);

    T z = r * r, sine = fma(r * z, FN(sin_polynomial)(z), r), cosine = fma(z, FN(cos_polynomial)(z), (T)1);
    U quadrant = AS(U, shifted) + quarters;
    T value = AS(I, quadrant << (BITS - 1)) < 0 ? cosine : sine;
    return AS(T, AS(U, value) ^ (quadrant << (BITS - 2) & TOP_BIT));
}

/// is_huge: float
/* Where three parts of pi / 2 are too few to reduce x. */
INLINE I FN(is_huge)(T x) { return fabs(x) > BY_BITS(0x1p20f, 0x1p40f); }

/// huge_sin: float
/* The driver's sine or cosine, one lane at a time. It is rarely needed, so it stays out of the caller's loop. */
static __attribute__((noinline, cold)) T FN(huge_sin)(T x, uint quarters)
{
    BY_LANE(E) values = {x};
#pragma unroll 1
    for (int i = 0; i < WIDTH; i++)
        values.lane[i] = quarters ? cos(values.lane[i]) : sin(values.lane[i]);
    return values.all;
}

/// sin_or_cos: float
INLINE T FN(sin_or_cos)(T x, uint quarters)
{
    T value = FN(quarter_turned_sin)(x, quarters);
    if (FN(any_lane)(FN(is_huge)(x)))
        value = FN(is_huge)(x) ? FN(huge_sin)(x, quarters) : value;
    return value;
}

/// sin: float on cpu
INLINE T FN(sin)(T x) { return x == 0 ? x : FN(sin_or_cos)(x, 0); }

/// cos: float on cpu
INLINE T FN(cos)(T x) { return FN(sin_or_cos)(x, 1); }

/// tan: float on cpu
INLINE T FN(tan)(T x) { return FN(sin)(x) / FN(cos)(x); }

/// cospi: float on cpu
/* Of an x from -1 to 1. */
INLINE T FN(cospi)(T x) { return FN(quarter_turned_sin)(x * PRECISE(3.1415926535897932), 1); }
