/* A plain C model of tensors. */
#include "model.h"

#include <stdlib.h>

int64_t model_size(clt_dims shape)
{
    int64_t size = 1;
    for (int axis = 0; axis < shape.count; axis++)
        size *= shape.at[axis];
    return size;
}

static struct model over(struct model_storage *storage, clt_dtype dtype, clt_dims shape)
{
    storage->references++;
    int64_t size = model_size(shape);
    return (struct model){dtype, shape, size, storage, calloc((size_t)size + 1, sizeof(int64_t)), false};
}

struct model model_zeros(clt_dtype dtype, clt_dims shape)
{
    size_t bytes = sizeof(struct model_storage) + (size_t)model_size(shape) * sizeof(int64_t);
    struct model x = over(calloc(1, bytes), dtype, shape);
    for (int64_t i = 0; i < x.size; i++)
        x.places[i] = i;
    return x;
}

void model_free(struct model *x)
{
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the analyser does not follow the count */
    if (x->storage && --x->storage->references == 0)
        free(x->storage);
    free(x->places);
    *x = (struct model){0};
}

static void unravel(clt_dims shape, int64_t index, int64_t *position)
{
    for (int axis = shape.count - 1; axis >= 0; axis--) {
        position[axis] = index % shape.at[axis];
        index /= shape.at[axis];
    }
}

/* An axis of size 1 ignores its position, which is all that broadcasting means. */
static int64_t ravel(clt_dims shape, const int64_t *position)
{
    int64_t index = 0;
    for (int axis = 0; axis < shape.count; axis++)
        index = index * shape.at[axis] + (shape.at[axis] == 1 ? 0 : position[axis]);
    return index;
}

bool model_common_shape(clt_dims a, clt_dims b, clt_dims *common)
{
    clt_dims shorter = a.count < b.count ? a : b;
    *common = a.count < b.count ? b : a;
    int64_t *sizes = common->at + common->count - shorter.count;
    for (int axis = 0; axis < shorter.count; axis++) {
        if (sizes[axis] == 1)
            sizes[axis] = shorter.at[axis];
        else if (shorter.at[axis] != 1 && shorter.at[axis] != sizes[axis])
            return false;
    }
    return true;
}

bool model_repeats_elements(const struct model *x)
{
    int64_t last = 0;
    for (int64_t i = 0; i < x->size; i++)
        last = x->places[i] > last ? x->places[i] : last;
    bool *seen = calloc((size_t)last + 1, sizeof *seen), repeats = false;
    for (int64_t i = 0; i < x->size; i++) {
        repeats |= seen[x->places[i]];
        seen[x->places[i]] = true;
    }
    free(seen);
    return repeats;
}

struct model model_permute(const struct model *x, clt_dims axes)
{
    clt_dims shape = x->shape;
    for (int axis = 0; axis < shape.count; axis++)
        shape.at[axis] = x->shape.at[axes.at[axis]];
    struct model view = over(x->storage, x->dtype, shape);
    int64_t position[CLT_MAX_RANK] = {0}, source[CLT_MAX_RANK] = {0};
    for (int64_t i = 0; i < view.size; i++) {
        unravel(shape, i, position);
        for (int axis = 0; axis < shape.count; axis++)
            source[axes.at[axis]] = position[axis];
        view.places[i] = x->places[ravel(x->shape, source)];
    }
    return view;
}

struct model model_slice(const struct model *x, int axis, int64_t start, int64_t count, int64_t step)
{
    clt_dims shape = x->shape;
    shape.at[axis] = count;
    struct model view = over(x->storage, x->dtype, shape);
    int64_t position[CLT_MAX_RANK] = {0};
    for (int64_t i = 0; i < view.size; i++) {
        unravel(shape, i, position);
        position[axis] = start + position[axis] * step;
        view.places[i] = x->places[ravel(x->shape, position)];
    }
    return view;
}

struct model model_broadcast(const struct model *x, clt_dims shape)
{
    struct model view = over(x->storage, x->dtype, shape);
    int64_t position[CLT_MAX_RANK] = {0};
    for (int64_t i = 0; i < view.size; i++) {
        unravel(shape, i, position);
        view.places[i] = x->places[ravel(x->shape, position + shape.count - x->shape.count)];
    }
    return view;
}

