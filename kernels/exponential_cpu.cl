/* Exponentials, logarithms and what is made of them, for CPUs. A CPU driver's own are slow, and give different
 * bits at different widths. These have no branches and no tables. */

/// exp_reduced: float
/* Splits x + low into n log(2) + r and returns exp(r) - 1. The low bits of `*power` become n + `bias`. */
INLINE T FN(exp_reduced)(T x, T low, int bias, U *power)
{
    /* At this size floats are integers, so the sum rounds and leaves the integer in its low bits. */
    const E shifter = BY_BITS(0x1.8p23f, 0x1.8p52) + bias;
    T shifted = fma(x, (T)PRECISE(1.4426950408889634), (T)shifter), n = shifted - shifter;
    T r = fma(n, (T)BY_BITS(-0x1.62e43p-1f, -0x1.62e42fefa39efp-1), x);
    r = fma(n, (T)BY_BITS(0x1.05c61p-29f, -0x1.abc9e3b39803fp-56), r + low);
    *power = AS(U, shifted);
    return fma(r * r, FN(exp_polynomial)(r), r);
}

/// exp_of_sum: float
/* exp(x + low), where `low` is tiny. */
INLINE T FN(exp_of_sum)(T x, T low)
{
    /* The power of two is applied as two factors, to reach the subnormals and infinity. At the lower limit
     * both are 0, which spares exp(-infinity) the slow path that some processors take on underflow. */
    const E lowest = BY_BITS(-176, -1418), highest = BY_BITS(89, 710);
    x = x < lowest ? (T)lowest : x;
    x = x > highest ? (T)highest : x;
    U power;
    T fraction = 1 + FN(exp_reduced)(x, low, BY_BITS(2 * 127, 2 * 1023), &power);
    U part = power >> 1;
    return fraction * AS(T, part << BY_BITS(23, 52)) * AS(T, (power - part) << BY_BITS(23, 52));
}

/// exp: float on cpu
INLINE T FN(exp)(T x) { return FN(exp_of_sum)(x, (T)-0.0f); }

/// expm1: float on cpu
INLINE T FN(expm1)(T x)
{
    const E lowest = -40, highest = BY_BITS(89, 710);
    T bounded = x < lowest ? (T)lowest : x;
    bounded = bounded > highest ? (T)highest : bounded;
    U power;
    T rest = FN(exp_reduced)(bounded, (T)-0.0f, BY_BITS(126, 1022), &power);
    T half_scale = AS(T, power << BY_BITS(23, 52));
    return fabs(x) < 0x1p-60f ? x : 2 * fma(half_scale, rest, half_scale - 0.5f);
}

/// tanh: float on cpu
INLINE T FN(tanh)(T x)
{
    /* tanh(|x|) = -m / (2 + m), where m = exp(-2 |x|) - 1. */
    T exponent = -2 * fabs(x);
    U power;
    T rest = FN(exp_reduced)(exponent < -40 ? (T)-40 : exponent, (T)-0.0f, BY_BITS(127, 1023), &power);
    T scale = AS(T, power << BY_BITS(23, 52));
    return copysign(fma(scale, rest, scale - 1) / fma(scale, rest, scale + 1), x);
}

/// log_reduced: float
/* Splits a positive, finite x into 2^n (1 + f), with 1 + f between the roots of 1/2 and 2, and returns f. */
INLINE T FN(log_reduced)(T x, T *n)
{
    const E whole = BY_BITS(0x1p23f, 0x1p52), bias = BY_BITS(127, 1023);
    I subnormal = x < BY_BITS(0x1p-126f, 0x1p-1022);
    U lowest = AS(U, (T)PRECISE(0.70710678118654752));
    U bits = AS(U, subnormal ? x * whole : x) + (AS(U, (T)1) - lowest);
    T offset = subnormal ? (T)(whole + bias + BY_BITS(23, 52)) : (T)(whole + bias);
    *n = AS(T, bits >> BY_BITS(23, 52) | AS(U, (T)whole)) - offset;
    return AS(T, (bits & BY_BITS(0x7fffffu, 0xffffffffffffful)) + lowest) - 1;
}

/// log_excess: float
/* log(1 + f) - f */
INLINE T FN(log_excess)(T f)
{
    T s = f / (2 + f), z = s * s;
    return s * fma(z, FN(log_polynomial)(z), -f);
}

/// log_or_limit: float
/* `logarithm`, unless x is not positive and finite. */
INLINE T FN(log_or_limit)(T x, T logarithm)
{
    T limit = x == 0 ? (T)-INFINITY : x < 0 ? (T)NAN : x;
    return (x > 0) & (x < INFINITY) ? logarithm : limit;
}

