/* Sort, argsort and top_k, against qsort with the position as the last key. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

#include "base/scalar.h"

/* A long double holds every integer and float exactly. */
struct entry {
    long double value;
    int64_t index;
};

static int compare_entries(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    if (isnan(a->value) != isnan(b->value))
        return isnan(a->value) ? 1 : -1;
    if (a->value < b->value || a->value > b->value)
        return a->value < b->value ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

static long double value_at(clt_dtype dtype, const unsigned char *element)
{
    struct scalar value = clt__scalar_load(dtype, element);
    if (has_kind(dtype, KIND_FLOAT))
        return clt__scalar_convert(value, CLT_F64).f64;
    if (has_kind(dtype, KIND_SIGNED))
        return (long double)clt__scalar_convert(value, CLT_I64).i64;
    return (long double)clt__scalar_convert(value, CLT_U64).u64;
}

/* Random bits, among which `ties` in 8 are special values that repeat. */
static unsigned char *random_elements(clt_dtype dtype, size_t count, unsigned ties)
{
    static const double specials[] = {0, -0.0, 1, -1, INFINITY, -INFINITY, NAN, -NAN};
    size_t size = clt_dtype_size(dtype);
    unsigned char *elements = malloc(count * size);
    uint64_t seed = count;
    for (size_t i = 0; i < count; i++) {
        struct scalar value = {.u64 = random_bits(&seed)};
        if (dtype == CLT_BOOL || random_bits(&seed) % 8 < ties)
            value = scalar_of(dtype, specials[value.u64 % 8]);
        memcpy(elements + i * size, value.bytes, size);
    }
    return elements;
}

/* A matrix, and the first `kept` elements and indices of its sorted rows. */
struct sample {
    clt_tensor *x;
    unsigned char *sorted;
    int64_t *indices;
    size_t count, bytes;
};

static struct sample make_sample(clt_scope *s, clt_dtype dtype, int64_t rows, int64_t length, int64_t kept,
                                 bool descending, unsigned ties)
{
    size_t size = clt_dtype_size(dtype), count = (size_t)(rows * kept);
    unsigned char *elements = random_elements(dtype, (size_t)(rows * length), ties);
    struct sample sample = {clt_from_host(s, dtype, CLT_DIMS(rows, length), elements), malloc(count * size),
                            malloc(count * sizeof(int64_t)), count, count * size};
    struct entry *entries = malloc((size_t)length * sizeof *entries);
    for (int64_t row = 0; row < rows; row++) {
        const unsigned char *start = elements + row * length * size;
        for (int64_t i = 0; i < length; i++)
            entries[i] = (struct entry){(descending ? -1 : 1) * value_at(dtype, start + i * size), i};
        qsort(entries, (size_t)length, sizeof *entries, compare_entries);
        for (int64_t i = 0; i < kept; i++) {
            sample.indices[row * kept + i] = entries[i].index;
            memcpy(sample.sorted + (row * kept + i) * size, start + entries[i].index * size, size);
        }
    }
    free(entries);
    free(elements);
    return sample;
}

static void end_sample(clt_scope *s, struct sample *sample)
{
    free(sample->sorted);
    free(sample->indices);
    clt_clear(s);
}

enum checks {
    ELEMENTS = 1,
    INDICES = 2
};

static void check_sort(clt_scope *s, clt_dtype dtype, int64_t rows, int64_t length, bool descending,
                       unsigned checks)
{
    struct sample sample = make_sample(s, dtype, rows, length, length, descending, 3);
    if (checks & ELEMENTS)
        ASSERT_BYTES(s, clt_sort(s, sample.x, 1, descending), sample.sorted, sample.bytes);
    if (checks & INDICES)
        ASSERT_BYTES(s, clt_argsort(s, sample.x, -1, descending), sample.indices, sample.count * 8);
    if (checks & INDICES) {
        clt_tensor *indices, *sorted = clt_sort_with_indices(s, sample.x, 1, descending, &indices);
        ASSERT_BYTES(s, sorted, sample.sorted, sample.bytes);
        ASSERT_BYTES(s, indices, sample.indices, sample.count * 8);
    }
    end_sample(s, &sample);
}

TEST_SCHEDULES(rows_of_every_length_sort_stably)
{
    /* Around the edges of tiny rows, teams, tiles and chunks. */
    static const int64_t lengths[] = {1,    2,    3,    7,    32,   33,   64,   128,   129,
                                      1000, 2560, 3840, 3841, 5119, 5120, 5121, 65536, 65537};
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        check_sort(s, CLT_F32, 1, lengths[i], i % 2, ELEMENTS | INDICES);
        check_sort(s, CLT_F32, 9000 / lengths[i] + 2, lengths[i], !(i % 2), ELEMENTS | INDICES);
    }
}

