/* Writes into a tensor that pending work still reads, against a plain model.
 *
 * TEST_SCALE=N runs N times as many random programs, and TEST_SEED=K starts at number K. */
#include "mirror.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/overlap.h"

static struct mirror *rows(clt_scope *s, struct mirror *x, int64_t start, int64_t count)
{
    return mirror_slice(s, x, 0, start, count, 1);
}

static struct mirror *columns(clt_scope *s, struct mirror *x, int64_t start, int64_t count)
{
    return mirror_slice(s, x, 1, start, count, 1);
}

static void add_in_place(clt_scope *s, struct mirror *target, struct mirror *term)
{
    mirror_assign(s, target, mirror_add(s, target, term));
}

/* ---- Which views share elements */

#define MOST_INDEX 512

static void mark_indices(const struct view *view, int axis, int64_t index, bool *marks)
{
    if (axis == view->rank)
        marks[MOST_INDEX + index] = true;
    for (int64_t i = 0; axis < view->rank && i < view->axes[axis].size; i++)
        mark_indices(view, axis + 1, index + i * view->axes[axis].stride, marks);
}

static bool share_an_index(const struct view *a, const struct view *b)
{
    bool in_a[2 * MOST_INDEX] = {0}, in_b[2 * MOST_INDEX] = {0}, shared = false;
    mark_indices(a, 0, a->offset, in_a);
    mark_indices(b, 0, b->offset, in_b);
    for (int i = 0; i < 2 * MOST_INDEX; i++)
        shared |= in_a[i] && in_b[i];
    return shared;
}

TEST(views_that_share_an_element_are_never_told_apart)
{
    uint64_t random = first_seed();
    int shared = 0, trials = 100000 * test_scale();
    for (int trial = 0; trial < trials; trial++) {
        struct view views[2];
        int64_t unit = random_between(&random, 1, 4);
        for (struct view *view = views; view < views + 2; view++) {
            view->rank = (int)random_between(&random, 0, 3);
            view->offset = random_between(&random, -12, 12);
            for (int axis = 0; axis < view->rank; axis++) {
                view->axes[axis].size = random_between(&random, 1, 4);
                view->axes[axis].stride = random_between(&random, -6, 6) * (axis == 1 ? 1 : unit);
            }
        }
        if (!share_an_index(&views[0], &views[1]))
            continue;
        shared++;
        if (!clt__may_overlap(&views[0], &views[1]))
            ck_abort_msg("pair %d is told apart", trial);
    }
    ck_assert_int_gt(shared, trials / 10);
}

TEST(boxes_of_an_array_are_told_apart_exactly)
{
    uint64_t random = first_seed();
    const struct axis array[] = {{4, 30}, {5, 6}, {6, 1}};
    for (int trial = 0; trial < 20000 * test_scale(); trial++) {
        struct view boxes[2] = {{.rank = 3}, {.rank = 3}};
        for (struct view *box = boxes; box < boxes + 2; box++) {
            for (int axis = 0; axis < 3; axis++) {
                int64_t size = random_between(&random, 2, array[axis].size), stride = array[axis].stride;
                int64_t start = random_between(&random, 0, array[axis].size - size);
                bool flips = random_between(&random, 0, 1);
                box->axes[axis] = (struct axis){size, flips ? -stride : stride};
                box->offset += (flips ? start + size - 1 : start) * stride;
            }
        }
        if (clt__may_overlap(&boxes[0], &boxes[1]) != share_an_index(&boxes[0], &boxes[1]))
            ck_abort_msg("pair %d is misjudged", trial);
    }
}

/* ---- Kernels that load what they overwrite */

TEST_FUSED(a_map_adds_to_its_own_region)
{
    struct mirror *x = mirror_data(s, CLT_F32, CLT_DIMS(70, 70)),
                  *region = columns(s, rows(s, x, 1, 67), 2, 67);
    add_in_place(s, region, rows(s, columns(s, x, 2, 67), 0, 1));
    add_in_place(s, region, mirror_permute(s, mirror_data(s, CLT_F32, CLT_DIMS(67, 67)), CLT_DIMS(1, 0)));
    add_in_place(s, mirror_slice(s, x, 1, 69, 35, -2), mirror_slice(s, x, 1, 0, 35, 2));
    ASSERT_MIRRORED(s, x);
}

