/* Every function of integers against 128-bit arithmetic, in which nothing overflows. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "harness/numbers.h"

typedef __int128 wide;

/* PoCL hides division traps with a signal handler. */
__attribute__((constructor)) static void expose_traps(void)
{
    setenv("POCL_SIGFPE_HANDLER", "0", 1);
}

static wide floored(wide a, wide b)
{
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static wide power(wide a, wide b)
{
    if (b < 0 && a != 1 && a != -1)
        return 0;
    uint64_t result = 1, count = (uint64_t)(b < 0 ? -b : b);
    for (int bit = 63; bit >= 0; bit--)
        result *= result * (count >> bit & 1 ? (uint64_t)a : 1);
    return result;
}

/* name, operands, and the result before it wraps, from a, b and the type's bits */
#define FUNCTIONS(X)                                                    \
    X(add, 2, a + b)                                                    \
    X(subtract, 2, a - b)                                               \
    X(multiply, 2, (wide)((uint64_t)a * (uint64_t)b))                   \
    X(floor_divide, 2, b ? floored(a, b) : 0)                           \
    X(remainder, 2, b ? a - floored(a, b) * b : 0)                      \
    X(fmod, 2, b ? a % b : 0)                                           \
    X(pow, 2, power(a, b))                                              \
    X(maximum, 2, a > b ? a : b)                                        \
    X(minimum, 2, a < b ? a : b)                                        \
    X(bitwise_and, 2, (a & b))                                          \
    X(bitwise_or, 2, a | b)                                             \
    X(bitwise_xor, 2, a ^ b)                                            \
    X(bitwise_left_shift, 2, b < 0 || b >= bits ? 0 : (uint64_t)a << b) \
    X(bitwise_right_shift, 2, a >> (b < 0 || b >= bits ? 100 : b))      \
    X(equal, 2, a == b)                                                 \
    X(not_equal, 2, a != b)                                             \
    X(less, 2, a < b)                                                   \
    X(less_equal, 2, a <= b)                                            \
    X(greater, 2, a > b)                                                \
    X(greater_equal, 2, a >= b)                                         \
    X(logical_and, 2, (a && b))                                         \
    X(logical_or, 2, a || b)                                            \
    X(logical_xor, 2, !a != !b)                                         \
    X(logical_not, 1, !a)                                               \
    X(bitwise_invert, 1, ~a)                                            \
    X(negative, 1, -a)                                                  \
    X(square, 1, (wide)((uint64_t)a * (uint64_t)a))                     \
    X(abs, 1, a < 0 ? -a : a)                                           \
    X(sign, 1, (a > 0) - (a < 0))                                       \
    X(signbit, 1, a < 0)                                                \
    X(relu, 1, a < 0 ? 0 : a)

#define CALL_1(function) function(s, x)
#define CALL_2(function) function(s, x, y)
#define CALL(name, operands, result) CALL_##operands(clt_##name),
#define NAME(name, operands, result) #name,
#define RESULT(name, operands, result) result,

static const char *const names[] = {FUNCTIONS(NAME)};

enum {
    EDGES = 16,
    COUNT = 1001
};

static uint64_t operand(uint64_t *state, int bits, int index)
{
    uint64_t top = (uint64_t)1 << (bits - 1), width = (uint64_t)bits;
    const uint64_t edges[EDGES] = {0,   1,       2,       3,         7,     -1,        -2,     -7,
                                   top, top - 1, top + 1, width - 1, width, width + 1, -width, 256};
    return index < EDGES ? edges[index] : random_bits(state) >> random_between(state, 0, 63);
}

static wide element(clt_dtype dtype, const unsigned char *elements, int index)
{
    size_t size = clt_dtype_size(dtype);
    uint64_t bits = 0;
    memcpy(&bits, elements + index * size, size);
    return clt_iinfo(dtype).min < 0 && bits >> (8 * size - 1) ? bits - ((wide)1 << 8 * size) : bits;
}

static void check_functions(clt_scope *s, clt_dtype dtype, bool spread)
{
    static unsigned char first[COUNT * 8], second[COUNT * 8], actual[COUNT_OF(names)][COUNT * 8];
    size_t size = clt_dtype_size(dtype);
    int bits = clt_iinfo(dtype).bits;
    uint64_t state = 5;
    for (int i = 0; i < COUNT; i++) {
        uint64_t a = operand(&state, bits, i % (EDGES + 4)), b = operand(&state, bits, i / (EDGES + 4));
        memcpy(first + i * size, &a, size);
        memcpy(second + i * size, &b, size);
    }
    clt_tensor *x = clt_from_host(s, dtype, CLT_DIMS(COUNT), first);
    clt_tensor *y = clt_from_host(s, dtype, CLT_DIMS(COUNT), second);
    if (spread) {
        x = spread_out(s, x);
        y = spread_out(s, y);
    }
    clt_tensor *results[] = {FUNCTIONS(CALL)};
    clt_eval_many(s, COUNT_OF(results), results);
    for (int k = 0; k < COUNT_OF(results); k++)
        clt_read(s, results[k], actual[k], COUNT * clt_dtype_size(clt_dtype_of(results[k])));
    ASSERT_OK(s);

    for (int i = 0; i < COUNT; i++) {
        wide a = element(dtype, first, i), b = element(dtype, second, i);
        const wide exact[] = {FUNCTIONS(RESULT)};
        for (int k = 0; k < COUNT_OF(results); k++) {
            clt_dtype type = clt_dtype_of(results[k]);
            if (element(type, actual[k], i) != element(type, (const unsigned char *)&exact[k], 0))
                ck_abort_msg("%s %s(%" PRId64 ", %" PRId64 ") is %" PRId64, clt_dtype_name(dtype), names[k],
                             (int64_t)a, (int64_t)b, (int64_t)element(type, actual[k], i));
        }
    }
}

TEST_SCHEDULES(every_result_is_the_exact_one_wrapped)
{
    /* Each schedule takes every size and both signs, and a longer run takes every type. */
    for (clt_dtype dtype = CLT_I8; dtype <= CLT_U64; dtype++)
        if (test_scale() > 1 || (dtype + (dtype >= CLT_U8)) % 2 == (mode == MODE_CPU))
            check_functions(s, dtype, mode == MODE_GPU);
}

TEST_SCOPE(integers_are_whole_real_and_finite)
{
    clt_tensor *x = VECTOR(s, CLT_I32, INT32_MAX, -3);
    clt_tensor *same = clt_conj(s, clt_real(s, clt_round(s, clt_trunc(s, clt_floor(s, clt_ceil(s, x))))));
    clt_tensor *results[] = {same, clt_imag(s, x), clt_logical_or(s, clt_isnan(s, x), clt_isinf(s, x)),
                             clt_isfinite(s, x)};
    clt_eval_many(s, COUNT_OF(results), results);
    ASSERT_TENSOR(s, same, CLT_I32, CLT_DIMS(2), INT32_MAX, -3);
    ASSERT_VALUES(s, results[1], 0, 0);
    ASSERT_VALUES(s, results[2], 0, 0);
    ASSERT_VALUES(s, results[3], 1, 1);
}

TEST_SCOPE(division_rounds_down_and_never_traps)
{
    clt_tensor *a = clt_from_host(s, CLT_I64, CLT_DIMS(4), (int64_t[]){-7, 7, INT64_MIN, 5});
    clt_tensor *b = VECTOR(s, CLT_I64, 2, -2, -1, 0);
    clt_tensor *results[] = {clt_floor_divide(s, a, b), clt_remainder(s, a, b), clt_fmod(s, a, b)};
    clt_eval_many(s, COUNT_OF(results), results);
    ASSERT_ELEMENTS(s, results[0], int64_t, -4, -4, INT64_MIN, 0);
    ASSERT_VALUES(s, results[1], 1, -1, 0, 0);
    ASSERT_VALUES(s, results[2], -1, 1, 0, 0);
}

TEST_SCOPE(the_compiler_cannot_assume_that_sums_do_not_wrap)
{
    clt_tensor *x = VECTOR(s, CLT_I32, INT32_MAX, 0), *next = clt_add(s, x, clt_int(s, 1));
    clt_tensor *results[] = {next, clt_greater(s, next, x), clt_less(s, clt_pow(s, x, clt_int(s, 3)), x)};
    clt_eval_many(s, COUNT_OF(results), results);
    ASSERT_VALUES(s, results[0], INT32_MIN, 1);
    ASSERT_VALUES(s, results[1], 0, 1);
    ASSERT_VALUES(s, results[2], 0, 0);
}

TEST_SCHEDULES(bools_stay_zero_or_one)
{
    clt_tensor *a = VECTOR(s, CLT_BOOL, 0, 0, 1, 1), *b = VECTOR(s, CLT_BOOL, 0, 1, 0, 1);
    clt_tensor *results[] = {clt_add(s, a, b),     clt_multiply(s, a, b),    clt_maximum(s, a, b),
                             clt_minimum(s, a, b), clt_bitwise_xor(s, a, b), clt_bitwise_invert(s, a),
                             clt_less(s, a, b)};
    clt_eval_many(s, COUNT_OF(results), results);
    ASSERT_TENSOR(s, results[0], CLT_BOOL, CLT_DIMS(4), 0, 1, 1, 1);
    ASSERT_VALUES(s, results[1], 0, 0, 0, 1);
    ASSERT_VALUES(s, results[2], 0, 1, 1, 1);
    ASSERT_VALUES(s, results[3], 0, 0, 0, 1);
    ASSERT_VALUES(s, results[4], 0, 1, 1, 0);
    ASSERT_VALUES(s, results[5], 1, 1, 0, 0);
    ASSERT_VALUES(s, results[6], 0, 1, 0, 0);
}

/* ---- Integers against other types. A long double holds every value of both. */

enum {
    LANDMARKS = 64
};

struct landmarks {
    int count;
    long double at[LANDMARKS];
    clt_tensor *tensor;
};

static int by_value(const void *a, const void *b)
{
    return (*(const long double *)a > *(const long double *)b) -
           (*(const long double *)a < *(const long double *)b);
}

/* The values of a type, in a sort's order, around the places where types round or end. */
static struct landmarks landmarks_of(clt_scope *s, clt_dtype dtype)
{
    static const long double sizes[] = {0,
                                        0.5L,
                                        1,
                                        127,
                                        128,
                                        255,
                                        256,
                                        2048,
                                        2049,
                                        0x1p24L,
                                        0x1p24L + 1,
                                        0x1p24L + 2,
                                        0x1p24L + 3,
                                        0x1p31L - 1,
                                        0x1p31L,
                                        0x1p32L - 1,
                                        0x1p32L,
                                        0x1p53L,
                                        0x1p53L + 1,
                                        0x1p62L + 0x1p38L - 1,
                                        0x1p63L - 0x1p39L,
                                        0x1p63L - 1,
                                        0x1p63L,
                                        0x1p63L + 1,
                                        0x1p64L - 1,
                                        0x1p64L,
                                        INFINITY};
    struct landmarks marks = {0};
    bool floats = clt_isdtype(dtype, CLT_KIND_REAL_FLOATING);
    clt_integer_info range = dtype == CLT_BOOL ? (clt_integer_info){.max = 1} : clt_iinfo(dtype);
    for (int i = 0; i < 2 * COUNT_OF(sizes); i++) {
        long double value = i % 2 ? -sizes[i / 2] : sizes[i / 2];
        if (floats)
            marks.at[marks.count++] = rounded_to(dtype, (double)value);
        else if (value == floorl(value) && value >= range.min && value <= range.max)
            marks.at[marks.count++] = value;
    }
    qsort(marks.at, (size_t)marks.count, sizeof *marks.at, by_value);
    if (floats)
        marks.at[marks.count++] = NAN;

    double reals[LANDMARKS];
    uint64_t bits[LANDMARKS];
    for (int i = 0; i < marks.count; i++) {
        reals[i] = (double)marks.at[i];
        bits[i] = floats ? 0 : marks.at[i] < 0 ? (uint64_t)(int64_t)marks.at[i] : (uint64_t)marks.at[i];
    }
    unsigned char bytes[sizeof bits];
    for (int i = 0; i < marks.count; i++)
        memcpy(bytes + i * clt_dtype_size(dtype), &bits[i], clt_dtype_size(dtype));
    marks.tensor = floats ? tensor_of(s, dtype, CLT_ALL_AXES, (size_t)marks.count, reals)
                          : clt_from_host(s, dtype, CLT_DIMS(marks.count), bytes);
    return marks;
}

/* The answers of the six comparisons, as the bits of one number. */
static int verdict(long double a, long double b)
{
    return (a == b) | (a != b) << 1 | (a < b) << 2 | (a <= b) << 3 | (a > b) << 4 | (a >= b) << 5;
}

static clt_tensor *verdicts(clt_scope *s, clt_tensor *a, clt_tensor *b)
{
    clt_tensor *answers[] = {clt_equal(s, a, b),      clt_not_equal(s, a, b), clt_less(s, a, b),
                             clt_less_equal(s, a, b), clt_greater(s, a, b),   clt_greater_equal(s, a, b)};
    clt_tensor *bits = clt_zeros(s, CLT_U8, CLT_NO_DIMS);
    for (int i = COUNT_OF(answers) - 1; i >= 0; i--)
        bits = clt_add(s, clt_add(s, bits, bits), answers[i]);
    return bits;
}

static const clt_dtype mixed_pairs[][2] = {{CLT_I64, CLT_F32},  {CLT_U64, CLT_F32}, {CLT_I32, CLT_F32},
                                           {CLT_U32, CLT_BF16}, {CLT_I16, CLT_F16}, {CLT_I64, CLT_F64},
                                           {CLT_U64, CLT_I64},  {CLT_U64, CLT_I8}};

/* Checks each pair of types in both orders. */
static void check_mixed_pairs(clt_scope *s,
                              void (*check)(clt_scope *, const struct landmarks *, const struct landmarks *))
{
    for (int k = 0; k < COUNT_OF(mixed_pairs); k++) {
        if (!has_dtype(s, mixed_pairs[k][1]))
            continue;
        struct landmarks first = landmarks_of(s, mixed_pairs[k][0]),
                         second = landmarks_of(s, mixed_pairs[k][1]);
        check(s, &first, &second);
        check(s, &second, &first);
    }
}

static void check_comparisons(clt_scope *s, const struct landmarks *a, const struct landmarks *b)
{
    static double expected[LANDMARKS * LANDMARKS];
    for (int i = 0; i < a->count * b->count; i++)
        expected[i] = verdict(a->at[i / b->count], b->at[i % b->count]);
    ASSERT_ARRAY(s, verdicts(s, clt_expand_dims(s, a->tensor, CLT_DIMS(1)), b->tensor), 0,
                 (size_t)(a->count * b->count), expected);
}

TEST_SCOPE(tensors_of_any_two_types_compare_exactly)
{
    check_mixed_pairs(s, check_comparisons);
}

static void check_searches(clt_scope *s, const struct landmarks *sorted, const struct landmarks *values)
{
    double before[LANDMARKS] = {0}, until[LANDMARKS] = {0}, found[LANDMARKS] = {0};
    for (int i = 0; i < values->count; i++) {
        for (int j = 0; j < sorted->count; j++) {
            before[i] += sorted->at[j] < values->at[i] || isnan(values->at[i]);
            until[i] += sorted->at[j] <= values->at[i] || isnan(values->at[i]);
            found[i] = found[i] != 0 || sorted->at[j] == values->at[i];
        }
    }
    size_t count = (size_t)values->count;
    ASSERT_ARRAY(s, clt_searchsorted(s, sorted->tensor, values->tensor, CLT_SIDE_LEFT, NULL), 0, count,
                 before);
    ASSERT_ARRAY(s, clt_searchsorted(s, sorted->tensor, values->tensor, CLT_SIDE_RIGHT, NULL), 0, count,
                 until);
    ASSERT_ARRAY(s, clt_isin(s, values->tensor, sorted->tensor, false), 0, count, found);
}

TEST_SCOPE(tensors_of_any_two_types_are_searched_exactly)
{
    check_mixed_pairs(s, check_searches);
}

static void check_scalar(clt_scope *s, const struct landmarks *x, clt_tensor *scalar, long double value)
{
    double expected[LANDMARKS], mirrored[LANDMARKS], before = 0, until = 0;
    for (int i = 0; i < x->count; i++) {
        expected[i] = verdict(x->at[i], value);
        mirrored[i] = verdict(value, x->at[i]);
        before += x->at[i] < value || isnan(value);
        until += x->at[i] <= value || isnan(value);
    }
    ASSERT_ARRAY(s, verdicts(s, x->tensor, scalar), 0, (size_t)x->count, expected);
    ASSERT_ARRAY(s, verdicts(s, scalar, x->tensor), 0, (size_t)x->count, mirrored);
    ASSERT_VALUES(s, clt_searchsorted(s, x->tensor, scalar, CLT_SIDE_LEFT, NULL), before);
    ASSERT_VALUES(s, clt_searchsorted(s, x->tensor, scalar, CLT_SIDE_RIGHT, NULL), until);
}

TEST_SCOPE(integers_compare_exactly_with_any_weak_scalar)
{
    const clt_dtype dtypes[] = {CLT_BOOL, CLT_I64, CLT_U64};
    const double reals[] = {NAN, -INFINITY,  -0x1p63,      -0.5,   1e-300,
                            1,   0x1p24 + 1, 0x1p24 + 1.5, 0x1p63, 0x1p64};
    const int64_t integers[] = {INT64_MIN, -1, 256, INT64_MAX};
    for (int k = 0; k < COUNT_OF(dtypes); k++) {
        struct landmarks x = landmarks_of(s, dtypes[k]);
        for (int i = 0; i < COUNT_OF(reals); i++)
            check_scalar(s, &x, clt_float(s, reals[i]), reals[i]);
        for (int i = 0; i < COUNT_OF(integers); i++)
            check_scalar(s, &x, clt_int(s, integers[i]), integers[i]);
        check_scalar(s, &x, clt_uint(s, UINT64_MAX), UINT64_MAX);
    }
}

TEST_SCOPE(integers_equal_only_complex_numbers_that_are_them)
{
    clt_tensor *x = VECTOR(s, CLT_I32, 0x1p24, 0x1p24 + 1, 0x1p24);
    ASSERT_VALUES(s, clt_equal(s, x, VECTOR(s, CLT_C64, 0x1p24, 0, 0x1p24, 0, 0x1p24, 1)), 1, 0, 0);
    ASSERT_VALUES(s, clt_equal(s, x, clt_complex(s, 0x1p24 + 1, 0)), 0, 1, 0);
    ASSERT_VALUES(s, clt_not_equal(s, x, clt_complex(s, 0x1p24, 1)), 1, 1, 1);
    clt_less(s, x, clt_complex(s, 1, 0));
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "not complex64");
}

TEST_SCOPE(a_weak_scalar_takes_the_type_of_a_float_tensor_that_it_is_compared_with)
{
    clt_tensor *x = VECTOR(s, CLT_F16, 0.1, 2048);
    ASSERT_VALUES(s, clt_equal(s, x, clt_float(s, 0.1)), 1, 0);
    ASSERT_VALUES(s, clt_equal(s, clt_int(s, 2049), x), 0, 1);
}
