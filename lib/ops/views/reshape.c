/* Views that keep the elements in their order: reshaping, and adding, removing and broadcasting axes. */
#include "ops/axes.h"
#include "ops/lists.h"
#include "scope/record.h"

/* Replaces a size of -1, and checks that the shape has as many elements as `x`. */
static bool resolve_shape(clt_scope *s, const clt_tensor *x, clt_dims *shape)
{
    if (!clt__check_dims(s, shape, "shape"))
        return false;
    int unknown = -1;
    int64_t size = 1;
    bool fits = true;
    for (int i = 0; i < shape->count; i++) {
        if (shape->at[i] == -1 && unknown < 0)
            unknown = i;
        else if (shape->at[i] < 0 || __builtin_mul_overflow(size, shape->at[i], &size))
            fits = false;
    }
    if (!fits || (unknown < 0 ? size != x->size : size == 0 || x->size % size != 0))
        return clt__fail(s, CLT_SHAPE_ERROR, "cannot reshape %s to %s", SHAPE_TEXT(x),
                         clt__shape_text(*shape).text);
    if (unknown >= 0)
        shape->at[unknown] = x->size / size;
    return true;
}

/* Once collapsed, no two axes walk as one, so the new axes must divide the old ones among them. */
static bool restride(struct view *view, const clt_tensor *x)
{
    struct view old;
    clt__view_of(x, &old);
    clt__collapse_view(&old);
    view->offset = old.offset;
    struct axis rest = {1, 1};
    for (int i = view->rank - 1; i >= 0; i--) {
        int64_t size = view->axes[i].size;
        if (rest.size == 1 && old.rank > 0)
            rest = old.axes[--old.rank];
        if (rest.size % size != 0)
            return false;
        view->axes[i].stride = rest.stride;
        rest = (struct axis){rest.size / size, rest.stride * size};
    }
    return true;
}

static clt_tensor *reshape(clt_scope *s, clt_tensor *x, clt_dims *shape, clt_copy_mode copy)
{
    if ((unsigned)copy > CLT_COPY_NEVER)
        return clt__fail(s, CLT_VALUE_ERROR, "%d is no copy mode", (int)copy);
    if (!resolve_shape(s, x, shape))
        return NULL;
    struct view view;
    clt__row_major(&view, shape->count, shape->at);
    if (copy != CLT_COPY_ALWAYS && (x->size == 0 || restride(&view, x)))
        return clt__view(s, x, &view);
    if (copy == CLT_COPY_NEVER)
        return clt__fail(s, CLT_VALUE_ERROR, "reshaping %s with strides %s to %s needs a copy", SHAPE_TEXT(x),
                         clt__shape_text(clt_strides_of(x)).text, clt__shape_text(*shape).text);
    clt__row_major(&view, shape->count, shape->at);
    return clt__view(s, clt_copy(s, x), &view);
}

clt_tensor *clt_reshape(clt_scope *s, clt_tensor *x, clt_dims shape)
{
    return OPERATION(s, reshape(s, x, &shape, CLT_COPY_IF_NEEDED), x);
}

clt_tensor *clt_reshape_with(clt_scope *s, clt_tensor *x, clt_dims shape, clt_copy_mode copy)
{
    return OPERATION(s, reshape(s, x, &shape, copy), x);
}

clt_tensor *clt_ravel(clt_scope *s, clt_tensor *x)
{
    return OPERATION(s, reshape(s, x, &CLT_DIMS(x->size), CLT_COPY_IF_NEEDED), x);
}

static clt_tensor *expand_dims(clt_scope *s, clt_tensor *x, clt_dims *axes)
{
    uint32_t added;
    if (!clt__check_dims(s, axes, "axes") || !clt__check_rank(s, x->rank + axes->count) ||
        !clt__resolve_axes(s, axes, x->rank + axes->count, &added))
        return NULL;
    struct view view;
    clt__view_of(x, &view);
    for (; added; added &= added - 1)
        clt__insert_axis(&view, __builtin_ctz(added), (struct axis){1, 0});
    return clt__view(s, x, &view);
}

clt_tensor *clt_expand_dims(clt_scope *s, clt_tensor *x, clt_dims axes)
{
    return OPERATION(s, expand_dims(s, x, &axes), x);
}

static clt_tensor *squeeze(clt_scope *s, clt_tensor *x, clt_dims *axes)
{
    bool wherever_possible = axes->count == -1;
    uint32_t removed;
    if (!clt__resolve_axes(s, axes, x->rank, &removed))
        return NULL;
    for (int i = 0; i < x->rank; i++) {
        if (x->axes[i].size == 1 || !(removed & axis_bit(i)))
            continue;
        if (!wherever_possible)
            return clt__fail(s, CLT_SHAPE_ERROR, "axis %d of shape %s does not have size 1", i,
                             SHAPE_TEXT(x));
        removed &= ~axis_bit(i);
    }
    struct view view;
    clt__view_of(x, &view);
    clt__drop_axes(&view, removed);
    return clt__view(s, x, &view);
}

clt_tensor *clt_squeeze(clt_scope *s, clt_tensor *x, clt_dims axes)
{
    return OPERATION(s, squeeze(s, x, &axes), x);
}

static clt_tensor *broadcast_to(clt_scope *s, clt_tensor *x, clt_dims shape)
{
    if (clt__checked_size(s, x->dtype, shape) < 0)
        return NULL;
    return clt__broadcast(s, clt__convert(s, x, x->dtype), shape);
}

clt_tensor *clt_broadcast_to(clt_scope *s, clt_tensor *x, clt_dims shape)
{
    return OPERATION(s, broadcast_to(s, x, shape), x);
}

static void broadcast_arrays(clt_scope *s, int count, clt_tensor *const *tensors, clt_tensor **results)
{
    clt_dims shape = CLT_NO_DIMS;
    for (int i = 0; i < count; i++)
        if (!clt__broadcast_dims(s, &shape, clt_shape_of(tensors[i]), CLT_SHAPE_ERROR))
            return;
    for (int i = 0; i < count; i++)
        results[i] = broadcast_to(s, tensors[i], shape);
}

clt_status clt_broadcast_arrays(clt_scope *s, int count, clt_tensor *const *tensors, clt_tensor **results)
{
    return SEVERAL(s, broadcast_arrays(s, count, tensors, results), count, results, count, tensors);
}

static bool broadcast_shapes(clt_scope *s, int count, const clt_dims *shapes, clt_dims *common)
{
    if (!clt__check_list(s, count, shapes, "shapes"))
        return false;
    for (int i = 0; i < count; i++)
        if (clt__checked_size(s, CLT_BOOL, shapes[i]) < 0 ||
            !clt__broadcast_dims(s, common, shapes[i], CLT_SHAPE_ERROR))
            return false;
    return true;
}

clt_status clt_broadcast_shapes(clt_scope *s, int count, const clt_dims *shapes, clt_dims *result)
{
    clt_dims common = CLT_NO_DIMS;
    if (ENTER_BARE(s)) {
        if (clt__check_list(s, 1, result, "result") && !broadcast_shapes(s, count, shapes, &common))
            common = CLT_NO_DIMS;
        clt__leave_many(s, 0, NULL);
    }
    if (result)
        *result = common;
    return clt_error(s);
}
