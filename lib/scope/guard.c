/* Recording tensors that are made of pieces, as trees of guards.
 *
 * Every guard of a tree has the shape of the whole, and its leaves see their pieces through views of that
 * shape, which go on beyond the piece. So no access has to be carried from one shape to another on the way
 * down. */
#include "base/numbers.h"
#include "device/pressure.h"
#include "plan/draft.h"
#include "scope/record.h"
#include "scope/result.h"
#include "scope/retyped.h"
#include "scope/tape.h"

/* The most pieces in one tree. Each is a buffer of the kernel, and a branch of its source. */
#define MOST_PIECES 32

/* The lanes of a vector lie in several pieces if a piece has runs shorter than this. */
#define SHORT_RUN 16

/* So many elements that the way they move matters more than a launch. */
#define LARGE_JOIN 65536

/* Operands in the making. Each has a reference to its value, which is NULL after a failure. */
struct builder {
    struct graph *graph;
    struct error *error;
    clt_dtype dtype;
    struct view whole; /* row-major */
};

static bool walks_on(const struct view *view, int axis, int next)
{
    return view->axes[axis].stride == view->axes[next].stride * view->axes[next].size;
}

/* The position counts through the later axes too, as far as both sides do, so that those merge. */
static void find_position(struct view *position, const struct view *before, const struct view *after,
                          int axis, int64_t boundary)
{
    int last = axis;
    for (int next = axis + 1; next < before->rank; next++) {
        if (before->axes[next].size == 1)
            continue;
        if (!walks_on(before, last, next) || !walks_on(after, last, next))
            break;
        last = next;
    }
    int64_t stride = 1;
    position->rank = before->rank;
    for (int i = before->rank - 1; i >= 0; i--) {
        position->axes[i] = (struct axis){before->axes[i].size, i >= axis && i <= last ? stride : 0};
        stride *= i > axis && i <= last ? before->axes[i].size : 1;
    }
    position->offset = -boundary * stride;
}

/* Makes `*before` that operand up to the index `boundary` of an axis, and `after`, which it consumes, from
 * there.
 */
static void guard(const struct builder *builder, struct operand *before, const struct operand *after,
                  int axis, int64_t boundary)
{
    struct operand operands[3] = {*before, *after};
    find_position(&operands[2].view, &before->view, &after->view, axis, boundary);
    before->value = before->value && after->value
                        ? clt__value_new(builder->graph, OP_GUARD, builder->dtype,
                                         clt__view_size(&builder->whole), 3, operands, builder->error)
                        : NULL;
    before->view = builder->whole;
    clt__value_release(builder->graph, operands[0].value);
    clt__value_release(builder->graph, operands[1].value);
}

/* A tree of one leaf is not a value of the whole's shape yet. */
static struct value *finish(const struct builder *builder, const struct operand *tree, bool has_guards)
{
    if (has_guards || !tree->value)
        return tree->value;
    struct value *copy = clt__value_copy(builder->graph, tree, builder->error);
    clt__value_release(builder->graph, tree->value);
    return copy;
}

/* A leaf's view goes on beyond its piece. With the piece's own strides that could overflow, but not with a
 * copy's. */
static clt_tensor *extensible(clt_scope *s, clt_tensor *x, const struct view *whole)
{
    for (int axis = 0; axis < x->rank; axis++)
        if (magnitude(x->axes[axis].stride) >
            larger(whole->axes[axis].stride, INT64_MAX / 256 / whole->axes[axis].size))
            return clt__copy(s, x);
    return x;
}

/* ---- Rearranging one tensor */

struct rearrangement {
    struct builder builder;
    const clt_tensor *x, *fill;
    const struct stretches *stretches;
};

/* `view` has the strides and the offset for the axes before `axis`. */
static void rearrange_from(const struct rearrangement *r, int axis, const struct view *view,
                           struct operand *tree)
{
    if (axis == view->rank) {
        *tree = (struct operand){value_retain(r->x->storage->value), *view};
        return;
    }
    int64_t start = 0, stride = r->x->axes[axis].stride;
    for (int i = 0; i < r->stretches[axis].count; i++) {
        struct stretch stretch = r->stretches[axis].at[i];
        if (!stretch.length)
            continue;
        struct operand part = {.view = *view};
        if (stretch.fills) {
            part.value = value_retain(r->fill->storage->value);
            part.view.offset = r->fill->offset;
            for (int a = 0; a < view->rank; a++)
                part.view.axes[a].stride = 0;
        } else {
            struct view narrowed = *view;
            narrowed.axes[axis].stride = stretch.step * stride;
            narrowed.offset += (stretch.first - start * stretch.step) * stride;
            rearrange_from(r, axis + 1, &narrowed, &part);
        }
        if (start)
            guard(&r->builder, tree, &part, axis, start);
        else
            *tree = part;
        start += stretch.length;
    }
}

