/* Pad, roll, concat and stack, which fuse with their neighbours as guards, against a plain model.
 *
 * TEST_SCALE=N runs N times as many random expressions, and TEST_SEED=K starts at number K. */
#include "mirror.h"

#include <inttypes.h>
#include <stdio.h>

/* Too many points for the general layout, and no multiple of a vector. */
#define ROWS 37
#define COLUMNS 71

static struct mirror *matrix(clt_scope *s, clt_dtype dtype)
{
    return mirror_data(s, dtype, CLT_DIMS(ROWS, COLUMNS));
}

static struct mirror *pending(clt_scope *s, clt_dims shape)
{
    return mirror_subtract(s, mirror_data(s, CLT_F32, shape), mirror_data(s, CLT_F32, shape));
}

static struct mirror *columns(clt_scope *s, struct mirror *x, int64_t start, int64_t count)
{
    return mirror_slice(s, x, 1, start, count, 1);
}

TEST_SCOPE(short_vectors_take_margins_and_shifts_of_every_length)
{
    for (int64_t size = 1; size <= 4; size++) {
        struct mirror *x = mirror_data(s, CLT_I32, CLT_DIMS(size));
        for (int64_t before = 0; before <= 9; before++) {
            ASSERT_MIRRORED(s, mirror_roll(s, x, CLT_DIMS(before - 5)));
            for (clt_pad_mode pad = CLT_PAD_CONSTANT; pad <= CLT_PAD_WRAP; pad++)
                for (int64_t after = 1; after <= 9; after++)
                    ASSERT_MIRRORED(s, mirror_pad(s, x, CLT_DIMS(before), CLT_DIMS(after), pad));
        }
    }
}

TEST_SCHEDULES(each_mode_pads_a_flipped_view_of_pending_work)
{
    struct mirror *x = mirror_flip(s, pending(s, CLT_DIMS(ROWS, COLUMNS)), 0);
    for (clt_pad_mode pad = CLT_PAD_CONSTANT; pad <= CLT_PAD_WRAP; pad++)
        ASSERT_MIRRORED(s, mirror_pad(s, x, CLT_DIMS(2, 17), CLT_DIMS(0, 1), pad));
}

TEST_SCHEDULES(elements_of_each_size_cross_a_boundary_inside_a_vector)
{
    const clt_dtype dtypes[] = {CLT_BOOL, CLT_F16, CLT_I64, CLT_C64, CLT_C128};
    for (int i = 0; i < COUNT_OF(dtypes); i++) {
        if (!has_dtype(s, dtypes[i]))
            continue;
        struct mirror *rolled = mirror_roll(s, mirror_data(s, dtypes[i], CLT_DIMS(3001)), CLT_DIMS(-7));
        ASSERT_MIRRORED(s, mirror_pad(s, rolled, CLT_DIMS(3), CLT_DIMS(0), CLT_PAD_CONSTANT));
    }
}

TEST_FUSED(pieces_may_be_flipped_strided_broadcast_transposed_or_empty)
{
    struct mirror *x = mirror_data(s, CLT_F32, CLT_DIMS(COLUMNS, COLUMNS));
    for (int axis = 0; axis < 2; axis++) {
        struct mirror *line = mirror_slice(s, x, !axis, 4, 1, 1);
        ASSERT_MIRRORED(
            s, mirror_concat(s,
                             PIECES(mirror_slice(s, x, axis, 0, 0, 1), mirror_slice(s, x, axis, 20, 21, -1),
                                    mirror_slice(s, x, axis, 1, 24, 3),
                                    mirror_broadcast(s, line, x->model.shape),
                                    mirror_slice(s, x, axis, 9, 0, 1), mirror_permute(s, x, CLT_DIMS(1, 0)),
                                    mirror_slice(s, x, axis, COLUMNS - 1, 1, 1)),
                             axis));
    }
}

