/* The elementary functions of complex numbers, with the branch cuts and special values of the array API
 * standard. The inverse functions follow Kahan, "Branch Cuts for Complex Elementary Functions". */

/// cis: complex
INLINE T FN(cis)(R angle) { return (T){REAL(cos)(angle), REAL(sin)(angle)}; }

/// near_overflow: complex
/* Where exp(x) is applied as two factors, since a small sine or cosine may bring the product back in range. */
INLINE I FN(near_overflow)(R x) { return x > BY_BITS(88, 709); }

/// exp: complex
INLINE T FN(exp)(T z)
{
    I twice = FN(near_overflow)(z.re);
    R size = REAL(exp)(twice ? z.re * 0.5f : z.re);
    T w = FN(scaled)(FN(scaled)(FN(cis)(z.im), size), twice ? size : (R)1);
    w = FN(choose)((fabs(z.re) == INFINITY) & !(fabs(z.im) < INFINITY), (T){size, size - size}, w);
    return (T){w.re, z.im == 0 ? z.im : w.im};
}

/// expm1: complex
INLINE T FN(expm1)(T z)
{
    T w = FN(exp)(z);
    R half_sine = REAL(sin)(z.im * 0.5f);
    R near_zero = REAL(expm1)(z.re) * REAL(cos)(z.im) - 2 * half_sine * half_sine;
    return (T){fabs(z.re) < 1 ? near_zero + 0 : w.re - 1, w.im};
}

/// log_size: complex
INLINE R FN(log_size)(T z)
{
    R scale = FN(safe_scale)(z), size = FN(abs)(FN(scaled)(z, scale));
    R doublings = scale > 1 ? (R)-60 : scale < 1 ? (R)2 : (R)0;
    R far = REAL(log)(size) + doublings * PRECISE(0.69314718055994531);

    /* Near the unit circle the size has lost what the logarithm needs. */
    R larger = fmax(fabs(z.re), fabs(z.im)), smaller = fmin(fabs(z.re), fabs(z.im));
    R near = 0.5f * REAL(log1p)(fma(smaller, smaller, fma(larger, larger, (R)-1)));
    return (size > 0.75f) & (size < 1.5f) ? near : far;
}

/// log: complex
INLINE T FN(log)(T z) { return (T){FN(log_size)(z), REAL(atan2)(z.im, z.re)}; }

/// log1p: complex
INLINE T FN(log1p)(T z)
{
    T w = FN(log)((T){1 + z.re, z.im});
    R near_zero = 0.5f * REAL(log1p)(fma(z.im, z.im, fma(z.re, z.re, 2 * z.re)));
    return (T){FN(exceeds)(z, 0.5f) ? w.re : near_zero, w.im};
}

/// log2: complex
INLINE T FN(log2)(T z) { return FN(scaled)(FN(log)(z), (R)PRECISE(1.4426950408889634)); }

/// log10: complex
INLINE T FN(log10)(T z) { return FN(scaled)(FN(log)(z), (R)PRECISE(0.43429448190325183)); }

/// pow: complex
INLINE T FN(pow)(T a, T b)
{
    T w = FN(exp)(FN(multiply)(b, FN(log)(a)));
    w = FN(choose)((a.re == 0) & (a.im == 0) & (b.re > 0), (T){(R)0, (R)0}, w);
    return FN(choose)((b.re == 0) & (b.im == 0), (T){(R)1, (R)0}, w);
}

/// hyperbolic: complex
/* cosh(z) if `even`, else sinh(z). */
INLINE T FN(hyperbolic)(T z, bool even)
{
    I twice = FN(near_overflow)(fabs(z.re));
    R root = twice ? REAL(exp)(fabs(z.re) * 0.5f) : (R)1;
    R even_part = twice ? root * 0.5f : REAL(cosh)(z.re);
    R odd_part = twice ? copysign(even_part, z.re) : REAL(sinh)(z.re);
    T factors = {even ? even_part : odd_part, even ? odd_part : even_part}, turn = FN(cis)(z.im);
    T w = {factors.re * turn.re * root, factors.im * turn.im * root};

    /* A zero stays one, even beside an infinity or a NaN, and so does an infinite real part. */
    I no_angle = !(fabs(z.im) < INFINITY);
    w.re = no_angle & ((factors.re == 0) | (fabs(z.re) == INFINITY)) ? factors.re : w.re;
    w.im = no_angle & (factors.im == 0) ? factors.im : w.im;
    w.im = z.im == 0 ? (even ? copysign((R)1, z.re) * z.im : z.im) : w.im;
    return w;
}

