/* Residency, and memory that the caller can touch too. */
#include "harness.h"

#include <stdlib.h>

#define BOTH (CLT_ON_HOST | CLT_ON_DEVICE)

static clt_tensor *wrap(clt_scope *s, float *data, int64_t count, clt_access access)
{
    return clt_wrap_host(s, CLT_F32, CLT_DIMS(count), CLT_NO_DIMS, data, access, NULL, NULL);
}

static clt_tensor *doubled(clt_scope *s, clt_tensor *x)
{
    return clt_add(s, x, x);
}

static bool holds(const float *data, size_t count, const double *expected)
{
    for (size_t i = 0; i < count; i++)
        if (data[i] != expected[i])
            return false;
    return true;
}

#define ASSERT_FLOATS(data, ...) ck_assert(holds(data, DOUBLES(__VA_ARGS__)))

TEST_SCOPE(data_moves_only_when_the_other_side_needs_it)
{
    float data[] = {1, 2, 3};
    clt_tensor *x = clt_from_host(s, CLT_F32, CLT_DIMS(3), data), *y = doubled(s, x);
    data[0] = 9;
    ASSERT_VALUES(s, clt_flip(s, x, CLT_DIMS(0)), 3, 2, 1);
    ck_assert_uint_eq(clt_residency(x), CLT_ON_HOST);
    ck_assert_uint_eq(clt_residency(y), 0);
    ck_assert_uint_eq(clt_counter(s, CLT_UPLOADS) + clt_counter(s, CLT_LAUNCHES), 0);

    clt_prefetch(s, x);
    ck_assert_uint_eq(clt_residency(x), BOTH);
    clt_eval(s, y);
    ck_assert_uint_eq(clt_residency(y), CLT_ON_DEVICE);
    ASSERT_VALUES(s, y, 2, 4, 6);
    ck_assert_uint_eq(clt_residency(y), BOTH);
    ck_assert_uint_eq(clt_counter(s, CLT_UPLOADS), 1);

    clt_fill(s, clt_select(s, y, 0, 1), 0);
    ck_assert_uint_eq(clt_residency(y), CLT_ON_DEVICE);
    ASSERT_VALUES(s, y, 2, 0, 6);
}

TEST_SCOPE(a_large_tensor_gets_a_host_copy_only_when_asked)
{
    clt_tensor *x = clt_arange(s, CLT_F32, 0, 1 << 22, 1);
    clt_eval(s, x);
    ck_assert(clt_item(s, clt_select(s, x, 0, 77)) == 77);
    ck_assert_uint_eq(clt_counter(s, CLT_DOWNLOAD_BYTES), sizeof(float));
    free(read_doubles(s, x));
    ck_assert_uint_eq(clt_residency(x), CLT_ON_DEVICE);

    clt_to_host(s, x);
    ck_assert_uint_eq(clt_residency(x), BOTH);
    uint64_t downloads = clt_counter(s, CLT_DOWNLOADS);
    ASSERT_VALUES(s, clt_slice(s, x, 0, 1, CLT_NONE, 1 << 21), 1, (1 << 21) + 1);
    ck_assert_uint_eq(clt_counter(s, CLT_DOWNLOADS), downloads);
}

TEST_SCOPE(a_tensor_is_copied_between_contexts)
{
    clt_scope *other = open_scope(mode, NULL);
    clt_tensor *theirs =
        clt_matrix_transpose(other, doubled(other, counting(other, CLT_F32, CLT_DIMS(2, 2), 1)));
    clt_tensor *ours = clt_to_device(s, theirs);
    clt_fill(other, theirs, 0);
    close_scope(other);
    clt_tensor *again = clt_to_device(s, ours);
    clt_fill(s, ours, 0);
    ASSERT_TENSOR(s, again, CLT_F32, CLT_DIMS(2, 2), 2, 6, 4, 8);
}

/* ---- Wrapping */