TEST_SCHEDULES(short_pieces_stack_along_each_axis)
{
    struct mirror *a = mirror_data(s, CLT_F32, CLT_DIMS(400, 3)), *b = pending(s, CLT_DIMS(400, 3));
    for (int axis = 0; axis <= 2; axis++)
        ASSERT_MIRRORED(s, mirror_stack(s, PIECES(a, b, a), axis));
}

TEST_SCOPE(more_pieces_than_a_kernel_takes_keep_their_elements_through_later_writes)
{
    struct mirror *x = mirror_data(s, CLT_I32, CLT_DIMS(7, 5)), *pieces[66];
    for (int i = 0; i < COUNT_OF(pieces); i++)
        pieces[i] = i % 2 ? mirror_slice(s, x, 0, i % 7, 1, 1) : mirror_data(s, CLT_I32, CLT_DIMS(1, 5));
    struct mirror *joined = mirror_concat(s, COUNT_OF(pieces), pieces, 0);
    mirror_assign(s, pieces[1], pieces[0]);
    ASSERT_MIRRORED(s, joined);
    ASSERT_MIRRORED(s, x);
}

/* Without fusion each inner guard is stored, though most of it lies beyond its piece. */
TEST_FUSION_ON_AND_OFF(pads_and_rolls_nest)
{
    struct mirror *x = mirror_roll(s, matrix(s, CLT_I32), CLT_DIMS(-1, 0));
    x = mirror_pad(s, x, CLT_DIMS(1, 0), CLT_DIMS(1, 0), CLT_PAD_REFLECT);
    ASSERT_MIRRORED(s, mirror_roll(s, x, CLT_DIMS(3, -5)));
}

TEST_SCOPE(more_axes_than_a_kernel_branches_over_are_padded_and_rolled)
{
    struct mirror *x = mirror_data(s, CLT_I32, CLT_DIMS(2, 3, 1, 2, 3));
    ASSERT_MIRRORED(s, mirror_roll(s, x, CLT_DIMS(1, 2, 3, -1, 1)));
    ASSERT_MIRRORED(s, mirror_pad(s, x, CLT_DIMS(1, 0, 2, 5, 1), CLT_DIMS(1, 2, 0, 0, 0), CLT_PAD_SYMMETRIC));
}

TEST_SCHEDULES(a_stencil_reads_a_pad_at_several_places)
{
    struct mirror *padded = mirror_pad(s, matrix(s, CLT_F32), CLT_DIMS(1, 1), CLT_DIMS(1, 1), CLT_PAD_EDGE);
    struct mirror *up = columns(s, mirror_slice(s, padded, 0, 0, ROWS, 1), 1, COLUMNS),
                  *right = columns(s, mirror_slice(s, padded, 0, 1, ROWS, 1), 2, COLUMNS);
    ASSERT_MIRRORED(s, mirror_subtract(s, up, right));
}

TEST_SCHEDULES(a_transposed_operand_beside_a_guard_goes_through_tiles)
{
    struct mirror *across = mirror_permute(s, mirror_data(s, CLT_F32, CLT_DIMS(COLUMNS, 67)), CLT_DIMS(1, 0));
    struct mirror *rolled = mirror_roll(s, mirror_data(s, CLT_F32, CLT_DIMS(67, COLUMNS)), CLT_DIMS(0, 3));
    ASSERT_MIRRORED(s, mirror_add(s, across, rolled));
}

TEST_FUSED(reductions_run_along_and_across_the_pieces)
{
    struct mirror *x = mirror_concat(s, PIECES(matrix(s, CLT_F32), pending(s, CLT_DIMS(ROWS, 2))), 1);
    ASSERT_MIRRORED(s, mirror_reduce(s, MODEL_ARGMAX, x, 1));
    x = mirror_roll(s, matrix(s, CLT_F32), CLT_DIMS(5, 0));
    ASSERT_MIRRORED(s, mirror_reduce(s, MODEL_SUM, x, 0));
}

