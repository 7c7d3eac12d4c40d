/* Each elementwise function and activation, at one point, against the C library. */
#include "../expect.h"

struct row {
    int line;
    clt_tensor *result;
    const char *kind;
    double expected;
};

#define REAL(result, expected)                  \
    {                                           \
        __LINE__, result, "float32 1", expected \
    }
#define WHOLE(result, expected)               \
    {                                         \
        __LINE__, result, "int32 1", expected \
    }
#define TRUTH(result, expected)              \
    {                                        \
        __LINE__, result, "bool 1", expected \
    }
#define LIBM(name, x) REAL(clt_##name(s, FLOATS(x)), name(x))
#define ALL(...) check(LIST(struct row, __VA_ARGS__))

/* Together, so that they share kernels. */
static void check(int count, const struct row *rows)
{
    clt_tensor *results[64];
    for (int i = 0; i < count; i++)
        results[i] = rows[i].result;
    HOLDS(clt_eval_many(s, count, results) == CLT_OK);
    for (int i = 0; i < count; i++)
        is(rows[i].line, results[i], rows[i].kind, 1, &rows[i].expected);
}

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

int main(void)
{
    s = clt_open(NULL);
    clt_tensor *a = FLOATS(-2.5F), *b = FLOATS(2), *i = INTS(-7), *j = INTS(3), *no = BOOLS(false);
    ALL(REAL(clt_add(s, a, b), -0.5), REAL(clt_subtract(s, a, b), -4.5), REAL(clt_multiply(s, a, b), -5),
        REAL(clt_divide(s, i, j), -7.0 / 3), REAL(clt_negative(s, a), 2.5), REAL(clt_positive(s, a), -2.5),
        REAL(clt_square(s, a), 6.25), REAL(clt_reciprocal(s, a), -0.4), REAL(clt_rsqr(s, a), 0.16),
        REAL(clt_abs(s, a), 2.5), REAL(clt_sign(s, a), -1), REAL(clt_maximum(s, a, b), 2),
        REAL(clt_minimum(s, a, b), -2.5), REAL(clt_clip(s, a, clt_int(s, -1), b), -1),
        REAL(clt_where(s, no, a, b), 2), REAL(clt_ceil(s, a), -2), REAL(clt_floor(s, a), -3),
        REAL(clt_trunc(s, a), -2), REAL(clt_round(s, a), -2), REAL(clt_copysign(s, b, a), -2),
        REAL(clt_subtract(s, clt_nextafter(s, b, a), b), -0x1p-23),
        REAL(clt_real(s, clt_add(s, a, clt_complex(s, 1, 4))), -1.5),
        REAL(clt_imag(s, clt_conj(s, clt_add(s, a, clt_complex(s, 1, 4)))), -4),
        WHOLE(clt_astype(s, a, CLT_I32), -2), WHOLE(clt_floor_divide(s, i, j), -3),
        WHOLE(clt_remainder(s, i, j), 2), WHOLE(clt_fmod(s, i, j), -1), WHOLE(clt_pow(s, i, j), -343),
        WHOLE(clt_bitwise_and(s, i, j), 1), WHOLE(clt_bitwise_or(s, i, j), -5),
        WHOLE(clt_bitwise_xor(s, i, j), -6), WHOLE(clt_bitwise_invert(s, i), 6),
        WHOLE(clt_bitwise_left_shift(s, i, j), -56), WHOLE(clt_bitwise_right_shift(s, i, j), -1),
        TRUTH(clt_equal(s, a, b), 0), TRUTH(clt_not_equal(s, a, b), 1), TRUTH(clt_less(s, a, b), 1),
        TRUTH(clt_less_equal(s, b, b), 1), TRUTH(clt_greater(s, b, b), 0),
        TRUTH(clt_greater_equal(s, b, a), 1), TRUTH(clt_isfinite(s, a), 1),
        TRUTH(clt_isinf(s, FLOATS(INFINITY)), 1), TRUTH(clt_isnan(s, FLOATS(NAN)), 1),
        TRUTH(clt_signbit(s, a), 1), TRUTH(clt_logical_and(s, a, no), 0), TRUTH(clt_logical_or(s, a, no), 1),
        TRUTH(clt_logical_xor(s, a, b), 0), TRUTH(clt_logical_not(s, no), 1));

    ALL(LIBM(sqrt, 2), LIBM(exp, 2), LIBM(expm1, 2), LIBM(log, 3), LIBM(log1p, 3), LIBM(log2, 3),
        LIBM(log10, 3), LIBM(sin, 2), LIBM(cos, 2), LIBM(tan, 2), LIBM(asin, 0.5), LIBM(acos, 0.5),
        LIBM(atan, 2), LIBM(sinh, 2), LIBM(cosh, 2), LIBM(tanh, 2), LIBM(asinh, 2), LIBM(acosh, 2),
        LIBM(atanh, 0.5), LIBM(erf, 0.5), REAL(clt_rsqrt(s, b), sqrt(0.5)),
        REAL(clt_hypot(s, a, b), hypot(-2.5, 2)), REAL(clt_atan2(s, a, b), atan2(-2.5, 2)),
        REAL(clt_logaddexp(s, a, b), log(exp(-2.5) + exp(2))), REAL(clt_relu(s, a), 0),
        REAL(clt_leaky_relu(s, a, 0.5), -1.25), REAL(clt_prelu(s, a, b), -5),
        REAL(clt_elu(s, a, 2), 2 * expm1(-2.5)),
        REAL(clt_selu(s, a), CLT_SELU_SCALE * CLT_SELU_ALPHA * expm1(-2.5)),
        REAL(clt_sigmoid(s, a), sigmoid(-2.5)), REAL(clt_silu(s, b), 2 * sigmoid(2)),
        REAL(clt_softplus(s, b), log1p(exp(2))), REAL(clt_gelu(s, b), 1 + erf(sqrt(2))),
        REAL(clt_gelu_tanh(s, b), 1 + tanh(sqrt(2 / M_PI) * (2 + 0.044715 * 8))),
        REAL(clt_gelu_sigmoid(s, b), 2 * sigmoid(3.404)));
    return finish();
}
