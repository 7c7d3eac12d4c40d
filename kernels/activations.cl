/* Activation functions. Exponentials take only arguments that are not positive, so nothing overflows. */

/// relu: bool signed unsigned float
INLINE T FN(relu)(T x) { return x <= (T)0 ? (T)0 : x; }

/// gate: float
/* value * sigmoid(x) */
INLINE T FN(gate)(T value, T x)
{
    T decay = FN(exp)(-fabs(x));
    T share = (x < 0 ? decay : (T)1) * FN(gate_reciprocal)(1 + decay);
    return share == 0 ? copysign(share, value) : value * share;
}

/// gate_reciprocal: float
/* Of a number from 1 to 2. */
INLINE T FN(gate_reciprocal)(T x) { return 1 / x; }

/// sigmoid: float
INLINE T FN(sigmoid)(T x) { return FN(gate)((T)1, x); }

/// silu: float
INLINE T FN(silu)(T x) { return FN(gate)(x, x); }

/// softplus: float
INLINE T FN(softplus)(T x) { return FN(relu)(x) + FN(log1p)(FN(exp)(-fabs(x))); }

/// gelu: float
INLINE T FN(gelu)(T x)
{
    /* 1 + erf would cancel in the left tail. */
    T share = 0.5f * FN(erfc)(x * PRECISE(-0.70710678118654752));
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