TEST_SCHEDULES(a_region_reads_other_elements_of_itself_as_they_were)
{
    struct mirror *x = mirror_data(s, CLT_F32, CLT_DIMS(70, 70)),
                  *region = columns(s, rows(s, x, 1, 67), 2, 67);
    add_in_place(s, region, mirror_permute(s, region, CLT_DIMS(1, 0)));
    add_in_place(s, region, rows(s, region, 0, 1));
    add_in_place(s, region, mirror_roll(s, region, CLT_DIMS(0, 1)));
    ASSERT_MIRRORED(s, x);
}

TEST_FUSED(a_region_takes_reductions_of_its_own_rows_and_of_others)
{
    struct mirror *x = mirror_data(s, CLT_F32, CLT_DIMS(40, 131)), *region = rows(s, x, 1, 37);
    add_in_place(s, region, mirror_reduce(s, MODEL_MAX, region, 1));
    add_in_place(s, region, mirror_reduce(s, MODEL_SUM, mirror_data(s, CLT_F32, CLT_DIMS(37, 131)), 1));
    add_in_place(s, columns(s, x, 0, 1), mirror_reduce(s, MODEL_SUM, x, 1));
    ASSERT_MIRRORED(s, x);
}

TEST_SCHEDULES(a_split_reduction_adds_to_an_element_once)
{
    struct mirror *x = mirror_data(s, CLT_F32, CLT_DIMS(300001));
    add_in_place(s, rows(s, x, 0, 1), mirror_reduce(s, MODEL_SUM, rows(s, x, 1, 300000), 0));
    ASSERT_MIRRORED(s, x);
}

TEST_SCOPE(masks_and_windows_read_their_target_as_it_was)
{
    clt_tensor *x = counting(s, CLT_I32, CLT_DIMS(6), 0), *doubled = clt_add(s, x, x);
    clt_index_put(s, x, CLT_SUBSCRIPTS(CLT_BY(clt_greater(s, clt_flip(s, x, CLT_DIMS(0)), clt_int(s, 3)))),
                  clt_select(s, x, 0, 1));
    clt_tensor *masked = clt_copy(s, x);
    clt_index_put(s, x, CLT_SUBSCRIPTS(CLT_WINDOW(clt_select(s, x, 0, 2), 3)), clt_slice(s, x, 0, 1, 4, 1));
    ASSERT_VALUES(s, x, 1, 1, 1, 2, 3, 5);
    ASSERT_VALUES(s, masked, 1, 1, 2, 3, 4, 5);
    ASSERT_VALUES(s, doubled, 0, 2, 4, 6, 8, 10);
}

/* ---- Earlier readers */

TEST_SCOPE(a_piece_keeps_its_elements_when_its_region_is_written_again)
{
    struct mirror *x = mirror_data(s, CLT_I32, CLT_DIMS(96, 96)), *row = rows(s, x, 3, 1), *pieces[6];
    for (int i = 0; i < COUNT_OF(pieces); i++) {
        pieces[i] = mirror_add(s, row, rows(s, x, 10 + i, 1));
        mirror_assign(s, row, pieces[i]);
    }
    for (int i = 0; i < COUNT_OF(pieces); i++)
        ASSERT_MIRRORED(s, pieces[i]);
    ASSERT_MIRRORED(s, x);
}

/* A write of one row among so many saves the row, so that readers can have it restored. */
TEST_SCOPE(readers_between_small_writes_see_their_own_moments_in_any_order)
{
    for (int writes = 1; writes <= 6; writes++) {
        for (int newest_first = 0; newest_first < 2; newest_first++) {
            struct mirror *x = mirror_data(s, CLT_I32, CLT_DIMS(200, 200)), *moments[6];
            for (int i = 0; i < writes; i++) {
                moments[i] = mirror_add(s, x, x);
                uint64_t before = clt_counter(s, CLT_WRITTEN_BYTES);
                mirror_assign(s, rows(s, x, i % 2, 1), mirror_data(s, CLT_I32, CLT_DIMS(1, 200)));
                if (i < 2)
                    ck_assert_uint_eq(clt_counter(s, CLT_WRITTEN_BYTES) - before, sizeof(int32_t[2][200]));
            }
            for (int i = 0; i < writes; i++)
                ASSERT_MIRRORED(s, moments[newest_first ? writes - 1 - i : i]);
            ASSERT_MIRRORED(s, x);
        }
        forget_mirrors();
    }
}