TEST_FUSED(writes_land_in_wrapped_memory_and_nowhere_else)
{
    float data[] = {1, 2, 3, 4, 5, 6};
    clt_tensor *x =
        clt_wrap_host(s, CLT_F32, CLT_DIMS(3), CLT_DIMS(-2), &data[5], CLT_READ_WRITE, NULL, NULL);
    ASSERT_VALUES(s, x, 6, 4, 2);
    clt_assign(s, x, doubled(s, x));
    clt_sync(s, x);
    ASSERT_FLOATS(data, 1, 4, 3, 8, 5, 12);
    clt_fill(s, clt_select(s, x, 0, 0), 0);
    clt_sync(s, x);
    ASSERT_FLOATS(data, 1, 4, 3, 8, 5, 0);
}

TEST_FUSED(a_whole_write_does_not_swap_wrapped_memory_away)
{
    float data[] = {1, 2, 3};
    clt_tensor *x = wrap(s, data, 3, CLT_READ_WRITE), *before = doubled(s, x);
    clt_assign(s, x, clt_flip(s, x, CLT_DIMS(0)));
    clt_sync(s, x);
    ASSERT_FLOATS(data, 3, 2, 1);
    ASSERT_VALUES(s, before, 2, 4, 6);
}

TEST_LOOP(after_a_sync_the_callers_writes_reach_only_later_operations, 2)
{
    clt_scope *s = open_scope(MODE_DEFAULT, NULL);
    float data[] = {1, 2, 3};
    clt_tensor *x = wrap(s, data, 3, _i ? CLT_READ : CLT_READ_WRITE);
    clt_tensor *started = doubled(s, x), *pending = clt_negative(s, x), *copy = clt_copy(s, x);
    clt_eval(s, started);
    clt_sync(s, x);
    data[0] = 10;
    ASSERT_VALUES(s, doubled(s, x), 20, 4, 6);
    ASSERT_VALUES(s, started, 2, 4, 6);
    ASSERT_VALUES(s, pending, -1, -2, -3);
    ASSERT_VALUES(s, copy, 1, 2, 3);
    close_scope(s);
}

TEST_FUSED(memory_aligned_only_to_its_type_computes)
{
    enum {
        COUNT = 16387
    };
    static _Alignas(64) float data[COUNT + 1];
    static double expected[COUNT];
    for (int i = 0; i < COUNT; i++) {
        data[i + 1] = (float)i;
        expected[i] = 2 * i;
    }
    ASSERT_ARRAY(s, doubled(s, wrap(s, data + 1, COUNT, CLT_READ)), 0, COUNT, expected);
}

/* Large enough that a device which shares the host's memory works in it. */
TEST_SCHEDULES(memory_aligned_only_to_its_type_is_written_in_place)
{
    enum {
        COUNT = 1 << 14
    };
    static _Alignas(64) float data[COUNT + 1];
    static double expected[COUNT];
    for (int i = 0; i < COUNT; i++) {
        data[i + 1] = (float)i;
        expected[i] = 2 * i;
    }
    clt_tensor *x = wrap(s, data + 1, COUNT, CLT_READ_WRITE);
    clt_assign(s, x, doubled(s, x));
    clt_sync(s, x);
    ck_assert(holds(data + 1, COUNT, expected));
}

static void count_release(void *count)
{
    ++*(int *)count;
}

TEST_SCOPE(memory_is_released_once_after_its_last_use)
{
    float data[] = {1, 2, 3};
    int releases = 0;
    clt_tensor *x =
        clt_wrap_host(s, CLT_F32, CLT_DIMS(3), CLT_NO_DIMS, data, CLT_READ, count_release, &releases);
    clt_tensor *y = doubled(s, x);
    clt_clear_except(s, 1, &y);
    ck_assert_int_eq(releases, 0);
    ASSERT_VALUES(s, y, 2, 4, 6);
    clt_clear(s);
    ck_assert_int_eq(releases, 1);
}

