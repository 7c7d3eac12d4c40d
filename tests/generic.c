/* A kernel's generic form can replace its compiled form at any moment, so the two give the same bits. Only a
 * NaN may differ from another in its sign and payload. Other suites hold that these results are right. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "graph/operation.h"
#include "harness/numbers.h"

#define MOST_RESULTS 256

/* A program that is run in both forms. It starts from the same random state each time. */
struct run {
    clt_scope *s;
    uint64_t random;
    clt_dtype dtype;
    int count;
    clt_tensor *results[MOST_RESULTS];
    char names[MOST_RESULTS][96];
};

__attribute__((format(printf, 3, 4))) static void add_result(struct run *run, clt_tensor *x, const char *name,
                                                             ...)
{
    ck_assert_int_lt(run->count, MOST_RESULTS);
    va_list arguments;
    va_start(arguments, name);
    (void)vsnprintf(run->names[run->count], sizeof *run->names, name, arguments);
    va_end(arguments);
    run->results[run->count++] = x;
}

static char *read_bytes(clt_scope *s, clt_tensor *x)
{
    size_t bytes = (size_t)clt_size_of(x) * clt_dtype_size(clt_dtype_of(x));
    char *data = malloc(bytes + 1);
    clt_read(s, x, data, bytes);
    ASSERT_OK(s);
    return data;
}

static bool agree(const struct run *own, const struct run *generic, int result)
{
    clt_dtype dtype = clt_dtype_of(own->results[result]), part = clt__dtypes[dtype].real;
    size_t size = clt_dtype_size(part),
           bytes = (size_t)clt_size_of(own->results[result]) * clt_dtype_size(dtype);
    char *expected = read_bytes(own->s, own->results[result]),
         *actual = read_bytes(generic->s, generic->results[result]);
    bool same = true;
    for (size_t at = 0; same && at < bytes; at += size) {
        double a = clt__scalar_convert(clt__scalar_load(part, actual + at), CLT_F64).f64;
        double b = clt__scalar_convert(clt__scalar_load(part, expected + at), CLT_F64).f64;
        same = memcmp(actual + at, expected + at, size) == 0 || (isnan(a) && isnan(b));
        if (!same)
            printf("%s, in %s: scalar %zu is %a, not %a\n", own->names[result], clt_dtype_name(own->dtype),
                   at / size, a, b);
    }
    free(expected);
    free(actual);
    return same;
}

static void compare_forms(enum mode mode, clt_dtype dtype, uint64_t seed, void (*program)(struct run *run))
{
    struct run *own = calloc(2, sizeof *own), *generic = own + 1;
    own->s = OPEN_SCOPE(mode, "compile=always");
    generic->s = OPEN_SCOPE(mode, "compile=never");
    bool runs = has_dtype(own->s, dtype);
    for (struct run *run = own; runs && run <= generic; run++) {
        run->random = seed;
        run->dtype = dtype;
        program(run);
        clt_eval_many(run->s, run->count, run->results);
        ASSERT_OK(run->s);
    }
    int wrong = 0;
    for (int result = 0; result < own->count; result++)
        wrong += !agree(own, generic, result);
    ck_assert_msg(wrong == 0, "%d results differ, as printed above", wrong);
    ck_assert_uint_eq(clt_counter(own->s, CLT_GENERIC_LAUNCHES), 0);
    ck_assert_uint_ge(clt_counter(generic->s, CLT_GENERIC_LAUNCHES), clt_counter(own->s, CLT_LAUNCHES) / 2);
    ck_assert_uint_eq(clt_counter(generic->s, CLT_WRITTEN_BYTES), clt_counter(own->s, CLT_WRITTEN_BYTES));
    close_scope(own->s);
    close_scope(generic->s);
    free(own);
}

/* ---- Operations */

