/* Streams of one context, on threads of their own. Only the main thread asserts. */
#include "queues.h"

#include <pthread.h>
#include <stdlib.h>

#define THREADS 8
#define SIZE 5000

struct task {
    clt_scope *root;
    clt_tensor *shared;
    int number;
    void (*work)(clt_scope *s, struct task *task);
    clt_scope *stream;
    clt_tensor *result;
};

static void *start(void *argument)
{
    struct task *task = argument;
    task->stream = clt_stream(task->root);
    task->work(task->stream, task);
    return NULL;
}

/* Afterwards `s` holds each result. The stacks are small, so that any recursion over a graph overflows. */
static void run_workers(clt_scope *s, clt_tensor *shared, void (*work)(clt_scope *, struct task *),
                        clt_tensor **results)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    struct task tasks[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        tasks[i] = (struct task){.root = s, .shared = shared, .number = i, .work = work};
        ck_assert_int_eq(pthread_create(&threads[i], &attributes, start, &tasks[i]), 0);
    }
    pthread_attr_destroy(&attributes);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++) {
        ASSERT_OK(tasks[i].stream);
        results[i] = tasks[i].result ? clt_keep(s, tasks[i].result) : NULL;
        clt_close(tasks[i].stream);
    }
}

static void assert_scaled_ramp(clt_scope *s, clt_tensor *x, double slope, double base)
{
    static double expected[SIZE];
    for (int i = 0; i < SIZE; i++)
        expected[i] = slope * i + base;
    ASSERT_ARRAY(s, x, 0, SIZE, expected);
}

static void accumulate(clt_scope *s, struct task *task)
{
    task->result = clt_full(s, CLT_I32, CLT_DIMS(SIZE), clt_int(s, task->number));
    for (int step = 0; step < 200; step++) {
        task->result = clt_add(s, task->result, task->shared);
        clt_eval(s, task->result);
        clt_clear_except(s, 1, &task->result);
    }
}

TEST_FUSED(threads_that_share_a_pending_input_get_single_threaded_results)
{
    clt_tensor *shared = clt_negative(s, counting(s, CLT_I32, CLT_DIMS(SIZE), 0)), *results[THREADS];
    run_workers(s, shared, accumulate, results);
    for (int i = 0; i < THREADS; i++)
        assert_scaled_ramp(s, results[i], -200, i);
    ck_assert_uint_eq(clt_counter(s, CLT_UPLOADS), 1);
}

static clt_function *fold;
static clt_kernel *reverse;

/* Each kind of program, in an order that depends on the thread. All of it is exact. */
static void use_every_kind(clt_scope *s, struct task *task)
{
    enum {
        KINDS = 6,
        SIDE = 50
    };
    clt_tensor *x = task->shared, *parts[KINDS];
    clt_tensor *matrix = clt_reshape(s, x, CLT_DIMS(-1, SIDE)), *number = clt_int(s, task->number);
    for (int turn = 0; turn < KINDS; turn++) {
        int kind = (turn + task->number) % KINDS;
        clt_tensor *part = clt_empty_like(s, x);
        if (kind == 0)
            part = clt_apply(s, fold, 2, (clt_tensor *[]){x, number});
        else if (kind == 1)
            clt_launch(s, reverse, CLT_DIMS(SIZE), CLT_DIMS(1), 3,
                       (clt_argument[]){clt_arg_out(part), clt_arg_in(x), clt_arg_int(task->number)});
        else if (kind == 2)
            part = clt_sum(s, clt_multiply(s, matrix, number), CLT_DIMS(0), false);
        else if (kind == 3)
            part = clt_sort(s, x, 0, task->number % 2);
        else if (kind == 4)
            part = clt_matmul(s, matrix, clt_slice(s, matrix, 0, task->number, task->number + SIDE, 1));
        else
            part = clt_take(s, x, clt_from_host(s, CLT_I32, CLT_DIMS(2), (int32_t[]){task->number, -1}), 0);
        clt_to_host(s, part);
        parts[kind] = clt_ravel(s, part);
    }
    task->result = clt_concat(s, KINDS, parts, 0);
    clt_to_host(s, task->result);
}

