/* Capture and replay, windows, and writing from the host. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

#define WRITE(s, x, type, ...) clt_write(s, x, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

/* Large enough that a write to a row goes in place, whatever readers the value has. */
enum {
    ROWS = 64,
    COLUMNS = 128
};

static clt_graph *capture_product(clt_scope *s, clt_tensor *a, clt_tensor *b, clt_tensor **product)
{
    clt_begin_capture(s);
    *product = clt_multiply(s, a, b);
    return clt_end_capture(s, 1, product);
}

static clt_tensor *total(clt_scope *s, clt_tensor *x)
{
    return clt_sum(s, x, CLT_ALL_AXES, false);
}

TEST_SCOPE(a_replay_sees_inputs_however_they_were_changed)
{
    /* Both are pending, and the second is a constant. */
    clt_tensor *x = clt_negative(s, VECTOR(s, CLT_F32, 1, 2, 3)), *rate = clt_ones(s, CLT_F32, CLT_NO_DIMS),
               *y;
    clt_graph *graph = capture_product(s, x, rate, &y);
    ASSERT_VALUES(s, y, -1, -2, -3);

    WRITE(s, x, float, 4, 5, 6);
    clt_replay(s, graph);
    ASSERT_VALUES(s, y, 4, 5, 6);
    clt_assign(s, rate, clt_float(s, 10));
    clt_replay(s, graph);
    ASSERT_VALUES(s, y, 40, 50, 60);
    WRITE(s, clt_select(s, x, 0, 1), float, 7);
    clt_replay(s, graph);
    ASSERT_VALUES(s, y, 40, 70, 60);
    clt_assign(s, x, y);
    clt_replay(s, graph);
    ASSERT_VALUES(s, clt_flip(s, y, CLT_ALL_AXES), 600, 700, 400);
    clt_graph_release(graph);
}

TEST_SCOPE(operations_called_before_a_replay_see_the_old_elements)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2), *log = clt_zeros(s, CLT_F32, CLT_DIMS(ROWS, COLUMNS));
    clt_begin_capture(s);
    clt_assign(s, x, clt_add(s, x, x));
    clt_assign(s, clt_index(s, log, CLT_SUBSCRIPTS(CLT_AT(3), CLT_RANGE(0, 2))), x);
    clt_graph *graph = clt_end_capture(s, 0, NULL);

    clt_tensor *seen[4], *logged[4];
    for (int i = 0; i < 4; i++) {
        seen[i] = clt_copy(s, x);
        logged[i] = total(s, log);
        clt_replay(s, graph);
    }
    for (int i = 0; i < 4; i++) {
        ASSERT_VALUES(s, seen[i], 2 << i, 4 << i);
        ASSERT_VALUES(s, logged[i], 6 << i);
    }
    clt_graph_release(graph);
}

/* Appends a row of `position` + 1 to a cache, and sums that row and the one before it. */
TEST_SCHEDULES(a_graph_steps_through_a_cache_with_no_planning_and_no_allocation)
{
    clt_tensor *cache = clt_zeros(s, CLT_F32, CLT_DIMS(ROWS, COLUMNS)),
               *position = clt_ones(s, CLT_I32, CLT_NO_DIMS);
    clt_scope *step = clt_nest(s);
    clt_begin_capture(step);
    clt_tensor *before = clt_subtract(step, position, clt_int(step, 1));
    clt_tensor *unused = total(step, cache);
    clt_index_put(step, cache, CLT_SUBSCRIPTS(CLT_WINDOW(position, 1)), position);
    clt_tensor *sum = clt_keep(s, total(step, clt_index(step, cache, CLT_SUBSCRIPTS(CLT_WINDOW(before, 2)))));
    clt_assign(step, position, clt_add(step, position, clt_int(step, 1)));
    clt_graph *graph = clt_end_capture(step, 1, &sum);
    ASSERT_VALUES(s, unused, 0);
    clt_close(step);

    clt_counter_id fixed[] = {CLT_COMPILES, CLT_DISK_HITS, CLT_DEVICE_BYTES, CLT_POOL_BYTES,
                              CLT_WRITTEN_BYTES};
    uint64_t counts[COUNT_OF(fixed)];
    for (int i = 0; i < COUNT_OF(fixed); i++)
        counts[i] = clt_counter(s, fixed[i]);
    for (int row = 2; row < ROWS; row++) {
        clt_replay(s, graph);
        ck_assert_double_eq(clt_item(s, sum), (2 * row - 1) * COLUMNS);
    }
    for (int i = 0; i < COUNT_OF(fixed); i++)
        ck_assert_uint_eq(clt_counter(s, fixed[i]), counts[i]);

    clt_replay(s, graph);
    clt_item(s, sum);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 64 is out of range");
    clt_assign(s, cache, clt_int(s, 5));
    WRITE(s, position, int32_t, 9);
    clt_replay(s, graph);
    ASSERT_VALUES(s, sum, (9 + 5) * COLUMNS);
    clt_graph_release(graph);
}

