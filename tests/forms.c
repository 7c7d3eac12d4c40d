/* Each tuned form of kernel, at sizes that leave heads, tails and part tiles, against loops in C. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

/* Small whole numbers, so that sums are exact in any order and maxima have ties. */
static double element(int64_t i)
{
    uint64_t state = (uint64_t)i;
    return (double)(random_bits(&state) % 61) - 30;
}

static clt_tensor *scattered(clt_scope *s, clt_dtype dtype, clt_dims shape, int64_t size)
{
    double *values = malloc((size_t)size * sizeof *values);
    for (int64_t i = 0; i < size; i++)
        values[i] = element(i);
    clt_tensor *x = tensor_of(s, dtype, shape, (size_t)size, values);
    free(values);
    return x;
}

static void assert_one_kernel(clt_scope *s, clt_tensor *x, const char *form)
{
    char text[1024];
    clt_explain(s, x, text, sizeof text);
    ck_assert_msg(strstr(text, form) && !strstr(text, "cut at"), "not one kernel of the form '%s': %s", form,
                  text);
}

/* Reductions of a tensor with three axes, of which the middle one, or else the other two, are reduced. */
static const struct {
    int64_t before, middle, after;
    bool reduces_middle;
    const char *forms[2]; /* on the CPU schedule and on the GPU's */
} reductions[] = {
    {37, 1001, 1, true, {": inner reduce", ": inner reduce"}},
    {700, 3, 1, true, {": outer reduce", ": inner reduce"}},
    {1, 300007, 1, true, {"split inner reduce", "inner reduce"}},
    {3, 45, 1100, true, {": outer reduce", ": outer reduce"}},
    {1, 5003, 35, true, {"split outer reduce", "outer reduce"}},
    {19, 21, 133, false, {": inner reduce", ": inner reduce"}},
    {23, 21, 5, false, {": inner reduce", ": inner reduce"}},
};

TEST_SCHEDULES(sums_and_first_maxima_are_right_in_every_reduce_form)
{
    for (int c = 0; c < COUNT_OF(reductions); c++) {
        int64_t middle = reductions[c].middle, after = reductions[c].after;
        int64_t size = reductions[c].before * middle * after;
        int64_t count = reductions[c].reduces_middle ? size / middle : middle;
        double *sums = calloc(3 * (size_t)count, sizeof *sums), *best = sums + count, *places = best + count;
        for (int64_t i = 0; i < size; i++) {
            int64_t inside = i / after % middle, outside = i / after / middle * after + i % after;
            int64_t result = reductions[c].reduces_middle ? outside : inside,
                    place = inside + outside - result;
            sums[result] += element(i);
            if (place == 0 || element(i) > best[result]) {
                best[result] = element(i);
                places[result] = (double)place;
            }
        }
        clt_tensor *x = scattered(s, CLT_F32, CLT_DIMS(reductions[c].before, middle, after), size);
        clt_dims axes = reductions[c].reduces_middle ? CLT_DIMS(1) : CLT_DIMS(0, 2);
        clt_tensor *both[] = {clt_sum(s, x, axes, false), clt_argmax(s, x, axes, false)};
        if (device_has(s, CLT_DEVICE_LARGEST_GROUP, USUAL_GROUP, "the choice of a form"))
            assert_one_kernel(s, both[0], reductions[c].forms[mode == MODE_GPU]);
        clt_eval_many(s, 2, both);
        ASSERT_ARRAY(s, both[0], 0, (size_t)count, sums);
        ASSERT_ARRAY(s, both[1], 0, (size_t)count, places);
        free(sums);
    }
}

TEST_SCHEDULES(a_transposed_operand_goes_through_tiles)
{
    enum {
        BATCH = 2,
        ROWS = 67,
        COLUMNS = 132,
        SIZE = BATCH * ROWS * COLUMNS
    };
    static double expected[SIZE];
    for (int i = 0; i < SIZE; i++)
        expected[i] = element(i) + element(i / (ROWS * COLUMNS) * ROWS * COLUMNS + i % COLUMNS * ROWS +
                                           i / COLUMNS % ROWS);
    clt_tensor *a = scattered(s, CLT_F32, CLT_DIMS(BATCH, ROWS, COLUMNS), SIZE);
    clt_tensor *b = scattered(s, CLT_I16, CLT_DIMS(BATCH, COLUMNS, ROWS), SIZE);
    clt_tensor *sum = clt_add(s, a, clt_matrix_transpose(s, b));
    assert_one_kernel(s, sum, "tiled map");
    ASSERT_ARRAY(s, sum, 0, SIZE, expected);
}