/* The first pass has `x` only in one branch, so the second cannot take it from there. */
TEST_SCHEDULES(a_row_kernel_reads_a_piece_outside_its_guard_too)
{
    struct mirror *x = pending(s, CLT_DIMS(ROWS, COLUMNS));
    struct mirror *mixed =
        mirror_concat(s, PIECES(columns(s, x, 0, 5), columns(s, matrix(s, CLT_F32), 5, COLUMNS - 5)), 1);
    ASSERT_MIRRORED(s, mirror_subtract(s, x, mirror_reduce(s, MODEL_SUM, mixed, 1)));
}

TEST_SCOPE(a_piece_may_be_a_reduction)
{
    struct mirror *x = matrix(s, CLT_F32);
    ASSERT_MIRRORED(s, mirror_concat(s, PIECES(mirror_reduce(s, MODEL_MAX, x, 1), x), 1));
}

TEST_SCHEDULES(a_products_epilogue_may_have_guards_and_a_guard_a_product)
{
    struct mirror *x = matrix(s, CLT_F32);
    clt_tensor *identity = clt_eye(s, CLT_F32, COLUMNS, COLUMNS, 0);
    for (int rolls_product = 0; rolls_product < 2; rolls_product++) {
        struct mirror *product =
            mirror_of(clt_matmul(s, x->tensor, identity), model_astype(&x->model, CLT_F32));
        struct mirror *rolled = mirror_roll(s, rolls_product ? product : matrix(s, CLT_F32), CLT_DIMS(1, -2));
        ASSERT_MIRRORED(s, mirror_add(s, product, rolled));
    }
}

TEST_SCOPE(indices_beside_those_of_a_gathered_piece_are_not_checked)
{
    clt_tensor *table = VECTOR(s, CLT_F32, 10, 11, 12), *indices = VECTOR(s, CLT_I32, 99, 2, 0, 99);
    clt_tensor *good = clt_take(s, table, clt_slice(s, indices, 0, 1, 3, 1), 0);
    ASSERT_VALUES(s, clt_pad(s, good, CLT_DIMS(1), CLT_DIMS(1), CLT_PAD_CONSTANT, NULL), 0, 12, 10, 0);
    clt_to_host(s, clt_roll(s, clt_take(s, table, indices, 0), CLT_DIMS(1), CLT_DIMS(0)));
    ASSERT_ERROR(s, CLT_INDEX_ERROR, "index 99");
}

TEST_SCOPE(positions_may_pass_32_bits)
{
    clt_tensor *x = VECTOR(s, CLT_I64, 1, 2, 3);
    const int64_t lengths[] = {INT32_MAX - 1, (INT64_C(1) << 32) + 1, INT64_C(1) << 45};
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        int64_t n = lengths[i];
        clt_tensor *count = clt_arange_int(s, CLT_I64, 0, n, 1);
        clt_tensor *joined = clt_concat(s, 2, (clt_tensor *[]){count, x}, 0),
                   *rolled = clt_roll(s, count, CLT_DIMS(1), CLT_DIMS(0)),
                   *padded = clt_pad(s, x, CLT_DIMS(n), CLT_DIMS(n), CLT_PAD_CONSTANT, NULL);
        ASSERT_ELEMENTS(s, clt_slice(s, joined, 0, -4, CLT_NONE, 1), int64_t, n - 1, 1, 2, 3);
        ASSERT_ELEMENTS(s, clt_slice(s, rolled, 0, 0, 3, 1), int64_t, n - 1, 0, 1);
        ASSERT_ELEMENTS(s, clt_slice(s, padded, 0, 1, CLT_NONE, n), int64_t, 0, 2, 0);
        clt_tensor *wrapped = clt_pad(s, x, CLT_DIMS(n), CLT_DIMS(n), CLT_PAD_WRAP, NULL);
        ASSERT_ELEMENTS(s, clt_slice(s, wrapped, 0, n - 1, n + 2, 1), int64_t, 3, 1, 2);
    }
}

