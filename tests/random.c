/* Random numbers: Philox's published answers, independence of layout, and the distributions. */
#include <stdlib.h>
#include <string.h>

#include "harness.h"

#define SEED 0x299f31d0a4093822
#define DRAW 0x0370734413198a2e

struct block {
    uint32_t words[4];
};

static struct block philox(uint64_t index, uint64_t draw, uint64_t seed)
{
    struct block x = {{(uint32_t)index, (uint32_t)(index >> 32), (uint32_t)draw, (uint32_t)(draw >> 32)}};
    for (uint32_t i = 0; i < 10; i++) {
        uint64_t first = 0xD2511F53ULL * x.words[0], second = 0xCD9E8D57ULL * x.words[2];
        x = (struct block){{(uint32_t)(second >> 32) ^ x.words[1] ^ ((uint32_t)seed + i * 0x9E3779B9U),
                            (uint32_t)second,
                            (uint32_t)(first >> 32) ^ x.words[3] ^ ((uint32_t)(seed >> 32) + i * 0xBB67AE85U),
                            (uint32_t)first}};
    }
    return x;
}

static uint32_t word(uint64_t index)
{
    return philox(index / 4, DRAW, SEED).words[index % 4];
}

static uint64_t pair(uint64_t index)
{
    return word(2 * index) | (uint64_t)word(2 * index + 1) << 32;
}