TEST_SCOPE(a_piece_may_come_from_a_reader_that_will_be_restored)
{
    struct mirror *x = mirror_data(s, CLT_I32, CLT_DIMS(200, 200)), *reader = mirror_add(s, x, x);
    mirror_assign(s, rows(s, x, 1, 1), mirror_flip(s, rows(s, reader, 1, 1), 1));
    ASSERT_MIRRORED(s, x);
    ASSERT_MIRRORED(s, reader);
}

TEST_SCOPE(an_explanation_of_a_restored_reader_changes_nothing)
{
    struct mirror *x = mirror_data(s, CLT_I32, CLT_DIMS(200, 200)), *reader = mirror_add(s, x, x);
    mirror_assign(s, rows(s, x, 0, 1), mirror_data(s, CLT_I32, CLT_DIMS(1, 200)));
    uint64_t before = clt_counter(s, CLT_LAUNCHES);
    char first[1024], second[1024];
    clt_explain(s, reader->tensor, first, sizeof first);
    clt_explain(s, reader->tensor, second, sizeof second);
    ck_assert_ptr_nonnull(strstr(first, "restore"));
    ck_assert_str_eq(first, second);
    ck_assert_uint_eq(clt_counter(s, CLT_LAUNCHES), before);
    ASSERT_MIRRORED(s, reader);
    ASSERT_MIRRORED(s, x);
}

TEST_SCOPE(a_restore_leaves_wrapped_memory_as_it_is)
{
    for (int syncs = 0; syncs < 2; syncs++) {
        static _Alignas(4096) int32_t memory[200][200];
        memset(memory, 0, sizeof memory);
        clt_tensor *x =
            clt_wrap_host(s, CLT_I32, CLT_DIMS(200, 200), CLT_NO_DIMS, memory, CLT_READ_WRITE, NULL, NULL);
        clt_tensor *reader = clt_add(s, x, x);
        clt_fill(s, clt_select(s, x, 0, 1), 7);
        if (syncs) {
            clt_sync(s, x);
            ck_assert_int_eq(memory[1][199], 7);
            memory[0][0] = 9;
        }
        /* Without a sync, only a device that shares the host's memory has written it. */
        clt_wait(s);
        int32_t written = memory[1][199];
        clt_clear_except(s, 1, &reader);
        ASSERT_VALUES(s, clt_max(s, reader, CLT_ALL_AXES, false), 0);
        ck_assert_int_ge(memory[1][199], written);
        clt_clear(s);
    }
}

/* No device has a buffer for the sums that lead up to it. */
static clt_tensor *out_of_reach(clt_scope *s)
{
    clt_tensor *ones = clt_ones(s, CLT_F32, CLT_DIMS(INT64_C(1) << 44));
    return clt_select(s, clt_cumulative_sum(s, ones, 0, false), 0, -1);
}

TEST_SCOPE(a_reader_that_cannot_be_computed_does_not_fail_a_write)
{
    clt_tensor *x = VECTOR(s, CLT_F32, 1, 2, 3), *reader = clt_add(s, x, out_of_reach(s));
    clt_fill(s, clt_select(s, x, 0, 0), 5);
    ASSERT_VALUES(s, x, 5, 2, 3);
    clt_eval(s, reader);
    ASSERT_ERROR(s, CLT_MEMORY_ERROR, "largest buffer");
}

