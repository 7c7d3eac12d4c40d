/* Promotion, weak scalars, the limits of types, and conversions on the host and in kernels. */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/scalar.h"
#include "harness/numbers.h"

TEST(types_promote_as_the_table_says)
{
    /* One letter for each type, in the enum's order. */
    static const char letters[] = "?bhilBHILeEfdFD";
    static const char *const table[DTYPE_COUNT] = {
        "?bhilBHILeEfdFD", "bbhilhil-eEfdFD", "hhhilhil-eEfdFD", "iiiiliil-eEfdFD", "llllllll-eEfdFD",
        "BhhilBHILeEfdFD", "HiiilHHILeEfdFD", "IllllIIILeEfdFD", "L----LLLLeEfdFD", "eeeeeeeeeeffdFD",
        "EEEEEEEEEfEfdFD", "ffffffffffffdFD", "dddddddddddddDD", "FFFFFFFFFFFFDFD", "DDDDDDDDDDDDDDD"};
    for (clt_dtype a = 0; a < DTYPE_COUNT; a++) {
        char row[DTYPE_COUNT + 1] = "---------------";
        for (clt_dtype b = 0; b < DTYPE_COUNT; b++) {
            if (clt_promote_types(a, b) != CLT_AUTO)
                row[b] = letters[clt_promote_types(a, b)];
            ck_assert(clt_can_cast(a, b) == (table[a][b] == letters[b]));
        }
        ck_assert_str_eq(row, table[a]);
    }
    ck_assert_int_eq(clt_promote_types(CLT_F32, (clt_dtype)99), CLT_AUTO);
    ck_assert(!clt_can_cast(CLT_AUTO, CLT_AUTO));
}

#define RESULT_TYPE(s, ...) \
    clt_result_type(s, COUNT_OF(((clt_tensor *[]){__VA_ARGS__})), (clt_tensor *[]){__VA_ARGS__})

TEST_SCOPE(weak_scalars_give_way_within_their_kind)
{
    clt_tensor *flag = VECTOR(s, CLT_BOOL, 1), *byte = VECTOR(s, CLT_U8, 3), *half = VECTOR(s, CLT_F16, 1);
    ck_assert_int_eq(RESULT_TYPE(s, flag, clt_bool(s, true)), CLT_BOOL);
    ck_assert_int_eq(RESULT_TYPE(s, flag, clt_int(s, 1)), CLT_I64);
    ck_assert_int_eq(RESULT_TYPE(s, clt_int(s, 1), byte), CLT_U8);
    ck_assert_int_eq(RESULT_TYPE(s, byte, clt_complex(s, 0, 1)), CLT_C64);
    ck_assert_int_eq(RESULT_TYPE(s, half, clt_float(s, 1)), CLT_F16);
    ck_assert_int_eq(RESULT_TYPE(s, half, clt_complex(s, 0, 1)), CLT_C64);
    ck_assert_int_eq(RESULT_TYPE(s, clt_int(s, -1), clt_uint(s, 1)), CLT_I64);
    ck_assert_int_eq(RESULT_TYPE(s, clt_int(s, 1), clt_uint(s, UINT64_MAX)), CLT_U64);
    ck_assert_int_eq(RESULT_TYPE(s, clt_uint(s, 1)), CLT_U64);
    ASSERT_TENSOR(s, clt_multiply(s, byte, clt_float(s, 0.5)), CLT_F32, CLT_DIMS(1), 1.5);
    ASSERT_TENSOR(s, clt_divide(s, byte, clt_int(s, 256)), CLT_F32, CLT_DIMS(1), 3 / 256.0);
    if (has_dtype(s, CLT_F64)) {
        clt_tensor *one = VECTOR(s, CLT_F64, 1);
        ck_assert_int_eq(RESULT_TYPE(s, one, clt_complex(s, 0, 1)), CLT_C128);
        ASSERT_VALUES(s, clt_multiply(s, one, clt_float(s, 0.1)), 0.1);
    }
}

