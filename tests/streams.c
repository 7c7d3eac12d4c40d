/* The order between streams. A gate holds one back, so that a missing order is sure to show.
 *
 * On PoCL the launches of one kernel take turns anyway, so the two sides of each test use different ones. */
#include "queues.h"

#include "scope/scope.h"

#define COUNT 100

/* Gives work that is not held back the time to run. */
static void assert_held_back(clt_scope *s, clt_tensor *x)
{
    cl_event event = clt_cl_event(s, x);
    ASSERT_OK(s);
    nanosleep(&(struct timespec){0, 20000000}, NULL);
    cl_int state;
    ASSERT_CL(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
    ck_assert_int_gt(state, CL_COMPLETE);
    clReleaseEvent(event);
}

static void assert_ramp(clt_scope *s, clt_tensor *x, int first, int step)
{
    int32_t out[COUNT];
    clt_read(s, x, out, sizeof out);
    ASSERT_OK(s);
    ck_assert(is_ramp(out, COUNT, first, step));
}

/* Two rounds, since in the first a compile hides what would not have waited. */
#define TEST_STREAMS(name)                                    \
    static void name##_round(clt_scope *s, clt_scope *other); \
    TEST_SCOPE(name)                                          \
    {                                                         \
        clt_scope *other = clt_stream(s);                     \
        for (int round = 0; round < 2; round++)               \
            name##_round(s, other);                           \
        close_scope(other);                                   \
    }                                                         \
    static void name##_round(clt_scope *s, clt_scope *other)

TEST_STREAMS(a_read_waits_for_the_write_on_another_stream)
{
    cl_event gate = close_gate(s);
    clt_tensor *x = stored_ramp(s, 1, COUNT), *y = clt_add(other, x, x);
    assert_held_back(other, y);
    open_gate(gate);
    assert_ramp(other, y, 2, 2);
}

TEST_STREAMS(a_write_waits_for_the_write_on_another_stream)
{
    cl_event gate = close_gate(s);
    clt_tensor *x = stored_ramp(s, 1, COUNT + 1);
    clt_fill(other, clt_slice(other, x, 0, 1, CLT_NONE, 1), 7);
    assert_held_back(other, NULL);
    open_gate(gate);
    assert_ramp(s, clt_slice(s, x, 0, 1, CLT_NONE, 1), 7, 0);
}

/* A block remembers two reads, so with three the first must be passed on. */
TEST_STREAMS(a_write_waits_for_the_reads_of_any_number_of_streams)
{
    clt_scope *readers[] = {other, clt_stream(s), clt_stream(s)};
    clt_tensor *x = stored_ramp(s, 1, COUNT), *sum = clt_add(s, x, x);
    cl_event gate = close_gate(other);
    clt_eval(other, sum);
    for (int i = 1; i < COUNT_OF(readers); i++) {
        clt_eval(readers[i], clt_negative(readers[i], x));
        close_scope(readers[i]);
    }
    clt_fill(s, clt_slice(s, x, 0, 1, CLT_NONE, 1), 7);
    assert_held_back(s, NULL);
    open_gate(gate);
    assert_ramp(s, sum, 2, 2);
}

TEST_STREAMS(a_block_from_the_pool_waits_for_the_stream_that_still_reads_it)
{
    clt_clear(s);
    clt_tensor *x = stored_ramp(s, 1, COUNT);
    clt_wait(s);
    cl_event gate = close_gate(s);
    clt_tensor *sum = clt_add(s, x, x);
    clt_eval(s, sum);
    clt_clear_except(s, 1, &sum);
    uint64_t idle = clt_counter(s, CLT_POOL_BYTES);
    clt_tensor *next = stored_ramp(other, 500, COUNT);
    ck_assert_uint_lt(clt_counter(s, CLT_POOL_BYTES), idle);
    assert_held_back(other, next);
    open_gate(gate);
    assert_ramp(other, next, 500, 1);
    assert_ramp(other, sum, 2, 2);
}

TEST_STREAMS(streams_that_only_read_a_tensor_do_not_wait_for_each_other)
{
    clt_tensor *x = stored_ramp(s, 1, COUNT), *sum = clt_add(s, x, x);
    cl_event gate = close_gate(s);
    clt_eval(s, sum);
    cl_mem memory = clt_cl_export(other, x, CLT_READ, NULL);
    int32_t out[COUNT];
    ASSERT_CL(clEnqueueReadBuffer(clt_cl_queue(other), memory, CL_TRUE, 0, sizeof out, out, 0, NULL, NULL));
    ck_assert(is_ramp(out, COUNT, 1, 1));
    open_gate(gate);
}

/* A lone queue makes few events. */
TEST_SCOPE(a_new_stream_waits_for_work_from_before_it_was_made)
{
    cl_event gate = close_gate(s);
    clt_tensor *x = stored_ramp(s, 1, COUNT);
    clt_scope *other = clt_stream(s);
    clt_tensor *y = clt_add(other, x, x);
    assert_held_back(other, y);
    open_gate(gate);
    assert_ramp(other, y, 2, 2);
    close_scope(other);
}

TEST_SCOPE(host_copies_are_freed_on_a_stream_that_no_one_waits_for)
{
    enum {
        SIZE = 1000
    };
    clt_scope *producer = clt_stream(s);
    for (int i = 0; i < 100; i++) {
        clt_tensor *x = clt_negative(producer, counting(producer, CLT_I32, CLT_DIMS(SIZE), i));
        clt_eval(producer, x);
        ASSERT_VALUES(s, clt_select(s, x, 0, 0), -i);
        clt_clear(producer);
    }
    ck_assert_uint_le(context_of(s)->driver.retired_bytes, sizeof(int32_t) * SIZE);
    close_scope(producer);
}
