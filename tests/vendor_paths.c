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

static const struct {
    int m, n;
    clt_dtype dtype;
    bool few_registers;
} products[] = {{509, 1023, CLT_F32, true},
                {511, 31, CLT_F32, true},
                {125, 127, CLT_F64, true},
                {253, 255, CLT_F64, false}};

/* Every partial sum is a whole number below 2^24, and so exact. */
TEST_LOOP(lean_tiles_multiply_without_a_fused_multiply_add, COUNT_OF(products))
{
    const int m = products[_i].m, k = 29, n = products[_i].n;
    clt_scope *s = OPEN_SCOPE(MODE_GPU, "matmul=gpu", "portable=1");
    properties_of(s)->fused_multiply_add = false;
    properties_of(s)->few_registers = products[_i].few_registers;
    double *expected = calloc((size_t)m * n, sizeof *expected);
    for (int i = 0; i < m * n; i++)
        for (int inner = 0; inner < k; inner++)
            expected[i] += element_at(i / n * k + inner, 1) * element_at(inner * n + i % n, 1);
    if (has_dtype(s, products[_i].dtype))
        ASSERT_ARRAY(s, clt_matmul_as(s, scrambled(s, m, k, 1), scrambled(s, k, n, 1), products[_i].dtype), 0,
                     (size_t)m * n, expected);
    free(expected);
    close_scope(s);
}

static clt_tensor *attention_and_gradients(clt_scope *s)
{
    clt_tensor *operands[3], *results[4];
    for (int i = 0; i < 3; i++)
        operands[i] = clt_reshape(s, scrambled(s, 75 + i, 40, 0.002), CLT_DIMS(1, -1, 40));
    operands[2] = clt_slice(s, operands[2], 1, 1, CLT_NONE, 1);
    clt_tape *tape = clt_begin_tape(s, 3, operands);
    results[3] =
        clt_attention(s, operands[0], operands[1], operands[2], &(clt_attention_options){.causal = true});
    clt_gradients(s, tape, results[3], clt_reshape(s, scrambled(s, 40, 75, 0.003), CLT_DIMS(1, 75, 40)),
                  results);
    return clt_concat(s, 4, results, 1);
}

TEST(attention_in_few_registers_agrees_with_its_composition)
{
    clt_scope *s = OPEN_SCOPE(MODE_GPU, "matmul=gpu"),
              *composed = OPEN_SCOPE(MODE_DEFAULT, "matmul=reduction");
    properties_of(s)->few_registers = true;
    clt_tensor *reference = attention_and_gradients(composed);
    double *expected = read_doubles(composed, reference);
    ASSERT_ARRAY_AT_SCALE(s, attention_and_gradients(s), 1e-5, 1, (size_t)clt_size_of(reference), expected);
    free(expected);
    close_scope(composed);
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

/* Rows of more than 32 and more than 1,024 tiles, whose trees have two levels and three. */
TEST_LOOP(a_scan_in_one_pass_adds_what_all_earlier_tiles_hold, 2)
{
    clt_scope *s = OPEN_SCOPE(MODE_GPU, "portable=1");
    struct properties *device = properties_of(s);
    bool may_wait = device->groups_keep_running |= context_of(s)->driver.device->pocl;
    if (!may_wait || device->largest_group < USUAL_GROUP)
        skip("this device takes no scan in one pass");
    int64_t rows = _i ? 1 : 3, length = _i ? 8200001 : 300001;
    double *expected = calloc((size_t)(rows * (length + 1)), sizeof *expected), *sum = expected;
    for (int64_t i = 0; i < rows * length; i++, sum += 1 + (i % length == 0))
        sum[1] = sum[0] + (double)(i % 7 - 3 + (i % 11 == 0));
    clt_tensor *places =
        clt_reshape(s, clt_arange_int(s, CLT_I32, 0, rows * length, 1), CLT_DIMS(rows, length));
    clt_tensor *x = clt_add(s, clt_subtract(s, clt_remainder(s, places, clt_int(s, 7)), clt_int(s, 3)),
                            clt_equal(s, clt_remainder(s, places, clt_int(s, 11)), clt_int(s, 0)));
    ASSERT_ARRAY(s, clt_cumulative_sum(s, clt_astype(s, x, _i ? CLT_F32 : CLT_I64), 1, true), 0,
                 (size_t)(rows * (length + 1)), expected);
    free(expected);
    close_scope(s);
}

/* ---- Subgroups. PoCL 3 has none, and runs what the same source does without them. */

enum flavour {
    AS_INTELS,
    AS_ROCMS,
    FLAVOUR_COUNT
};

static bool builds_opencl_c_2(clt_scope *s)
{
    const struct driver *driver = &context_of(s)->driver;
    cl_program program =
        clCreateProgramWithSource(driver->handle, 1, (const char *[]){"kernel void k(void) {}"}, NULL, NULL);
    bool builds =
        clBuildProgram(program, 1, &driver->device->handle, "-cl-std=CL2.0", NULL, NULL) == CL_SUCCESS;
    clReleaseProgram(program);
    return builds;
}

static clt_scope *open_with_subgroups(enum flavour flavour)
{
    /* The two flavours have one source, so a cache would give the first to the second. */
    clt_scope *s = OPEN_SCOPE(MODE_GPU, "portable=1", "cache_dir=");
    bool has_them =
        context_of(s)->driver.device->properties.subgroups && (flavour == AS_INTELS || builds_opencl_c_2(s));
    if (!has_them)
        skip("the device has no subgroups%s", flavour == AS_ROCMS ? " in OpenCL C 2.0" : "");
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
