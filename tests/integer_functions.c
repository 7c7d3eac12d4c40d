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