TEST_SCOPE(a_bad_index_fails_only_its_own_replay)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 10, 20, 30), *index = VECTOR(s, CLT_I64, 0), *results[100];
    clt_begin_capture(s);
    clt_tensor *taken = clt_take(s, x, index, 0);
    clt_graph *graph = clt_end_capture(s, 1, &taken);
    for (int i = 0; i < COUNT_OF(results); i++) {
        WRITE(s, index, int64_t, i == 70 ? 3 : i % 3);
        clt_replay(s, graph);
        results[i] = clt_copy(s, taken);
    }
    ASSERT_VALUES(s, results[69], 10);
    ASSERT_VALUES(s, results[71], 30);
    clt_item(s, results[70]);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 3 is out of range");
    clt_graph_release(graph);
}

TEST_SCOPE(host_data_of_a_capture_is_the_same_at_every_replay)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1), *reset = VECTOR(s, CLT_F32, 0, 0);
    clt_begin_capture(s);
    clt_tensor *outputs[] = {VECTOR(s, CLT_F32, 100, 200), VECTOR(s, CLT_F32, 7)};
    clt_add_at(s, outputs[0], CLT_SUBSCRIPTS(CLT_RANGE(1, 2)), x);
    WRITE(s, reset, float, 8, 9);
    clt_graph *graph = clt_end_capture(s, 2, outputs);
    for (int i = 2; i < 5; i++) {
        WRITE(s, x, float, (float)i);
        WRITE(s, outputs[1], float, 0);
        WRITE(s, reset, float, 0, 0);
        clt_replay(s, graph);
        ASSERT_VALUES(s, outputs[0], 100, 200 + i);
        ASSERT_VALUES(s, outputs[1], 7);
        ASSERT_VALUES(s, reset, 8, 9);
    }
    clt_graph_release(graph);
}

TEST_SCOPE(intermediate_results_share_memory_and_unused_ones_go)
{
    enum {
        STEPS = 40,
        SIZE = 1024
    };
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(SIZE), 0), *y = x;
    clt_scope *step = clt_nest(s);
    clt_begin_capture(step);
    for (int i = 0; i < STEPS; i++) {
        clt_eval(step, clt_negative(step, y));
        clt_eval(step, y = clt_add(step, y, x));
    }
    clt_graph *graph = clt_end_capture(step, 1, &y);
    clt_keep(s, y);
    clt_close(step);
    ck_assert_uint_le(clt_counter(s, CLT_DEVICE_BYTES), 5 * sizeof(float) * SIZE);

    uint64_t launches = clt_counter(s, CLT_LAUNCHES);
    for (int i = 0; i < 100; i++)
        clt_replay(s, graph);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES) - launches, 100 * STEPS);
    ASSERT_VALUES(s, clt_select(s, y, 0, 5), 5 * (STEPS + 1));
    clt_graph_release(graph);
}

static clt_tensor *routines(clt_scope *s, clt_tensor *x, clt_tensor *rows)
{
    clt_tensor *sorted = clt_sort(s, clt_matmul(s, x, x), -1, false);
    clt_add_at(s, sorted, CLT_SUBSCRIPTS(CLT_BY(rows)), clt_int(s, 1));
    return clt_cumulative_sum(s, sorted, 0, false);
}

TEST_SCOPE(routines_replay_as_they_run)
{
    clt_tensor *x = clt_zeros(s, CLT_F32, CLT_DIMS(40, 40)), *rows = VECTOR(s, CLT_I32, 1, 1, 2);
    clt_begin_capture(s);
    clt_tensor *y = routines(s, x, rows);
    clt_graph *graph = clt_end_capture(s, 1, &y);
    for (int draw = 0; draw < 3; draw++) {
        clt_assign(s, x, clt_random_integers(s, 1, (uint64_t)draw, CLT_I32, CLT_DIMS(40, 40), -9, 9));
        WRITE(s, rows, int32_t, draw, 7, 2);
        clt_replay(s, graph);
        double *expected = read_doubles(s, routines(s, x, rows));
        ASSERT_ARRAY(s, y, 0, 1600, expected);
        free(expected);
    }
    clt_graph_release(graph);
}

