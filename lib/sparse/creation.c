/* Sparse matrices from their parts, from coordinates and from dense tensors. */
#include <inttypes.h>

#include "ops/indexing/scatter.h"
#include "sparse/checks.h"
#include "sparse/matrix.h"

/* The values are computed now, so that the matrix does not keep alive what they come from. */
static clt_csr *assemble(clt_scope *s, clt_tensor *data, clt_tensor *indices, clt_tensor *indptr,
                         clt_dims shape)
{
    struct pattern *pattern = clt__new_pattern(s, indices, indptr, shape);
    clt_csr *a = clt_eval(s, data) == CLT_OK ? clt__new_matrix(s, pattern, data) : NULL;
    clt__release_pattern(pattern);
    return a;
}

static double element_of(clt_scope *s, clt_tensor *vector, int64_t position)
{
    return clt_item(s, clt_select(s, vector, 0, position));
}

/* ---- From parts */

static void check_columns(clt_scope *s, const struct pattern *pattern, clt_tensor *indices)
{
    int64_t entry = clt__first_outside(s, indices, pattern->columns);
    if (entry < 0)
        return;
    clt_tensor *starts_so_far = clt_less_equal(s, pattern->indptr, clt_int(s, entry));
    double row = clt_item(s, clt_count_nonzero(s, starts_so_far, CLT_ALL_AXES, false)) - 1;
    double column = element_of(s, indices, entry);
    clt__fail(s, CLT_INDEX_ERROR, "row %.0f has an entry in column %.0f, but there are %" PRId64 " columns",
              row, column, pattern->columns);
}

static clt_csr *from_parts(clt_scope *s, clt_tensor *data, clt_tensor *indices, clt_tensor *indptr,
                           clt_dims shape)
{
    if (!clt__check_sparse_shape(s, shape) || !clt__check_integers(s, indices, "indices") ||
        !clt__check_integers(s, indptr, "indptr") || !clt__check_entry_count(s, indices->size) ||
        !clt__check_vector(s, data, "data", indices->size, "of the indices") ||
        !clt__check_vector(s, indptr, "indptr", shape.at[0] + 1, "row, and one more"))
        return NULL;
    clt_csr *a = assemble(s, clt_copy(s, data), indices, indptr, shape);
    if (a)
        check_columns(s, a->pattern, indices);
    return a;
}

clt_csr *clt_csr_from_parts(clt_scope *s, clt_tensor *data, clt_tensor *indices, clt_tensor *indptr,
                            clt_dims shape)
{
    return ENTER(s, data, indices, indptr)
               ? clt__leave_with_matrix(s, from_parts(s, data, indices, indptr, shape))
               : NULL;
}

/* ---- From places, which are row-major positions in the dense matrix */

static clt_csr *from_ascending_places(clt_scope *s, clt_tensor *data, clt_tensor *places, clt_dims shape)
{
    clt_tensor *indices = clt_remainder(s, places, clt_int(s, shape.at[1]));
    return assemble(s, data, indices, clt__indptr_of_keys(s, places, shape.at[0], shape.at[1]), shape);
}

clt_tensor *clt__sums_by_place(clt_scope *s, clt_tensor *values, clt_tensor *places, int64_t size)
{
    struct view anywhere = {.rank = 1, .axes = {{clt_size_of(values), 0}}};
    return clt__scatter_sums(s, size, &anywhere, places, values, SLICES_APART);
}

/* Makes one of each run of equal places, with the sum of its values. */
static void add_duplicates(clt_scope *s, clt_tensor **data, clt_tensor **places)
{
    int64_t count = clt_size_of(*places);
    if (count < 2)
        return;
    clt_tensor *changes =
        clt_not_equal(s, clt_slice(s, *places, 0, 1, CLT_NONE, 1), clt_slice(s, *places, 0, 0, -1, 1));
    clt_tensor *starts =
        clt_flatnonzero(s, clt_concat(s, 2, (clt_tensor *[]){clt_bool(s, true), changes}, CLT_NONE));
    if (!starts || starts->size == count)
        return;
    *data = clt__sums_by_place(s, *data, clt_cumulative_sum(s, changes, 0, true), starts->size);
    *places = clt_take(s, *places, starts, 0);
}

static bool check_coordinates(clt_scope *s, clt_tensor *rows, clt_tensor *columns, clt_dims shape)
{
    int64_t entry = clt__first_outside(s, rows, shape.at[0]);
    if (entry < 0)
        entry = clt__first_outside(s, columns, shape.at[1]);
    if (entry >= 0) {
        double row = element_of(s, rows, entry), column = element_of(s, columns, entry);
        clt__fail(s, CLT_INDEX_ERROR,
                  "entry %" PRId64 " is in row %.0f and column %.0f, outside the shape %s", entry, row,
                  column, clt__shape_text(shape).text);
    }
    return clt_error(s) == CLT_OK;
}

static clt_csr *from_coordinates(clt_scope *s, clt_tensor *data, clt_tensor *rows, clt_tensor *columns,
                                 clt_dims shape)
{
    if (!clt__check_sparse_shape(s, shape) || !clt__check_integers(s, rows, "rows") ||
        !clt__check_integers(s, columns, "columns") || !clt__check_entry_count(s, rows->size) ||
        !clt__check_vector(s, columns, "columns", rows->size, "of the rows") ||
        !clt__check_vector(s, data, "data", rows->size, "of the rows") ||
        !check_coordinates(s, rows, columns, shape))
        return NULL;
    clt_tensor *places = clt_multiply(s, clt__convert(s, rows, CLT_I64), clt_int(s, shape.at[1]));
    places = clt_add(s, places, clt__convert(s, columns, CLT_I64));
    clt_tensor *order = clt__order_of_keys(s, places, shape.at[0] * shape.at[1]);
    data = clt_take(s, data, order, 0);
    clt_eval(s, places = clt_take(s, places, order, 0));
    add_duplicates(s, &data, &places);
    return from_ascending_places(s, data, places, shape);
}

clt_csr *clt_csr_from_coordinates(clt_scope *s, clt_tensor *data, clt_tensor *rows, clt_tensor *columns,
                                  clt_dims shape)
{
    return ENTER(s, data, rows, columns)
               ? clt__leave_with_matrix(s, from_coordinates(s, data, rows, columns, shape))
               : NULL;
}

static clt_csr *from_dense(clt_scope *s, clt_tensor *x)
{
    clt_dims shape = clt_shape_of(x);
    clt_tensor *places = clt__check_sparse_shape(s, shape) ? clt_flatnonzero(s, x) : NULL;
    if (!places || !clt__check_entry_count(s, places->size))
        return NULL;
    return from_ascending_places(s, clt_take(s, x, places, CLT_NONE), places, shape);
}

clt_csr *clt_csr_from_dense(clt_scope *s, clt_tensor *x)
{
    return ENTER(s, x) ? clt__leave_with_matrix(s, from_dense(s, x)) : NULL;
}