TEST_SCHEDULES(rows_of_many_chunks_sort_stably)
{
    check_sort(s, CLT_F32, 2, 300001, false, ELEMENTS | INDICES);
}

TEST_SCHEDULES(elements_of_every_size_sort)
{
    static const struct {
        clt_dtype dtype;
        unsigned checks;
    } cases[] = {{CLT_I8, INDICES},  {CLT_U8, INDICES},   {CLT_BOOL, INDICES},
                 {CLT_F16, INDICES}, {CLT_I64, ELEMENTS}, {CLT_U64, ELEMENTS}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        check_sort(s, cases[i].dtype, 50, 100, i % 2, cases[i].checks);
        check_sort(s, cases[i].dtype, 1, 66000, !(i % 2), cases[i].checks);
    }
}

TEST_SCOPE(every_real_type_has_its_order)
{
    for (clt_dtype dtype = CLT_BOOL; dtype <= CLT_F64; dtype++)
        for (int descending = 0; descending < 2; descending++)
            if (has_dtype(s, dtype))
                check_sort(s, dtype, 20, 30, descending, ELEMENTS);
}

TEST_SCOPE(nan_is_last_and_zeros_are_equal)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 0, NAN, -0.0, -INFINITY, -NAN, 2, 0);
    ASSERT_TENSOR(s, clt_argsort(s, x, 0, false), CLT_I64, CLT_DIMS(7), 3, 0, 2, 6, 5, 1, 4);
    ASSERT_TENSOR(s, clt_argsort(s, x, 0, true), CLT_I64, CLT_DIMS(7), 5, 0, 2, 6, 3, 1, 4);
}

TEST_FUSED(one_sort_gives_the_elements_and_the_indices)
{
    clt_tensor *x = TENSOR(s, CLT_I16, CLT_DIMS(3, 2), 3, 1, 1, 1, 2, 0), *indices;
    ASSERT_TENSOR(s, clt_sort_with_indices(s, x, 0, false, &indices), CLT_I16, CLT_DIMS(3, 2), 1, 0, 2, 1, 3,
                  1);
    ASSERT_TENSOR(s, indices, CLT_I64, CLT_DIMS(3, 2), 1, 2, 2, 0, 0, 1);
    clt_eval(s, clt_sort_with_indices(s, x, CLT_NONE, true, &indices));
    uint64_t launches = clt_counter(s, CLT_LAUNCHES);
    ASSERT_TENSOR(s, indices, CLT_I64, CLT_DIMS(6), 0, 4, 1, 2, 3, 5);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), launches);
    ASSERT_SHAPE(clt_sort_with_indices(s, clt_zeros(s, CLT_F32, CLT_DIMS(2, 0)), 1, false, NULL),
                 CLT_DIMS(2, 0));
}

TEST_SCHEDULES(any_axis_of_any_view_sorts)
{
    clt_tensor *x = TENSOR(s, CLT_F32, CLT_DIMS(3, 2), 5, 1, 3, 6, 4, 2), *columns = clt_sort(s, x, 0, false);
    ASSERT_TENSOR(s, columns, CLT_F32, CLT_DIMS(3, 2), 3, 1, 4, 2, 5, 6);
    ASSERT_DIMS(clt_strides_of(columns), CLT_DIMS(2, 1));
    ASSERT_VALUES(s, clt_sort(s, clt_select(s, x, 0, 2), 0, false), 2, 4);

    clt_tensor *tail = clt_slice(s, counting(s, CLT_F32, CLT_DIMS(70003), -3), 0, 3, CLT_NONE, 1);
    for (int64_t length = 70; length <= 70000; length *= 1000) {
        double *expected = read_doubles(s, counting(s, CLT_F32, CLT_DIMS(length), 0));
        ASSERT_ARRAY(s, clt_sort(s, clt_slice(s, tail, 0, 0, length, 1), 0, false), 0, length, expected);
        free(expected);
    }
}

