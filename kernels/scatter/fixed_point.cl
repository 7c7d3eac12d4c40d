/* Float sums that do not depend on the order of their terms, because they are sums of integers.
 *
 * A sum has a *scale*, the exponent field of its largest term or more. Each term is cut into limbs below that
 * scale, which leave `headroom` bits free, so that no sum of them overflows. The leading limb may also leave
 * its lowest bits `spare`. */

#define SCALE_BITS BY_BITS(8, 11)
#define MANTISSA_BITS (BITS - SCALE_BITS)
#define NOT_FINITE ((1 << SCALE_BITS) - 1)

struct format {
    int limbs, spare, headroom;
    uint scale;
};

/* The bound is a constant, or AMD's compiler may leave the limbs in memory. */
#define FOR_LIMBS(limb, format) UNROLLED for (int limb = 0; limb < LIMBS; limb++) if (limb < (format).limbs)

INLINE uint scale_of(T term)
{
    return (uint)(AS(U, term) >> (MANTISSA_BITS - 1)) & NOT_FINITE;
}

INLINE int limb_bits(struct format format)
{
    return 63 - format.headroom;
}

/* Whether the limbs hold every bit of a term. */
INLINE bool fits(T term, struct format format)
{
    int spare_digits = format.limbs * limb_bits(format) - format.spare - MANTISSA_BITS;
    return scale_of(term) <= format.scale && (int)(format.scale - scale_of(term)) <= spare_digits;
}

/* The power of two that turns terms into units of the leading limb. */
INLINE int leading_shift(struct format format)
{
    return limb_bits(format) - format.spare - ((int)format.scale - NOT_FINITE / 2 + 1);
}

/* The leading limb comes first. */
INLINE void cut_into_limbs(long *limbs, T term, struct format format)
{
    T rest = ldexp(term, leading_shift(format));
    FOR_LIMBS(limb, format) {
        T whole = rint(rest);
        limbs[limb] = (long)whole;
        rest = (rest - whole) * (T)(1L << limb_bits(format));
    }
    limbs[0] *= 1 << format.spare;
}

INLINE T join_limbs(long *limbs, struct format format)
{
    limbs[0] >>= format.spare;
    /* After its carry a limb is at most half a unit of the one above, so rounding it loses nothing to
     * cancellation. */
    int bits = limb_bits(format);
    T below = 0;
    UNROLLED for (int limb = format.limbs - 1; limb > 0; limb--) {
        long carry = (limbs[limb] + (1L << (bits - 1))) >> bits;
        limbs[limb - 1] += carry;
        below = ldexp((T)(limbs[limb] - carry * (1L << bits)) + below, -bits);
    }
    return ldexp((T)limbs[0] + below, -leading_shift(format));
}
