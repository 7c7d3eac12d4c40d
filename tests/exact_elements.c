/* Whatever the host computes for one element has the bits that a kernel gives for it in an array.
 *
 * TEST_SCALE=N takes N times as many elements, and the tuned kernels too. TEST_SEED changes them. */
#include "harness/numbers.h"

#include <fenv.h>
#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "graph/arithmetic.h"
#include "graph/runs.h"
#include "ops/promote.h"
#include "scope/scope.h"

#define SPECIAL_PAIRS (SPECIAL_FLOATS * SPECIAL_FLOATS)
#define RANDOM_PAIRS 800

/* Small numbers, shift counts, and the neighbours of powers of two, among which are every type's limits. */
static uint64_t edgy_integer(uint64_t *state, clt_dtype dtype)
{
    int bits = 8 * clt__dtypes[dtype].size;
    uint64_t near = (uint64_t)random_between(state, -2, 2);
    switch (random_between(state, 0, 5)) {
    case 0:
        return near;
    case 1:
        return (uint64_t)random_between(state, -9, bits + 2);
    case 2:
        return ((uint64_t)1 << (bits - 1)) + near / 2;
    case 3:
        return ((uint64_t)random_between(state, -600, 600) << random_between(state, 0, bits - 1)) + near;
    default:
        return random_bits(state) >> random_between(state, 0, 1) * random_between(state, 0, 63);
    }
}

/* Part `i` of the first or the second operand. Any bits at all give NaNs with payloads, too. */
static struct scalar any_part(uint64_t *state, clt_dtype dtype, int64_t i, bool second)
{
    int special = (int)(second ? i / SPECIAL_FLOATS : i) % SPECIAL_FLOATS;
    if (!has_kind(dtype, KIND_FLOAT))
        return (struct scalar){.u64 =
                                   dtype == CLT_BOOL ? random_bits(state) % 3 : edgy_integer(state, dtype)};
    if (i < SPECIAL_PAIRS)
        return scalar_of(dtype, special_float(dtype, special));
    if (i % 4 == 0)
        return (struct scalar){.u64 = random_bits(state)};
    return scalar_of(dtype,
                     i % 4 == 1 ? (double)random_between(state, -60, 60) / 10 : random_float(state, dtype));
}

static clt_tensor *new_operand(clt_scope *s, uint64_t *state, clt_dtype dtype, bool second)
{
    clt_dtype part = clt__dtypes[dtype].real;
    int64_t count = SPECIAL_PAIRS + (int64_t)RANDOM_PAIRS * test_scale();
    size_t size = clt_dtype_size(part), parts = (size_t)count * clt_dtype_size(dtype) / size;
    char *data = malloc(parts * size);
    for (size_t i = 0; i < parts; i++)
        memcpy(data + i * size, any_part(state, part, (int64_t)i, second).bytes, size);
    clt_tensor *x = clt_from_host(s, dtype, CLT_DIMS(count), data);
    free(data);
    return x;
}

/* Operations are numbered as in their table, and after them come the casts to each type. */
#define CASE_COUNT (OPERATION_COUNT + DTYPE_COUNT)

static bool takes(clt_scope *s, int number, clt_dtype dtype)
{
    if (number >= OPERATION_COUNT)
        return clt_device_supports(clt_device_of(s), (clt_dtype)(number - OPERATION_COUNT));
    const struct operation_info *info = &clt__operations[number];
    return number >= OP_ADD && has_kind(dtype, info->kinds) && (info->arity < 3 || number == OP_WHERE) &&
           (info->rule != RULE_FLOAT || has_kind(dtype, KIND_INEXACT));
}

static clt_tensor *apply(clt_scope *s, int number, clt_tensor **operands)
{
    if (number >= OPERATION_COUNT)
        return clt__elementwise(s, OP_CAST, (clt_dtype)(number - OPERATION_COUNT), operands);
    if (number == OP_WHERE)
        return clt_where(s, operands[2], operands[0], operands[1]);
    return clt__apply(s, (enum operation)number, operands);
}

