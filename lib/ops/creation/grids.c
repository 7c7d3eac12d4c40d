/* Coordinate grids. */
#include "ops/lists.h"

static bool grid_shape(clt_scope *s, int count, clt_tensor *const *vectors, bool exchanged, clt_dims *shape)
{
    if (!clt__check_rank(s, count))
        return false;
    for (shape->count = 0; shape->count < count; shape->count++) {
        int i = shape->count;
        if (vectors[i]->rank > 1)
            return clt__fail(s, CLT_SHAPE_ERROR, "needs vectors, not shape %s", SHAPE_TEXT(vectors[i]));
        shape->at[exchanged && i < 2 ? 1 - i : i] = vectors[i]->size;
    }
    return true;
}

static void meshgrid(clt_scope *s, int count, clt_tensor *const *vectors, clt_indexing indexing,
                     clt_tensor **grids)
{
    if (indexing != CLT_INDEXING_XY && indexing != CLT_INDEXING_IJ) {
        clt__fail(s, CLT_VALUE_ERROR, "%d is no indexing convention", (int)indexing);
        return;
    }
    bool exchanged = indexing == CLT_INDEXING_XY && count > 1;
    clt_dims shape = CLT_NO_DIMS;
    if (!grid_shape(s, count, vectors, exchanged, &shape))
        return;
    for (int i = 0; i < count; i++) {
        clt_dims strides = {.count = count};
        strides.at[exchanged && i < 2 ? 1 - i : i] = clt_strides_of(vectors[i]).at[0];
        grids[i] = clt_copy(s, clt_as_strided(s, vectors[i], shape, strides, 0));
    }
}

clt_status clt_meshgrid(clt_scope *s, int count, clt_tensor *const *vectors, clt_indexing indexing,
                        clt_tensor **grids)
{
    return SEVERAL(s, meshgrid(s, count, vectors, indexing, grids), count, grids, count, vectors);
}
