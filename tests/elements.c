/* Statements on single elements: when they take no kernel and no transfer, and that they stay right. */
#include "queues.h"

#include <stdlib.h>

#define LARGE (1 << 18)

/* On the device as it is, and as if it had memory of its own. */
#define TEST_MEMORIES(name)                                                   \
    static void name##_in(clt_scope *s, bool shares);                         \
    TEST_LOOP(name, 2)                                                        \
    {                                                                         \
        clt_scope *s = open_scope(MODE_DEFAULT, NULL);                        \
        if (_i)                                                               \
            with_own_memory(s);                                               \
        name##_in(s, context_of(s)->driver.device->properties.shares_memory); \
        close_scope(s);                                                       \
    }                                                                         \
    static void name##_in(clt_scope *s, bool shares UNUSED)

static clt_tensor *at(clt_scope *s, clt_tensor *x, int64_t i)
{
    return clt_select(s, x, 0, i);
}

static uint64_t commands(clt_scope *s)
{
    return clt_counter(s, CLT_LAUNCHES) + clt_counter(s, CLT_UPLOADS) + clt_counter(s, CLT_DOWNLOADS);
}

/* `if x[i] > 499.5` for the first thousand elements. */
static int count_above(clt_scope *s, clt_tensor *x)
{
    int count = 0;
    for (int i = 0; i < 1000; i++)
        count += clt_item(s, clt_greater(s, at(s, x, i), clt_float(s, 499.5))) != 0;
    return count;
}

/* `x[i] = x[i - 1] + 2` for them. */
static void run_recurrence(clt_scope *s, clt_tensor *x)
{
    for (int i = 1; i < 1000; i++)
        clt_assign(s, at(s, x, i), clt_add(s, at(s, x, i - 1), clt_int(s, 2)));
}

TEST_MEMORIES(tests_of_elements_on_the_host_need_no_device_even_while_it_is_busy)
{
    clt_tensor *given = counting(s, CLT_F32, CLT_DIMS(LARGE), 0), *computed = stored_ramp(s, 0, LARGE);
    clt_to_host(s, computed);
    uint64_t before = commands(s);
    cl_event gate = close_gate(s);
    ck_assert_int_eq(count_above(s, given), 500);
    ck_assert_int_eq(count_above(s, computed), 500);
    ck_assert_int_eq(count_above(s, clt_multiply(s, given, clt_int(s, 2))), 750);
    open_gate(gate);
    ck_assert_uint_eq(commands(s), before);
}

TEST_MEMORIES(reading_elements_one_by_one_soon_brings_all_of_them)
{
    clt_tensor *small = stored_ramp(s, 0, 1000), *large = stored_ramp(s, 0, LARGE);
    uint64_t launches = clt_counter(s, CLT_LAUNCHES);
    ck_assert_int_eq(count_above(s, small), 500);
    ck_assert_uint_eq(clt_counter(s, CLT_DOWNLOADS), 1);

    ASSERT_VALUES(s, clt_negative(s, at(s, large, 7)), -7);
    ck_assert_uint_eq(clt_counter(s, CLT_DOWNLOAD_BYTES), 4004);
    ck_assert_int_eq(count_above(s, large), 500);
    ck_assert_uint_eq(clt_counter(s, CLT_DOWNLOADS), shares ? 3 : 17);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), launches);
}

TEST_MEMORIES(one_element_of_each_new_result_is_all_that_is_downloaded)
{
    clt_tensor *x = stored_ramp(s, 0, LARGE), *tail = clt_slice(s, x, 0, 1, CLT_NONE, 1);
    for (int step = 1; step <= 40; step++) {
        clt_fill(s, tail, step);
        ASSERT_VALUES(s, at(s, x, 5), step);
    }
    ck_assert_uint_eq(clt_counter(s, CLT_DOWNLOAD_BYTES), 160);
}

TEST_SCOPE(elements_of_pending_work_take_only_a_few_kernels)
{
    clt_tensor *x = clt_exp(s, clt_zeros(s, CLT_F32, CLT_DIMS(LARGE)));
    ck_assert_int_eq(count_above(s, x), 0);
    ck_assert_uint_le(commands(s), 30);
}

TEST_MEMORIES(a_recurrence_in_a_new_tensor_stays_on_the_host)
{
    clt_tensor *given = counting(s, CLT_I32, CLT_DIMS(1000), 0);
    clt_tensor *targets[] = {clt_zeros(s, CLT_F32, CLT_DIMS(1000)),
                             clt_copy(s, clt_flip(s, given, CLT_DIMS(0))),
                             counting(s, CLT_F16, CLT_DIMS(LARGE), 0)};
    for (int i = 0; i < COUNT_OF(targets); i++)
        run_recurrence(s, targets[i]);
    ASSERT_VALUES(s, at(s, targets[0], 999), 1998);
    ASSERT_VALUES(s, at(s, targets[1], 999), 2997);
    ASSERT_VALUES(s, at(s, targets[2], 999), 1998);
    ASSERT_VALUES(s, at(s, given, 1), 1);
    ck_assert_uint_eq(commands(s), 0);
    ASSERT_VALUES(s, clt_sum(s, targets[0], CLT_ALL_AXES, false), 999000);
}