/* The result for one place, if the call computed it. */
static bool computed_on_host(clt_scope *s, int number, clt_tensor **arrays, int64_t i, struct scalar *result)
{
    clt_scope *inner = clt_nest(s);
    clt_tensor *elements[3];
    for (int k = 0; k < 3; k++)
        elements[k] = clt_select(inner, arrays[k], 0, i);
    const struct recipe *recipe = apply(inner, number, elements)->storage->value->recipe;
    bool computed = recipe->op == OP_CONSTANT;
    if (computed)
        *result = recipe->constant;
    clt_close(inner);
    return computed;
}

static void compare(clt_scope *s, int number, clt_tensor **arrays, clt_tensor *on_device)
{
    size_t size = clt_dtype_size(clt_dtype_of(on_device));
    int64_t count = clt_size_of(on_device), computed = 0;
    const char *elements = clt_map(s, on_device, CLT_READ);
    ASSERT_OK(s);
    for (int64_t i = 0; i < count; i++) {
        struct scalar ours, theirs = clt__scalar_load(clt_dtype_of(on_device), elements + (size_t)i * size);
        if (!computed_on_host(s, number, arrays, i, &ours))
            continue;
        computed++;
        if (memcmp(ours.bytes, theirs.bytes, sizeof ours.bytes) != 0)
            ck_abort_msg("%s of %s to %s, at %" PRId64 ": the host has %" PRIx64 " and the device %" PRIx64,
                         clt__operations[number < OPERATION_COUNT ? number : OP_CAST].name,
                         clt_dtype_name(clt_dtype_of(arrays[0])), clt_dtype_name(theirs.dtype), i, ours.u64,
                         theirs.u64);
    }
    ck_assert_int_gt(computed, count / 4);
    clt_unmap(s, on_device);
}

TEST_LOOP(the_host_and_the_device_give_the_same_bits, DTYPE_COUNT *(test_scale() > 1 ? MODE_GPU + 1 : 1))
{
    clt_dtype dtype = (clt_dtype)(_i % DTYPE_COUNT);
    clt_scope *s = open_scope((enum mode)(_i / DTYPE_COUNT), NULL);
    if (has_dtype(s, dtype)) {
        uint64_t state = first_seed() + (uint64_t)_i;
        clt_tensor *arrays[] = {new_operand(s, &state, dtype, false), new_operand(s, &state, dtype, true),
                                new_operand(s, &state, CLT_BOOL, false)};
        clt_tensor *one = clt_ones(s, dtype, CLT_DIMS(1)), *ones[] = {one, one, one}, *results[CASE_COUNT];
        int numbers[CASE_COUNT], count = 0;
        struct scalar unused;
        for (int number = 0; number < CASE_COUNT; number++) {
            if (takes(s, number, dtype) && computed_on_host(s, number, ones, 0, &unused)) {
                numbers[count] = number;
                results[count++] = apply(s, number, arrays);
            }
        }
        ck_assert_int_ge(count, 25);
        clt_eval_many(s, count, results);
        for (int i = 0; i < count; i++)
            compare(s, numbers[i], arrays, results[i]);
    }
    close_scope(s);
}

static bool is_exact(struct properties device, enum operation op, clt_dtype dtype, double a, double b)
{
    struct scalar result = {.dtype = clt__operations[op].rule == RULE_BOOL ? CLT_BOOL : dtype};
    return clt__compute_exactly(&device, op, (struct scalar[]){scalar_of(dtype, a), scalar_of(dtype, b)},
                                &result);
}

static const struct properties good = {.exact_division = true, .subnormals = true};

