/* Every function of complex numbers against the C library's long double ones, whose special values and branch
 * cuts are the array API standard's. */
#include <complex.h>
#include <stdio.h>
#include <stdlib.h>

#include "harness/numbers.h"

typedef long double complex number;

/* In units of the last place of the result's larger part. */
#define BOUND 10

static number make(long double re, long double im)
{
    union {
        long double parts[2];
        number z;
    } both = {{re, im}};
    return both.z;
}

static number scaled(number z, long double factor)
{
    return make(creall(z) * factor, cimagl(z) * factor);
}

static number exp_minus_one(number z)
{
    long double a = creall(z), b = cimagl(z), half = sinl(b / 2);
    number w = cexpl(z);
    return make(fabsl(a) < 1 ? expm1l(a) * cosl(b) - 2 * half * half + 0 : creall(w) - 1, cimagl(w));
}

static number log_one_plus(number z)
{
    long double a = creall(z), b = cimagl(z);
    number w = clogl(make(1 + a, b));
    return make(cabsl(z) < 0.25L ? log1pl(a * (2 + a) + b * b) / 2 : creall(w), cimagl(w));
}

static number log_two(number z)
{
    return scaled(clogl(z), M_LOG2El);
}

static number log_ten(number z)
{
    return scaled(clogl(z), M_LOG10El);
}

static number direction(number z)
{
    return z == 0 ? 0 : make(creall(z) / cabsl(z), cimagl(z) / cabsl(z));
}

static number size(number z)
{
    return cabsl(z);
}

static number nearest(number z)
{
    return make(rintl(creall(z)), rintl(cimagl(z)));
}

static const struct function {
    const char *name;
    clt_tensor *(*call)(clt_scope *, clt_tensor *);
    number (*reference)(number);
} functions[] = {
#define FUNCTION(f, reference) \
    {                          \
#f, clt_##f, reference \
    }
    FUNCTION(sqrt, csqrtl),   FUNCTION(exp, cexpl),          FUNCTION(expm1, exp_minus_one),
    FUNCTION(log, clogl),     FUNCTION(log1p, log_one_plus), FUNCTION(log2, log_two),
    FUNCTION(log10, log_ten), FUNCTION(sin, csinl),          FUNCTION(cos, ccosl),
    FUNCTION(tan, ctanl),     FUNCTION(asin, casinl),        FUNCTION(acos, cacosl),
    FUNCTION(atan, catanl),   FUNCTION(sinh, csinhl),        FUNCTION(cosh, ccoshl),
    FUNCTION(tanh, ctanhl),   FUNCTION(asinh, casinhl),      FUNCTION(acosh, cacoshl),
    FUNCTION(atanh, catanhl), FUNCTION(sign, direction),     FUNCTION(abs, size),
    FUNCTION(round, nearest), FUNCTION(conj, conjl)};

/* Without `signs`, those of zeros, of infinities and of a part beside a NaN are free. */
static bool agrees(clt_dtype part, const double *actual, number exact, bool signs)
{
    long double parts[] = {creall(exact), cimagl(exact)};
    long double larger =
        fmaxl(isfinite(parts[0]) ? fabsl(parts[0]) : 0, isfinite(parts[1]) ? fabsl(parts[1]) : 0);
    for (int i = 0; i < 2; i++) {
        if (!signs && (isinf(parts[i]) || isnan(parts[1 - i])))
            parts[i] = copysignl(parts[i], actual[i]);
        if (signs && parts[i] == 0 && actual[i] == 0 && !signbit(parts[i]) != !signbit(actual[i]))
            return false;
        if (ulps_between(part, actual[i], parts[i], larger) > BOUND)
            return false;
    }
    return true;
}

/* The standard leaves signs open beside a NaN, and fixes the zero of tanh(infinity) where C does not. */
static bool signs_are_fixed(const struct function *f, const double *z, number exact)
{
    bool periodic = f->call == clt_exp || f->call == clt_expm1 || f->call == clt_tanh || f->call == clt_tan;
    return !isnan(z[0]) && !isnan(z[1]) && !isnan(creall(exact)) && !isnan(cimagl(exact)) &&
           !(periodic && (isinf(z[0]) || isinf(z[1])));
}

