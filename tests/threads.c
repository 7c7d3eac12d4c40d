/* Streams of one context, on threads of their own. Only the main thread asserts. */
#include "harness.h"

#include <pthread.h>

#define THREADS 8
#define SIZE 5000

struct worker {
    clt_scope *root;
    clt_tensor *shared;
    int number;
    void (*work)(clt_scope *s, struct worker *worker);
    clt_scope *stream;
    clt_tensor *result;
};

static void *start(void *argument)
{
    struct worker *worker = argument;
    worker->stream = clt_stream(worker->root);
    worker->work(worker->stream, worker);
    return NULL;
}

/* Afterwards `s` holds each result. The stacks are small, so that any recursion over a graph overflows. */
static void run_workers(clt_scope *s, clt_tensor *shared, void (*work)(clt_scope *, struct worker *),
                        clt_tensor **results)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    struct worker workers[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.root = s, .shared = shared, .number = i, .work = work};
        ck_assert_int_eq(pthread_create(&threads[i], &attributes, start, &workers[i]), 0);
    }
    pthread_attr_destroy(&attributes);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++) {
        ASSERT_OK(workers[i].stream);
        results[i] = clt_keep(s, workers[i].result);
        clt_close(workers[i].stream);
    }
}

static void assert_scaled_ramp(clt_scope *s, clt_tensor *x, double slope, double base)
{
    static double expected[SIZE];
    for (int i = 0; i < SIZE; i++)
        expected[i] = slope * i + base;
    ASSERT_ARRAY(s, x, 0, SIZE, expected);
}

static void accumulate(clt_scope *s, struct worker *worker)
{
    worker->result = clt_full(s, CLT_I32, CLT_DIMS(SIZE), clt_int(s, worker->number));
    for (int step = 0; step < 200; step++) {
        worker->result = clt_add(s, worker->result, worker->shared);
        clt_eval(s, worker->result);
        clt_clear_except(s, 1, &worker->result);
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

static void scale(clt_scope *s, struct worker *worker)
{
    worker->result = clt_multiply(s, worker->shared, clt_int(s, worker->number));
    clt_to_host(s, worker->result);
}

TEST(threads_on_a_cold_cache_compile_a_program_once)
{
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "cache_dir=");
    clt_tensor *results[THREADS];
    run_workers(s, counting(s, CLT_I32, CLT_DIMS(SIZE), 0), scale, results);
    ck_assert_uint_eq(clt_counter(s, CLT_COMPILES), 1);
    for (int i = 0; i < THREADS; i++)
        assert_scaled_ramp(s, results[i], i, 0);
    close_scope(s);
}

static void grow(clt_scope *s, struct worker *worker)
{
    for (int step = 1; step <= 100; step++) {
        clt_clear(s);
        int64_t size = SIZE + 512 * (step * THREADS + worker->number);
        worker->result = clt_arange_int(s, CLT_I32, worker->number, size, 1);
        clt_eval(s, worker->result);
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

static void add_to_own_row(clt_scope *s, struct worker *worker)
{
    for (int step = 0; step < 100; step++) {
        clt_tensor *row = clt_select(s, worker->shared, 0, worker->number);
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

static void retain_and_release(clt_scope *s, struct worker *worker)
{
    for (int step = 0; step < 20000; step++) {
        clt_release(clt_retain(worker->shared));
        clt_flip(s, worker->shared, CLT_DIMS(0));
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

static void build_long_chain(clt_scope *s, struct worker *worker)
{
    worker->result = worker->shared;
    for (int step = 0; step < 20000; step++)
        worker->result = clt_add(s, worker->result, worker->shared);
    clt_eval(s, worker->result);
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
