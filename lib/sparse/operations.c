/* Scaling a sparse matrix, its diagonals and sums, and its dense form. */
#include "base/numbers.h"
#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/reductions/reductions.h"
#include "sparse/matrix.h"

/* Where each entry would lie in a dense matrix with these strides. */
static clt_tensor *offsets_of_entries(clt_scope *s, const struct pattern *pattern, int64_t row_stride,
                                      int64_t column_stride)
{
    clt_tensor *offsets =
        clt_multiply(s, clt__convert(s, pattern->indices, CLT_I64), clt_int(s, column_stride));
    if (row_stride == 0)
        return offsets;
    return clt_add(s, offsets, clt_multiply(s, clt__rows_of_entries(s, pattern), clt_int(s, row_stride)));
}

static clt_tensor *to_dense(clt_scope *s, const clt_csr *a)
{
    int64_t size = clt__checked_size(s, a->data->dtype, clt_csr_shape_of(a));
    clt_tensor *places = offsets_of_entries(s, a->pattern, a->pattern->columns, 1);
    return clt_reshape(s, clt__sums_by_place(s, a->data, places, size), clt_csr_shape_of(a));
}

clt_tensor *clt_csr_to_dense(clt_scope *s, const clt_csr *a)
{
    return ENTER_WITH_MATRIX(s, a) ? clt__leave(s, to_dense(s, a)) : NULL;
}

/* What each entry meets when `x` is broadcast to the matrix's shape, which may be past a tensor's limit. */
static clt_tensor *elements_at_entries(clt_scope *s, const clt_csr *a, clt_tensor *x)
{
    clt_dims shape = clt_csr_shape_of(a);
    int64_t strides[2] = {0, 0};
    for (int back = 1; back <= x->rank; back++) {
        struct axis axis = x->axes[x->rank - back];
        if (back > 2 || (axis.size != 1 && axis.size != shape.at[2 - back]))
            return clt__fail(s, CLT_SHAPE_ERROR, "shape %s does not broadcast to the matrix's %s",
                             SHAPE_TEXT(x), clt__shape_text(shape).text);
        strides[2 - back] = axis.size == 1 ? 0 : axis.stride;
    }
    if (x->size == 1)
        return x->rank ? clt_ravel(s, x) : x;
    struct view anywhere = {.rank = 1, .offset = x->offset, .axes = {{a->pattern->entries, 0}}};
    return clt__gather(s, x, &anywhere, offsets_of_entries(s, a->pattern, strides[0], strides[1]));
}

clt_csr *clt_csr_multiply(clt_scope *s, const clt_csr *a, clt_tensor *factor)
{
    if (!ENTER_WITH_BOTH(s, a, factor))
        return NULL;
    clt_tensor *data = clt_multiply(s, a->data, elements_at_entries(s, a, factor));
    return clt__leave_with_matrix(s, clt__new_matrix(s, a->pattern, data));
}

/* A product with ones, of which a single one is stored. */
static clt_tensor *row_sums(clt_scope *s, struct pattern *pattern, clt_tensor *data)
{
    clt_tensor *one = data ? clt__number(s, data->dtype, 1) : NULL;
    return clt__sparse_product(s, pattern, data, clt_broadcast_to(s, one, CLT_DIMS(pattern->columns)));
}

/* A row may have several entries in one column, so its element is a sum. */
static clt_tensor *diagonal(clt_scope *s, const clt_csr *a, int64_t k)
{
    struct pattern *pattern = a->pattern;
    if (k <= -pattern->rows || k >= pattern->columns)
        return clt_zeros(s, a->data->dtype, CLT_DIMS(0));
    clt_tensor *on_it = clt_equal(s, offsets_of_entries(s, pattern, -1, 1), clt_int(s, k));
    clt_tensor *kept = clt_where(s, on_it, a->data, clt__number(s, a->data->dtype, 0));
    clt_tensor *sums = row_sums(s, pattern, kept);
    int64_t first = larger(-k, 0), end = smaller(pattern->rows, pattern->columns - k);
    return end - first == pattern->rows ? sums : clt_copy(s, clt_slice(s, sums, 0, first, end, 1));
}

clt_tensor *clt_csr_diagonal(clt_scope *s, const clt_csr *a, int64_t k)
{
    return ENTER_WITH_MATRIX(s, a) ? clt__leave(s, diagonal(s, a, k)) : NULL;
}

static clt_tensor *sum(clt_scope *s, const clt_csr *a, int64_t axis)
{
    if (axis == CLT_NONE)
        return clt_sum(s, a->data, CLT_ALL_AXES, false);
    axis = clt__checked_axis(s, axis, 2);
    clt_tensor *terms = clt__convert(s, a->data, total_type(a->data->dtype));
    if (axis == 1)
        return row_sums(s, a->pattern, terms);
    return clt__sums_by_place(s, terms, clt__convert(s, a->pattern->indices, CLT_I64), a->pattern->columns);
}

clt_tensor *clt_csr_sum(clt_scope *s, const clt_csr *a, int64_t axis)
{
    return ENTER_WITH_MATRIX(s, a) ? clt__leave(s, sum(s, a, axis)) : NULL;
}