TEST_SCHEDULES(a_write_at_odd_offsets_changes_only_its_region)
{
    enum {
        ROWS = 7,
        COLUMNS = 301,
        SIZE = ROWS * COLUMNS
    };
    static double expected[SIZE];
    for (int i = 0; i < SIZE; i++)
        expected[i] = i % COLUMNS >= 1 && i % COLUMNS < COLUMNS - 2 ? i % COLUMNS - 1 : element(i);
    clt_tensor *x = scattered(s, CLT_F16, CLT_DIMS(ROWS, COLUMNS), SIZE);
    clt_assign(s, clt_slice(s, x, 1, 1, -2, 1), counting(s, CLT_F16, CLT_DIMS(COLUMNS - 3), 0));
    ASSERT_ARRAY(s, x, 0, SIZE, expected);
}

static const clt_dtype narrow_types[] = {CLT_I8, CLT_I16, CLT_F16, CLT_BF16};

/* The last tap ends with the buffer, in the middle of a word. */
TEST_SCHEDULES(taps_on_long_rows_of_narrow_types_are_right_at_every_alignment)
{
    enum {
        ROWS = 17,
        COLUMNS = 2071,
        KEPT = COLUMNS - 4
    };
    static double expected[ROWS * KEPT];
    for (int i = 0; i < ROWS * KEPT; i++) {
        int at = i / KEPT * COLUMNS + i % KEPT;
        expected[i] = element(at) + element(at + 1) - element(at + 4);
    }
    for (int t = 0; t < COUNT_OF(narrow_types); t++) {
        clt_tensor *x = scattered(s, narrow_types[t], CLT_DIMS(ROWS, COLUMNS), (int64_t)ROWS * COLUMNS);
        clt_tensor *two = clt_add(s, clt_slice(s, x, 1, 0, KEPT, 1), clt_slice(s, x, 1, 1, KEPT + 1, 1));
        ASSERT_ARRAY(s, clt_subtract(s, two, clt_slice(s, x, 1, 4, COLUMNS, 1)), 0, (size_t)ROWS * KEPT,
                     expected);
    }
}

/* Short rows, rows that stay in registers, and rows that are read again. */
TEST_SCHEDULES(softmax_is_one_kernel_for_rows_of_any_length)
{
    int64_t units = (int64_t)clt_device_number(clt_device_of(s), CLT_DEVICE_COMPUTE_UNITS);
    const int64_t shapes[][2] = {{50, 7},           {9, 1001},         {2, 16000},
                                 {2 * units, 4099}, {2 * units, 5999}, {2 * units, 40001}};
    for (int c = 0; c < COUNT_OF(shapes); c++) {
        int64_t length = shapes[c][1], size = shapes[c][0] * length;
        double *expected = malloc((size_t)size * sizeof *expected);
        for (int64_t start = 0; start < size; start += length) {
            double total = 0;
            for (int64_t i = start; i < start + length; i++)
                total += expected[i] = exp(element(i) / 8);
            for (int64_t i = start; i < start + length; i++)
                expected[i] *= (double)length / total;
        }
        clt_tensor *x = scattered(s, CLT_F32, CLT_DIMS(shapes[c][0], length), size);
        clt_tensor *y =
            clt_multiply(s, clt_softmax(s, clt_divide(s, x, clt_int(s, 8)), -1), clt_int(s, length));
        assert_one_kernel(s, y, ": row [");
        ASSERT_ARRAY(s, y, 2e-6, (size_t)size, expected);
        free(expected);
    }
}

TEST_SCHEDULES(rows_of_half_types_and_odd_lengths_keep_their_ends)
{
    int64_t rows = 8 + (int64_t)clt_device_number(clt_device_of(s), CLT_DEVICE_COMPUTE_UNITS), length = 4099;
    double *expected = malloc((size_t)(rows * length) * sizeof *expected);
    for (int64_t start = 0; start < rows * length; start += length) {
        double largest = -INFINITY;
        for (int64_t i = start; i < start + length; i++)
            largest = fmax(largest, element(i));
        for (int64_t i = start; i < start + length; i++)
            expected[i] = element(i) - largest;
    }
    clt_tensor *x = scattered(s, CLT_F16, CLT_DIMS(rows, length), rows * length);
    ASSERT_ARRAY(s, clt_subtract(s, x, clt_max(s, x, CLT_DIMS(1), true)), 0, (size_t)(rows * length),
                 expected);
    free(expected);
}