static bool is_flushed(clt_scope *s, clt_dtype part, number z)
{
    return may_flush(s, part, creall(z)) || may_flush(s, part, cimagl(z));
}

static double *make_inputs(clt_dtype part, size_t count, uint64_t state)
{
    double *z = calloc(count, 2 * sizeof *z);
    for (size_t i = 0; i < count; i++) {
        bool special = i < (size_t)SPECIAL_FLOATS * SPECIAL_FLOATS;
        z[2 * i] = special ? special_float(part, (int)i % SPECIAL_FLOATS) : random_float(&state, part);
        z[2 * i + 1] = special ? special_float(part, (int)i / SPECIAL_FLOATS) : random_float(&state, part);
    }
    return z;
}

static void check_functions(clt_scope *s, clt_dtype dtype)
{
    clt_dtype part = clt_finfo(dtype).dtype;
    size_t count = 4096 * (size_t)test_scale();
    double *inputs = make_inputs(part, count, 2);
    clt_tensor *x = tensor_of(s, dtype, CLT_ALL_AXES, 2 * count, inputs), *results[COUNT_OF(functions)];
    for (int k = 0; k < COUNT_OF(functions); k++)
        results[k] = clt_astype(s, functions[k].call(s, x), dtype);
    clt_eval_many(s, COUNT_OF(functions), results);

    int wrong = 0;
    for (int k = 0; k < COUNT_OF(functions); k++) {
        const struct function *f = &functions[k];
        double *actual = read_doubles(s, results[k]);
        for (size_t i = 0; i < count; i++) {
            const double *z = inputs + 2 * i, *w = actual + 2 * i;
            number exact = f->reference(make(z[0], z[1]));
            if (!is_flushed(s, part, make(z[0], z[1])) && !is_flushed(s, part, exact) &&
                !agrees(part, w, exact, signs_are_fixed(f, z, exact))) {
                printf("%s %s(%a, %a) is (%a, %a), not (%a, %a)\n", clt_dtype_name(dtype), f->name, z[0],
                       z[1], w[0], w[1], (double)creall(exact), (double)cimagl(exact));
                wrong++;
                break;
            }
        }
        free(actual);
    }
    free(inputs);
    ck_assert_msg(wrong == 0, "%d functions are wrong, as printed above", wrong);
}

TEST_SCHEDULES(complex64_functions_agree_with_c)
{
    check_functions(s, CLT_C64);
}

TEST_SCOPE(complex128_functions_agree_with_c)
{
    if (has_dtype(s, CLT_C128))
        check_functions(s, CLT_C128);
}

TEST_SCHEDULES(division_is_accurate_at_every_size)
{
    size_t count = 8192 * (size_t)test_scale();
    double *a = make_inputs(CLT_F32, count, 3), *b = make_inputs(CLT_F32, count, 4);
    clt_tensor *divisor = clt_flip(s, tensor_of(s, CLT_C64, CLT_ALL_AXES, 2 * count, b), CLT_ALL_AXES);
    double *actual =
        read_doubles(s, clt_divide(s, tensor_of(s, CLT_C64, CLT_ALL_AXES, 2 * count, a), divisor));
    for (size_t i = 0, j = count - 1; i < count; i++, j--) {
        number above = make(a[2 * i], a[2 * i + 1]), below = make(b[2 * j], b[2 * j + 1]),
               exact = above / below;
        if (!isfinite(cabsl(above) + cabsl(below) + cabsl(exact)) || is_flushed(s, CLT_F32, above) ||
            is_flushed(s, CLT_F32, below) || is_flushed(s, CLT_F32, exact) || cabsl(exact) > 0x1p127L)
            continue;
        if (!agrees(CLT_F32, actual + 2 * i, exact, false))
            ck_abort_msg("(%a, %a) / (%a, %a) is not (%a, %a)", a[2 * i], a[2 * i + 1], b[2 * j],
                         b[2 * j + 1], actual[2 * i], actual[2 * i + 1]);
    }
    free(actual);
    free(b);
    free(a);
}

