/* Matrices that are defined by a diagonal. */
#include "base/numbers.h"
#include "ops/axes.h"
#include "ops/compose.h"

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
    dtype = clt__chosen_type(s, dtype, clt__default_float(s));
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
