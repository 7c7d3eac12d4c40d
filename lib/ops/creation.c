/* Constant tensors, coordinate grids, and matrices that are defined by a diagonal. */
#include "ops/creation.h"

#include "base/numbers.h"
#include "ops/lists.h"
#include "ops/promote.h"

clt_dtype clt__chosen_type(clt_scope *s, clt_dtype dtype, clt_dtype otherwise)
{
    if (dtype == CLT_AUTO)
        return otherwise;
    return clt__require_kind(s, dtype, KIND_ANY) ? dtype : CLT_AUTO;
}

clt_tensor *clt__number(clt_scope *s, clt_dtype dtype, double value)
{
    return clt__constant(s, scalar_of(dtype, value), CLT_NO_DIMS);
}

clt_tensor *clt__positions(clt_scope *s, int64_t size, int trailing)
{
    clt_dims shape = {.count = 1 + trailing, .at = {size}};
    for (int i = 1; i <= trailing; i++)
        shape.at[i] = 1;
    return clt__iota(s, shape);
}

clt_tensor *clt__assignable(clt_scope *s, clt_tensor *value, clt_dtype dtype)
{
    if (value && has_kind(value->dtype, KIND_COMPLEX) && !has_kind(dtype, KIND_COMPLEX))
        return clt__fail(s, CLT_TYPE_ERROR, "a %s value would lose its imaginary part as %s",
                         clt_dtype_name(value->dtype), clt_dtype_name(dtype));
    return clt__convert(s, value, dtype);
}

static clt_tensor *filled(clt_scope *s, clt_dtype dtype, clt_dims shape, double value)
{
    dtype = clt__chosen_type(s, dtype, CLT_F32);
    return dtype == CLT_AUTO ? NULL : clt__constant(s, scalar_of(dtype, value), shape);
}

clt_tensor *clt_zeros(clt_scope *s, clt_dtype dtype, clt_dims shape)
{
    return CREATION(s, filled(s, dtype, shape, 0));
}

clt_tensor *clt_ones(clt_scope *s, clt_dtype dtype, clt_dims shape)
{
    return CREATION(s, filled(s, dtype, shape, 1));
}

clt_tensor *clt_empty(clt_scope *s, clt_dtype dtype, clt_dims shape)
{
    return CREATION(s, filled(s, dtype, shape, 0));
}

clt_tensor *clt_zeros_like(clt_scope *s, clt_tensor *x)
{
    return OPERATION(s, filled(s, x->dtype, clt_shape_of(x), 0), x);
}

clt_tensor *clt_ones_like(clt_scope *s, clt_tensor *x)
{
    return OPERATION(s, filled(s, x->dtype, clt_shape_of(x), 1), x);
}

clt_tensor *clt_empty_like(clt_scope *s, clt_tensor *x)
{
    return OPERATION(s, filled(s, x->dtype, clt_shape_of(x), 0), x);
}

static clt_tensor *full(clt_scope *s, clt_dtype dtype, clt_dims shape, clt_tensor *value)
{
    dtype = clt__chosen_type(s, dtype, value->dtype);
    clt_tensor *converted = dtype == CLT_AUTO ? NULL : clt__assignable(s, value, dtype);
    if (converted && value->weak)
        return clt__constant(s, clt__scalar_convert(value->exact, dtype), shape);
    return clt_copy(s, clt_broadcast_to(s, converted, shape));
}

clt_tensor *clt_full(clt_scope *s, clt_dtype dtype, clt_dims shape, clt_tensor *value)
{
    return OPERATION(s, full(s, dtype, shape, value), value);
}

clt_tensor *clt_full_like(clt_scope *s, clt_tensor *x, clt_tensor *value)
{
    return OPERATION(s, full(s, x->dtype, clt_shape_of(x), value), x, value);
}

clt_status clt_fill(clt_scope *s, clt_tensor *x, double value)
{
    return COMMAND(s, clt_assign(s, x, clt__number(s, x->dtype, value)), x);
}

/* Compares each element's column with the column where diagonal `k` crosses its row. */
static clt_tensor *against_diagonal(clt_scope *s, binary_function *compare, int64_t rows, int64_t columns,
                                    int64_t k)
{
    if (clt__checked_size(s, CLT_BOOL, CLT_DIMS(rows, columns)) < 0)
        return NULL;
    /* All diagonals outside the matrix are alike, and the nearest cannot overflow. */
    k = smaller(larger(k, -rows), columns);
    return compare(s, clt__positions(s, columns, 0), clt_add(s, clt__positions(s, rows, 1), clt_int(s, k)));
}

static clt_tensor *ones_where(clt_scope *s, clt_dtype dtype, clt_tensor *condition)
{
    dtype = clt__chosen_type(s, dtype, CLT_F32);
    return dtype == CLT_AUTO ? NULL : clt__convert(s, condition, dtype);
}

clt_tensor *clt_eye(clt_scope *s, clt_dtype dtype, int64_t rows, int64_t columns, int64_t k)
{
    return CREATION(s, ones_where(s, dtype, against_diagonal(s, clt_equal, rows, columns, k)));
}

clt_tensor *clt_tri(clt_scope *s, clt_dtype dtype, int64_t rows, int64_t columns, int64_t k)
{
    return CREATION(s, ones_where(s, dtype, against_diagonal(s, clt_less_equal, rows, columns, k)));
}

static clt_tensor *keep_band(clt_scope *s, clt_tensor *x, binary_function *compare, int64_t k)
{
    if (!clt__require_rank(s, x, 2))
        return NULL;
    clt_tensor *kept = against_diagonal(s, compare, x->axes[x->rank - 2].size, x->axes[x->rank - 1].size, k);
    return clt_where(s, kept, x, clt__number(s, x->dtype, 0));
}

clt_tensor *clt_tril(clt_scope *s, clt_tensor *x, int64_t k)
{
    return OPERATION(s, keep_band(s, x, clt_less_equal, k), x);
}

clt_tensor *clt_triu(clt_scope *s, clt_tensor *x, int64_t k)
{
    return OPERATION(s, keep_band(s, x, clt_greater_equal, k), x);
}

static clt_tensor *diag(clt_scope *s, clt_tensor *x, int64_t k)
{
    if (x->rank == 2)
        return clt_diagonal(s, x, k, 0, 1);
    if (x->rank != 1)
        return clt__fail(s, CLT_SHAPE_ERROR, "needs a vector or a matrix, not shape %s", SHAPE_TEXT(x));
    /* Each column holds its entry of the padded vector, or nothing. */
    k = larger(k, -INT64_MAX);
    clt_tensor *row =
        k ? clt_pad(s, x, CLT_DIMS(larger(k, 0)), CLT_DIMS(larger(-k, 0)), CLT_PAD_CONSTANT, NULL) : x;
    return row ? keep_band(s, clt_broadcast_to(s, row, CLT_DIMS(row->size, row->size)), clt_equal, k) : NULL;
}

clt_tensor *clt_diag(clt_scope *s, clt_tensor *x, int64_t k)
{
    return OPERATION(s, diag(s, x, k), x);
}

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
