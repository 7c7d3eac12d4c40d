/* What happens around the kernels: memory pressure, the cost of writes, index checks, and the timeline. */
#include "harness.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

TEST(idle_tensors_move_to_the_host_under_memory_pressure)
{
    enum {
        COUNT = 20,
        SIZE = 1 << 16
    };
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "memory_limit=1M");
    clt_tensor *tensors[COUNT], *total = clt_zeros(s, CLT_I32, CLT_DIMS(SIZE));
    for (int i = 0; i < COUNT; i++) {
        tensors[i] = clt_full(s, CLT_I32, CLT_DIMS(SIZE), clt_int(s, i));
        clt_eval(s, tensors[i]);
    }
    ck_assert_uint_eq(clt_residency(tensors[0]), CLT_ON_HOST);
    /* No one kernel could have all twenty. */
    for (int i = 0; i < COUNT; i++)
        total = clt_add(s, total, tensors[i]);
    ASSERT_VALUES(s, clt_sum(s, total, CLT_ALL_AXES, false), SIZE * 190.0);
    ck_assert_uint_le(clt_counter(s, CLT_DEVICE_PEAK), 1 << 20);
    close_scope(s);
}

TEST_SCOPE(exchanging_two_rows_or_columns_costs_a_few_of_them)
{
    enum {
        SIDE = 512
    };
    for (int axis = 0; axis < 2; axis++) {
        clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(SIDE, SIDE), 0);
        uint64_t before = clt_counter(s, CLT_WRITTEN_BYTES);
        clt_tensor *first = clt_copy(s, clt_select(s, x, axis, 3)),
                   *untouched = clt_copy(s, clt_select(s, x, axis, 9));
        clt_assign(s, clt_select(s, x, axis, 3), clt_select(s, x, axis, 7));
        clt_assign(s, clt_select(s, x, axis, 7), first);
        double step = axis ? 1 : SIDE;
        ASSERT_VALUES(s, clt_select(s, untouched, 0, 0), 9 * step);
        ASSERT_VALUES(s, clt_slice(s, clt_select(s, x, !axis, 0), 0, 3, 8, 4), 7 * step, 3 * step);
        ck_assert_uint_le(clt_counter(s, CLT_WRITTEN_BYTES) - before, sizeof(float) * SIDE * 10);
    }
}

TEST_SCOPE(a_reader_that_is_never_evaluated_does_not_keep_every_write)
{
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(16, 512), 0);
    clt_tensor *old = clt_sum(s, x, CLT_ALL_AXES, false);
    clt_scope *step = clt_nest(s);
    for (int i = 0; i < 500; i++) {
        clt_assign(step, clt_select(step, x, 0, i % 16), clt_int(step, i));
        clt_clear(step);
    }
    clt_close(step);
    ck_assert_uint_le(clt_counter(s, CLT_DEVICE_PEAK), sizeof(float) * 16 * 512 * 5);
    ASSERT_VALUES(s, old, 8191 * 4096.0);
    ASSERT_VALUES(s, clt_select(s, clt_select(s, x, 0, 3), 0, 0), 499);
}

TEST_SCOPE(a_bad_index_fails_only_its_own_result_among_many_checks)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 10, 20, 30), *zero = VECTOR(s, CLT_I32, 0), *taken[100];
    for (int i = 0; i < COUNT_OF(taken); i++) {
        taken[i] = clt_take(s, x, clt_add(s, zero, clt_int(s, i == 5 ? 77 : i % 3)), 0);
        clt_tensor *beside = clt_negative(s, zero);
        clt_eval_many(s, 2, (clt_tensor *[]){taken[i], beside});
        taken[i] = i == 6 ? clt_add(s, taken[i], clt_negative(s, beside)) : taken[i];
        zero = beside;
    }
    ASSERT_VALUES(s, taken[6], 10);
    ASSERT_VALUES(s, taken[98], 30);
    clt_item(s, taken[5]);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 77 is out of range for an axis of size 3");
}

TEST(the_trace_has_a_slice_with_device_times_for_each_command)
{
    struct path path = scratch_path("trace.json");
    char setting[sizeof path.text + 8];
    snprintf(setting, sizeof setting, "trace=%s", path.text);
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, setting);
    ASSERT_VALUES(s, clt_negative(s, VECTOR(s, CLT_I32, 1, 2)), -1, -2);
    close_scope(s);

    json_t *slices = json_load_file(path.text, 0, NULL);
    const char *names[] = {"upload", "map [negative] over 2", "download"};
    ck_assert_uint_eq(json_array_size(slices), COUNT_OF(names));
    double end = 0;
    for (int i = 0; i < COUNT_OF(names); i++) {
        const char *name, *phase;
        double start, duration;
        ck_assert_int_eq(json_unpack(json_array_get(slices, (size_t)i), "{ss ss sF sF}", "name", &name, "ph",
                                     &phase, "ts", &start, "dur", &duration),
                         0);
        ck_assert_ptr_eq(strstr(name, names[i]), name);
        ck_assert_str_eq(phase, "X");
        ck_assert_double_ge(start + duration, end);
        end = start + duration;
    }
    ck_assert_double_gt(end, 0);
    json_decref(slices);
}