TEST_SCOPE(a_replay_reads_and_writes_the_callers_memory)
{
    float sums[2] = {0, 0};
    clt_tensor *wrapped =
        clt_wrap_host(s, CLT_F32, CLT_DIMS(2), CLT_NO_DIMS, sums, CLT_READ_WRITE, NULL, NULL);
    clt_begin_capture(s);
    clt_assign(s, wrapped, clt_add(s, wrapped, clt_int(s, 1)));
    clt_tensor *y = clt_negative(s, wrapped);
    clt_graph *graph = clt_end_capture(s, 1, &y);
    const float *mapped = clt_map(s, y, CLT_READ);
    for (int i = 0; i < 3; i++) {
        clt_sync(s, wrapped);
        sums[1] = 10 * (float)i;
        clt_replay(s, graph);
        clt_sync(s, wrapped);
        clt_sync(s, y);
        ck_assert(sums[0] == 2 + i && sums[1] == 10 * i + 1);
        ck_assert(mapped[0] == -sums[0] && mapped[1] == -sums[1]);
    }
    clt_unmap(s, y);
    clt_graph_release(graph);
    clt_clear(s);
}

TEST(a_graph_survives_eviction_and_its_scope)
{
    enum {
        SIZE = 2048
    };
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "memory_limit=64K"), *stream = clt_stream(s);
    clt_tensor *x = clt_keep(stream, counting(s, CLT_F32, CLT_DIMS(SIZE), 0)), *y;
    clt_graph *graph = capture_product(s, x, x, &y);
    clt_keep(stream, y);
    close_scope(s);
    for (int round = 1; round < 4; round++) {
        clt_assign(stream, x, clt_int(stream, round));
        for (int i = 0; i < 10; i++)
            clt_eval(stream, clt_zeros(stream, CLT_F32, CLT_DIMS(SIZE)));
        clt_replay(stream, graph);
        ASSERT_VALUES(stream, clt_select(stream, y, 0, -1), round * round);
    }
    close_scope(stream);
    clt_graph_release(graph);
}

TEST_SCOPE(what_a_replay_could_not_repeat_is_refused)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2), *y;
    clt_graph *graph = capture_product(s, x, x, &y);
    clt_begin_capture(s);
    clt_item(s, total(s, x));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "clt_item: the host cannot read elements during a capture");
    clt_map(s, x, CLT_READ);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "during a capture");
    clt_flatnonzero(s, x);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "clt_flatnonzero: the host cannot read");
    ck_assert_ptr_null(clt_to_dlpack(s, x, false));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "clt_to_dlpack: the host cannot read");
    clt_replay(s, graph);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "a replay cannot be captured");
    clt_begin_capture(s);
    ck_assert_ptr_null(clt_end_capture(s, 0, NULL));
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "capturing already");
    clt_end_capture(s, 0, NULL);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "not capturing");

    clt_scope *stream = clt_stream(s), *other = clt_open(NULL);
    clt_begin_capture(s);
    clt_tensor *square = clt_multiply(s, x, x);
    clt_eval(stream, square);
    clt_end_capture(s, 1, &square);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "written outside it");
    clt_replay(other, graph);
    ASSERT_ERROR(other, CLT_VALUE_ERROR, "another context");

    /* Closing ends a capture too. */
    clt_begin_capture(stream);
    clt_eval(stream, clt_multiply(stream, x, x));
    close_scope(stream);
    close_scope(other);
    clt_graph_release(graph);
}

TEST_SCOPE(a_window_is_a_slice_whose_start_is_a_tensor)
{
    clt_tensor *x = counting(s, CLT_I32, CLT_DIMS(3, 4), 0), *one = TENSOR(s, CLT_U8, CLT_NO_DIMS, 1);
    ASSERT_TENSOR(s, clt_index(s, x, CLT_SUBSCRIPTS(CLT_WINDOW(one, 2), CLT_WINDOW(clt_int(s, -1), 3))),
                  CLT_I32, CLT_DIMS(2, 3), 5, 6, 7, 9, 10, 11);
    ASSERT_TENSOR(s, clt_index(s, x, CLT_SUBSCRIPTS(CLT_BY(VECTOR(s, CLT_I32, 2, 0)), CLT_WINDOW(one, 3))),
                  CLT_I32, CLT_DIMS(2, 3), 9, 10, 11, 1, 2, 3);
    ASSERT_SHAPE(clt_index(s, x, CLT_SUBSCRIPTS(CLT_WINDOW(one, 0))), CLT_DIMS(0, 4));
    clt_add_at(s, x, CLT_SUBSCRIPTS(CLT_AT(0), CLT_WINDOW(one, 2)), VECTOR(s, CLT_I32, 10, 20));
    ASSERT_VALUES(s, clt_select(s, x, 0, 0), 0, 11, 22, 3);

    clt_index_put(s, x, CLT_SUBSCRIPTS(CLT_WINDOW(one, 3)), one);
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 1 is out of range");
    clt_index(s, x, CLT_SUBSCRIPTS(CLT_WINDOW(one, 4)));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "a window of 4 does not fit axis 0");
    clt_index(s, x, CLT_SUBSCRIPTS(CLT_WINDOW(x, 1)));
    ASSERT_ERROR(s, CLT_SHAPE_ERROR, "an integer of rank 0");
    clt_index(s, x, CLT_SUBSCRIPTS(CLT_WINDOW(clt_bool(s, true), 1)));
    ASSERT_ERROR(s, CLT_TYPE_ERROR, "not at bool");
}