TEST_SCOPE(promotion_does_not_depend_on_order)
{
    clt_tensor *large = VECTOR(s, CLT_U64, 1), *small = VECTOR(s, CLT_I8, 1), *real = VECTOR(s, CLT_F16, 1);
    ck_assert_int_eq(RESULT_TYPE(s, large, small, real), CLT_F16);
    ck_assert_int_eq(RESULT_TYPE(s, real, small, large), CLT_F16);
    ck_assert_int_eq(RESULT_TYPE(s, large, small), CLT_AUTO);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "clt_result_type: int8 and uint64 have no common type");
}

TEST_SCOPE(bad_types_and_integers_that_do_not_fit_are_refused)
{
    clt_tensor *byte = VECTOR(s, CLT_U8, 3);
    ck_assert_ptr_null(clt_add(s, byte, clt_int(s, 256)));
    ck_assert_ptr_nonnull(strstr(clt_error_message(s), "256"));
    clt_clear_error(s);
    ck_assert_ptr_null(clt_astype(s, byte, CLT_AUTO));
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "clt_astype: -1 is not an element type");
    clt_result_type(s, 0, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "at least one");
    RESULT_TYPE(s, byte, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "NULL");
}

TEST_SCOPE(a_copy_does_not_see_later_writes)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2), *copy = clt_copy(s, x), *same = clt_astype(s, x, CLT_F32);
    clt_assign(s, x, clt_int(s, 7));
    clt_assign(s, same, clt_int(s, 8));
    ASSERT_VALUES(s, copy, 1, 2);
    ASSERT_VALUES(s, x, 7, 7);
}

TEST(limits_and_kinds_describe_the_types)
{
    ck_assert(clt_finfo(CLT_F16).max == 65504 && clt_finfo(CLT_BF16).eps == 0.0078125);
    ck_assert(clt_finfo(CLT_C64).dtype == CLT_F32 && clt_finfo(CLT_C64).min == -FLT_MAX);
    ck_assert(clt_finfo(CLT_F64).bits == 64 && clt_finfo(CLT_F64).smallest_normal == DBL_MIN);
    ck_assert(clt_iinfo(CLT_I8).min == -128 && clt_iinfo(CLT_I8).max == 127);
    ck_assert(clt_iinfo(CLT_I64).min == INT64_MIN && clt_iinfo(CLT_U64).max == UINT64_MAX);
    ck_assert(clt_finfo(CLT_I32).dtype == CLT_AUTO && clt_iinfo(CLT_BOOL).dtype == CLT_AUTO);
    ck_assert(clt_isdtype(CLT_BF16, CLT_KIND_REAL_FLOATING) && clt_isdtype(CLT_U8, CLT_KIND_INTEGRAL));
    ck_assert(!clt_isdtype(CLT_BOOL, CLT_KIND_NUMERIC) && !clt_isdtype((clt_dtype)99, ~0U));
}

static double value_of(clt_dtype dtype, uint64_t bits)
{
    return clt__scalar_convert(clt__scalar_load(dtype, &bits), CLT_F64).f64;
}

TEST_LOOP(the_host_rounds_to_the_nearest_half_and_ties_to_even, 2)
{
    clt_dtype dtype = _i ? CLT_BF16 : CLT_F16;
    uint64_t one = _i ? 0x3f80 : 0x3c00, infinity = _i ? 0x7f80 : 0x7c00;
    ck_assert(value_of(dtype, one) == 1 && value_of(dtype, 1) == (_i ? 0x1p-133 : 0x1p-24));
    ck_assert(value_of(dtype, infinity - 1) == clt_finfo(dtype).max && isinf(value_of(dtype, infinity)));
    ck_assert(isnan(value_of(dtype, infinity + 1)) && isnan(rounded_to(dtype, NAN)));
    for (uint64_t bits = 0; bits < infinity; bits++) {
        double here = value_of(dtype, bits);
        double step =
            bits + 1 < infinity ? value_of(dtype, bits + 1) - here : here - value_of(dtype, bits - 1);
        double tie = here + step / 2;
        if (scalar_of(dtype, -here).u64 != (bits | 0x8000) || scalar_of(dtype, tie).u64 != bits + bits % 2 ||
            scalar_of(dtype, nextafter(tie, 0)).u64 != bits ||
            scalar_of(dtype, nextafter(tie, INFINITY)).u64 != bits + 1)
            ck_abort_msg("%s rounds wrongly above %a", clt_dtype_name(dtype), here);
    }
}