/* Small whole numbers. Storing them first keeps the plans the same, whichever thread comes first. */
static clt_tensor *small_numbers(clt_scope *s)
{
    static float numbers[SIZE];
    uint64_t state = 1;
    for (int i = 0; i < SIZE; i++)
        numbers[i] = (float)random_between(&state, -50, 50);
    return clt_from_host(s, CLT_F32, CLT_DIMS(SIZE), numbers);
}

TEST(threads_on_a_cold_cache_give_the_results_and_build_the_programs_of_one_thread)
{
    if (!has_binaries())
        return;
    char setting[sizeof(struct path) + 16];
    snprintf(setting, sizeof setting, "cache_dir=%s", scratch_path("cache").text);
    clt_scope *defining = open_scope(MODE_DEFAULT, NULL),
              *s = OPEN_SCOPE(MODE_DEFAULT, setting, "compile=always");
    fold = clt_define_function(defining, "T fold(T x, T at)", "x > at ? 2 * at - x : x");
    reverse =
        clt_define_kernel(defining,
                          "kernel void reverse(global float *y, global const float *x, int n)"
                          " { y[get_global_id(0)] = x[get_global_size(0) - 1 - get_global_id(0)] + n; }",
                          "reverse");
    close_scope(defining);
    clt_tensor *results[THREADS];
    run_workers(s, small_numbers(s), use_every_kind, results);
    clt_wait(s);
    ck_assert_uint_eq(clt_counter(s, CLT_DISK_HITS), 0);

    /* One thread then finds on the disk just the programs that they have compiled. */
    lock_context(context_of(s));
    ck_assert(clt__flush_programs(&context_of(s)->programs, IGNORED_ERROR));
    unlock_context(context_of(s));
    clt_scope *alone = OPEN_SCOPE(MODE_DEFAULT, setting, "compile=always");
    for (int i = 0; i < THREADS; i++) {
        struct task task = {.shared = small_numbers(alone), .number = i};
        use_every_kind(alone, &task);
        double *expected = read_doubles(alone, task.result);
        ASSERT_ARRAY(s, results[i], 0, (size_t)clt_size_of(task.result), expected);
        free(expected);
    }
    ck_assert_uint_eq(clt_counter(alone, CLT_COMPILES), 0);
    ck_assert_uint_eq(context_of(s)->programs.made, clt_counter(alone, CLT_DISK_HITS));
    clt_function_release(fold);
    clt_kernel_release(reverse);
    close_scope(alone);
    close_scope(s);
}

static void grow(clt_scope *s, struct task *task)
{
    for (int step = 1; step <= 100; step++) {
        clt_clear(s);
        int64_t size = SIZE + 512 * (step * THREADS + task->number);
        task->result = clt_arange_int(s, CLT_I32, task->number, size, 1);
        clt_eval(s, task->result);
    }
}

/* PoCL 3 aborts if one launch of a kernel ends after another has begun with the widest grid so far. */
TEST_SCHEDULES(threads_may_run_one_kernel_on_ever_larger_tensors)
{
    clt_tensor *results[THREADS];
    run_workers(s, NULL, grow, results);
    for (int i = 0; i < THREADS; i++)
        assert_scaled_ramp(s, clt_slice(s, results[i], 0, 0, SIZE, 1), 1, i);
}

static void add_to_own_row(clt_scope *s, struct task *task)
{
    for (int step = 0; step < 100; step++) {
        clt_tensor *row = clt_select(s, task->shared, 0, task->number);
        clt_assign(s, row, clt_add(s, row, clt_int(s, 1)));
        clt_clear(s);
    }
}

