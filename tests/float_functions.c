/* Every function of real floats against long double: error bounds and special values. */
#include <stdio.h>
#include <stdlib.h>

#include "harness/numbers.h"

typedef long double real;

#define REFERENCE(name, expression)         \
    static real name(real a, real b UNUSED) \
    {                                       \
        return expression;                  \
    }

/* x * share, which tends to -0 at minus infinity. */
static real gated(real x, real share)
{
    return share == 0 ? -0.0L : x * share;
}

static real logistic(real x)
{
    return 1 / (1 + expl(-x));
}

static real floored_rest(real a, real b)
{
    real rest = fmodl(a, b);
    if (rest == 0)
        return copysignl(0, b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
}

static real floored_quotient(real a, real b)
{
    real quotient = a / b;
    if (!isfinite(quotient) || quotient == 0 || fabsl(quotient) > 0x1p60L)
        return quotient;
    return fabsl(roundl((a - floored_rest(a, b)) / b)) * copysignl(1, quotient);
}

static real log_of_sum(real a, real b)
{
    return (a > b ? a : b) + log1pl(expl(a == b ? 0 : -fabsl(a - b)));
}

REFERENCE(sum, a + b)
REFERENCE(difference, a - b)
REFERENCE(product, (a * b))
REFERENCE(quotient, a / b)
REFERENCE(negated, -a)
REFERENCE(same, a)
REFERENCE(squared, (a * a))
REFERENCE(inverse, 1 / a)
REFERENCE(inverse_square, 1 / (a * a))
REFERENCE(inverse_root, 1 / sqrtl(a))
REFERENCE(signum, a == 0 || isnan(a) ? fabsl(a) : copysignl(1, a))
REFERENCE(greatest, isnan(a) || a > b ? a : b)
REFERENCE(least, isnan(a) || a < b ? a : b)
REFERENCE(relu, a <= 0 ? 0 : a)
REFERENCE(selu, (CLT_SELU_SCALE * (a > 0 ? a : CLT_SELU_ALPHA * expm1l(a))))
REFERENCE(silu, gated(a, logistic(a)))
REFERENCE(softplus, log_of_sum(a, 0))
REFERENCE(gelu, gated(a, erfcl(-a / sqrtl(2)) / 2))
REFERENCE(gelu_tanh, gated(a, logistic(sqrtl(8 / M_PIl) * (a + 0.044715L * a * a * a))))
REFERENCE(gelu_sigmoid, gated(a, logistic(1.702L * a)))

enum measure {
    RELATIVE,
    ROUNDED,      /* relative, on a device that divides and takes roots correctly; else within 3 ULP */
    BESIDE_ONE,   /* the result is a sum that cancels, so it is as accurate as its terms, of size 1 */
    BESIDE_INPUT, /* a share of the input, which is as accurate as the input's own rounding lets it be */
    EITHER_ZERO   /* relative, and zeros of both signs are alike */
};

struct function {
    const char *name;
    double ulps;
    enum measure measure;
    clt_tensor *(*unary)(clt_scope *, clt_tensor *);
    clt_tensor *(*binary)(clt_scope *, clt_tensor *, clt_tensor *);
    real (*of_one)(real), (*of_two)(real, real);
};

#define LIBM(f, bound)                                 \
    {                                                  \
#f, bound, RELATIVE, clt_##f, NULL, f##l, NULL \
    }
#define UNARY(f, reference, bound, measure)                \
    {                                                      \
#f, bound, measure, clt_##f, NULL, NULL, reference \
    }
#define BINARY(f, reference, bound, measure)               \
    {                                                      \
#f, bound, measure, NULL, clt_##f, NULL, reference \
    }

/* The bounds are OpenCL's where it has the function. */
static const struct function functions[] = {
    BINARY(add, sum, 0.5, RELATIVE),
    BINARY(subtract, difference, 0.5, RELATIVE),
    BINARY(multiply, product, 0.5, RELATIVE),
    BINARY(divide, quotient, 0.5, ROUNDED),
    BINARY(floor_divide, floored_quotient, 2, RELATIVE),
    BINARY(remainder, floored_rest, 0.5, RELATIVE),
    BINARY(fmod, fmodl, 0, RELATIVE),
    BINARY(maximum, greatest, 0, EITHER_ZERO),
    BINARY(minimum, least, 0, EITHER_ZERO),
    BINARY(copysign, copysignl, 0, RELATIVE),
    BINARY(pow, powl, 16, RELATIVE),
    BINARY(hypot, hypotl, 4, RELATIVE),
    BINARY(atan2, atan2l, 6, RELATIVE),
    BINARY(logaddexp, log_of_sum, 4, BESIDE_ONE),
    UNARY(negative, negated, 0, RELATIVE),
    UNARY(positive, same, 0, RELATIVE),
    UNARY(square, squared, 0.5, RELATIVE),
    UNARY(reciprocal, inverse, 0.5, ROUNDED),
    UNARY(rsqr, inverse_square, 3, ROUNDED),
    UNARY(rsqrt, inverse_root, 2, RELATIVE),
    UNARY(sign, signum, 0, RELATIVE),
    UNARY(relu, relu, 0, RELATIVE),
    UNARY(selu, selu, 6, RELATIVE),
    UNARY(silu, silu, 6, BESIDE_INPUT),
    UNARY(softplus, softplus, 6, RELATIVE),
    UNARY(gelu, gelu, 6, BESIDE_INPUT),
    UNARY(gelu_tanh, gelu_tanh, 6, BESIDE_INPUT),
    UNARY(gelu_sigmoid, gelu_sigmoid, 6, BESIDE_INPUT),
    {"sigmoid", 6, RELATIVE, clt_sigmoid, NULL, logistic, NULL},
    {"abs", 0, RELATIVE, clt_abs, NULL, fabsl, NULL},
    {"round", 0, RELATIVE, clt_round, NULL, rintl, NULL},
    {"sqrt", 0.5, ROUNDED, clt_sqrt, NULL, sqrtl, NULL},
    LIBM(ceil, 0),
    LIBM(floor, 0),
    LIBM(trunc, 0),
    LIBM(exp, 3),
    LIBM(expm1, 3),
    LIBM(log, 3),
    LIBM(log1p, 2),
    LIBM(log2, 3),
    LIBM(log10, 3),
    LIBM(sin, 4),
    LIBM(cos, 4),
    LIBM(tan, 5),
    LIBM(asin, 4),
    LIBM(acos, 4),
    LIBM(atan, 5),
    LIBM(sinh, 4),
    LIBM(cosh, 4),
    LIBM(tanh, 5),
    LIBM(asinh, 4),
    LIBM(acosh, 4),
    LIBM(atanh, 5),
    LIBM(erf, 16),
};

/* Long double rounds too, by up to 2^-11 of a double's last place. */
#define REFERENCE_ERROR 0.001

static double bound_of(clt_scope *s, const struct function *f, clt_dtype dtype)
{
    /* Half types have the error of f32, in their larger unit, and one rounding. */
    double share = fmin(1, 0x1p-23 / clt_finfo(dtype).eps), ulps = f->ulps;
    if (dtype == CLT_F64)
        return ulps + REFERENCE_ERROR;
    if (f->measure == ROUNDED && !clt_device_number(clt_device_of(s), CLT_DEVICE_EXACT_DIVISION))
        ulps *= 6;
    return (share < 1 && ulps > 0 ? 0.5 : 0) + ulps * share + REFERENCE_ERROR;
}

static double error_of(const struct function *f, clt_dtype dtype, double a, double actual, real exact)
{
    if (f->measure == BESIDE_ONE || f->measure == BESIDE_INPUT)
        return ulps_between(dtype, actual, exact,
                            fmaxl(fabsl(exact), f->measure == BESIDE_ONE ? 1 : fmin(fabs(a), 1)));
    return f->measure == EITHER_ZERO ? ulps_between(dtype, actual, exact, exact)
                                     : ulp_error(dtype, actual, exact);
}

struct inputs {
    clt_dtype dtype;
    int count;
    double *a, *b;
};

/* All pairs of special values, then random ones. The count leaves a tail after the widest vectors. */
static struct inputs make_inputs(clt_dtype dtype)
{
    int pairs = SPECIAL_FLOATS * SPECIAL_FLOATS, count = pairs + 8192 * test_scale() + 3;
    struct inputs in = {dtype, count, calloc(count, sizeof(double)), calloc(count, sizeof(double))};
    uint64_t state = 1;
    for (int i = 0; i < count; i++) {
        in.a[i] = i < pairs ? special_float(dtype, i % SPECIAL_FLOATS) : random_float(&state, dtype);
        in.b[i] = i < pairs ? special_float(dtype, i / SPECIAL_FLOATS) : random_float(&state, dtype);
    }
    return in;
}

static void evaluate_all(clt_scope *s, const struct inputs *in, bool spread, clt_tensor **results)
{
    clt_tensor *a = tensor_of(s, in->dtype, CLT_ALL_AXES, in->count, in->a);
    clt_tensor *b = tensor_of(s, in->dtype, CLT_ALL_AXES, in->count, in->b);
    if (spread) {
        a = spread_out(s, a);
        b = spread_out(s, b);
    }
    for (int k = 0; k < COUNT_OF(functions); k++)
        results[k] = functions[k].unary ? functions[k].unary(s, a) : functions[k].binary(s, a, b);
    clt_eval_many(s, COUNT_OF(functions), results);
}

/* Prints the first result that is wrong. */
static bool is_right(clt_scope *s, const struct function *f, const struct inputs *in, const double *actual)
{
    clt_dtype dtype = in->dtype;
    double bound = bound_of(s, f, dtype);
    for (int i = 0; i < in->count; i++) {
        double a = in->a[i], b = f->binary ? in->b[i] : 0;
        real exact = f->of_one ? f->of_one(a) : f->of_two(a, b);
        if (may_flush(s, dtype, a) || may_flush(s, dtype, b) || may_flush(s, dtype, exact))
            continue;

        /* A tensor does not promise to keep the sign of a NaN through a conversion. */
        if (f->binary == clt_copysign && isnan(b))
            exact = copysignl(exact, actual[i]);
        double error = error_of(f, dtype, a, actual[i], exact);
        if (error > bound) {
            printf("%s %s(%a, %a) is %a, not %a: %g ULP\n", clt_dtype_name(dtype), f->name, a, b, actual[i],
                   (double)exact, error);
            return false;
        }
    }
    return true;
}

static void check_functions(clt_scope *s, clt_dtype dtype, bool spread)
{
    struct inputs in = make_inputs(dtype);
    clt_tensor *results[COUNT_OF(functions)];
    evaluate_all(s, &in, spread, results);
    int wrong = 0;
    for (int k = 0; k < COUNT_OF(functions); k++) {
        ck_assert_int_eq(clt_dtype_of(results[k]), dtype);
        double *actual = read_doubles(s, results[k]);
        wrong += !is_right(s, &functions[k], &in, actual);
        free(actual);
    }
    free(in.a);
    free(in.b);
    ck_assert_msg(wrong == 0, "%d functions are wrong, as printed above", wrong);
}

TEST_LOOP(functions_keep_their_bounds, 4)
{
    clt_dtype dtype = CLT_F16 + _i;
    clt_scope *s = open_scope(dtype < CLT_F32 ? MODE_GPU : MODE_CPU, NULL);
    if (has_dtype(s, dtype))
        check_functions(s, dtype, dtype == CLT_BF16);
    close_scope(s);
}

TEST_LOOP(the_width_of_a_kernel_changes_no_bit, 2)
{
    clt_dtype dtype = CLT_F32 + _i;
    clt_scope *s = open_scope(MODE_CPU, NULL), *other = open_scope(MODE_GPU, NULL);
    /* A device that divides inexactly may do so in another way for each width. */
    if (dtype == CLT_F32
            ? device_has(s, CLT_DEVICE_EXACT_DIVISION, 1, "equal bits, which need exact division")
            : has_dtype(s, dtype)) {
        struct inputs in = make_inputs(dtype);
        clt_tensor *wide[COUNT_OF(functions)], *narrow[COUNT_OF(functions)];
        evaluate_all(s, &in, false, wide);
        evaluate_all(other, &in, true, narrow);
        for (int k = 0; k < COUNT_OF(functions); k++) {
            double *expected = read_doubles(s, wide[k]);
            ASSERT_ARRAY(other, narrow[k], 0, in.count, expected);
            free(expected);
        }
        free(in.a);
        free(in.b);
    }
    close_scope(other);
    close_scope(s);
}

TEST_SCOPE(weak_exponents_keep_the_bound_and_the_special_cases_of_pow)
{
    static const double exponents[] = {-4, -3, -2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 5};
    static const struct function power = BINARY(pow, powl, 16, RELATIVE);
    for (clt_dtype dtype = CLT_F16; dtype <= CLT_F32; dtype += CLT_F32 - CLT_F16) {
        struct inputs in = make_inputs(dtype);
        clt_tensor *x = tensor_of(s, dtype, CLT_ALL_AXES, in.count, in.a), *results[COUNT_OF(exponents)];
        for (int k = 0; k < COUNT_OF(exponents); k++)
            results[k] = clt_pow(s, x, clt_float(s, exponents[k]));
        clt_eval_many(s, COUNT_OF(exponents), results);
        for (int k = 0; k < COUNT_OF(exponents); k++) {
            for (int i = 0; i < in.count; i++)
                in.b[i] = exponents[k];
            double *actual = read_doubles(s, results[k]);
            ck_assert(is_right(s, &power, &in, actual));
            free(actual);
        }
        free(in.a);
        free(in.b);
    }
}