TEST(a_sum_that_cannot_be_computed_fails_no_other_call_by_the_memory_that_it_keeps)
{
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, "memory_limit=16K");
    clt_tensor *total = out_of_reach(s);
    for (int step = 0; step < 8; step++) {
        total = clt_add(s, total, clt_sum(s, counting(s, CLT_F32, CLT_DIMS(512), 0), CLT_ALL_AXES, false));
        clt_clear_except(s, 1, &total);
    }
    ASSERT_VALUES(s, clt_negative(s, VECTOR(s, CLT_F32, 1, 2)), -1, -2);
    close_scope(s);
}

/* ---- Bad indices */

static clt_tensor *bad_row(clt_scope *s, int64_t length)
{
    return clt_take(s, counting(s, CLT_I32, CLT_DIMS(2, length), 0), TENSOR(s, CLT_I32, CLT_NO_DIMS, 77), 0);
}

static void assert_is_failed(clt_scope *s, clt_tensor *x)
{
    clt_to_host(s, clt_copy(s, x));
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 77");
}

TEST_SCOPE(a_bad_index_that_is_written_fails_no_earlier_reader)
{
    const int64_t sides[] = {3, 100, 400};
    for (int i = 0; i < COUNT_OF(sides); i++) {
        for (int kind = 0; kind < 6; kind++) {
            struct mirror *state = mirror_data(s, CLT_I32, CLT_DIMS(sides[i], sides[i]));
            struct mirror *reader = kind == 0   ? mirror_copy(s, state)
                                    : kind == 1 ? mirror_copy(s, rows(s, state, 2, 1))
                                    : kind == 2 ? mirror_reduce(s, MODEL_MAX, state, 1)
                                                : mirror_add(s, state, state);
            /* These readers have become the region itself, and a restored value. */
            if (kind == 4)
                mirror_assign(s, rows(s, state, 0, 1),
                              reader = mirror_add(s, rows(s, state, 0, 1), rows(s, state, 2, 1)));
            if (kind == 5)
                mirror_assign(s, rows(s, state, 0, 1), mirror_data(s, CLT_I32, CLT_DIMS(1, sides[i])));
            clt_assign(s, clt_select(s, state->tensor, 0, 1), bad_row(s, sides[i]));
            ASSERT_MIRRORED(s, reader);
            assert_is_failed(s, state->tensor);
        }
        forget_mirrors();
    }
}

enum memory {
    PLAIN,
    WRAPPED,
    MAPPED
};

TEST_SCOPE(a_write_that_covers_a_storage_through_any_view_clears_a_bad_index)
{
    for (enum memory memory = PLAIN; memory <= MAPPED; memory++) {
        static int32_t lent[2][3];
        clt_tensor *x = memory == WRAPPED ? clt_wrap_host(s, CLT_I32, CLT_DIMS(2, 3), CLT_NO_DIMS, lent,
                                                          CLT_READ_WRITE, NULL, NULL)
                                          : counting(s, CLT_I32, CLT_DIMS(2, 3), 0);
        const int32_t *host = memory == MAPPED ? clt_map(s, x, CLT_READ_WRITE) : lent[0];
        clt_tensor *views[] = {x, clt_matrix_transpose(s, x), clt_flip(s, x, CLT_DIMS(1)), clt_ravel(s, x)};
        for (int i = 0; i < COUNT_OF(views); i++) {
            clt_assign(s, clt_select(s, x, 0, 1), bad_row(s, 3));
            clt_tensor *earlier = clt_copy(s, x);
            clt_fill(s, clt_select(s, x, 0, 0), 0);
            if (i % 2) /* Else the indices have not been checked yet. */
                assert_is_failed(s, x);
            clt_fill(s, views[i], 3 + i);
            ASSERT_VALUES(s, x, 3 + i, 3 + i, 3 + i, 3 + i, 3 + i, 3 + i);
            ck_assert_int_eq(clt_sync(s, x), CLT_OK);
            ck_assert(memory == PLAIN || host[5] == 3 + i);
            assert_is_failed(s, earlier);
        }
        if (memory == MAPPED)
            clt_unmap(s, x);
    }
}