/* A guard sees a piece as if its strides went on through the margins: here past 32 bits, and past 64. */
TEST_SCOPE(a_piece_with_a_long_stride_takes_wide_margins)
{
    struct mirror *x = mirror_slice(s, mirror_data(s, CLT_U8, CLT_DIMS((1 << 20) + 1)), 0, 0, 2, 1 << 20);
    ASSERT_MIRRORED(s, mirror_pad(s, x, CLT_DIMS(4097), CLT_DIMS(4097), CLT_PAD_CONSTANT));
    int64_t n = INT64_C(1) << 44;
    double first = (double)*model_at(&x->model, 0), last = (double)*model_at(&x->model, 1);
    clt_tensor *padded = clt_pad(s, x->tensor, CLT_DIMS(n), CLT_DIMS(n), CLT_PAD_EDGE, NULL);
    ASSERT_VALUES(s, clt_slice(s, padded, 0, 0, CLT_NONE, n), first, first, last);
}

/* ---- Random expressions, each part of which has the shape of the whole */

struct generator {
    clt_scope *s;
    uint64_t random;
    struct mirror *leaves[2];
};

/* `count` positions of an axis, forwards or backwards, and with gaps if there is room. */
static struct mirror *some_of(struct generator *g, struct mirror *x, int axis, int64_t count)
{
    int64_t size = x->model.shape.at[axis], step = 2 * count <= size ? random_between(&g->random, 1, 2) : 1;
    int64_t start = random_between(&g->random, 0, size - count * step);
    if (count && random_between(&g->random, 0, 3) == 0)
        return mirror_slice(g->s, x, axis, start + (count - 1) * step, count, -step);
    return mirror_slice(g->s, x, axis, start, count, step);
}

static struct mirror *expression(struct generator *g, int depth)
{
    if (depth <= 0)
        return g->leaves[random_between(&g->random, 0, 1)];
    struct mirror *x = expression(g, depth - 1), *other = expression(g, depth - 2);
    clt_dims before = {.count = x->model.shape.count}, after = before;
    int axis = (int)random_between(&g->random, 0, before.count - 1);
    int64_t size = x->model.shape.at[axis], part = random_between(&g->random, 0, size);
    switch (random_between(&g->random, 0, 4)) {
    case 0:
        before.at[random_between(&g->random, 0, before.count - 1)] = -1;
        before.at[axis] = part;
        return mirror_roll(g->s, x, before);
    case 1:
        before.at[axis] = part;
        after.at[axis] = random_between(&g->random, 0, 3);
        x = mirror_pad(g->s, x, before, after, (clt_pad_mode)random_between(&g->random, 0, CLT_PAD_WRAP));
        return some_of(g, x, axis, size);
    case 2:
        x = some_of(g, x, axis, part);
        return mirror_concat(g->s, PIECES(x, some_of(g, other, axis, size - part)), axis);
    case 3:
        return mirror_subtract(g->s, other, mirror_reduce(g->s, MODEL_MAX, x, axis));
    default:
        return mirror_add(g->s, x, other);
    }
}

TEST_LOOP(random_expressions_equal_the_model, 6 * test_scale())
{
    uint64_t seed = first_seed() + (uint64_t)_i;
    printf("# expression %" PRIu64 "\n", seed);
    const clt_dims shapes[] = {CLT_DIMS(4099), CLT_DIMS(ROWS, COLUMNS), CLT_DIMS(1100, 3),
                               CLT_DIMS(5, 16, 32), CLT_DIMS(3, 2, 4)};
    const clt_dtype dtypes[] = {CLT_F32, CLT_U8, CLT_I64, CLT_F16};
    forget_mirrors();
    struct generator g = {.s = open_scope((enum mode)(seed % 3), NULL), .random = seed};
    for (int i = 0; i < COUNT_OF(g.leaves); i++)
        g.leaves[i] = mirror_data(g.s, dtypes[seed % 4], shapes[seed % 5]);
    ASSERT_MIRRORED(g.s, expression(&g, 3));
    close_scope(g.s);
}