TEST_FUSED(threads_that_write_their_own_rows_of_one_tensor_lose_no_write)
{
    clt_tensor *matrix = counting(s, CLT_I32, CLT_DIMS(THREADS, SIZE), 0), *results[THREADS];
    run_workers(s, matrix, add_to_own_row, results);
    for (int i = 0; i < THREADS; i++)
        assert_scaled_ramp(s, clt_select(s, matrix, 0, i), 1, i * SIZE + 100);
}

#define MOMENTS 12

/* Each row is written by one thread, and all of them are read by every thread's pending sums. */
static void write_beside_readers(clt_scope *s, struct task *task)
{
    clt_tensor *row = clt_select(s, task->shared, 0, task->number), *moments[MOMENTS];
    for (int step = 0; step < MOMENTS; step++) {
        moments[step] = clt_select(s, clt_add(s, task->shared, task->shared), 0, task->number);
        clt_assign(s, row, clt_roll(s, row, CLT_DIMS(-1), CLT_DIMS(0)));
        if (step % 4 == task->number % 4)
            clt_explain(s, moments[step], (char[64]){0}, 64);
        if (step % 3 == 2)
            clt_eval(s, moments[step - 1]);
    }
    for (int step = 0; step < MOMENTS; step++)
        moments[step] = clt_select(s, moments[step], 0, 0);
    task->result = clt_stack(s, MOMENTS, moments, 0);
}

TEST_SCOPE(readers_on_all_threads_keep_their_moments_while_each_thread_writes)
{
    clt_tensor *matrix = counting(s, CLT_I32, CLT_DIMS(8 * (int64_t)THREADS, SIZE), 0), *results[THREADS];
    run_workers(s, matrix, write_beside_readers, results);
    for (int i = 0; i < THREADS; i++) {
        double expected[MOMENTS];
        for (int step = 0; step < MOMENTS; step++)
            expected[step] = 2 * (i * SIZE + step);
        ASSERT_ARRAY(s, results[i], 0, MOMENTS, expected);
    }
}

static clt_kernel *increment;

/* Every other step leaves a reader of the whole tensor pending. */
static void launch_on_own_row(clt_scope *s, struct task *task)
{
    for (int step = 0; step < 50; step++) {
        clt_clear(s);
        clt_tensor *row = clt_select(s, task->shared, 0, task->number);
        task->result = step % 2 ? clt_copy(s, row) : NULL;
        clt_launch(s, increment, CLT_DIMS(SIZE), CLT_DIMS(8), 1, (clt_argument[]){clt_arg_inout(row)});
    }
}

TEST_SCOPE(kernels_that_write_their_own_rows_of_one_tensor_keep_program_order)
{
    increment =
        clt_define_kernel(s, "kernel void increment(global int *x) { x[get_global_id(0)]++; }", "increment");
    clt_tensor *matrix = counting(s, CLT_I32, CLT_DIMS(THREADS, SIZE), 0), *results[THREADS];
    run_workers(s, matrix, launch_on_own_row, results);
    for (int i = 0; i < THREADS; i++) {
        assert_scaled_ramp(s, clt_select(s, matrix, 0, i), 1, i * SIZE + 50);
        assert_scaled_ramp(s, results[i], 1, i * SIZE + 49);
    }
    clt_kernel_release(increment);
}

/* Holds more than its share of the memory, so that buffers move to the host under the other threads. */
static void replay_and_read_in_the_background(clt_scope *s, struct task *task)
{
    enum {
        STEPS = 20
    };
    clt_tensor *total = clt_full(s, CLT_I32, CLT_DIMS(SIZE), clt_int(s, task->number));
    clt_begin_capture(s);
    clt_assign(s, total, clt_add(s, total, task->shared));
    clt_graph *graph = clt_end_capture(s, 0, NULL);
    int32_t(*seen)[SIZE] = calloc(STEPS, sizeof *seen);
    clt_event *events[STEPS];
    for (int step = 0; step < STEPS; step++) {
        events[step] = clt_read_async(s, total, seen[step], sizeof *seen);
        clt_eval(s, clt_add(s, total, task->shared));
        clt_replay(s, graph);
    }
    for (int step = 0; step < STEPS; step++) {
        if (clt_event_wait(s, events[step]) == CLT_OK && !is_ramp(seen[step], SIZE, task->number, step + 1))
            clt_fail(s, CLT_VALUE_ERROR, "a read saw other elements than those at its call");
        clt_event_release(events[step]);
    }
    free(seen);
    clt_graph_release(graph);
    task->result = total;
}

