/* What the table of vendors turns on for other makers' GPUs, run on the device at hand. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

#include "scope/scope.h"

static struct properties *properties_of(clt_scope *s)
{
    return &context_of(s)->target.device;
}

/* A new scope's own copy of its device, for a test to change. */
static struct clt_device *own_device(clt_scope *s)
{
    static struct clt_device device;
    device = *context_of(s)->driver.device;
    context_of(s)->driver.device = &device;
    return &device;
}

/* Whole numbers from -500 to 508 in no order, times `scale`. */
static double element_at(int64_t i, double scale)
{
    return (double)(i * i % 1009 - 500) * scale;
}

static clt_tensor *scrambled(clt_scope *s, int64_t rows, int64_t columns, double scale)
{
    size_t count = (size_t)(rows * columns);
    double *values = calloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = element_at((int64_t)i, scale);
    clt_tensor *x = tensor_of(s, CLT_F32, CLT_DIMS(rows, columns), count, values);
    free(values);
    return x;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void check_sorted_rows(clt_scope *s, int64_t rows, int64_t length)
{
    clt_tensor *x = scrambled(s, rows, length, 1);
    double *expected = read_doubles(s, x);
    for (int64_t row = 0; row < rows; row++)
        qsort(expected + row * length, (size_t)length, sizeof *expected, compare);
    ASSERT_ARRAY(s, clt_sort(s, x, 1, false), 0, (size_t)(rows * length), expected);
    free(expected);
}

TEST(a_launch_in_pieces_does_the_work_of_the_whole)
{
    enum {
        ROWS = 3001,
        LENGTH = 20
    };
    clt_scope *s = OPEN_SCOPE(MODE_GPU, "portable=1");
    properties_of(s)->largest_launch = 1023;
    static double doubled[ROWS * LENGTH], sums[ROWS];
    for (int i = 0; i < ROWS * LENGTH; i++) {
        doubled[i] = element_at(i, 2);
        sums[i / LENGTH] += doubled[i];
    }
    clt_tensor *x = scrambled(s, ROWS, LENGTH, 1), *twice = clt_add(s, x, x);
    ASSERT_ARRAY(s, twice, 0, COUNT_OF(doubled), doubled);
    ASSERT_ARRAY(s, clt_sum(s, twice, CLT_DIMS(1), false), 0, ROWS, sums);
    check_sorted_rows(s, ROWS, LENGTH);
    close_scope(s);
}

TEST(a_product_needs_no_fused_multiply_add)
{
    enum {
        SIDE = 40
    };
    clt_scope *s = OPEN_SCOPE(MODE_GPU, "matmul=gpu");
    properties_of(s)->fused_multiply_add = false;
    static double expected[SIDE * SIDE];
    for (int i = 0; i < SIDE * SIDE; i++)
        for (int k = 0; k < SIDE; k++)
            expected[i] += element_at(i / SIDE * SIDE + k, 1) * element_at(k * SIDE + i % SIDE, 1);
    clt_tensor *x = scrambled(s, SIDE, SIDE, 1);
    ASSERT_ARRAY(s, clt_matmul(s, x, x), 0, COUNT_OF(expected), expected);
    close_scope(s);
}

TEST(elements_travel_between_the_host_and_a_gpu_that_shares_its_memory)
{
    enum {
        COUNT = 1 << 15
    };
    clt_scope *s = open_scope(MODE_DEFAULT, NULL);
    struct clt_device *device = own_device(s);
    device->gpu = device->properties.shares_memory = true;
    static double expected[COUNT];
    for (int turn = 0; turn < 3; turn++) {
        for (int i = 0; i < COUNT; i++)
            expected[i] = i == turn ? 7 : element_at(i, 2 * turn);
        clt_tensor *x = scrambled(s, 1, COUNT, turn), *y = clt_add(s, x, x);
        free(read_doubles(s, y));
        clt_fill(s, clt_select(s, y, 1, turn), 7);
        ASSERT_ARRAY(s, y, 0, COUNT, expected);
        clt_assign(s, clt_slice(s, x, 1, 0, 9, 1), clt_slice(s, y, 1, 0, 9, 1));
        ASSERT_ARRAY(s, clt_slice(s, x, 1, 0, 9, 1), 0, 9, expected);
        clt_clear(s);
    }
    close_scope(s);
}

/* ---- Subgroups. PoCL 3 has none, and runs what the same source does without them. */

enum flavour {
    AS_INTELS,
    AS_ROCMS,
    FLAVOUR_COUNT
};

static clt_scope *open_with_subgroups(enum flavour flavour)
{
    /* The two flavours have one source, so a cache would give the first to the second. */
    clt_scope *s = OPEN_SCOPE(MODE_GPU, "portable=1", "cache_dir=");
    bool has_them = context_of(s)->driver.device->properties.subgroups;
    if (!has_them)
        skip("the device has no subgroups");
    own_device(s)->subgroups_need_2_0 |= has_them && flavour == AS_ROCMS;
    properties_of(s)->subgroups = true;
    if (has_them || flavour == AS_INTELS)
        return s;
    close_scope(s);
    return NULL;
}

static clt_tensor *reduced(clt_scope *s, int64_t rows, int64_t length)
{
    clt_tensor *x = scrambled(s, rows, length, 0.013), *places = clt_argmax(s, x, CLT_DIMS(1), true);
    return clt_add(s, clt_subtract(s, x, clt_sum(s, x, CLT_DIMS(1), true)), clt_astype(s, places, CLT_F32));
}

TEST_LOOP(subgroups_change_no_bit_of_a_reduction, FLAVOUR_COUNT)
{
    clt_scope *s = open_with_subgroups(_i);
    if (!s)
        return;
    clt_scope *generic = OPEN_SCOPE(MODE_GPU, "portable=1", "compile=never");
    static const int64_t lengths[] = {64, 4000};
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        int64_t rows = 150000 / lengths[i];
        double *expected = read_doubles(generic, reduced(generic, rows, lengths[i]));
        ASSERT_ARRAY(s, reduced(s, rows, lengths[i]), 0, (size_t)(rows * lengths[i]), expected);
        free(expected);
    }
    close_scope(generic);
    close_scope(s);
}

TEST_LOOP(subgroups_sort, FLAVOUR_COUNT)
{
    clt_scope *s = open_with_subgroups(_i);
    if (!s)
        return;
    check_sorted_rows(s, 7, 1500);
    close_scope(s);
}