TEST(what_a_device_does_not_round_exactly_is_left_to_it)
{
    static const struct {
        enum operation op;
        bool needs_division; /* or else subnormals */
        double a, b;
    } cases[] = {{OP_DIVIDE, true, 1, 3},
                 {OP_RECIPROCAL, true, 3, 0},
                 {OP_SQRT, true, 2, 0},
                 {OP_FLOOR_DIVIDE, true, 7, 2},
                 {OP_MULTIPLY, false, FLT_MIN, 0.5},
                 {OP_ADD, false, FLT_MIN / 2, FLT_MIN},
                 {OP_GREATER, false, FLT_MIN / 2, 0},
                 {OP_SUBTRACT, false, 1.5 * FLT_MIN, 1.25 * FLT_MIN}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        struct properties poor = {.exact_division = !cases[i].needs_division,
                                  .subnormals = cases[i].needs_division};
        ck_assert(is_exact(good, cases[i].op, CLT_F32, cases[i].a, cases[i].b));
        ck_assert(!is_exact(poor, cases[i].op, CLT_F32, cases[i].a, cases[i].b));
        ck_assert(!is_exact(poor, cases[i].op, CLT_BF16, cases[i].a, cases[i].b));
        ck_assert(is_exact(poor, cases[i].op, CLT_F64, cases[i].a, cases[i].b));
    }
    ck_assert(is_exact((struct properties){0}, OP_MULTIPLY, CLT_F32, 0.1, 3));
    ck_assert(!is_exact(good, OP_EXP, CLT_F64, 1, 0) && !is_exact(good, OP_DIVIDE, CLT_C128, 1, 3));
    ck_assert(!is_exact(good, OP_DIVIDE, CLT_F64, 0, 0) && is_exact(good, OP_LESS, CLT_F64, NAN, 0));
}

/* The PTX manual says of max.f32 and min.f32 that +0 is above -0. The portable kernels give the second. */
TEST(a_tie_of_zeros_is_broken_as_on_the_device)
{
    static const struct {
        int nvidia;
        clt_dtype dtype;
        bool is_ordered;
    } cases[] = {{0, CLT_F32, false}, {75, CLT_F32, false}, {90, CLT_F64, false},
                 {90, CLT_F32, true}, {90, CLT_F16, true},  {80, CLT_BF16, true}};
    for (int i = 0; i < 8 * COUNT_OF(cases); i++) {
        struct properties device = good;
        device.nvidia = cases[i / 8].nvidia;
        clt_dtype dtype = cases[i / 8].dtype;
        bool first = i & 1, second = i & 2; /* is negative */
        enum operation op = i & 4 ? OP_MAXIMUM : OP_MINIMUM;
        bool negative = !cases[i / 8].is_ordered ? second
                        : op == OP_MAXIMUM       ? first && second
                                                 : first || second;
        struct scalar zeros[] = {scalar_of(dtype, 0.0), scalar_of(dtype, -0.0)}, result = {.dtype = dtype};
        ck_assert(clt__compute_exactly(&device, op, (struct scalar[]){zeros[first], zeros[second]}, &result));
        ck_assert_mem_eq(result.bytes, zeros[negative].bytes, clt_dtype_size(dtype));
        if (!is_half(dtype)) {
            clt__host_loop(&device, op, dtype)(1, result.bytes,
                                               (struct run_of_elements){zeros[first].bytes, false},
                                               (struct run_of_elements){zeros[second].bytes, false});
            ck_assert_mem_eq(result.bytes, zeros[negative].bytes, clt_dtype_size(dtype));
        }
    }
}

TEST(floats_are_left_to_the_device_while_the_program_rounds_otherwise)
{
    static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    for (int i = 0; i < COUNT_OF(modes); i++) {
        fesetround(modes[i]);
        bool floats = is_exact(good, OP_DIVIDE, CLT_F64, 1, 3),
             integers = is_exact(good, OP_ADD, CLT_I32, 1, 3);
        fesetround(FE_TONEAREST);
        ck_assert(!floats && integers);
    }
}
