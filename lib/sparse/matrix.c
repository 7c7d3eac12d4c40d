/* The handle of a sparse matrix, and its parts. */
#include "sparse/matrix.h"

#include <stdlib.h>

#include "scope/scope.h"
#include "sparse/checks.h"

static bool check_matrix(clt_scope *s, const clt_csr *a)
{
    if (!a || a->data->context != context_of(s))
        return clt__fail(s, CLT_VALUE_ERROR, "the matrix %s", a ? "belongs to another context" : "is NULL");
    return clt__check_operands(s, 1, &a->data) && clt__use_pattern(s, a->pattern);
}

bool clt__enter_with_matrix(clt_scope *s, const char *name, const clt_csr *a, int count, clt_tensor *x)
{
    if (!clt__enter(s, name, count, &x))
        return false;
    if (check_matrix(s, a))
        return true;
    clt__leave_many(s, 0, NULL);
    return false;
}

clt_csr *clt__leave_with_matrix(clt_scope *s, clt_csr *result)
{
    if (clt__leave_many(s, 0, NULL) == CLT_OK)
        return result;
    clt_csr_release(result);
    return NULL;
}

clt_csr *clt__new_matrix(clt_scope *s, struct pattern *pattern, clt_tensor *data)
{
    if (!pattern || !data)
        return NULL;
    clt_csr *a = malloc(sizeof *a);
    if (!a)
        return clt__fail_to_allocate(s);
    pattern->references++;
    *a = (clt_csr){pattern, clt_retain(data)};
    return a;
}

clt_csr *clt_csr_with_data(clt_scope *s, const clt_csr *a, clt_tensor *data)
{
    if (!ENTER_WITH_BOTH(s, a, data))
        return NULL;
    clt__check_vector(s, data, "data", a->pattern->entries, "entry");
    return clt__leave_with_matrix(s, clt__new_matrix(s, a->pattern, clt_copy(s, data)));
}

void clt_csr_release(clt_csr *a)
{
    if (!a)
        return;
    clt__release_pattern(a->pattern);
    clt_release(a->data);
    free(a);
}

clt_dtype clt_csr_dtype_of(const clt_csr *a)
{
    return a ? a->data->dtype : CLT_AUTO;
}

clt_dims clt_csr_shape_of(const clt_csr *a)
{
    return a ? CLT_DIMS(a->pattern->rows, a->pattern->columns) : CLT_NO_DIMS;
}

int64_t clt_csr_nnz_of(const clt_csr *a)
{
    return a ? a->pattern->entries : 0;
}

clt_tensor *clt_csr_data(clt_scope *s, const clt_csr *a)
{
    return ENTER_WITH_MATRIX(s, a) ? clt__leave(s, clt_keep(s, a->data)) : NULL;
}

clt_tensor *clt_csr_indices(clt_scope *s, const clt_csr *a)
{
    return ENTER_WITH_MATRIX(s, a) ? clt__leave(s, clt_copy(s, a->pattern->indices)) : NULL;
}

clt_tensor *clt_csr_rows(clt_scope *s, const clt_csr *a)
{
    return ENTER_WITH_MATRIX(s, a)
               ? clt__leave(s, clt_astype(s, clt__rows_of_entries(s, a->pattern), CLT_I32))
               : NULL;
}

clt_tensor *clt_csr_indptr(clt_scope *s, const clt_csr *a)
{
    return ENTER_WITH_MATRIX(s, a) ? clt__leave(s, clt_copy(s, a->pattern->indptr)) : NULL;
}
