/* Small arrays on the host: the same elements as kernels give, and when the host takes over. */
#include "queues.h"

#include <stdlib.h>
#include <string.h>

static uint64_t launches(clt_scope *s)
{
    return clt_counter(s, CLT_LAUNCHES);
}

static clt_scope *open_host(void)
{
    return OPEN_SCOPE(MODE_DEFAULT, "small_work=host");
}

static clt_tensor *row(clt_scope *s, clt_tensor *x, int64_t at)
{
    return clt_select(s, x, 0, at);
}

/* ---- The host's loops against the kernels */

#define SIDE 21

static const clt_dtype looped[] = {CLT_I32, CLT_I64, CLT_F32, CLT_F64, CLT_C64, CLT_C128};

/* Integers use every bit. Floats are of all sizes, but finite, and too small to overflow in a product. */
static clt_tensor *random_square(clt_scope *s, clt_dtype dtype, uint64_t random)
{
    double values[2 * SIDE * SIDE];
    int64_t bits[SIDE * SIDE];
    for (int i = 0; i < COUNT_OF(values); i++) {
        values[i] = ldexp((double)(int64_t)random_bits(&random), (int)random_between(&random, -140, -10));
        bits[i / 2] = (int64_t)random_bits(&random);
    }
    if (has_kind(dtype, KIND_INTEGER))
        return clt_from_host(s, dtype, CLT_DIMS(SIDE, SIDE), bits);
    size_t count = has_kind(dtype, KIND_COMPLEX) ? COUNT_OF(values) : COUNT_OF(bits);
    return tensor_of(s, dtype, CLT_DIMS(SIDE, SIDE), count, values);
}

#define LAYOUTS 5
#define OPERATIONS 9

static clt_tensor *laid_out(clt_scope *s, clt_tensor *x, int layout)
{
    clt_tensor *views[LAYOUTS] = {x, clt_matrix_transpose(s, x), clt_flip(s, x, CLT_ALL_AXES), row(s, x, 3),
                                  row(s, row(s, x, 4), 5)};
    return views[layout];
}

/* NULL if the type has no such loop. */
static clt_tensor *operate(clt_scope *s, clt_dtype dtype, int operation, int layouts)
{
    clt_tensor *a = laid_out(s, random_square(s, dtype, 1), layouts % LAYOUTS);
    clt_tensor *b = laid_out(s, random_square(s, dtype, 2), layouts / LAYOUTS);
    static clt_tensor *(*const binary[])(clt_scope *, clt_tensor *, clt_tensor *) = {
        clt_add, clt_subtract, clt_multiply, clt_maximum, clt_minimum, clt_divide};
    static clt_tensor *(*const unary[])(clt_scope *, clt_tensor *) = {clt_negative, clt_square, clt_copy};
    if ((operation > 2 && operation < 8 && has_kind(dtype, KIND_COMPLEX)) ||
        (operation == 5 && has_kind(dtype, KIND_INTEGER)))
        return NULL;
    return operation < COUNT_OF(binary) ? binary[operation](s, a, b)
                                        : unary[operation - COUNT_OF(binary)](s, a);
}

TEST_LOOP(maps_have_the_bits_of_kernels_and_launch_none, COUNT_OF(looped))
{
    clt_dtype dtype = looped[_i];
    clt_scope *host = open_host(), *device = OPEN_SCOPE(MODE_DEFAULT, "small_work=device", "compile=never");
    bool has_loops = has_dtype(host, dtype);
    for (int i = 0; has_loops && i < OPERATIONS * LAYOUTS * LAYOUTS; i++) {
        clt_tensor *ours = operate(host, dtype, i % OPERATIONS, i / OPERATIONS);
        clt_tensor *theirs = operate(device, dtype, i % OPERATIONS, i / OPERATIONS);
        char expected[SIDE * SIDE * 16];
        size_t bytes = (size_t)clt_size_of(theirs) * clt_dtype_size(dtype);
        if (ours && clt_read(device, theirs, expected, bytes) == CLT_OK)
            ASSERT_BYTES(host, ours, expected, bytes);
        clt_clear(host);
        clt_clear(device);
    }
    const struct properties *properties = &context_of(host)->target.device;
    if (properties->subnormals && properties->exact_division)
        ck_assert_uint_eq(launches(host), 0);
    close_scope(host);
    close_scope(device);
}