static double from_integer(clt_dtype dtype, int64_t value)
{
    return value_of(dtype, clt__scalar_convert(clt__scalar_load(CLT_I64, &value), dtype).u64);
}

TEST(the_host_wraps_integers_saturates_floats_and_rounds_once)
{
    ck_assert(from_integer(CLT_I8, 200) == -56 && from_integer(CLT_U16, -1) == 65535 &&
              from_integer(CLT_BOOL, 256) == 1);
    ck_assert(from_integer(CLT_F32, (1LL << 60) + (1LL << 36) + 1) == 0x1.000002p60);
    ck_assert(from_integer(CLT_BF16, -(1LL << 60) - (1LL << 52) - 1) == -0x1.02p60);
    ck_assert(scalar_of(CLT_I64, 0x1p63).i64 == INT64_MAX && scalar_of(CLT_I64, -INFINITY).i64 == INT64_MIN);
    ck_assert(scalar_of(CLT_U64, 1e30).u64 == UINT64_MAX && scalar_of(CLT_U8, -3).u64 == 0);
    ck_assert(scalar_of(CLT_I8, -2.9).u64 == 254 && scalar_of(CLT_I32, NAN).u64 == 0);
    ck_assert(scalar_of(CLT_BOOL, NAN).u64 == 1 && scalar_of(CLT_BOOL, -0.0).u64 == 0);
}

/* Powers of two and ties of every precision, and their neighbours, among random values. */
static struct scalar awkward(uint64_t *state, clt_dtype dtype, int index)
{
    static const int precisions[] = {0, 8, 11, 24, 53};
    int top = (int)random_between(state, 0, 63), precision = precisions[random_between(state, 0, 4)];
    uint64_t bits = (1ULL << top) + (1ULL << top >> precision) * (2 * random_between(state, 0, 1) + 1);
    int64_t nudge = random_between(state, -1, 1), sign = 2 * random_between(state, 0, 1) - 1;
    if (!clt_isdtype(dtype, KIND_INEXACT)) {
        bits = index % 4 ? (bits + (uint64_t)nudge) * (uint64_t)sign
                         : random_bits(state) & (index % 8 ? 1 : ~0ULL);
        return clt__scalar_convert(clt__scalar_load(CLT_U64, &bits), dtype);
    }
    clt_dtype part = clt_finfo(dtype).dtype;
    double real =
        ldexp((double)sign * (double)bits * (1 + (double)nudge * clt_finfo(part).eps), index % 3 ? 0 : -40);
    if (index < SPECIAL_FLOATS || index % 4 == 0)
        real = index < SPECIAL_FLOATS ? special_float(part, index) : random_float(state, part);
    struct scalar both = {.dtype = CLT_C128, .c128 = {real, index % 2 ? 0 : random_float(state, part)}};
    return clt__scalar_convert(both, dtype);
}

static bool same_part(clt_scope *s, double a, double b)
{
    return (isnan(a) && isnan(b)) || (a == b && signbit(a) == signbit(b)) || may_flush(s, CLT_F32, b);
}

static void check_cast(clt_scope *s, clt_tensor *result, const struct scalar *inputs, int count)
{
    clt_dtype to = clt_dtype_of(result);
    size_t size = clt_dtype_size(to);
    unsigned char *bytes = malloc(count * size);
    clt_read(s, result, bytes, count * size);
    ASSERT_OK(s);
    for (int i = 0; i < count; i++) {
        struct scalar actual = clt__scalar_load(to, bytes + i * size),
                      expected = clt__scalar_convert(inputs[i], to);
        struct scalar a = clt__scalar_convert(actual, CLT_C128), b = clt__scalar_convert(expected, CLT_C128);
        struct scalar input = clt__scalar_convert(inputs[i], CLT_C128);
        bool same = clt_isdtype(to, KIND_INEXACT)
                        ? same_part(s, a.c128[0], b.c128[0]) && same_part(s, a.c128[1], b.c128[1])
                        : actual.u64 == expected.u64;
        if (!same && !may_flush(s, CLT_F32, input.c128[0]) && !may_flush(s, CLT_F32, input.c128[1]))
            ck_abort_msg("%s %a as %s is %a, not %a", clt_dtype_name(inputs[i].dtype), input.f64,
                         clt_dtype_name(to), a.f64, b.f64);
    }
    free(bytes);
}