TEST_MEMORIES(writes_of_elements_between_kernels_cause_no_transfer)
{
    for (int64_t size = 1000; size <= LARGE; size += LARGE - 1000) {
        clt_tensor *x = clt_zeros(s, CLT_I32, CLT_DIMS(size)), *total = NULL;
        clt_eval(s, x);
        clt_to_host(s, x);
        uint64_t downloads = clt_counter(s, CLT_DOWNLOADS);
        for (int i = 0; i < 10; i++) {
            clt_fill(s, at(s, x, i), 1);
            clt_fill(s, at(s, x, 10 + i), 2);
            clt_eval(s, total = clt_sum(s, x, CLT_ALL_AXES, false));
        }
        ck_assert_uint_eq(clt_counter(s, CLT_DOWNLOADS), downloads);
        ck_assert_uint_eq(clt_counter(s, CLT_UPLOADS), 0);
        ASSERT_VALUES(s, total, 30);
    }
}

TEST_MEMORIES(memory_that_the_device_shares_is_written_in_place)
{
    clt_tensor *x = stored_ramp(s, 0, LARGE);
    clt_to_host(s, x);
    uint64_t before = commands(s);
    run_recurrence(s, x);
    ck_assert(!shares || (commands(s) == before && clt_residency(x) == (CLT_ON_HOST | CLT_ON_DEVICE)));
    ASSERT_VALUES(s, clt_sum(s, clt_slice(s, x, 0, 0, 1000, 1), CLT_ALL_AXES, false), 999000);
    ck_assert_uint_eq(clt_counter(s, CLT_UPLOADS), 0);
}

TEST_MEMORIES(a_loop_that_reads_and_writes_elements_moves_to_the_host)
{
    for (int64_t size = 1000; size <= LARGE; size += LARGE - 1000) {
        clt_tensor *x = stored_ramp(s, 0, size);
        uint64_t before = commands(s);
        for (int i = 0; i < 1000; i++)
            if (clt_item(s, clt_remainder(s, at(s, x, i), clt_int(s, 2))) != 0)
                clt_fill(s, at(s, x, i), 0);
        ck_assert_uint_le(commands(s) - before, size == LARGE && !shares ? 30 : 4);
        ASSERT_VALUES(s, clt_sum(s, clt_slice(s, x, 0, 0, 1000, 1), CLT_ALL_AXES, false), 249500);
    }
}

TEST_SCOPE(an_element_as_an_index_needs_no_device)
{
    clt_tensor *keys = VECTOR(s, CLT_U8, 2, 0, 2, 1), *counts = clt_zeros(s, CLT_I32, CLT_DIMS(4));
    for (int i = 0; i < 4; i++) {
        clt_subscript key = CLT_BY(clt_add(s, at(s, keys, i), clt_int(s, 1)));
        clt_index_put(s, counts, 1, &key, clt_add(s, clt_index(s, counts, 1, &key), clt_int(s, 1)));
    }
    ASSERT_VALUES(s, counts, 0, 1, 1, 2);
    ck_assert_uint_eq(commands(s), 0);
}

TEST_SCOPE(a_bad_index_still_fails_what_depends_on_it)
{
    clt_tensor *x = VECTOR(s, CLT_I32, 1, 2, 3), *five = clt_add(s, at(s, x, 1), at(s, x, 2));
    clt_item(s, clt_negative(s, clt_index(s, x, CLT_SUBSCRIPTS(CLT_BY(five)))));
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 5 is out of range");
    clt_index_put(s, x, CLT_SUBSCRIPTS(CLT_BY(five)), five);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 5 is out of range");
    ASSERT_VALUES(s, x, 1, 2, 3);

    clt_tensor *taken = clt_take(s, x, VECTOR(s, CLT_I32, 0, 7), 0);
    clt_eval(s, taken);
    for (int attempt = 0; attempt < 3; attempt++) {
        clt_item(s, clt_negative(s, at(s, taken, 0)));
        ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 7 is out of range");
        clt_fill(s, at(s, taken, 0), 4);
    }
}

