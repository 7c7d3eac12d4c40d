/* A tensor beside its model. */
#include "mirror.h"

#include <stdlib.h>

static struct mirror *newest;
static uint64_t data_state;

struct mirror *mirror_of(clt_tensor *tensor, struct model model)
{
    struct mirror *x = malloc(sizeof *x);
    *x = (struct mirror){tensor, model, newest};
    newest = x;
    return x;
}

void forget_mirrors(void)
{
    while (newest) {
        struct mirror *x = newest;
        newest = x->older;
        model_free(&x->model);
        free(x);
    }
    data_state = 0;
}

/* The caller frees them. */
static double *parts_of(const struct model *x, size_t *count)
{
    size_t parts = clt_isdtype(x->dtype, CLT_KIND_COMPLEX_FLOATING) ? 2 : 1;
    *count = (size_t)x->size * parts;
    double *values = calloc(*count + 1, sizeof *values);
    for (size_t i = 0; i < *count; i++)
        values[i] = (double)*model_at(x, (int64_t)(i / parts)) * (i % parts ? -1 : 1);
    return values;
}

static struct mirror *upload(clt_scope *s, struct model model)
{
    size_t count;
    double *values = parts_of(&model, &count);
    clt_tensor *x = tensor_of(s, model.dtype, model.shape, count, values);
    free(values);
    return mirror_of(x, model);
}

struct mirror *mirror_data(clt_scope *s, clt_dtype dtype, clt_dims shape)
{
    struct model model = model_zeros(dtype, shape);
    for (int64_t i = 0; i < model.size; i++)
        *model_at(&model, i) = random_between(&data_state, 0, dtype == CLT_BOOL ? 1 : 9);
    return upload(s, model);
}

struct mirror *mirror_slice(clt_scope *s, struct mirror *x, int axis, int64_t start, int64_t count,
                            int64_t step)
{
    int64_t stop = start + count * step;
    return mirror_of(clt_slice(s, x->tensor, axis, start, stop < 0 ? CLT_NONE : stop, step),
                     model_slice(&x->model, axis, start, count, step));
}

struct mirror *mirror_flip(clt_scope *s, struct mirror *x, int axis)
{
    int64_t size = x->model.shape.at[axis];
    return mirror_slice(s, x, axis, size - 1, size, -1);
}

struct mirror *mirror_permute(clt_scope *s, struct mirror *x, clt_dims axes)
{
    return mirror_of(clt_permute_dims(s, x->tensor, axes), model_permute(&x->model, axes));
}

struct mirror *mirror_broadcast(clt_scope *s, struct mirror *x, clt_dims shape)
{
    return mirror_of(clt_broadcast_to(s, x->tensor, shape), model_broadcast(&x->model, shape));
}

struct mirror *mirror_copy(clt_scope *s, struct mirror *x)
{
    return mirror_of(clt_copy(s, x->tensor), model_astype(&x->model, x->model.dtype));
}

struct mirror *mirror_add(clt_scope *s, struct mirror *a, struct mirror *b)
{
    return mirror_of(clt_add(s, a->tensor, b->tensor), model_binary(MODEL_ADD, &a->model, &b->model));
}

struct mirror *mirror_subtract(clt_scope *s, struct mirror *a, struct mirror *b)
{
    return mirror_of(clt_subtract(s, a->tensor, b->tensor),
                     model_binary(MODEL_SUBTRACT, &a->model, &b->model));
}

struct mirror *mirror_reduce(clt_scope *s, enum model_reduction op, struct mirror *x, int axis)
{
    clt_tensor *result = (op == MODEL_SUM   ? clt_sum
                          : op == MODEL_MAX ? clt_max
                                            : clt_argmax)(s, x->tensor, CLT_DIMS(axis), true);
    if (op == MODEL_SUM && result && clt_dtype_of(result) != x->model.dtype)
        result = clt_astype(s, result, x->model.dtype);
    return mirror_of(result, model_reduce(op, &x->model, 1U << axis, true));
}

/* Copies position `from` of an axis of `x` to position `to` of the result; ones, if `from` is negative. */
static void move_slice(const struct model *result, int64_t to, const struct model *x, int64_t from, int axis)
{
    int64_t inner = 1, length = result->shape.at[axis];
    for (int later = axis + 1; later < result->shape.count; later++)
        inner *= result->shape.at[later];
    for (int64_t i = 0; i < result->size / length; i++)
        *model_at(result, (i / inner * length + to) * inner + i % inner) =
            from < 0 ? 1 : *model_at(x, (i / inner * x->shape.at[axis] + from) * inner + i % inner);
}

