/* Arithmetic on real floats, and the functions whose results are exact. */

/// add: float
INLINE T FN(add)(T a, T b) { return a + b; }

/// subtract: float
INLINE T FN(subtract)(T a, T b) { return a - b; }

/// negative: float
INLINE T FN(negative)(T x) { return -x; }

/// multiply: float
INLINE T FN(multiply)(T a, T b) { return a * b; }

/// chain: float
/* The product of the chain rule. A factor of 0 means that nothing flows, whatever the other is. */
INLINE T FN(chain)(T a, T b) { return (a == 0) | (b == 0) ? (T)0 : a * b; }

/// square: any
INLINE T FN(square)(T x) { return FN(multiply)(x, x); }

/// divide: float
INLINE T FN(divide)(T a, T b) { return a / b; }

/// reciprocal: float
INLINE T FN(reciprocal)(T x) { return 1 / x; }

/// rsqr: float complex
/* In this order nothing overflows or underflows before the result does. */
INLINE T FN(rsqr)(T x) { return FN(square)(FN(reciprocal)(x)); }

/// sqrt: float
INLINE T FN(sqrt)(T x) { return sqrt(x); }

/// root_base: float
/* The number whose square root is pow(x, 0.5): they differ at -0 and at -infinity. */
INLINE T FN(root_base)(T x) { return x == -INFINITY ? -x : x + 0; }

/// floor_divide: float
INLINE T FN(floor_divide)(T a, T b)
{
    /* The quotient may have rounded up to an integer: then what is left of `a` has the wrong sign. */
    T quotient = FN(floor)(a / b), rest = fma(-quotient, b, a);
    /* Where division is inexact, it may also have fallen short of one: then `b` fits once more. */
    T less = fma(-(quotient + 1), b, a);
    T raised = (b < 0 ? less <= 0 : less >= 0) ? quotient + 1 : quotient;
    return (b < 0 ? rest > 0 : rest < 0) ? quotient - 1 : raised;
}

/// fmod: f64 on cpu
/* With AVX-512, PoCL 3 gets some lanes of a vector wrong. */
INLINE T FN(fmod)(T a, T b)
{
    BY_LANE(E) rests = {a}, divisors = {b};
#pragma unroll 1
    for (int i = 0; i < WIDTH; i++)
        rests.lane[i] = fmod(rests.lane[i], divisors.lane[i]);
    return rests.all;
}

/// fmod: float
INLINE T FN(fmod)(T a, T b) { return fmod(a, b); }

/// remainder: float
INLINE T FN(remainder)(T a, T b)
{
    T rest = FN(fmod)(a, b);
    return rest == 0 ? copysign(rest, b) : (rest < 0) ^ (b < 0) ? rest + b : rest;
}

/// abs: float
INLINE T FN(abs)(T x) { return fabs(x); }

/// sign: float
INLINE T FN(sign)(T x) { return x > 0 ? (T)1 : x < 0 ? (T)-1 : fabs(x); }

/// copysign: float
INLINE T FN(copysign)(T a, T b) { return AS(T, (AS(U, a) & ~TOP_BIT) | (AS(U, b) & TOP_BIT)); }

/// nextafter: f32 f64
INLINE T FN(nextafter)(T a, T b)
{
    /* Floats of one sign are ordered as their bits are. */
    U bits = (a < b) ^ (a < 0) ? AS(U, a) + 1u : AS(U, a) - 1u;
    bits = a == 0 ? (AS(U, b) & TOP_BIT) | 1u : bits;
    return a == b ? b : (a < b) | (a > b) ? AS(T, bits) : a + b;
}

/// maximum: float
INLINE T FN(maximum)(T a, T b)
{
    T larger = a > b ? a : b;
    return a != a ? a : larger;
}

/// minimum: float
INLINE T FN(minimum)(T a, T b)
{
    T smaller = a < b ? a : b;
    return a != a ? a : smaller;
}

/// ceil: float
INLINE T FN(ceil)(T x) { return -FN(floor)(-x); }

/// floor: float
INLINE T FN(floor)(T x)
{
#if NATIVE_CLANG && WIDTH > 1
    return __builtin_elementwise_floor(x);
#else
    return floor(x);
#endif
}

/// trunc: float
INLINE T FN(trunc)(T x)
{
#if NATIVE_CLANG && WIDTH > 1
    return __builtin_elementwise_trunc(x);
#else
    return trunc(x);
#endif
}

/// round: float
INLINE T FN(round)(T x)
{
    /* From `whole` on every float is an integer, so the sum rounds, to even. */
    const E whole = BY_BITS(0x1p23f, 0x1p52f);
    return fabs(x) < whole ? copysign(fabs(x) + whole - whole, x) : x;
}

/// real: bool signed unsigned float
INLINE T FN(real)(T x) { return x; }

/// imag: bool signed unsigned float
INLINE T FN(imag)(T x) { return (T)0; }

/// conj: bool signed unsigned float
INLINE T FN(conj)(T x) { return x; }

/// positive: any
INLINE T FN(positive)(T x) { return x; }