TEST_SCOPE(a_window_that_is_broadcast_is_read_where_it_lies)
{
    clt_tensor *x = counting(s, CLT_F32, CLT_DIMS(ROWS, COLUMNS), 0),
               *start = TENSOR(s, CLT_I32, CLT_NO_DIMS, 1);
    char plan[1000];
    clt_explain(s, clt_add(s, x, clt_index(s, x, CLT_SUBSCRIPTS(CLT_WINDOW(start, 1)))), plan, sizeof plan);
    ck_assert_msg(strstr(plan, "kernel 1") && !strstr(plan, "kernel 2"), "%s", plan);
}

TEST_SCOPE(writing_from_the_host_acts_as_an_assignment)
{
    clt_tensor *x = counting(s, CLT_I32, CLT_DIMS(2, 2), 0), *old = clt_copy(s, x);
    WRITE(s, x, int32_t, 4, 5, 6, 7);
    ck_assert_uint_eq(clt_residency(x), CLT_ON_HOST);
    WRITE(s, clt_select(s, x, 1, 0), int32_t, 8, 9);
    ASSERT_VALUES(s, x, 8, 5, 9, 7);
    ASSERT_VALUES(s, old, 0, 1, 2, 3);
    WRITE(s, clt_matrix_transpose(s, x), int32_t, 1, 2, 3, 4);
    ASSERT_VALUES(s, x, 1, 3, 2, 4);
    WRITE(s, x, int32_t, 1);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "has 16 bytes, not 4");
    WRITE(s, clt_int(s, 1), int64_t, 2);
    ASSERT_ERROR(s, CLT_VALUE_ERROR, "read-only");
}

TEST(the_example_finds_its_line)
{
    char *output;
    ck_assert_int_eq(run_program((const char *[]){program_path("examples/replay").text, NULL}, &output), 0);
    ck_assert_str_eq(output, "y = 3.000 a -2.000 b\n");
    free(output);
}

/* ---- Random programs of reads and writes, replayed beside the same calls on copies of the tensors */

enum {
    TENSORS = 3,
    STATEMENTS = 8
};

static clt_tensor *random_row(clt_scope *s, clt_tensor *const *tensors, uint64_t *state)
{
    clt_tensor *x = tensors[random_between(state, 0, TENSORS - 1)];
    return clt_select(s, x, 0, random_between(state, 0, 2));
}

static clt_tensor *run_program_of(clt_scope *s, clt_tensor *const *tensors, uint64_t seed)
{
    clt_tensor *result = clt_copy(s, random_row(s, tensors, &seed));
    for (int i = 0; i < STATEMENTS; i++) {
        clt_tensor *row = random_row(s, tensors, &seed), *target = random_row(s, tensors, &seed);
        clt_tensor *whole = tensors[random_between(&seed, 0, TENSORS - 1)];
        int64_t kind = random_between(&seed, 0, 4);
        if (kind < 2)
            clt_assign(s, target, kind ? result : row);
        else if (kind == 2)
            clt_assign(s, whole, tensors[random_between(&seed, 0, TENSORS - 1)]);
        else
            result = clt_add(s, result, row);
        if (kind == 3 || i % 2)
            clt_eval(s, i % 2 ? whole : result);
    }
    return result;
}

TEST_SCOPE(replays_of_random_programs_equal_the_calls)
{
    for (uint64_t seed = 0; seed < 12 * (uint64_t)test_scale(); seed++) {
        clt_tensor *replayed[TENSORS + 1], *called[TENSORS + 1];
        for (int i = 0; i < TENSORS; i++) {
            replayed[i] = counting(s, CLT_I32, CLT_DIMS(seed % 2 ? 4 : ROWS, COLUMNS), 10000 * i);
            called[i] = clt_copy(s, replayed[i]);
        }
        clt_begin_capture(s);
        replayed[TENSORS] = run_program_of(s, replayed, seed);
        clt_graph *graph = clt_end_capture(s, 1, &replayed[TENSORS]);
        for (int round = 0; round < 4; round++) {
            called[TENSORS] = run_program_of(s, called, seed);
            for (int i = 0; i <= TENSORS; i++) {
                double *expected = read_doubles(s, called[i]);
                ASSERT_ARRAY(s, replayed[i], 0, (size_t)clt_size_of(called[i]), expected);
                free(expected);
            }
            clt_replay(s, graph);
        }
        clt_graph_release(graph);
        clt_clear(s);
    }
}