static clt_tensor *rearrange(clt_scope *s, clt_tensor *x, const struct stretches *stretches, clt_tensor *fill)
{
    if (has_failed(s))
        return NULL;
    clt_dims shape = {.count = x->rank};
    bool has_guards = false;
    for (int axis = 0; axis < x->rank; axis++)
        for (int i = 0; i < stretches[axis].count; i++) {
            has_guards |= shape.at[axis] && stretches[axis].at[i].length;
            shape.at[axis] += stretches[axis].at[i].length;
        }
    struct result result;
    if (!clt__begin_result(s, &result, x->dtype, &shape))
        return NULL;
    if (result.size == 0)
        return clt__result_on_host(s, &result, NULL);
    x = clt__readable(s, extensible(s, x, &result.view), FUSED_READING);
    fill = clt__readable(s, fill, FUSED_READING);
    if (!x || has_failed(s))
        return NULL;
    struct rearrangement r = {
        {&context_of(s)->graph, &worker_of(s)->error, x->dtype, result.view}, x, fill, stretches};
    struct view view = result.view;
    view.offset = x->offset;
    struct operand tree = {0};
    lock_context(context_of(s));
    rearrange_from(&r, 0, &view, &tree);
    return clt__tensor_of(s, finish(&r.builder, &tree, has_guards), &result.view);
}

clt_tensor *clt__rearrange(clt_scope *s, clt_tensor *x, const struct stretches *stretches, clt_tensor *fill)
{
    clt_tensor *y = rearrange(s, x, stretches, fill), *inputs[] = {x, fill};
    return is_taped(s, 2, inputs) ? clt__tape_plain(s, OP_GUARD, tensors_of(2, inputs), stretches,
                                                    (size_t)x->rank * sizeof *stretches, y)
                                  : y;
}

/* ---- Joining tensors */

static int64_t extent_of(const clt_tensor *piece, int axis)
{
    return piece->axes[axis].size;
}

/* Of `count` pieces, none empty, of which the first starts at index `start` of the axis. */
static void join_tree(const struct builder *builder, int axis, int64_t start, int count,
                      clt_tensor *const *pieces, struct operand *tree)
{
    if (count > 1) {
        int64_t boundary = start;
        for (int i = 0; i < count / 2; i++)
            boundary += extent_of(pieces[i], axis);
        struct operand after;
        join_tree(builder, axis, start, count / 2, pieces, tree);
        join_tree(builder, axis, boundary, count - count / 2, pieces + count / 2, &after);
        guard(builder, tree, &after, axis, boundary);
        return;
    }
    tree->value = value_retain(pieces[0]->storage->value);
    clt__view_of(pieces[0], &tree->view);
    struct axis *own = &tree->view.axes[axis];
    /* A single slice is best read as a broadcast, which stays in range. But short ones should run on into
     * each other, as they do in the whole, or no vector would be contiguous. */
    if (own->size == 1)
        own->stride = clt__is_contiguous(&tree->view) &&
                              pieces[0]->size == builder->whole.axes[axis].stride && pieces[0]->size > 1 &&
                              pieces[0]->size < 4 * (int64_t)SHORT_RUN
                          ? pieces[0]->size
                          : 0;
    tree->view.offset -= start * own->stride;
    own->size = builder->whole.axes[axis].size;
}

static bool is_transposed(const clt_tensor *piece)
{
    int last = piece->rank - 1;
    while (last > 0 && piece->axes[last].size == 1)
        last--;
    for (int axis = 0; axis < last; axis++)
        if (piece->axes[axis].size >= SHORT_RUN && magnitude(piece->axes[axis].stride) == 1)
            return magnitude(piece->axes[last].stride) > 1;
    return false;
}

/* Pieces of one storage count once. */
static double bytes_of_pieces(int count, clt_tensor *const *pieces)
{
    double bytes = 0;
    for (int i = 0; i < count; i++)
        if (!is_among(pieces[i]->storage, tensors_of(i, pieces)))
            bytes += clt__footprint(pieces[i]->storage->value);
    return bytes;
}