/* Folds a position back over the ends of the axis, as often as it takes. */
static int64_t source_position(int64_t position, int64_t size, clt_pad_mode mode)
{
    while (position < 0 || position >= size) {
        int64_t edge = position < 0 ? 0 : size - 1, outwards = position < 0 ? -1 : 1;
        if (mode == CLT_PAD_CONSTANT)
            return -1;
        if (mode == CLT_PAD_EDGE || size == 1)
            return edge;
        if (mode == CLT_PAD_WRAP)
            position -= outwards * size;
        else
            position = 2 * edge - position + (mode == CLT_PAD_SYMMETRIC ? outwards : 0);
    }
    return position;
}

/* The part of `x`, continued without end, that has this shape and starts `before` its first element. */
static struct model continued(const struct model *x, clt_dims before, clt_dims shape, clt_pad_mode mode)
{
    struct model done = model_astype(x, x->dtype);
    for (int axis = 0; axis < shape.count; axis++) {
        clt_dims grown = done.shape;
        grown.at[axis] = shape.at[axis];
        struct model next = model_zeros(x->dtype, grown);
        for (int64_t to = 0; to < shape.at[axis]; to++)
            move_slice(&next, to, &done, source_position(to - before.at[axis], x->shape.at[axis], mode),
                       axis);
        model_free(&done);
        done = next;
    }
    return done;
}

struct mirror *mirror_pad(clt_scope *s, struct mirror *x, clt_dims before, clt_dims after, clt_pad_mode mode)
{
    clt_dims shape = x->model.shape;
    for (int axis = 0; axis < shape.count; axis++)
        shape.at[axis] += before.at[axis] + after.at[axis];
    bool is_complex = clt_isdtype(x->model.dtype, CLT_KIND_COMPLEX_FLOATING);
    clt_tensor *one = mode != CLT_PAD_CONSTANT ? NULL
                      : is_complex             ? clt_complex(s, 1, -1)
                                               : clt_bool(s, true);
    return mirror_of(clt_pad(s, x->tensor, before, after, mode, one),
                     continued(&x->model, before, shape, mode));
}

struct mirror *mirror_roll(clt_scope *s, struct mirror *x, clt_dims shifts)
{
    clt_dims axes = shifts;
    for (int axis = 0; axis < axes.count; axis++)
        axes.at[axis] = axis;
    return mirror_of(clt_roll(s, x->tensor, shifts, axes),
                     continued(&x->model, shifts, x->model.shape, CLT_PAD_WRAP));
}

static clt_dims with_new_axis(clt_dims shape, int axis)
{
    for (int later = shape.count++; later > axis; later--)
        shape.at[later] = shape.at[later - 1];
    shape.at[axis] = 1;
    return shape;
}

static struct mirror *join(clt_scope *s, int count, struct mirror *const *pieces, int axis, bool stacks)
{
    clt_tensor **tensors = calloc((size_t)count, sizeof(clt_tensor *));
    clt_dims shape = stacks ? with_new_axis(pieces[0]->model.shape, axis) : pieces[0]->model.shape;
    shape.at[axis] = 0;
    for (int i = 0; i < count; i++) {
        tensors[i] = pieces[i]->tensor;
        shape.at[axis] += stacks ? 1 : pieces[i]->model.shape.at[axis];
    }
    struct model whole = model_zeros(pieces[0]->model.dtype, shape);
    for (int64_t i = 0, to = 0; i < count; i++) {
        struct model piece = pieces[i]->model;
        piece.shape = stacks ? with_new_axis(piece.shape, axis) : piece.shape;
        for (int64_t from = 0; from < piece.shape.at[axis]; from++)
            move_slice(&whole, to++, &piece, from, axis);
    }
    clt_tensor *joined = stacks ? clt_stack(s, count, tensors, axis) : clt_concat(s, count, tensors, axis);
    free(tensors);
    return mirror_of(joined, whole);
}

struct mirror *mirror_concat(clt_scope *s, int count, struct mirror *const *pieces, int axis)
{
    return join(s, count, pieces, axis, false);
}

struct mirror *mirror_stack(clt_scope *s, int count, struct mirror *const *pieces, int axis)
{
    return join(s, count, pieces, axis, true);
}

void mirror_assign(clt_scope *s, struct mirror *target, struct mirror *value)
{
    clt_assign(s, target->tensor, value->tensor);
    model_assign(&target->model, &value->model);
}

void assert_mirrored(struct place place, clt_scope *s, const struct mirror *x)
{
    size_t count;
    double *values = parts_of(&x->model, &count);
    assert_tensor(place, s, x->tensor, x->model.dtype, x->model.shape, count, values);
    free(values);
}