TEST_SCOPE(large_numbers_over_themselves_are_one)
{
    clt_tensor *z = VECTOR(s, CLT_C64, 1e30, 1e30, 3e38, -3e38, 1e-30, 1e-30);
    ASSERT_VALUES(s, clt_divide(s, z, z), 1, 0, 1, 0, 1, 0);
}

TEST_SCOPE(complex_arithmetic_fuses)
{
    clt_dtype wide = clt_device_supports(clt_device_of(s), CLT_C128) ? CLT_C128 : CLT_C64;
    clt_tensor *a = VECTOR(s, wide, 1, 2, -3, 4), *b = VECTOR(s, wide, 0, 1, 2, -2);
    ASSERT_VALUES(s, clt_multiply(s, clt_conj(s, clt_add(s, a, b)), a), 7, -1, 11, 2);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), 1);

    a = VECTOR(s, CLT_C64, 1, 2, -3, 4), b = VECTOR(s, CLT_C64, 0, 1, 2, -2);
    ASSERT_VALUES(s, clt_negative(s, clt_divide(s, a, b)), -2, 1, 1.75, -0.25);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), 2);
}

TEST_SCOPE(powers_parts_and_classes_of_complex_numbers)
{
    clt_tensor *z = VECTOR(s, CLT_C64, 3, 4, 0, 2, 0, 0), *w = VECTOR(s, CLT_C64, 0.5, 0, 2, 0, 1.5, 1);
    clt_tensor *odd = VECTOR(s, CLT_C64, 3, 4, NAN, INFINITY, 0, NAN),
               *first = VECTOR(s, CLT_C64, 3, 4, 0, 2, -4, 0);
    clt_tensor *r[] = {clt_pow(s, z, w),
                       clt_pow(s, z, clt_int(s, 0)),
                       clt_pow(s, z, clt_int(s, 3)),
                       clt_rsqrt(s, first),
                       clt_rsqr(s, first),
                       clt_real(s, z),
                       clt_imag(s, z),
                       clt_isnan(s, odd),
                       clt_isinf(s, odd),
                       clt_isfinite(s, odd),
                       clt_equal(s, z, odd),
                       clt_not_equal(s, z, odd),
                       clt_where(s, z, clt_subtract(s, z, w), w)};
    clt_eval_many(s, COUNT_OF(r), r);
    ASSERT_CLOSE_AT_SCALE(s, r[0], 1e-6, 1, 2, 1, -4, 0, 0, 0);
    ASSERT_VALUES(s, r[1], 1, 0, 1, 0, 1, 0);
    ASSERT_VALUES(s, r[2], -117, 44, 0, -8, 0, 0);
    ASSERT_CLOSE(s, r[3], 1e-6, 0.4, -0.2, 0.5, -0.5, 0, -0.5);
    ASSERT_CLOSE(s, r[4], 1e-6, -7 / 625.0, -24 / 625.0, -0.25, 0, 0.0625, 0);
    ASSERT_TENSOR(s, r[5], CLT_F32, CLT_DIMS(3), 3, 0, 0);
    ASSERT_TENSOR(s, r[6], CLT_F32, CLT_DIMS(3), 4, 2, 0);
    ASSERT_VALUES(s, r[7], 0, 1, 1);
    ASSERT_VALUES(s, r[8], 0, 1, 0);
    ASSERT_VALUES(s, r[9], 1, 0, 0);
    ASSERT_VALUES(s, r[10], 1, 0, 0);
    ASSERT_VALUES(s, r[11], 0, 1, 1);
    ASSERT_VALUES(s, r[12], 2.5, 4, -2, 2, 1.5, 1);
}
