/* Activation functions. Exponentials take only arguments that are not positive, so nothing overflows. */

/// relu: bool signed unsigned float
INLINE T FN(relu)(T x) { return x <= (T)0 ? (T)0 : x; }

/// gate: float
/* value * sigmoid(x) */
INLINE T FN(gate)(T value, T x)
{
    T decay = FN(exp)(-fabs(x));
    T share = (x < 0 ? decay : (T)1) * FN(quick_reciprocal)(1 + decay);
    return share == 0 ? copysign(share, value) : value * share;
}

/// quick_reciprocal: float
/* To one ULP, of a number of moderate size. */
INLINE T FN(quick_reciprocal)(T x) { return 1 / x; }

/// sigmoid: float
INLINE T FN(sigmoid)(T x) { return FN(gate)((T)1, x); }

/// silu: float
INLINE T FN(silu)(T x) { return FN(gate)(x, x); }

/// softplus: float
INLINE T FN(softplus)(T x) { return FN(relu)(x) + FN(log1p)(FN(exp)(-fabs(x))); }

/// normal_cdf: float
/* (1 + erf(x / sqrt(2))) / 2, which as written would cancel in the left tail. */
INLINE T FN(normal_cdf)(T x)
{
    const E saturated = BY_BITS(20, 60);
    T size = fabs(x) > saturated ? (T)saturated : fabs(x), square = size * size, inverse = FN(quick_reciprocal)(size + 3);
    T ratio = FN(normal_tail_polynomial)((size - 3) * inverse) * inverse;
    ratio = fma(fma(size, size, -square), -0.5f * ratio, ratio);
    T tail = FN(exp)(-0.5f * square) * ratio;
    return x < 0 ? tail : 1 - tail;
}

/// gelu: float
INLINE T FN(gelu)(T x)
{
    T share = FN(normal_cdf)(x);
    return share == 0 ? copysign(share, x) : x * share;
}

/// gelu_tanh: float
INLINE T FN(gelu_tanh)(T x)
{
    /* (1 + tanh(u)) / 2 is sigmoid(2 * u). */
    return FN(gate)(x, x * fma(x * x, (T)PRECISE(0.071354816272600249), (T)PRECISE(1.5957691216057307)));
}

/// gelu_sigmoid: float
INLINE T FN(gelu_sigmoid)(T x) { return FN(gate)(x, x * PRECISE(1.702)); }
