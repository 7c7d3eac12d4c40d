/* Arithmetic on integers and bools. Signed overflow is undefined, so it happens in the unsigned type; and one
 * lane of 8 or 16 bits is promoted to int, so results are cast back. */

/// add: bool
INLINE T FN(add)(T a, T b) { return a | b; }

/// add: signed unsigned
INLINE T FN(add)(T a, T b) { return AS(T, (U)(AS(U, a) + AS(U, b))); }

/// subtract: signed unsigned
INLINE T FN(subtract)(T a, T b) { return AS(T, (U)(AS(U, a) - AS(U, b))); }

/// negative: signed unsigned
INLINE T FN(negative)(T x) { return FN(subtract)((T)0, x); }

/// multiply: bool
INLINE T FN(multiply)(T a, T b) { return a & b; }

/// multiply: signed unsigned
INLINE T FN(multiply)(T a, T b)
{
#if WIDTH == 1 && BITS < 32
    return (T)((uint)a * (uint)b);
#else
    return AS(T, AS(U, a) * AS(U, b));
#endif
}

/// multiply_high: u64
INLINE T FN(multiply_high)(T a, T b) { return mul_hi(a, b); }

/// truncated_quotient: signed unsigned
INLINE T FN(truncated_quotient)(T a, T b)
{
    /* Processors trap on a divisor of 0, and on the lowest integer over -1. */
    T minus_one = (T)((E)-1 < 0 ? -1 : 0);
    T quotient = a / ((b == (T)0) | (b == minus_one) ? (T)1 : b);
    return b == (T)0 ? (T)0 : b == minus_one ? FN(negative)(a) : quotient;
}

/// fmod: signed unsigned
INLINE T FN(fmod)(T a, T b)
{
    return b == (T)0 ? (T)0 : FN(subtract)(a, FN(multiply)(FN(truncated_quotient)(a, b), b));
}

/// remainder: signed unsigned
INLINE T FN(remainder)(T a, T b)
{
    T rest = FN(fmod)(a, b);
    return (rest != (T)0) & ((T)(rest ^ b) < (T)0) ? FN(add)(rest, b) : rest;
}

/// floor_divide: signed unsigned
INLINE T FN(floor_divide)(T a, T b)
{
    T quotient = FN(truncated_quotient)(a, b), rest = FN(fmod)(a, b);
    return (rest != (T)0) & ((T)(rest ^ b) < (T)0) ? FN(subtract)(quotient, (T)1) : quotient;
}

/// pow: signed unsigned
INLINE T FN(pow)(T a, T b)
{
    /* The negative powers of 1 and -1 follow the exponent's last bit; all others truncate to 0. */
    T result = 1, base = a;
    U rest = AS(U, (T)(b < (T)0 ? b & (T)1 : b));
    for (; FN(any_lane)(rest != (U)0); rest >>= (U)1) {
        result = (U)(rest & (U)1) != (U)0 ? FN(multiply)(result, base) : result;
        base = FN(multiply)(base, base);
    }
    return (b < (T)0) & (abs(a) != (U)1) ? (T)0 : result;
}

/// abs: bool signed unsigned
INLINE T FN(abs)(T x) { return x < (T)0 ? AS(T, (U)((U)0 - AS(U, x))) : x; }

/// sign: signed unsigned
INLINE T FN(sign)(T x) { return x > (T)0 ? (T)1 : x < (T)0 ? (T)-1 : x; }

/// maximum: bool signed unsigned
INLINE T FN(maximum)(T a, T b) { return a > b ? a : b; }

/// minimum: bool signed unsigned
INLINE T FN(minimum)(T a, T b) { return a < b ? a : b; }

/// ceil: bool signed unsigned
INLINE T FN(ceil)(T x) { return x; }

/// floor: bool signed unsigned
INLINE T FN(floor)(T x) { return x; }

/// trunc: bool signed unsigned
INLINE T FN(trunc)(T x) { return x; }

/// round: bool signed unsigned
INLINE T FN(round)(T x) { return x; }

/// bitwise_and: bool signed unsigned
INLINE T FN(bitwise_and)(T a, T b) { return a & b; }

/// bitwise_or: bool signed unsigned
INLINE T FN(bitwise_or)(T a, T b) { return a | b; }

/// bitwise_xor: bool signed unsigned
INLINE T FN(bitwise_xor)(T a, T b) { return a ^ b; }

/// bitwise_invert: bool
INLINE T FN(bitwise_invert)(T x) { return x ^ (T)1; }

/// bitwise_invert: signed unsigned
INLINE T FN(bitwise_invert)(T x) { return (T)~x; }

/// bitwise_left_shift: signed unsigned
INLINE T FN(bitwise_left_shift)(T a, T b)
{
    return AS(U, b) < (U)BITS ? AS(T, (U)(AS(U, a) << AS(U, b))) : (T)0;
}

/// bitwise_right_shift: signed unsigned
INLINE T FN(bitwise_right_shift)(T a, T b)
{
    return AS(U, b) < (U)BITS ? (T)(a >> b) : a < (T)0 ? (T)-1 : (T)0;
}