/* All pairs of special values among two of these, then random ones. The count leaves a tail. */
static clt_tensor *operand(struct run *run, int period)
{
    enum {
        PAIRS = SPECIAL_FLOATS * SPECIAL_FLOATS,
        COUNT = PAIRS + 1000 + 3
    };
    clt_dtype part = clt__dtypes[run->dtype].real;
    size_t size = clt_dtype_size(part), scalars = COUNT * clt_dtype_size(run->dtype) / size;
    char *data = malloc(scalars * size);
    for (size_t i = 0; i < scalars; i++) {
        int special = (int)(i / (size_t)period % SPECIAL_FLOATS);
        uint64_t bits = i < PAIRS ? (uint64_t)(special / 2 - 8) + ((uint64_t)(special % 2) << (8 * size - 1))
                                  : (uint64_t)((int64_t)random_bits(&run->random) >> i % 64);
        if (has_kind(part, KIND_FLOAT))
            memcpy(
                &bits,
                scalar_of(part, i < PAIRS ? special_float(part, special) : random_float(&run->random, part))
                    .bytes,
                size);
        bits &= part == CLT_BOOL ? 1 : UINT64_MAX;
        memcpy(data + i * size, &bits, size);
    }
    clt_tensor *x = clt_from_host(run->s, run->dtype, CLT_DIMS(COUNT), data);
    free(data);
    return x;
}

static void every_operation(struct run *run)
{
    clt_scope *s = run->s;
    clt_dtype dtype = run->dtype;
    clt_tensor *a = operand(run, 1), *b = operand(run, SPECIAL_FLOATS);
#define OPERANDS_1 a
#define OPERANDS_2 a, b
#define INTERNAL(NAME, name, arity, kinds, rule, cost, ...)
#define ELEMENTWISE(NAME, name, arity, kinds, rule, cost, ...)                             \
    if (has_kind(dtype, kinds) && ((rule) != RULE_FLOAT || has_kind(dtype, KIND_INEXACT))) \
        add_result(run, clt_##name(s, OPERANDS_##arity), #name);
#include "graph/elementwise.def"
    if (dtype != CLT_BOOL)
        add_result(run, clt_pow(s, a, b), "pow");
    add_result(run, clt_where(s, clt_equal(s, a, clt_flip(s, b, CLT_ALL_AXES)), a, b), "where");
    for (clt_dtype to = 0; to < DTYPE_COUNT; to++)
        if (clt_device_supports(clt_device_of(s), to) &&
            (has_kind(to, KIND_COMPLEX) || !has_kind(dtype, KIND_COMPLEX)))
            add_result(run, clt_astype(s, a, to), "cast to %s", clt_dtype_name(to));
    if (has_kind(dtype, KIND_FLOAT)) {
        add_result(run, clt_pow(s, a, clt_float(s, 0.5)), "root");
        add_result(run, clt_random_uniform(s, 1, 2, dtype, clt_shape_of(a), -1, 3), "uniform");
        add_result(run, clt_random_normal(s, 1, 2, dtype, clt_shape_of(a), -1, 3), "normal");
    } else if (has_kind(dtype, KIND_INTEGER)) {
        add_result(run, clt_random_integers(s, 1, 2, dtype, clt_shape_of(a), 3, 100), "integers");
    }
}

TEST_LOOP(every_operation_agrees_in_every_type, DTYPE_COUNT)
{
    compare_forms(MODE_DEFAULT, (clt_dtype)_i, 1, every_operation);
}

TEST_LOOP(every_operation_agrees_under_the_gpu_schedule, 3)
{
    compare_forms(MODE_GPU, (clt_dtype[]){CLT_I64, CLT_F16, CLT_F32}[_i], 2, every_operation);
}

/* ---- Reductions */

/* Elements of many sizes, so that each order of a sum gives other bits. */
static clt_tensor *noise(struct run *run, clt_dims shape)
{
    size_t count = has_kind(run->dtype, KIND_COMPLEX) ? 2 : 1;
    for (int axis = 0; axis < shape.count; axis++)
        count *= (size_t)shape.at[axis];
    double *values = malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] =
            ldexp((double)(int64_t)random_bits(&run->random), (int)random_between(&run->random, -66, -58));
    clt_tensor *x = tensor_of(run->s, run->dtype, shape, count, values);
    free(values);
    return x;
}