struct model model_reshape(const struct model *x, clt_dims shape)
{
    struct model view = over(x->storage, x->dtype, shape);
    for (int64_t i = 0; i < view.size; i++)
        view.places[i] = x->places[i];
    return view;
}

/* Narrow integers wrap. Other types are kept to a range in which they, and products in C, are exact. */
static int64_t fit(struct model *x, int64_t value)
{
    if (x->dtype == CLT_U8)
        return (uint8_t)value;
    if (x->dtype == CLT_I16)
        return (int16_t)value;
    if (x->dtype == CLT_I32)
        return (int32_t)value;
    x->inexact |= llabs(value) > (x->dtype == CLT_F16 ? 1 << 11 : x->dtype == CLT_F32 ? 1 << 24 : INT32_MAX);
    return value;
}

struct model model_astype(const struct model *x, clt_dtype dtype)
{
    struct model result = model_zeros(dtype, x->shape);
    bool saturates = clt_isdtype(x->dtype, CLT_KIND_REAL_FLOATING);
    for (int64_t i = 0; i < x->size; i++) {
        int64_t value = *model_at(x, i), fitted = fit(&result, value);
        if (saturates && fitted != value)
            fitted = value < 0 ? clt_iinfo(dtype).min : (int64_t)clt_iinfo(dtype).max;
        *model_at(&result, i) = fitted;
    }
    return result;
}

static int64_t combine(struct model *result, enum model_binary op, int64_t a, int64_t b)
{
    switch (op) {
    case MODEL_ADD:
        return a + b;
    case MODEL_SUBTRACT:
        return a - b;
    case MODEL_MULTIPLY:
        return a * b;
    case MODEL_MAXIMUM:
        return a > b ? a : b;
    case MODEL_MINIMUM:
        return a < b ? a : b;
    case MODEL_DISTANCE:
        return llabs(fit(result, a - b));
    default:
        return a < b ? -a : b;
    }
}

struct model model_binary(enum model_binary op, const struct model *a, const struct model *b)
{
    clt_dims shape;
    model_common_shape(a->shape, b->shape, &shape);
    struct model left = model_broadcast(a, shape), right = model_broadcast(b, shape);
    struct model result = model_zeros(a->dtype, shape);
    for (int64_t i = 0; i < result.size; i++)
        *model_at(&result, i) = fit(&result, combine(&result, op, *model_at(&left, i), *model_at(&right, i)));
    model_free(&left);
    model_free(&right);
    return result;
}

static int64_t reduce_run(struct model *result, enum model_reduction op, const struct model *x, int64_t first,
                          int64_t count)
{
    int64_t sum = 0, magnitudes = 0, best = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t value = *model_at(x, first + i), leader = *model_at(x, first + best);
        sum += value;
        magnitudes += llabs(value);
        if (op == MODEL_MAX || op == MODEL_ARGMAX ? value > leader : value < leader)
            best = i;
    }
    if (op != MODEL_SUM)
        return op >= MODEL_ARGMAX ? best : *model_at(x, first + best);
    fit(result, magnitudes); /* bounds every partial sum */
    return fit(result, sum);
}

struct model model_reduce(enum model_reduction op, const struct model *x, unsigned axes, bool keepdims)
{
    clt_dims order = {0}, shape = {0};
    int64_t count = 1;
    for (int axis = 0; axis < x->shape.count; axis++) {
        bool reduced = axes >> axis & 1;
        if (!reduced)
            order.at[order.count++] = axis;
        if (!reduced || keepdims)
            shape.at[shape.count++] = reduced ? 1 : x->shape.at[axis];
    }
    for (int axis = 0; axis < x->shape.count; axis++) {
        if (axes >> axis & 1) {
            order.at[order.count++] = axis;
            count *= x->shape.at[axis];
        }
    }
    struct model runs = model_permute(x, order);
    struct model result = model_zeros(op >= MODEL_ARGMAX ? CLT_I64 : x->dtype, shape);
    for (int64_t i = 0; i < result.size; i++)
        *model_at(&result, i) = reduce_run(&result, op, &runs, i * count, count);
    model_free(&runs);
    return result;
}

void model_assign(const struct model *target, const struct model *value)
{
    struct model before = model_astype(value, value->dtype), spread = model_broadcast(&before, target->shape);
    for (int64_t i = 0; i < target->size; i++)
        *model_at(target, i) = *model_at(&spread, i);
    model_free(&spread);
    model_free(&before);
}