TEST_MEMORIES(earlier_work_keeps_the_old_element)
{
    for (int64_t size = 4; size <= LARGE; size += LARGE - 4) {
        clt_tensor *x = counting(s, CLT_I32, CLT_DIMS(size), 0), *head = clt_slice(s, x, 0, 0, 2, 1);
        clt_tensor *one = clt_copy(s, at(s, x, 3)), *pending = clt_negative(s, head);
        clt_fill(s, at(s, x, 3), 30);
        ck_assert_uint_eq(clt_residency(x), CLT_ON_HOST);
        clt_fill(s, at(s, x, 1), 10);
        ASSERT_VALUES(s, one, 3);
        ASSERT_VALUES(s, pending, 0, -1);

        /* A kernel that has yet to run, on another stream. */
        clt_to_host(s, x);
        clt_scope *stream = clt_stream(s);
        cl_event gate = close_gate(stream);
        clt_tensor *queued = clt_negative(stream, head);
        clt_eval(stream, queued);
        clt_fill(s, at(s, x, 1), 11);
        open_gate(gate);
        ASSERT_VALUES(s, queued, 0, -10);
        ASSERT_VALUES(s, clt_slice(s, x, 0, 0, 4, 1), 0, 11, 2, 30);
        close_scope(stream);
    }
}

TEST_SCOPE(a_read_in_the_background_keeps_the_old_element)
{
    clt_tensor *x = counting(s, CLT_I32, CLT_DIMS(4), 0);
    int32_t out[50][4];
    for (int i = 0; i < 50; i++) {
        clt_event_release(clt_read_async(s, x, out[i], sizeof out[i]));
        clt_fill(s, at(s, x, 0), i + 1);
    }
    clt_wait(s);
    for (int i = 0; i < 50; i++)
        ck_assert_int_eq(out[i][0], i);
    ck_assert_uint_eq(commands(s), 0);
}

TEST_SCOPE(a_mask_forgets_its_positions_at_a_write_on_the_host)
{
    clt_tensor *mask = clt_zeros(s, CLT_BOOL, CLT_DIMS(LARGE));
    for (int i = 1; i < 3; i++) {
        clt_to_host(s, mask);
        clt_fill(s, at(s, mask, i), 1);
        ASSERT_SHAPE(clt_flatnonzero(s, mask), CLT_DIMS(i));
    }
}

TEST_SCOPE(wrapped_memory_is_read_at_the_call_and_written_in_place)
{
    int32_t data[] = {1, 2};
    clt_scope *inner = clt_nest(s);
    clt_tensor *x = clt_wrap_host(inner, CLT_I32, CLT_DIMS(2), CLT_NO_DIMS, data, CLT_READ_WRITE, NULL, NULL);
    clt_assign(inner, at(inner, x, 0), clt_negative(inner, at(inner, x, 1)));
    clt_sync(inner, x);
    data[1] = 5;
    ASSERT_VALUES(inner, clt_add(inner, at(inner, x, 0), at(inner, x, 1)), 3);
    ck_assert(data[0] == -2 && commands(s) == 0);
    clt_close(inner);
}

TEST_SCOPE(a_replay_repeats_work_on_elements_and_sees_writes_on_the_host)
{
    clt_tensor *x = VECTOR(s, CLT_I32, 1, 0), *scale = clt_add(s, at(s, x, 0), at(s, x, 0));
    clt_begin_capture(s);
    clt_tensor *y = clt_multiply(s, at(s, x, 0), scale);
    clt_assign(s, at(s, x, 1), clt_add(s, at(s, x, 1), y));
    clt_graph *graph = clt_end_capture(s, 1, &y);
    for (int step = 2; step <= 4; step++) {
        for (int again = 0; again < 2; again++) {
            clt_fill(s, at(s, x, 0), step * again);
            ASSERT_VALUES(s, at(s, x, 0), step * again);
        }
        clt_replay(s, graph);
        ASSERT_VALUES(s, clt_negative(s, y), -2 * step);
    }
    ASSERT_VALUES(s, x, 4, 20);
    clt_graph_release(graph);
}

/* Whether the driver runs short of memory is not up to the program, and must not change its plans. */
TEST(an_evicted_tensor_does_not_count_as_on_the_host)
{
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "memory_limit=1536K");
    clt_tensor *x = stored_ramp(s, 0, LARGE);
    stored_ramp(s, 0, LARGE);
    ck_assert_uint_eq(clt_residency(x), CLT_ON_HOST);
    clt_tensor *y = clt_negative(s, at(s, x, 3));
    ck_assert_int_eq(y->storage->value->recipe->op, OP_NEGATIVE);
    ASSERT_VALUES(s, y, -3);
    close_scope(s);
}

TEST(without_fusion_an_element_has_its_kernel_too)
{
    clt_scope *s = open_scope(MODE_CPU_UNFUSED, NULL);
    ASSERT_VALUES(s, clt_negative(s, at(s, VECTOR(s, CLT_I32, 1, 2), 1)), -2);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), 1);
    close_scope(s);
}