/* `skipped` elements at the start of the last axis leave the rows unaligned. */
struct reduction {
    int64_t shape[3];
    int skipped;
    unsigned axes;
    bool feeds_back;
};

static void add_reduction(struct run *run, struct reduction reduction)
{
    clt_scope *s = run->s;
    const int64_t *shape = reduction.shape;
    clt_tensor *x = noise(run, CLT_DIMS(shape[0], shape[1], shape[2] + reduction.skipped));
    x = clt_slice(s, x, 2, reduction.skipped, CLT_NONE, 1);
    clt_dims axes = CLT_NO_DIMS;
    for (int axis = 0; axis < 3; axis++)
        if (reduction.axes >> axis & 1)
            axes.at[axes.count++] = axis;
    char name[64];
    (void)snprintf(name, sizeof name, "%d x %d x %d from %d, over %o", (int)shape[0], (int)shape[1],
                   (int)shape[2], reduction.skipped, reduction.axes);
    if (reduction.feeds_back) {
        clt_tensor *centred = clt_subtract(s, x, clt_sum(s, x, axes, true));
        add_result(run, clt_multiply(s, centred, clt_sum(s, clt_square(s, centred), axes, true)),
                   "passes of %s", name);
        return;
    }
    add_result(run, clt_sum(s, x, axes, false), "sum of %s", name);
    add_result(run,
               clt_prod(s, clt_add(s, clt_multiply(s, x, clt_float(s, 1e-3)), clt_float(s, 1)), axes, false),
               "product of %s", name);
    if (has_kind(run->dtype, KIND_COMPLEX))
        return;
    /* The order decides which of two zeros is the greater. */
    add_result(run, clt_max(s, clt_multiply(s, x, clt_float(s, 0)), axes, false), "maximum of %s", name);
    add_result(run, clt_argmin(s, clt_round(s, x), axes, false), "first minimum of %s", name);
}

/* Between them, they have each way of going through a row that either schedule has. */
static const struct reduction reductions[] = {
    {{1, 7, 100}, 0, 4, false},   {{1, 300, 12}, 0, 4, false},    {{1, 40, 1000}, 0, 4, false},
    {{1, 40, 1001}, 1, 4, false}, {{1, 1, 300007}, 0, 7, false},  {{1, 1, 300007}, 3, 7, false},
    {{1, 3000, 70}, 0, 2, false}, {{1, 50000, 5}, 0, 2, false},   {{9, 20, 301}, 1, 5, false},
    {{40, 30, 7}, 2, 6, false},   {{1, 1024, 1100}, 0, 4, false}, {{1, 5, 50}, 0, 4, true},
    {{1, 200, 700}, 0, 4, true},  {{1, 200, 1003}, 1, 4, true},   {{1, 3, 40001}, 1, 4, true},
    {{1, 300, 40}, 0, 2, true},   {{5, 200, 259}, 1, 5, true},
};

static void listed_reductions(struct run *run)
{
    for (int i = 0; i < COUNT_OF(reductions); i += run->dtype == CLT_F32 ? 1 : 4)
        add_reduction(run, reductions[i]);

    /* These are serial loops, with and without carries. */
    for (int length = 3; length < 300; length *= 9) {
        clt_tensor *gaps =
            clt_subtract(run->s, noise(run, CLT_DIMS(70, 1, length)), noise(run, CLT_DIMS(50, length)));
        add_result(run,
                   clt_sum(run->s, clt_square(run->s, clt_sum(run->s, gaps, CLT_DIMS(2), false)), CLT_DIMS(1),
                           false),
                   "pairs of %d", length);
    }
}

