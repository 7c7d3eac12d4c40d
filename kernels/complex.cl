/* Arithmetic on complex numbers. */

/// add: complex
INLINE T FN(add)(T a, T b) { return (T){a.re + b.re, a.im + b.im}; }

/// subtract: complex
INLINE T FN(subtract)(T a, T b) { return (T){a.re - b.re, a.im - b.im}; }

/// negative: complex
INLINE T FN(negative)(T z) { return (T){-z.re, -z.im}; }

/// multiply: complex
INLINE T FN(multiply)(T a, T b) { return (T){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }

/// chain: complex
INLINE T FN(chain)(T a, T b)
{
    const T product = FN(multiply)(a, b);
    const I is_cut = ((a.re == 0) & (a.im == 0)) | ((b.re == 0) & (b.im == 0));
    return (T){is_cut ? (R)0 : product.re, is_cut ? (R)0 : product.im};
}

/// scaled: complex
INLINE T FN(scaled)(T z, R factor) { return (T){z.re * factor, z.im * factor}; }

/// choose: complex
INLINE T FN(choose)(I mask, T a, T b) { return (T){mask ? a.re : b.re, mask ? a.im : b.im}; }

/// exceeds: complex
/* Whether either part is larger in size than `bound`. */
INLINE I FN(exceeds)(T z, E bound) { return (fabs(z.re) > bound) | (fabs(z.im) > bound); }

/// safe_scale: complex
/* A power of four that takes `z` well away from overflow and from the subnormals. Usually 1. */
INLINE R FN(safe_scale)(T z)
{
    R small = FN(exceeds)(z, BY_BITS(0x1p-100f, 0x1p-960)) ? (R)1 : (R)0x1p60f;
    return FN(exceeds)(z, BY_BITS(0x1p125f, 0x1p1021)) ? (R)0.25f : small;
}

/// divide: complex
INLINE T FN(divide)(T a, T b)
{
    /* Smith's method, on operands that are scaled so that its sums cannot overflow. */
    R above = FN(safe_scale)(a), below = FN(safe_scale)(b);
    a = FN(scaled)(a, above);
    b = FN(scaled)(b, below);
    I steep = fabs(b.re) < fabs(b.im);
    a = FN(choose)(steep, (T){a.im, -a.re}, a);
    b = FN(choose)(steep, (T){b.im, -b.re}, b);
    R slope = b.re == 0 ? (R)0 : b.im / b.re, size = b.re + b.im * slope;
    return FN(scaled)((T){(a.re + a.im * slope) / size, (a.im - a.re * slope) / size}, below / above);
}

/// reciprocal: complex
INLINE T FN(reciprocal)(T z) { return FN(divide)((T){(R)1, (R)0}, z); }

/// abs: complex
INLINE R FN(abs)(T z) { return REAL(hypot)(z.re, z.im); }

/// sign: complex
INLINE T FN(sign)(T z)
{
    z = FN(scaled)(z, FN(safe_scale)(z));
    R size = FN(abs)(z);
    return FN(choose)(size == 0, (T){size, size}, (T){z.re / size, z.im / size});
}

/// round: complex
INLINE T FN(round)(T z) { return (T){REAL(round)(z.re), REAL(round)(z.im)}; }

/// real: complex
INLINE R FN(real)(T z) { return z.re; }

/// imag: complex
INLINE R FN(imag)(T z) { return z.im; }

/// conj: complex
INLINE T FN(conj)(T z) { return (T){z.re, -z.im}; }

/// sqrt: complex
INLINE T FN(sqrt)(T z)
{
    /* The larger part of the root is a sum without cancellation; the smaller follows from their product. */
    R scale = FN(safe_scale)(z);
    T safe = FN(scaled)(z, scale);
    R larger = sqrt((fabs(safe.re) + FN(abs)(safe)) * 0.5f);
    larger *= scale > 1 ? (R)0x1p-30f : scale < 1 ? (R)2 : scale;
    R height = fabs(z.im), smaller = (height == INFINITY) | (larger == 0) ? height : height / (2 * larger);
    larger = height == INFINITY ? height : larger;
    return (T){z.re < 0 ? smaller : larger, copysign(z.re < 0 ? larger : smaller, z.im)};
}

/// rsqrt: complex
INLINE T FN(rsqrt)(T z) { return FN(reciprocal)(FN(sqrt)(z)); }