TEST_SCOPE(empty_and_rank_0_tensors_sort)
{
    ASSERT_SHAPE(clt_argsort(s, clt_zeros(s, CLT_F32, CLT_DIMS(0, 3)), 0, false), CLT_DIMS(0, 3));
    ASSERT_TENSOR(s, clt_sort(s, clt_float(s, 4), -1, false), CLT_F32, CLT_NO_DIMS, 4);
    ASSERT_SHAPE(clt_top_k(s, counting(s, CLT_F32, CLT_DIMS(2, 3), 0), 0, 0, true, NULL), CLT_DIMS(0, 3));
    ASSERT_SHAPE(clt_top_k(s, clt_zeros(s, CLT_F32, CLT_DIMS(0, 3)), 2, 1, true, NULL), CLT_DIMS(0, 2));
}

TEST_SCOPE(bad_sorts_are_refused)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2), *indices = x;
    ck_assert_ptr_null(clt_sort(s, VECTOR(s, CLT_C64, 1, 2), 0, false));
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "complex64");
    ck_assert_ptr_null(clt_argsort(s, x, 1, false));
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "clt_argsort: axis 1");
    ck_assert_ptr_null(clt_sort(s, clt_zeros(s, CLT_U8, CLT_DIMS(1LL << 31)), 0, false));
    ASSERT_ERROR(s, CLT_UNSUPPORTED_ERROR, "2147483648 elements");
    ck_assert_ptr_null(clt_top_k(s, x, 3, 0, true, &indices));
    ck_assert_ptr_null(indices);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "clt_top_k: k is 3");
    ck_assert_ptr_null(clt_top_k(s, NULL, 1, 0, true, NULL));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "clt_top_k");
}

static void check_top_k(clt_scope *s, int64_t rows, int64_t length, int64_t k, bool largest, unsigned ties)
{
    struct sample sample = make_sample(s, CLT_F32, rows, length, k, largest, ties);
    clt_tensor *indices, *values = clt_top_k(s, sample.x, k, 1, largest, &indices);
    ASSERT_BYTES(s, indices, sample.indices, sample.count * 8);
    ASSERT_BYTES(s, values, sample.sorted, sample.bytes);
    end_sample(s, &sample);
}

TEST_SCHEDULES(top_k_is_the_start_of_the_sort)
{
    check_top_k(s, 3, 5003, 40, true, 0);
    check_top_k(s, 3, 5003, 40, true, 8);
}

TEST_SCOPE(top_k_takes_nan_only_when_nothing_else_is_left)
{
    double values[200];
    for (int i = 0; i < COUNT_OF(values); i++)
        values[i] = i == 150 ? INFINITY : i == 199 ? 7 : NAN;
    clt_tensor *indices, *x = tensor_of(s, CLT_F32, CLT_DIMS(200), 200, values);
    ASSERT_VALUES(s, clt_top_k(s, x, 3, 0, false, &indices), 7, INFINITY, NAN);
    ASSERT_VALUES(s, indices, 199, 150, 0);
}

TEST_SCOPE(top_k_works_along_a_leading_axis)
{
    clt_tensor *indices, *x = TENSOR(s, CLT_F32, CLT_DIMS(3, 2), 5, 1, 3, 6, 5, 2);
    ASSERT_TENSOR(s, clt_top_k(s, x, 2, 0, true, &indices), CLT_F32, CLT_DIMS(2, 2), 5, 6, 5, 2);
    ASSERT_TENSOR(s, indices, CLT_I64, CLT_DIMS(2, 2), 0, 1, 2, 2);
}

TEST_SCOPE(no_axis_flattens_as_in_numpy)
{
    clt_tensor *x = clt_matrix_transpose(s, TENSOR(s, CLT_F32, CLT_DIMS(2, 2), 4, 1, 3, 2));
    clt_tensor *order = clt_argsort(s, x, CLT_NONE, false);
    ASSERT_TENSOR(s, order, CLT_I64, CLT_DIMS(4), 2, 3, 1, 0);
    ASSERT_TENSOR(s, clt_sort(s, x, CLT_NONE, false), CLT_F32, CLT_DIMS(4), 1, 2, 3, 4);
    ASSERT_TENSOR(s, clt_take_along_axis(s, x, order, CLT_NONE), CLT_F32, CLT_DIMS(4), 1, 2, 3, 4);
    ASSERT_TENSOR(s, clt_cumulative_sum(s, x, CLT_NONE, false), CLT_F32, CLT_DIMS(4), 4, 7, 8, 10);
    clt_put_along_axis(s, x, order, clt_int(s, 0), CLT_NONE);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "clt_put_along_axis: needs an axis, not CLT_NONE");
    clt_sort(s, x, INT64_C(1) << 32, false);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "axis 4294967296 is out of range");
}