/// sinh: complex
INLINE T FN(sinh)(T z) { return FN(hyperbolic)(z, false); }

/// cosh: complex
INLINE T FN(cosh)(T z) { return FN(hyperbolic)(z, true); }

/// tanh: complex
INLINE T FN(tanh)(T z)
{
    R tangent = REAL(tan)(z.im), secant2 = fma(tangent, tangent, (R)1), odd = REAL(sinh)(z.re);
    R below = fma(secant2 * odd, odd, (R)1);
    T w = {secant2 * sqrt(fma(odd, odd, (R)1)) * odd / below, tangent / below};

    R unit = copysign((R)1, z.re), decay = REAL(exp)(-2 * fabs(z.re));
    T far = {unit + (tangent - tangent), 4 * tangent / secant2 * decay};
    w = FN(choose)(fabs(z.re) > BY_BITS(10, 20), far, w);
    w = FN(choose)(fabs(z.re) == INFINITY, (T){unit, copysign((R)0, z.im)}, w);
    return (T){z.re == 0 ? z.re : w.re, z.im == 0 ? z.im : w.im};
}

/// swapped: complex
/* i * conj(z). An odd function's circular twin is the function between two of these. */
INLINE T FN(swapped)(T z) { return (T){z.im, z.re}; }

/// sin: complex
INLINE T FN(sin)(T z) { return FN(swapped)(FN(sinh)(FN(swapped)(z))); }

/// cos: complex
INLINE T FN(cos)(T z) { return FN(cosh)((T){-z.im, z.re}); }

/// tan: complex
INLINE T FN(tan)(T z) { return FN(swapped)(FN(tanh)(FN(swapped)(z))); }

/// is_far: complex
/* Where 1 is nothing beside `z`, and its square might overflow. */
INLINE I FN(is_far)(T z) { return FN(exceeds)(z, BY_BITS(0x1p30f, 0x1p60f)); }

/// asin: complex
INLINE T FN(asin)(T z)
{
    T left = FN(sqrt)((T){1 - z.re, -z.im}), right = FN(sqrt)((T){1 + z.re, z.im});
    I far = FN(is_far)(z);
    R angle = REAL(atan2)(z.re, far ? fabs(z.im) : left.re * right.re - left.im * right.im);
    R near_height = REAL(asinh)(left.re * right.im - left.im * right.re);
    R height = far ? FN(log_size)(z) + PRECISE(0.69314718055994531) : near_height;
    return (T){z.re == 0 ? z.re : angle, copysign(height, z.im)};
}

/// acos: complex
INLINE T FN(acos)(T z)
{
    T left = FN(sqrt)((T){1 - z.re, -z.im}), right = FN(sqrt)((T){1 + z.re, z.im});
    I far = FN(is_far)(z);
    R angle = REAL(atan2)(far ? fabs(z.im) : left.re, far ? z.re : right.re) * (far ? (R)1 : (R)2);
    return (T){z.re == 0 ? (R)PRECISE(1.5707963267948966) : angle, -FN(asin)(z).im};
}

/// asinh: complex
INLINE T FN(asinh)(T z) { return FN(swapped)(FN(asin)(FN(swapped)(z))); }

/// acosh: complex
INLINE T FN(acosh)(T z)
{
    T w = FN(acos)(z);
    return (T){fabs(w.im), copysign(w.re, z.im)};
}

/// atanh: complex
INLINE T FN(atanh)(T z)
{
    R x = fabs(z.re), y = fabs(z.im), gap = 1 - x;
    T w = {0.25f * REAL(log1p)(4 * x / fma(gap, gap, y * y)),
           0.5f * REAL(atan2)(2 * y, fma(-y, y, gap * (1 + x)))};

    /* Right beside the pole, y * y underflows. */
    w.re = (gap == 0) & (y < 0x1p-30f) ? 0.5f * (PRECISE(0.69314718055994531) - REAL(log)(y)) : w.re;

    R half_size = REAL(hypot)(x * 0.5f, y * 0.5f);
    T far = {half_size == INFINITY ? (R)0 : x / half_size * 0.25f / half_size,
             (y == y) & (half_size == half_size) ? (R)PRECISE(1.5707963267948966) : (R)NAN};
    w = FN(choose)(FN(is_far)(z), far, w);
    return (T){x == 0 ? z.re : copysign(w.re, z.re), copysign(w.im, z.im)};
}

/// atan: complex
INLINE T FN(atan)(T z) { return FN(swapped)(FN(atanh)(FN(swapped)(z))); }