enum {
    COUNT = 2048
};

/* Records the conversions of awkward values to every type that the device has, and returns their number. */
static int convert_to_all(clt_scope *s, clt_dtype from, struct scalar *inputs, clt_tensor **results)
{
    static unsigned char bytes[COUNT * 16];
    if (from == DTYPE_COUNT || !has_dtype(s, from))
        return 0;
    uint64_t state = 6;
    for (int i = 0; i < COUNT; i++) {
        inputs[i] = awkward(&state, from, i);
        memcpy(bytes + i * clt_dtype_size(from), inputs[i].bytes, clt_dtype_size(from));
    }
    clt_tensor *x = clt_from_host(s, from, CLT_DIMS(COUNT), bytes);
    int count = 0;
    for (clt_dtype to = 0; to < DTYPE_COUNT; to++)
        if (has_dtype(s, to))
            results[count++] = clt_astype(s, x, to);
    return count;
}

TEST_SCHEDULES(kernels_convert_between_all_types_as_the_host_does)
{
    /* Two sources share a program. */
    static struct scalar inputs[2][COUNT];
    for (clt_dtype from = 0; from < DTYPE_COUNT; from += 2) {
        clt_tensor *results[2 * DTYPE_COUNT];
        int first = convert_to_all(s, from, inputs[0], results);
        int count = first + convert_to_all(s, from + 1, inputs[1], results + first);
        clt_eval_many(s, count, results);
        for (int k = 0; k < count; k++)
            check_cast(s, results[k], inputs[k >= first], COUNT);
    }
}

TEST(default_float_changes_only_the_types_that_nothing_else_decides)
{
    clt_scope *s = open_scope(MODE_DEFAULT, NULL);
    bool has_f64 = has_dtype(s, CLT_F64);
    close_scope(s);
    if (!has_f64)
        return;
    s = OPEN_SCOPE(MODE_DEFAULT, "default_float=f64");
    clt_tensor *n = VECTOR(s, CLT_I32, 1, 2), *x = VECTOR(s, CLT_F32, 1, 2), *half = clt_float(s, 0.5),
               *i = clt_complex(s, 0, 1);
    clt_tensor *wide[] = {half,
                          clt_zeros(s, CLT_AUTO, CLT_DIMS(2)),
                          clt_eye(s, CLT_AUTO, 2, 2, 0),
                          clt_arange(s, CLT_AUTO, 0, 1, 0.25),
                          clt_linspace(s, CLT_AUTO, 0, 1, 3, true),
                          clt_full(s, CLT_AUTO, CLT_DIMS(2), half),
                          clt_multiply(s, n, half),
                          clt_sqrt(s, n),
                          clt_mean(s, n, CLT_ALL_AXES, false),
                          clt_std(s, n, CLT_ALL_AXES, 0, false),
                          clt_softmax(s, n, 0)};
    for (int k = 0; k < COUNT_OF(wide); k++)
        ck_assert_msg(clt_dtype_of(wide[k]) == CLT_F64, "result %d", k);
    ck_assert_int_eq(clt_dtype_of(clt_multiply(s, n, i)), CLT_C128);
    ck_assert_int_eq(clt_dtype_of(clt_multiply(s, x, half)), CLT_F32);
    ck_assert_int_eq(clt_dtype_of(clt_multiply(s, x, i)), CLT_C64);
    ck_assert_int_eq(clt_dtype_of(clt_mean(s, x, CLT_ALL_AXES, false)), CLT_F32);
    ASSERT_VALUES(s, clt_divide(s, n, clt_int(s, 3)), 1.0 / 3, 2.0 / 3);
    close_scope(s);
}