TEST_SCHEDULES(layer_norm_is_one_kernel)
{
    enum {
        ROWS = 5,
        LENGTH = 768,
        SIZE = ROWS * LENGTH
    };
    static double expected[SIZE];
    for (int start = 0; start < SIZE; start += LENGTH) {
        double mean = 0, variance = 0;
        for (int i = 0; i < LENGTH; i++)
            mean += element(start + i) / LENGTH;
        for (int i = 0; i < LENGTH; i++)
            variance += pow(element(start + i) - mean, 2) / LENGTH;
        for (int i = 0; i < LENGTH; i++)
            expected[start + i] = (element(start + i) - mean) / sqrt(variance + 0.5) * element(i);
    }
    clt_tensor *x = scattered(s, CLT_F32, CLT_DIMS(ROWS, LENGTH), SIZE);
    clt_tensor *y = clt_layer_norm(s, x, CLT_DIMS(1), clt_select(s, x, 0, 0), NULL, 0.5);
    assert_one_kernel(s, y, ": row [");
    ASSERT_ARRAY_AT_SCALE(s, y, 1e-6, 1, SIZE, expected);
}

static clt_tensor *pairs(clt_scope *s, clt_tensor *points)
{
    return clt_subtract(s, points, clt_expand_dims(s, points, CLT_DIMS(1)));
}

TEST_SCHEDULES(forces_between_all_pairs_are_one_kernel)
{
    enum {
        BODIES = 150,
        SIZE = 3 * BODIES
    };
    double expected[SIZE] = {0};
    for (int i = 0; i < SIZE; i++) {
        for (int other = 0; other < SIZE; other += 3) {
            double squared = 0;
            for (int axis = 0; axis < 3; axis++)
                squared += pow(element(other + axis) - element(i - i % 3 + axis), 2);
            expected[i] += (element(other + i % 3) - element(i)) / (squared + 1);
        }
    }
    clt_tensor *apart = pairs(s, scattered(s, CLT_F32, CLT_DIMS(BODIES, 3), SIZE));
    clt_tensor *squared = clt_add(s, clt_sum(s, clt_square(s, apart), CLT_DIMS(2), true), clt_int(s, 1));
    clt_tensor *forces = clt_sum(s, clt_divide(s, apart, squared), CLT_DIMS(1), false);
    assert_one_kernel(s, forces, "reduce");
    ASSERT_ARRAY_AT_SCALE(s, forces, 1e-6, 1, SIZE, expected);
}

TEST_SCOPE(of_three_nested_reductions_only_the_middle_one_is_stored)
{
    /* A slice of a longer tensor is expanded by broadcasting like any other. */
    clt_tensor *points = clt_slice(s, counting(s, CLT_F32, CLT_DIMS(5000, 20), 0), 0, 0, 100, 1);
    clt_tensor *distances = clt_sum(s, clt_square(s, pairs(s, points)), CLT_DIMS(2), false);
    char text[1024];
    clt_explain(s, clt_sum(s, clt_max(s, distances, CLT_DIMS(1), false), CLT_ALL_AXES, false), text,
                sizeof text);
    ck_assert_msg(strstr(text, "stores max (100,) float32") && !strstr(text, "kernel 3"), "%s", text);
}

TEST_SCOPE(more_than_2_to_the_32_elements_are_mapped_and_reduced)
{
    const int64_t size = (INT64_C(1) << 32) + 1031;
    const clt_device *device = clt_device_of(s);
    clt_tensor *bytes = clt_astype(s, clt_arange_int(s, CLT_I64, 0, size, 1), CLT_U8);
    clt_tensor *next = clt_add(s, bytes, clt_int(s, 1));
    /* A device with room to spare stores both; elsewhere they fuse into the reduction. */
    if (!clt_device_number(device, CLT_DEVICE_SHARES_MEMORY) &&
        clt_device_number(device, CLT_DEVICE_LARGEST_BUFFER) > 3 * (uint64_t)size) {
        clt_eval(s, bytes);
        clt_eval(s, next);
        clt_assign(s, clt_select(s, bytes, 0, -3), clt_int(s, 0));
        ASSERT_VALUES(s, clt_slice(s, bytes, 0, -4, CLT_NONE, 1), 3, 0, 5, 6);
    } else {
        skip("storing them needs a device with 12 GiB buffers of its own");
    }
    ASSERT_ELEMENTS(s, clt_sum(s, next, CLT_ALL_AXES, false), uint64_t,
                    (uint64_t)size / 256 * (255 * 128) + 28);
}
