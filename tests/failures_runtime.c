/* Every failure in turn, in what runs beside the lazy graph: background reads, staged transfers, the caller's
 * OpenCL objects, replay, and custom code. */
#include "trial.h"

#include <cltensor/opencl.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#define NO_CACHE "cache_dir="

static void count_call(void *user, clt_status status UNUSED, const char *message UNUSED)
{
    ++*(atomic_int *)user;
}

static void read_in_background(clt_scope *s, clt_tensor *x, float *out)
{
    atomic_int calls = 0;
    size_t bytes = (size_t)clt_size_of(x) * sizeof *out;
    clt_event *event = clt_read_async(s, x, out, bytes);
    bool notifies = clt_event_notify(s, event, count_call, &calls) == CLT_OK;
    if (event && clt_event_wait(s, event) != CLT_OK && notifies)
        REQUIRE(out[1] == 0);
    clt_event_release(event);
    while (notifies && !calls)
        sched_yield();
    REQUIRE(calls == notifies);
}

WORKLOAD(a_read_in_the_background, NO_CACHE)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(9)), *taken;
    STEP(s, taken = clt_take(s, x, clt_from_host(s, CLT_I32, CLT_DIMS(2), (int32_t[]){8, 5}), 0));
    float out[2];
    STEP(s, read_in_background(s, taken, out));
    REQUIRE(out[0] == ramp(8) && out[1] == ramp(5));
}

static void do_nothing(void *user UNUSED)
{
}

WORKLOAD(waits_that_may_be_given_up, NO_CACHE)
{
    clt_while_waiting(s, do_nothing, NULL);
    clt_tensor *x = RAMP(s, CLT_DIMS(20000)), *y;
    STEP(s, y = clt_add(s, x, x));
    STEP(s, clt_eval(s, y));
    STEP(s, clt_wait(s));
    EXPECT(s, clt_add(s, y, x), 3 * ramp(i));
}

/* Large enough to go through pinned slots, and to be copied by several threads. */
WORKLOAD(staged_transfers, NO_CACHE)
{
    enum {
        SIZE = 1 << 18
    };
    static float in[SIZE], out[SIZE];
    for (int i = in[1] ? SIZE : 0; i < SIZE; i++)
        in[i] = (float)ramp(i);
    clt_tensor *x;
    STEP(s, x = clt_wrap_host(s, CLT_F32, CLT_DIMS(SIZE), CLT_NO_DIMS, in, CLT_READ, NULL, NULL));
    memset(out, 0, sizeof out);
    STEP(s, clt_read(s, clt_negative(s, x), out, sizeof out));
    for (int i = 0; i < SIZE; i += 101)
        REQUIRE(out[i] == -in[i]);
}

WORKLOAD(pinned_memory_and_a_write_from_the_host, NO_CACHE)
{
    float *pinned;
    STEP(s, pinned = clt_allocate_pinned(s, 64 * sizeof *pinned));
    if (!pinned)
        return;
    clt_tensor *x = RAMP(s, CLT_DIMS(64)), *before;
    STEP(s, before = clt_negative(s, x));
    STEP(s, clt_read(s, clt_negative(s, x), pinned, 64 * sizeof *pinned));
    STEP(s, clt_write(s, x, pinned, 64 * sizeof *pinned));
    clt_free_pinned(pinned);
    EXPECT(s, clt_negative(s, x), ramp(i));
    EXPECT(s, before, -ramp(i));
}

WORKLOAD(the_callers_queue_buffer_and_events, NO_CACHE)
{
    clt_scope *guest;
    OPEN(guest, clt_cl_open((const char *[]){NO_CACHE, NULL}, clt_cl_queue(s)));
    clt_tensor *x = RAMP(s, CLT_DIMS(64)), *wrapped;
    cl_mem memory;
    STEP(s, memory = clt_cl_export(s, x, CLT_READ_WRITE, NULL));
    STEP(guest, wrapped = clt_cl_wrap(guest, CLT_F32, CLT_DIMS(64), CLT_NO_DIMS, memory, 0, CLT_READ_WRITE,
                                      NULL, NULL));
    STEP(guest, clt_assign(guest, wrapped, clt_negative(guest, wrapped)));
    cl_event event;
    STEP(guest, event = clt_cl_event(guest, wrapped));
    STEP(s, clt_cl_wait_for(s, 1, &event));
    if (event)
        clReleaseEvent(event);
    /* Each context reviews only its own commands. */
    STEP(guest, clt_wait(guest));
    clt_close(guest);
    EXPECT(s, x, -ramp(i));
}

static clt_graph *capture(clt_scope *s, clt_tensor *x, clt_tensor **y)
{
    if (clt_begin_capture(s) != CLT_OK)
        return NULL;
    *y = clt_negative(s, clt_cumulative_sum(s, x, 0, false));
    return clt_end_capture(s, 1, y);
}

WORKLOAD(capture_and_replay, NO_CACHE)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(4)), *y = NULL;
    clt_graph *graph;
    STEP(s, graph = capture(s, x, &y));
    STEP(s, clt_write(s, x, (float[]){1, 1, 1, 1}, 4 * sizeof(float)));
    STEP(s, clt_replay(s, graph));
    clt_graph_release(graph);
    EXPECT(s, y, -(i + 1));
}

/* A replay that fails between two writes cannot undo the first, so it must not pass for either state. */
WORKLOAD(a_replay_that_writes_its_input_does_so_wholly_or_says_so, NO_CACHE)
{
    shim_spare(true);
    clt_tensor *x = RAMP(s, CLT_DIMS(2, 8));
    clt_begin_capture(s);
    for (int row = 0; row < 2; row++)
        clt_assign(s, clt_select(s, x, 0, row), clt_negative(s, clt_select(s, x, 0, row)));
    clt_graph *graph = clt_end_capture(s, 0, NULL);
    shim_spare(false);

    STEP(s, clt_replay(s, graph));
    clt_graph_release(graph);
    bool torn;
    STEP(s, {
        clt_to_host(s, x);
        torn = strstr(clt_error_message(s), "a replay that failed part of the way");
        if (torn)
            clt_clear_error(s);
    });
    if (!torn)
        EXPECT(s, x, ramp(i));
}

WORKLOAD(a_custom_function, NO_CACHE)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(8)), *y;
    clt_function *twice;
    STEP(s, twice = clt_define_function(s, "T twice(T x)", "x + x"));
    STEP(s, y = clt_apply(s, twice, 1, &x));
    clt_function_release(twice);
    EXPECT(s, y, 2 * ramp(i));
}

WORKLOAD(a_custom_kernel_that_writes_a_view_and_a_whole_tensor, NO_CACHE)
{
    static const char source[] = "kernel void bump(global float *a, global float *b, float by)"
                                 "{ a[get_global_id(0)] += by; b[get_global_id(0)] += by; }";
    clt_tensor *x = RAMP(s, CLT_DIMS(16)), *y = RAMP(s, CLT_DIMS(8)), *before;
    clt_kernel *bump;
    STEP(s, bump = clt_define_kernel(s, source, "bump"));
    STEP(s, before = clt_negative(s, y));
    STEP(s, clt_launch(s, bump, CLT_DIMS(8), CLT_NO_DIMS, 3,
                       (clt_argument[]){clt_arg_inout(clt_slice(s, x, 0, 0, 16, 2)), clt_arg_inout(y),
                                        clt_arg_float(1)}));
    clt_kernel_release(bump);
    EXPECT(s, x, ramp(i) + (i % 2 == 0));
    EXPECT(s, y, ramp(i) + 1);
    EXPECT(s, before, -ramp(i));
}