/// log: float on cpu
INLINE T FN(log)(T x)
{
    T n, f = FN(log_reduced)(x, &n);
    return FN(log_or_limit)(x, fma(n, (T)PRECISE(0.69314718055994531), f + FN(log_excess)(f)));
}

/// log2: float on cpu
INLINE T FN(log2)(T x)
{
    const T unit = PRECISE(1.4426950408889634);
    T n, f = FN(log_reduced)(x, &n);
    return FN(log_or_limit)(x, n + fma(f, unit, FN(log_excess)(f) * unit));
}

/// log10: float on cpu
INLINE T FN(log10)(T x)
{
    /* log10(2) has two parts, so that powers of ten give whole numbers. */
    const T unit = PRECISE(0.43429448190325183);
    T n, f = FN(log_reduced)(x, &n);
    T small = fma(FN(log_excess)(f), unit, n * BY_BITS(-0x1.ec10cp-27f, -0x1.9dc1da994fd21p-59));
    return FN(log_or_limit)(x, fma(n, (T)BY_BITS(0x1.344136p-2f, 0x1.34413509f79ffp-2), fma(f, unit, small)));
}

/// log1p: float on cpu
INLINE T FN(log1p)(T x)
{
    /* What the sum has rounded away counts with the logarithm's slope. */
    T sum = 1 + x, n, f = FN(log_reduced)(sum, &n);
    T small = FN(log_excess)(f) + (x - (sum - 1)) / sum;
    return x == 0 ? x : FN(log_or_limit)(sum, fma(n, (T)PRECISE(0.69314718055994531), f + small));
}

/// add_exactly: float
/* a + b, whose rounding error is added to `*low`. `a` is 0 or the larger. */
INLINE T FN(add_exactly)(T a, T b, T *low)
{
    T sum = a + b;
    *low += a - sum + b;
    return sum;
}

/// fine_log: float
/* log(x) as the result plus `*low`, to some ten bits beyond the type, as a power's exponent needs. */
INLINE T FN(fine_log)(T x, T *low)
{
    T n, f = FN(log_reduced)(x, &n);
    T below = 2 + f, inverse = 1 / below, s = f * inverse;
    T s_low = fma(-s, 2 - below + f, fma(-s, below, f)) * inverse;
    T z = s * s, cube = z * s, cube_low = fma(fma(s, s, -z), s, fma(z, s, -cube));

    /* 2 s + 2 s^3 / 3 in full, and the higher terms roughly. The series' slope is 2 / (1 - z). */
    const T two_thirds = PRECISE(0.66666666666666667);
    T term = cube * two_thirds;
    T rest = fma(z, FN(fine_log_polynomial)(z), (T)BY_BITS(-0x1.555556p-26f, 0x1.5555555555555p-55));
    rest = fma(cube, rest, fma(cube_low, two_thirds, fma(cube, two_thirds, -term)));
    rest = fma(s_low, fma(z, fma(z, (T)2, (T)2), (T)2), rest);

    /* The first part of log(2) is short, so that its product is exact. */
    rest = fma(n, (T)BY_BITS(0x1.7f7d1cp-20f, 0x1.ef35793c7673p-45), rest);
    T sum = FN(add_exactly)(2 * s, term, &rest);
    sum = FN(add_exactly)(n * BY_BITS(0x1.62e4p-1f, 0x1.62e42fefa38p-1), sum, &rest);
    *low = 0;
    return FN(log_or_limit)(x, FN(add_exactly)(sum, rest, low));
}

/// pow: float on cpu
INLINE T FN(pow)(T a, T b)
{
    T low, logarithm = FN(fine_log)(fabs(a), &low), exponent = b * logarithm;
    low = fabs(exponent) < 1000 ? fma(b, low, fma(b, logarithm, -exponent)) : (T)0;
    T size = (fabs(a) == 1) | (b == 0) ? (T)1 : FN(exp_of_sum)(exponent, low);

    I whole = FN(floor)(b) == b, odd = whole & (FN(floor)(b * 0.5f) * 2 != b);
    return !whole & (a < 0) & (a > -INFINITY) ? (T)NAN : odd ? copysign(size, a) : size;
}

/// erf: float on cpu
INLINE T FN(erf)(T x)
{
    const E saturated = BY_BITS(4, 6);
    T size = fabs(x), near = fma(size, FN(erf_polynomial)(x * x), size);
    T exponent = FN(erfc_polynomial)((size > saturated ? (T)saturated : size) - 1);
    U power;
    T fraction = 1 + FN(exp_reduced)(exponent, (T)-0.0f, BY_BITS(127, 1023), &power);
    return copysign(size < 1 ? near : fma(-AS(T, power << BY_BITS(23, 52)), fraction, (T)1), x);
}