/* The answers are those of Random123's kat_vectors. */
TEST_SCOPE(philox_gives_the_published_answers)
{
    const struct block actual[] = {philox(0, 0, 0), philox(UINT64_MAX, UINT64_MAX, UINT64_MAX),
                                   philox(0x85a308d3243f6a88, DRAW, SEED)};
    const struct block known[] = {{{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
                                  {{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
                                  {{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}}};
    ck_assert_mem_eq(actual, known, sizeof known);
    ASSERT_BYTES(s, clt_random_bits(s, 0, 0, CLT_U32, CLT_DIMS(4)), known, sizeof *known);
}

enum {
    ROWS = 36,
    COLUMNS = 37,
    COUNT = ROWS * COLUMNS
};

/* The coordinate of the Box-Muller point that the element's pair of neighbours shares. */
static double normal(uint64_t index, bool wide)
{
    uint64_t even = index / 2 * 2;
    double uniform =
        wide ? ((double)(pair(even) >> 1) + 0.5) * 0x1p-63 : ((float)(word(even) >> 1) + 0.5F) * 0x1p-31;
    double angle =
        M_PI * (wide ? (double)(int64_t)pair(even + 1) * 0x1p-63 : (int32_t)word(even + 1) * 0x1p-31);
    return sqrt(-2 * log(uniform)) * (index % 2 ? sin(angle) : cos(angle));
}

static void check_streams(clt_scope *s, bool transposed)
{
    bool wide = has_dtype(s, CLT_F64);
    clt_dtype widest = wide ? CLT_F64 : CLT_F32;
    clt_dims shape = CLT_DIMS(ROWS, COLUMNS);
    clt_tensor *x[] = {clt_random_bits(s, SEED, DRAW, CLT_U32, shape),
                       clt_random_uniform(s, SEED, DRAW, CLT_F32, shape, 0, 1),
                       clt_random_normal(s, SEED, DRAW, CLT_F32, shape, 0, 1),
                       clt_random_integers(s, SEED, DRAW, CLT_I16, shape, -5, 1000),
                       clt_random_uniform(s, SEED, DRAW, widest, shape, 0, 1),
                       clt_random_normal(s, SEED, DRAW, widest, shape, 0, 1)};
    for (int k = 0; transposed && k < COUNT_OF(x); k++)
        x[k] = clt_copy(s, clt_permute_dims(s, x[k], CLT_DIMS(1, 0)));

    /* Apart, since the types take kernels of different widths. */
    clt_eval_many(s, 3, x);
    clt_eval_many(s, 3, x + 3);

    static double expected[COUNT_OF(x)][COUNT];
    for (int at = 0; at < COUNT; at++) {
        uint64_t i = transposed ? at % ROWS * COLUMNS + at / ROWS : at;
        expected[0][at] = word(i);
        expected[1][at] = ldexp(word(i) >> 8, -24);
        expected[2][at] = normal(i, false);
        expected[3][at] = (double)((unsigned __int128)pair(i) * 1005 >> 64) - 5;
        expected[4][at] = wide ? ldexp((double)(pair(i) >> 11), -53) : expected[1][at];
        expected[5][at] = normal(i, wide);
    }
    const double tolerances[] = {0, 0, 1e-5, 0, 0, wide ? 1e-13 : 1e-5};
    for (int k = 0; k < COUNT_OF(x); k++)
        ASSERT_ARRAY_AT_SCALE(s, x[k], tolerances[k], 1, COUNT, expected[k]);
}

TEST_SCHEDULES(an_element_is_a_function_of_its_index)
{
    check_streams(s, false);
}

TEST_SCHEDULES(a_view_does_not_change_the_elements)
{
    check_streams(s, true);
}

TEST_SCOPE(a_slice_far_into_a_stream_is_computed_alone)
{
    int64_t start = (1LL << 40) + 3;
    clt_tensor *all = clt_random_bits(s, SEED, DRAW, CLT_U64, CLT_DIMS(1LL << 41));
    ASSERT_ELEMENTS(s, clt_slice(s, all, 0, start, start + 2, 1), uint64_t, pair(start), pair(start + 1));
}

TEST_SCOPE(a_mean_of_random_numbers_stores_none_of_them)
{
    clt_tensor *x = clt_random_uniform(s, 1, 2, CLT_F32, CLT_DIMS(1 << 28), 0, 1);
    ASSERT_CLOSE(s, clt_mean(s, clt_less(s, x, clt_float(s, 0.5)), CLT_ALL_AXES, false), 2e-4, 0.5);
    ck_assert_uint_lt(clt_counter(s, CLT_DEVICE_PEAK), 1 << 20);
}

TEST(a_memory_limit_stores_no_random_numbers_and_no_widened_ones)
{
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "memory_limit=2M", "compile=always");
    clt_tensor *x = clt_random_uniform(s, 1, 2, CLT_F32, CLT_DIMS(1 << 22), 0, 1);
    ASSERT_CLOSE(s, clt_mean(s, clt_less(s, x, clt_float(s, 0.5)), CLT_ALL_AXES, false), 2e-3, 0.5);
    clt_tensor *bytes = clt_ones(s, CLT_U8, CLT_DIMS(1 << 20));
    clt_eval(s, bytes);
    clt_tensor *is_one = clt_equal(s, clt_astype(s, bytes, CLT_I64), clt_int(s, 1));
    ASSERT_VALUES(s, clt_sum(s, is_one, CLT_ALL_AXES, false), 1 << 20);
    ck_assert_uint_lt(clt_counter(s, CLT_DEVICE_PEAK), (1 << 20) + (64 << 10));
    close_scope(s);
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double *sorted_elements(clt_scope *s, clt_tensor *x)
{
    double *values = read_doubles(s, x);
    qsort(values, (size_t)clt_size_of(x), sizeof *values, ascending);
    return values;
}

TEST_SCOPE(normal_numbers_have_the_mean_and_deviation_asked_for)
{
    /* Kolmogorov's bound for one chance in a thousand. */
    int count = 1 << 18;
    double *x = sorted_elements(s, clt_random_normal(s, 3, 4, CLT_F32, CLT_DIMS(count), 10, 3)), worst = 0;
    for (int i = 0; i < count; i++)
        worst = fmax(worst, fabs(erfc((10 - x[i]) / 3 / M_SQRT2) / 2 - (i + 0.5) / count));
    ck_assert_double_lt(worst, 1.95 / sqrt(count));
    free(x);
}

TEST_SCOPE(uniform_numbers_stay_below_the_end_in_every_type)
{
    static const struct {
        clt_dtype dtype;
        double low, high, least, most;
    } cases[] = {{CLT_F16, 1, 2, 1, 2 - 0x1p-10},
                 {CLT_BF16, -2, -1, -2, -1 - 0x1p-7},
                 {CLT_F16, -0x1p-20, 0, -0x1p-20, -0x1p-24},
                 {CLT_F32, 0x1p24, 0x1p24 + 8, 0x1p24, 0x1p24 + 6},
                 {CLT_F32, 5, 5, 5, 5}};
    int count = 1 << 15;
    for (int k = 0; k < COUNT_OF(cases); k++) {
        clt_tensor *x =
            clt_random_uniform(s, 5, k, cases[k].dtype, CLT_DIMS(count), cases[k].low, cases[k].high);
        double *values = sorted_elements(s, x);
        ck_assert_int_eq(clt_dtype_of(x), cases[k].dtype);
        ck_assert_double_eq(values[0], cases[k].least);
        ck_assert_double_eq(values[count - 1], cases[k].most);
        free(values);
    }
    double *values = sorted_elements(s, clt_random_uniform(s, 5, 0, CLT_F32, CLT_DIMS(count), -3e38, 3e38));
    ck_assert_double_eq_tol(values[count / 4] / 3e38, -0.5, 0.02);
    ck_assert_double_eq_tol(values[count - 1] / 3e38, 1, 0.001);
    free(values);
}

TEST_SCOPE(integers_can_span_a_whole_type)
{
    clt_tensor *x = clt_random_integers(s, SEED, DRAW, CLT_I64, CLT_NO_DIMS, INT64_MIN, INT64_MAX);
    ASSERT_ELEMENTS(s, x, uint64_t, pair(0) - 1 + (1ULL << 63));
    x = clt_random_integers(s, SEED, DRAW, CLT_BOOL, CLT_DIMS(2), 0, 2);
    ASSERT_ELEMENTS(s, x, uint8_t, pair(0) >> 63, pair(1) >> 63);
}

TEST_SCOPE(integers_between_weak_ends_reach_beyond_i64)
{
    clt_tensor *draw = clt_uint(s, DRAW), *half = clt_uint(s, 1ULL << 63), *most = clt_uint(s, UINT64_MAX);
    clt_dims two = CLT_DIMS(2);
    ASSERT_ELEMENTS(s, clt_random_integers_at(s, SEED, draw, CLT_I64, two, clt_int(s, 0), half, false),
                    uint64_t, pair(0) / 2, pair(1) / 2);
    ASSERT_ELEMENTS(s, clt_random_integers_at(s, SEED, draw, CLT_U64, two, half, most, true), uint64_t,
                    pair(0) / 2 + (1ULL << 63), pair(1) / 2 + (1ULL << 63));
    ASSERT_ELEMENTS(s, clt_random_integers_at(s, SEED, draw, CLT_U64, two, clt_int(s, 0), most, true),
                    uint64_t, pair(0), pair(1));
    ASSERT_VALUES(s, clt_random_integers_at(s, SEED, draw, CLT_I8, two, clt_int(s, -1), clt_int(s, 0), false),
                  -1, -1);
    clt_random_integers_at(s, SEED, draw, CLT_I64, two, clt_int(s, -1), half, true);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "[-1, 9223372036854775808] does not fit int64");
    clt_random_integers_at(s, SEED, draw, CLT_U64, two, most, half, true);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "is empty");
    clt_random_integers_at(s, SEED, draw, CLT_U64, two, clt_float(s, 0), half, true);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "weak integers");
}

TEST_SCHEDULES(a_replay_advances_a_draw_that_is_a_tensor)
{
    clt_tensor *draw = clt_from_host(s, CLT_I64, CLT_NO_DIMS, &(int64_t){DRAW - 2});
    clt_dims shape = CLT_DIMS(COUNT);
    clt_begin_capture(s);
    clt_tensor *x[] = {clt_random_bits_at(s, SEED, draw, CLT_U32, shape),
                       clt_random_uniform_at(s, SEED, draw, CLT_F32, shape, 0, 1),
                       clt_random_normal_at(s, SEED, draw, CLT_F32, shape, 0, 1)};
    clt_assign(s, draw, clt_add(s, draw, clt_int(s, 1)));
    clt_graph *graph = clt_end_capture(s, COUNT_OF(x), x);
    clt_replay(s, graph);
    clt_replay(s, graph);
    clt_graph_release(graph);

    static double expected[COUNT_OF(x)][COUNT];
    for (int i = 0; i < COUNT; i++) {
        expected[0][i] = word(i);
        expected[1][i] = ldexp(word(i) >> 8, -24);
        expected[2][i] = normal(i, false);
    }
    for (int k = 0; k < COUNT_OF(x); k++)
        ASSERT_ARRAY_AT_SCALE(s, x[k], k == 2 ? 1e-5 : 0, 1, COUNT, expected[k]);
    ASSERT_ELEMENTS(s, draw, int64_t, DRAW + 1);
}

TEST_SCOPE(a_permutation_orders_the_stream)
{
    int64_t order[100];
    clt_read(s, clt_random_permutation(s, SEED, DRAW, COUNT_OF(order)), order, sizeof order);
    for (int i = 0; i < COUNT_OF(order); i++)
        ck_assert(order[i] >= 0 && order[i] < COUNT_OF(order) &&
                  (i == 0 || pair(order[i - 1]) < pair(order[i])));
    ASSERT_SHAPE(clt_random_permutation(s, 0, 0, 0), CLT_DIMS(0));
}

TEST_SCOPE(bad_parameters_are_refused)
{
    clt_dims shape = CLT_DIMS(2);
    clt_random_bits(s, 0, 0, CLT_I32, shape);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "clt_random_bits: makes uint32 or uint64, not int32");
    clt_random_uniform(s, 0, 0, CLT_I32, shape, 0, 1);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "takes real floating types, not int32");
    clt_random_uniform(s, 0, 0, CLT_F16, shape, 0, 1e6);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "[0, 1e+06) is not a finite range of float16");
    clt_random_uniform(s, 0, 0, CLT_F32, shape, 1, 0);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "[1, 0)");
    clt_random_normal(s, 0, 0, CLT_F32, shape, 0, -1);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "standard deviation -1");
    clt_random_normal(s, 0, 0, CLT_F32, shape, NAN, 1);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "mean");
    clt_random_integers(s, 0, 0, CLT_I8, shape, 3, 3);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "[3, 3) is empty");
    clt_random_integers(s, 0, 0, CLT_U8, shape, 0, 257);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "does not fit uint8");
    clt_random_bits_at(s, 0, clt_float(s, 1), CLT_U32, shape);
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "a draw is an integer, not float32");
    clt_random_permutation_at(s, 0, VECTOR(s, CLT_I32, 1, 2), 2);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "a draw has rank 0, not shape (2,)");
    clt_random_permutation(s, 0, 0, -1);
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "clt_random_permutation");
}