TEST_SCOPE(bad_wrapping_is_refused_and_releases_nothing)
{
    float data[] = {1, 2, 3, 4};
    int releases = 0;
    const struct {
        void *data;
        clt_dims strides;
        clt_access access;
    } mistakes[] = {
        {NULL, CLT_NO_DIMS, CLT_READ},         {(char *)data + 1, CLT_NO_DIMS, CLT_READ},
        {data, CLT_DIMS(1, 1), CLT_READ},      {data, CLT_DIMS(INT64_MAX), CLT_READ},
        {data, CLT_DIMS(INT64_MIN), CLT_READ}, {data, CLT_NO_DIMS, (clt_access)2},
    };
    for (int i = 0; i < COUNT_OF(mistakes); i++) {
        ck_assert_ptr_null(clt_wrap_host(s, CLT_F32, CLT_DIMS(3), mistakes[i].strides, mistakes[i].data,
                                         mistakes[i].access, count_release, &releases));
        ASSERT_ERROR(s, clt_error(s), "clt_wrap_host: ");
    }
    clt_clear(s);
    ck_assert_int_eq(releases, 0);
}

TEST_SCOPE(read_only_memory_refuses_writes)
{
    float data[] = {1, 2, 3};
    clt_tensor *x = wrap(s, data, 3, CLT_READ);
    clt_fill(s, x, 0);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "read");
    clt_fill(s, clt_select(s, x, 0, 1), 0);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "read");
    ck_assert_ptr_null(clt_map(s, x, CLT_READ_WRITE));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "read");
    clt_sync(s, x);
    ASSERT_FLOATS(data, 1, 2, 3);
}

/* ---- Mapping */

TEST_SCOPE(mapping_a_view_gives_its_first_element)
{
    clt_tensor *view = clt_flip(s, doubled(s, VECTOR(s, CLT_F32, 1, 2, 3)), CLT_DIMS(0));
    const float *first = clt_map(s, view, CLT_READ);
    ASSERT_OK(s);
    ASSERT_FLOATS(first - 2, 2, 4, 6);
    ck_assert_ptr_eq(clt_map(s, view, CLT_READ), first);
    ck_assert(clt_unmap(s, view) == CLT_OK && clt_unmap(s, view) == CLT_OK);
    clt_unmap(s, view);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "clt_unmap: ");
}

TEST_SCOPE(a_write_through_a_map_reaches_only_its_own_tensor_and_later_operations)
{
    clt_tensor *x = doubled(s, VECTOR(s, CLT_F32, 1, 2, 3));
    clt_eval(s, x);
    clt_tensor *pending = clt_negative(s, x), *copy = clt_copy(s, x);
    float *data = clt_map(s, x, CLT_READ_WRITE);
    ASSERT_OK(s);
    data[1] = 0;
    clt_unmap(s, x);
    ASSERT_VALUES(s, doubled(s, x), 4, 0, 12);
    ASSERT_VALUES(s, pending, -2, -4, -6);
    ASSERT_VALUES(s, copy, 2, 4, 6);
}

TEST_SCOPE(a_mapped_tensor_acts_like_wrapped_memory)
{
    clt_tensor *x = clt_zeros(s, CLT_F32, CLT_DIMS(3));
    float *data = clt_map(s, x, CLT_READ_WRITE);
    ASSERT_OK(s);
    data[0] = 1;
    clt_assign(s, x, doubled(s, x));
    clt_sync(s, x);
    ASSERT_FLOATS(data, 2, 0, 0);
    data[2] = 5;

    clt_fail(s, CLT_IO_ERROR, "unrelated");
    clt_unmap(s, x);
    ASSERT_ERROR(s, CLT_IO_ERROR, "unrelated");
    ASSERT_VALUES(s, doubled(s, x), 4, 0, 10);
    clt_unmap(s, x);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "clt_unmap: ");
}