/* A tree's kernel has all of its pieces on the device, beside the result. Fewer are no help if the result
 * does not fit beside each, and a tree that covers the whole may not have to be stored. */
static int pieces_that_fit(const struct driver *driver, const struct result *result, int count,
                           clt_tensor *const *pieces)
{
    double whole = (double)(result->size * clt__dtypes[result->dtype].size);
    int fitting = count;
    while (fitting > 1 && !clt__could_hold(driver, with_rounding(whole + bytes_of_pieces(fitting, pieces))))
        fitting--;
    for (int i = 0; fitting < count && i < count; i++)
        if (!clt__could_hold(driver, whole + bytes_of_pieces(1, &pieces[i])))
            return count;
    return fitting;
}

/* How many of the pieces that are left go into the next tree. */
static int pieces_in_tree(const struct context *context, const struct result *result, int axis, int left,
                          clt_tensor *const *pieces)
{
    const struct target *target = &context->target;
    int most = target->fusion ? (int)smaller(MOST_PIECES, most_buffers(target) / 2) : 1;
    int count = pieces_that_fit(&context->driver, result, (int)smaller(most, left), pieces);
    /* Only a kernel of its own can take a transposed piece through tiles. */
    for (int i = 0; i < count; i++)
        if (pieces[i]->size >= LARGE_JOIN && is_transposed(pieces[i]))
            count = (int)larger(1, i);
    /* Unless a whole number of vectors goes across the pieces, each lane computes its own address in each
     * piece. */
    bool interleaves =
        result->size >= LARGE_JOIN && extent_of(pieces[0], axis) * result->view.axes[axis].stride < SHORT_RUN;
    return !interleaves || count <= SHORT_RUN / 2 ? count
           : count < SHORT_RUN                    ? SHORT_RUN / 2
                                                  : count / SHORT_RUN * SHORT_RUN;
}

/* Trees that do not cover the whole are written into it one after the other. */
static struct value *join(clt_scope *s, const struct result *result, int axis, int count,
                          clt_tensor *const *pieces)
{
    struct builder builder = {&context_of(s)->graph, &worker_of(s)->error, result->dtype, result->view};
    struct operand operands[2] = {{NULL, result->view}};
    for (int done = 0, taken; done < count; done += taken) {
        taken = pieces_in_tree(context_of(s), result, axis, count - done, pieces + done);
        struct axis *region = &operands[0].view.axes[axis];
        region->size = 0;
        for (int i = done; i < done + taken; i++)
            region->size += extent_of(pieces[i], axis);
        clt__row_major(&builder.whole, result->view.rank, clt__view_shape(&operands[0].view).at);
        join_tree(&builder, axis, 0, taken, pieces + done, &operands[1]);
        if (taken == count)
            return finish(&builder, &operands[1], count > 1);

        struct value *base = operands[0].value;
        operands[0].value = operands[1].value ? clt__value_new(builder.graph, OP_ASSEMBLE, result->dtype,
                                                               result->size, 2, operands, builder.error)
                                              : NULL;
        operands[0].view.offset += region->size * region->stride;
        clt__value_release(builder.graph, base);
        clt__value_release(builder.graph, operands[1].value);
        if (!operands[0].value)
            break;
    }
    return operands[0].value;
}

clt_tensor *clt__join(clt_scope *s, clt_dtype dtype, clt_dims shape, int axis, int count, clt_tensor **pieces)
{
    struct result result;
    if (has_failed(s) || !clt__begin_result(s, &result, dtype, &shape))
        return NULL;
    if (result.size == 0)
        return clt__result_on_host(s, &result, NULL);
    /* The tapes must see how a piece in another type is read. */
    for (int i = 0; i < count; i++) {
        bool is_copied = is_retyped(pieces[i]) && is_taped(s, 1, &pieces[i]);
        pieces[i] = is_copied ? clt__copy(s, pieces[i]) : extensible(s, pieces[i], &result.view);
        if (!(pieces[i] = clt__readable(s, pieces[i], FUSED_READING)))
            return NULL;
    }
    lock_context(context_of(s));
    clt_tensor *y = clt__tensor_of(s, join(s, &result, axis, count, pieces), &result.view);
    return is_taped(s, count, pieces)
               ? clt__tape_plain(s, OP_ASSEMBLE, tensors_of(count, pieces), &axis, sizeof axis, y)
               : y;
}