TEST_LOOP(reductions_join_their_elements_in_one_order, 6)
{
    static const enum mode modes[] = {MODE_DEFAULT, MODE_CPU, MODE_GPU, MODE_DEFAULT, MODE_DEFAULT, MODE_GPU};
    static const clt_dtype dtypes[] = {CLT_F32, CLT_F64, CLT_F32, CLT_F16, CLT_C64, CLT_F16};
    compare_forms(modes[_i], dtypes[_i], 3, listed_reductions);
}

static void random_reductions(struct run *run)
{
    for (int i = 0; i < 4; i++) {
        struct reduction reduction = {.skipped = (int)random_between(&run->random, 0, 3),
                                      .axes = (unsigned)random_between(&run->random, 1, 7),
                                      .feeds_back = random_bits(&run->random) % 3 == 0};
        int64_t room = 1 << random_between(&run->random, 8, 19);
        for (int axis = 0, first = (int)random_between(&run->random, 0, 2); axis < 3; axis++) {
            int64_t length = (int64_t)pow((double)room, (double)random_between(&run->random, 30, 100) / 100);
            room /= reduction.shape[(first + axis) % 3] = length;
        }
        add_reduction(run, reduction);
    }
}

TEST_LOOP(random_reductions_agree, 2 * test_scale())
{
    static const clt_dtype dtypes[] = {CLT_F32, CLT_F32, CLT_F32, CLT_F64, CLT_BF16};
    uint64_t seed = first_seed() + (uint64_t)_i;
    compare_forms(seed % 2 ? MODE_GPU : MODE_CPU, dtypes[seed % COUNT_OF(dtypes)], seed, random_reductions);
}

/* ---- Moves, and maps that take several launches */

static void irregular_work(struct run *run)
{
    clt_scope *s = run->s;
    clt_tensor *x = noise(run, CLT_DIMS(301, 257)), *y = noise(run, CLT_DIMS(257, 301));
    clt_tensor *rows = clt_random_permutation(s, 1, 0, 301);
    add_result(run, clt_add(s, x, clt_flip(s, clt_matrix_transpose(s, y), CLT_DIMS(1))), "transposed");
    add_result(run, clt_multiply(s, clt_roll(s, x, CLT_DIMS(2, -3), CLT_DIMS(0, 1)), x), "rolled");
    add_result(run, clt_pad(s, clt_square(s, x), CLT_DIMS(1, 2), CLT_DIMS(3, 0), CLT_PAD_REFLECT, NULL),
               "padded");
    add_result(run, clt_negative(s, clt_take(s, y, rows, 1)), "gathered");
    add_result(run, clt_sqrt(s, clt_tanh(s, clt_abs(s, clt_expm1(s, clt_sin(s, x))))), "several programs");

    clt_tensor *target = noise(run, CLT_DIMS(301, 257)), *inside = clt_slice(s, target, 1, 1, -1, 1);
    clt_assign(s, inside, clt_sqrt(s, clt_abs(s, clt_sin(s, inside))));
    clt_index_put(s, target, CLT_SUBSCRIPTS(CLT_BY(clt_slice(s, rows, 0, 0, 100, 1))),
                  clt_select(s, x, 0, 5));
    add_result(run, target, "written");

    clt_tensor *sum = x;
    for (int i = 0; i < 30; i++)
        sum = clt_add(s, sum, noise(run, CLT_DIMS(257)));
    add_result(run, sum, "many buffers");

    clt_tensor *product = clt_matmul(s, clt_multiply(s, x, clt_float(s, 0.01)), y);
    add_result(run, clt_tanh(s, clt_add(s, product, noise(run, CLT_DIMS(301)))), "epilogue");
}

TEST_LOOP(moves_writes_and_epilogues_agree, 4)
{
    compare_forms(_i == 1 ? MODE_GPU : MODE_DEFAULT, (clt_dtype[]){CLT_F32, CLT_F32, CLT_BF16, CLT_C64}[_i],
                  4, irregular_work);
}