TEST(other_exact_work_on_a_few_elements_launches_nothing)
{
    clt_scope *s = open_host();
    clt_tensor *x = counting(s, CLT_I16, CLT_DIMS(5), -2);
    ASSERT_VALUES(s, clt_where(s, clt_less(s, x, clt_int(s, 0)), clt_abs(s, x), clt_int(s, 7)), 2, 1, 7, 7,
                  7);
    ASSERT_VALUES(s, clt_astype(s, x, CLT_U8), 254, 255, 0, 1, 2);
    ASSERT_VALUES(s, clt_take(s, x, clt_negative(s, clt_arange_int(s, CLT_I32, 1, 3, 1)), 0), 2, 1);
    ck_assert_uint_eq(launches(s), 0);
    close_scope(s);
}

TEST(reductions_of_any_length_and_axis_take_every_element_once)
{
    clt_scope *s = open_host();
    for (int64_t n = 2; n < 70; n++) {
        clt_tensor *x = counting(s, CLT_I64, CLT_DIMS(2, n), 1), *t = clt_matrix_transpose(s, x);
        double last = (double)n, triangle = last * (last + 1) / 2;
        ASSERT_VALUES(s, clt_sum(s, x, CLT_DIMS(1), false), triangle, triangle + last * last);
        ASSERT_VALUES(s, clt_max(s, t, CLT_DIMS(0), false), last, 2 * last);
        ASSERT_VALUES(s, clt_min(s, clt_flip(s, t, CLT_ALL_AXES), CLT_ALL_AXES, false), 1);
        ASSERT_VALUES(s, clt_sum(s, clt_full(s, CLT_I64, CLT_DIMS(n), clt_int(s, 3)), CLT_ALL_AXES, false),
                      3 * last);
    }
    ASSERT_VALUES(s, clt_prod(s, counting(s, CLT_I64, CLT_DIMS(7), 1), CLT_ALL_AXES, false), 5040);
    ck_assert_uint_eq(launches(s), 0);
    close_scope(s);
}

TEST(a_long_sum_is_accurate_and_a_nan_spreads)
{
    clt_scope *s = open_host();
    ASSERT_CLOSE(s, clt_sum(s, clt_full(s, CLT_F32, CLT_DIMS(8191), clt_float(s, 0.1)), CLT_ALL_AXES, false),
                 3e-7, 8191 * (double)0.1f);
    for (int at = 0; at < 3; at++) {
        clt_tensor *x = VECTOR(s, CLT_F32, at == 0 ? NAN : 1, at == 1 ? NAN : 2, at == 2 ? NAN : 3);
        ASSERT_VALUES(s, clt_max(s, x, CLT_ALL_AXES, false), NAN);
        ASSERT_VALUES(s, clt_min(s, x, CLT_ALL_AXES, false), NAN);
    }
    close_scope(s);
}

/* ---- Writes */

TEST(a_write_reads_its_own_storage_as_it_was_and_spares_earlier_readers)
{
    clt_scope *s = open_host();
    clt_tensor *x = counting(s, CLT_I32, CLT_DIMS(3, 3), 0);
    clt_assign(s, clt_slice(s, x, 1, 1, 3, 1), clt_slice(s, x, 1, 0, 2, 1));
    clt_assign(s, clt_select(s, x, 1, 0), clt_flip(s, row(s, x, 0), CLT_ALL_AXES));
    ASSERT_VALUES(s, x, 1, 0, 1, 0, 3, 4, 0, 6, 7);
    ck_assert_uint_eq(launches(s), 0);

    /* The host has no form of a roll, so that stays pending. */
    clt_tensor *rolled = clt_roll(s, row(s, x, 1), CLT_DIMS(1), CLT_DIMS(0));
    clt_fill(s, row(s, x, 1), 9);
    ASSERT_VALUES(s, rolled, 4, 0, 3);
    ASSERT_VALUES(s, x, 1, 0, 1, 9, 9, 9, 0, 6, 7);
    close_scope(s);
}

TEST(kernels_see_what_the_host_has_written_in_small_and_large_buffers)
{
    clt_scope *s = open_host();
    for (int64_t size = 100; size < 1000000; size *= 1000) {
        clt_tensor *x = stored_ramp(s, 0, size), *head = clt_slice(s, x, 0, 0, 4, 1);
        for (int turn = 1; turn <= 3; turn++) {
            clt_assign(s, head, clt_subtract(s, head, clt_int(s, 1)));
            ASSERT_VALUES(s, clt_argmin(s, clt_abs(s, x), CLT_ALL_AXES, false), turn);
        }
    }
    close_scope(s);
}

TEST(a_bad_index_still_fails_just_what_depends_on_it)
{
    clt_scope *s = open_host();
    clt_tensor *x = counting(s, CLT_I32, CLT_DIMS(4), 0);
    clt_tensor *bad = clt_take(s, x, VECTOR(s, CLT_I32, 1, 4), 0);
    clt_eval(s, bad);
    clt_tensor *more = clt_add(s, bad, bad), *good = clt_add(s, x, x);
    ASSERT_VALUES(s, good, 0, 2, 4, 6);
    clt_to_host(s, more);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "4");
    close_scope(s);
}