TEST_SCOPE(a_covering_write_that_reads_a_failed_tensor_leaves_it_failed)
{
    clt_tensor *x = counting(s, CLT_I32, CLT_DIMS(2, 3), 0), *flipped = clt_flip(s, x, CLT_DIMS(1));
    clt_assign(s, clt_select(s, x, 0, 1), bad_row(s, 3));
    clt_assign(s, flipped, clt_add(s, flipped, flipped));
    assert_is_failed(s, x);
}

/* ---- Captures */

TEST_SCOPE(a_capture_may_read_a_pending_copy_of_an_input_that_it_has_written)
{
    const int64_t sides[] = {3, 100, 400};
    for (int i = 0; i < COUNT_OF(sides); i++) {
        for (int writes_all = 0; writes_all < 2; writes_all++) {
            struct mirror *w = mirror_data(s, CLT_I32, CLT_DIMS(sides[i], sides[i])),
                          *backup = mirror_copy(s, w);
            struct mirror *region = writes_all ? w : rows(s, w, 1, 1), *unused = mirror_add(s, w, w);
            clt_begin_capture(s);
            add_in_place(s, region, region);
            struct mirror *change = mirror_subtract(s, w, backup);
            clt_graph *graph = clt_end_capture(s, 1, &change->tensor);
            ASSERT_MIRRORED(s, change);
            for (int turn = 0; turn < 2; turn++) {
                struct mirror *before = mirror_copy(s, w);
                clt_replay(s, graph);
                model_assign(&region->model, &mirror_add(s, region, region)->model);
                model_assign(&change->model, &mirror_subtract(s, w, backup)->model);
                ASSERT_MIRRORED(s, change);
                ASSERT_MIRRORED(s, before);
            }
            clt_graph_release(graph);
            ASSERT_MIRRORED(s, w);
            ASSERT_MIRRORED(s, backup);
            ASSERT_MIRRORED(s, unused);
        }
        forget_mirrors();
    }
}

/* ---- Random programs. They have few operations and sizes, so that they share their kernels. */

#define SIDE 128
#define STEPS 40

/* Of one row, or of all; forwards or backwards. */
static struct mirror *random_part(clt_scope *s, uint64_t *random, struct mirror *x, bool is_whole)
{
    if (is_whole)
        return random_between(random, 0, 3) ? x : mirror_flip(s, x, 0);
    return rows(s, x, random_between(random, 0, 2), 1);
}

TEST_LOOP(random_writes_leave_each_reader_its_own_moment, 16 * test_scale())
{
    uint64_t seed = first_seed() + (uint64_t)_i, random = seed;
    printf("# program %" PRIu64 "\n", seed);
    forget_mirrors();
    clt_scope *s = OPEN_SCOPE(MODE_DEFAULT, seed % 4 == 3 ? "small_work=host" : "small_work=device");
    struct mirror *arrays[2], *results[STEPS];
    for (int i = 0; i < COUNT_OF(arrays); i++)
        arrays[i] = mirror_data(s, CLT_I32, CLT_DIMS(SIDE, SIDE));
    int count = 0;
    for (int step = 0; step < STEPS; step++) {
        /* What a step does not keep ends with it, as in Python. */
        clt_scope *nested = clt_nest(s);
        bool is_whole = random_between(&random, 0, 3) == 0;
        struct mirror *parts[3];
        for (int i = 0; i < COUNT_OF(parts); i++)
            parts[i] = random_part(nested, &random, arrays[random_between(&random, 0, 3) == 0], is_whole);
        struct mirror *result = mirror_subtract(nested, parts[0], parts[1]);
        if (random_between(&random, 0, 2) >= (is_whole ? 2 : 1))
            mirror_assign(nested, parts[random_between(&random, 1, 2)], result);
        if (random_between(&random, 0, 1)) {
            result->tensor = clt_keep(s, result->tensor);
            results[count++] = result;
        }
        clt_close(nested);
        if (count && random_between(&random, 0, 7) == 0)
            ASSERT_MIRRORED(s, results[random_between(&random, 0, count - 1)]);
    }
    while (count)
        ASSERT_MIRRORED(s, results[--count]);
    for (int i = 0; i < COUNT_OF(arrays); i++)
        ASSERT_MIRRORED(s, arrays[i]);
    close_scope(s);
}
