/* Joining tensors. */
#include <stdlib.h>

#include "ops/axes.h"
#include "ops/promote.h"

enum joint {
    ALONG_AXIS,
    ALONG_NEW_AXIS,
    END_TO_END
};

static int64_t extent(const clt_tensor *piece, enum joint joint, int axis)
{
    if (joint == ALONG_AXIS)
        return piece->axes[axis].size;
    return joint == END_TO_END ? piece->size : 1;
}

static bool joined_shape(clt_scope *s, int count, clt_tensor *const *tensors, enum joint joint, int axis,
                         clt_dims *shape)
{
    struct view view;
    clt__view_of(tensors[0], &view);
    if (joint == END_TO_END)
        view.rank = 0;
    if (joint != ALONG_AXIS)
        clt__insert_axis(&view, axis, (struct axis){0, 0});
    *shape = clt__view_shape(&view);
    shape->at[axis] = 0;
    for (int i = 0; i < count; i++) {
        if (joint != END_TO_END && !clt__sizes_agree(tensors[0], tensors[i], joint == ALONG_AXIS ? axis : -1))
            return clt__fail(s, CLT_SHAPE_ERROR, "shapes %s and %s do not join along axis %d",
                             SHAPE_TEXT(tensors[0]), SHAPE_TEXT(tensors[i]), axis);
        if (__builtin_add_overflow(shape->at[axis], extent(tensors[i], joint, axis), &shape->at[axis]))
            return clt__fail(s, CLT_SHAPE_ERROR, "the size of the result overflows");
    }
    return true;
}

/* The piece with the rank and the type of the whole. */
static clt_tensor *fit_piece(clt_scope *s, clt_tensor *piece, clt_dtype dtype, enum joint joint, int axis)
{
    piece = clt__convert(s, piece, dtype);
    if (joint == END_TO_END)
        return clt_ravel(s, piece);
    return joint == ALONG_NEW_AXIS ? clt_expand_dims(s, piece, CLT_DIMS(axis)) : piece;
}

static clt_tensor *join(clt_scope *s, int count, clt_tensor *const *tensors, enum joint joint, int64_t along)
{
    if (count == 0)
        return clt__fail(s, CLT_VALUE_ERROR, "there are no tensors to join");
    int rank = joint == END_TO_END ? 1 : tensors[0]->rank + (joint == ALONG_NEW_AXIS);
    int axis = clt__checked_axis(s, along, rank);
    clt_dtype dtype = clt__common_type(s, count, tensors);
    clt_dims shape;
    if (axis < 0 || dtype == CLT_AUTO || !clt__check_rank(s, rank) ||
        !joined_shape(s, count, tensors, joint, axis, &shape) || clt__checked_size(s, dtype, shape) < 0)
        return NULL;

    clt_tensor **pieces = malloc((size_t)count * sizeof(clt_tensor *));
    if (!pieces)
        return clt__fail_to_allocate(s);
    int filled = 0;
    for (int i = 0; i < count; i++) {
        pieces[filled] = fit_piece(s, tensors[i], dtype, joint, axis);
        filled += tensors[i]->size > 0;
    }
    clt_tensor *result = clt__join(s, dtype, shape, axis, filled, pieces);
    free(pieces);
    return result;
}

clt_tensor *clt_concat(clt_scope *s, int count, clt_tensor *const *tensors, int64_t axis)
{
    if (!clt__enter(s, __func__, count, tensors))
        return NULL;
    bool flatten = axis == CLT_NONE;
    return clt__leave(s, join(s, count, tensors, flatten ? END_TO_END : ALONG_AXIS, flatten ? 0 : axis));
}

clt_tensor *clt_stack(clt_scope *s, int count, clt_tensor *const *tensors, int axis)
{
    if (!clt__enter(s, __func__, count, tensors))
        return NULL;
    return clt__leave(s, join(s, count, tensors, ALONG_NEW_AXIS, axis));
}