TEST(a_capture_records_small_work_and_the_host_sees_what_a_replay_wrote)
{
    clt_scope *s = open_host();
    clt_tensor *x = counting(s, CLT_I32, CLT_DIMS(4), 0), *head = clt_slice(s, x, 0, 0, 2, 1);
    ASSERT_VALUES(s, clt_negative(s, head), 0, -1);
    clt_begin_capture(s);
    clt_assign(s, head, clt_add(s, head, clt_int(s, 10)));
    clt_graph *graph = clt_end_capture(s, 0, NULL);
    for (int turn = 2; turn < 4; turn++) {
        clt_replay(s, graph);
        ASSERT_VALUES(s, clt_negative(s, head), -10 * turn, -10 * turn - 1);
    }
    clt_graph_release(graph);
    close_scope(s);
}

/* ---- When the host takes over */

#define STEPS 2000

static void count_stints(void *user, const char *line)
{
    *(int *)user += strstr(line, "the host does small work") != NULL;
}

/* Each step adds one row to the other, and every `period` steps something else is evaluated. Returns the
 * number of stints. */
static int add_rows(clt_scope *s, int period, clt_tensor *(*other)(clt_scope *s))
{
    int stints = 0;
    clt_log_to(s, count_stints, &stints);
    clt_tensor *x = clt_reshape(s, stored_ramp(s, 0, 6), CLT_DIMS(2, 3));
    for (int step = 1; step <= STEPS; step++) {
        clt_scope *nested = clt_nest(s);
        clt_assign(nested, row(nested, x, 0), clt_add(nested, row(nested, x, 0), row(nested, x, 1)));
        if (other && step % period == 0)
            clt_eval(nested, other(nested));
        clt_close(nested);
    }
    ASSERT_VALUES(s, x, 3 * STEPS, 4 * STEPS + 1, 5 * STEPS + 2, 3, 4, 5);
    clt_log_to(s, NULL, NULL);
    return stints;
}

static clt_tensor *large_work(clt_scope *s)
{
    return clt_arange_int(s, CLT_I32, 0, 20000, 1);
}

static clt_tensor *inexact_work(clt_scope *s)
{
    return clt_exp(s, VECTOR(s, CLT_F32, 1, 2));
}

static bool is_cpu(clt_scope *s)
{
    return context_of(s)->target.device.cpu;
}

TEST(a_loop_of_small_writes_moves_to_the_host_on_a_cpu_alone)
{
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "log=1");
    ck_assert_int_eq(add_rows(s, 0, NULL), is_cpu(s));
    ck_assert(is_cpu(s) ? launches(s) <= 33 : launches(s) > STEPS);
    close_scope(s);
}

TEST(a_loop_with_large_work_never_waits_and_one_that_needs_kernels_seldom)
{
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "log=1");
    ck_assert_int_eq(add_rows(s, 10, large_work), 0);
    ck_assert_int_le(add_rows(s, 5, inexact_work), 7);
    close_scope(s);
}

TEST_LOOP(the_setting_a_schedule_or_no_fusion_keeps_small_work_on_the_device, 3)
{
    static const char *const settings[] = {"small_work=device", "schedule=cpu", "fusion=0"};
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "log=1", settings[_i]);
    ck_assert_int_eq(add_rows(s, 0, NULL), 0);
    ck_assert_uint_gt(launches(s), STEPS);
    close_scope(s);
}

TEST(the_host_never_waits_for_a_queue_that_the_caller_holds_back)
{
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "small_work=host", "compile=always");
    clt_tensor *x = stored_ramp(s, 0, 4), *head = clt_slice(s, x, 0, 0, 2, 1);
    cl_event gate = close_gate(s);
    for (int step = 0; step < 100; step++)
        clt_assign(s, head, clt_add(s, head, clt_int(s, 1)));
    open_gate(gate);
    ASSERT_VALUES(s, x, 100, 101, 2, 3);
    close_scope(s);
}

TEST(what_another_stream_has_written_is_left_to_a_kernel)
{
    clt_scope *s = open_host(), *other = clt_stream(s);
    clt_tensor *x = clt_slice(s, stored_ramp(other, 0, 20000), 0, 0, 4, 1);
    ASSERT_VALUES(s, clt_add(s, x, x), 0, 2, 4, 6);
    ck_assert_uint_eq(launches(s), 2);
    close_scope(other);
    close_scope(s);
}