TEST_LOOP(threads_replay_and_read_in_the_background_while_memory_is_short, 2)
{
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "memory_limit=512K");
    clt_tensor *results[THREADS];
    run_workers(s, counting(_i ? with_own_memory(s) : s, CLT_I32, CLT_DIMS(SIZE), 0),
                replay_and_read_in_the_background, results);
    for (int i = 0; i < THREADS; i++)
        assert_scaled_ramp(s, results[i], 21, i);
    close_scope(s);
}

static void retain_and_release(clt_scope *s, struct task *task)
{
    for (int step = 0; step < 20000; step++) {
        clt_release(clt_retain(task->shared));
        clt_flip(s, task->shared, CLT_DIMS(0));
        clt_clear(s);
    }
}

TEST_SCOPE(references_from_many_threads_balance)
{
    clt_tensor *x = counting(s, CLT_I32, CLT_DIMS(SIZE), 0), *results[THREADS];
    clt_prefetch(s, x);
    run_workers(s, x, retain_and_release, results);
    assert_scaled_ramp(s, x, 1, 0);
    clt_wait(s);
    clt_clear(s);
    ck_assert_uint_eq(clt_counter(s, CLT_DEVICE_BYTES), 0);
}

static void build_long_chain(clt_scope *s, struct task *task)
{
    task->result = task->shared;
    for (int step = 0; step < 20000; step++)
        task->result = clt_add(s, task->result, task->shared);
    clt_eval(s, task->result);
}

TEST_SCOPE(a_long_chain_in_one_scope_needs_little_stack)
{
    clt_tensor *results[THREADS];
    run_workers(s, VECTOR(s, CLT_I32, 1, 2), build_long_chain, results);
    for (int i = 0; i < THREADS; i++)
        ASSERT_VALUES(s, results[i], 20001, 40002);
}

TEST_FUSED(a_write_on_one_stream_waits_for_a_read_on_another)
{
    clt_scope *other = clt_stream(s);
    clt_tensor *x = counting(s, CLT_I32, CLT_DIMS(SIZE), 0);
    clt_tensor *slow = clt_sum(s, clt_maximum(s, x, clt_expand_dims(s, x, CLT_DIMS(1))), CLT_ALL_AXES, false);
    clt_eval(s, slow);
    clt_fill(other, clt_slice(other, x, 0, 1, CLT_NONE, 1), 0);
    assert_scaled_ramp(other, x, 0, 0);

    /* k is the larger in 2k + 1 of the pairs. */
    int64_t expected = 0;
    for (int64_t k = 0; k < SIZE; k++)
        expected += k * (2 * k + 1);
    ASSERT_ELEMENTS(other, slow, int64_t, expected);
    close_scope(other);
}

static void differentiate_often(clt_scope *s, struct task *task)
{
    clt_tensor *total = clt_int(s, 0);
    for (int i = 0; i < 20; i++) {
        clt_tape *tape = clt_begin_tape(s, 1, &task->shared);
        clt_tensor *y = clt_multiply(s, clt_square(s, task->shared), clt_int(s, task->number)),
                   *gradient = NULL;
        clt_gradients(s, tape, y, NULL, &gradient);
        total = clt_add(s, total, gradient);
        clt_clear_except(s, 1, &total);
    }
    task->result = total;
}

TEST_SCOPE(threads_may_watch_one_parameter)
{
    clt_tensor *results[THREADS];
    run_workers(s, VECTOR(s, CLT_F32, 3), differentiate_often, results);
    for (int i = 0; i < THREADS; i++)
        ASSERT_VALUES(s, results[i], 20 * 6 * i);
}
