/* Products of a sparse matrix with a dense tensor, on either side, and the transpose that one side needs. */
#include "ops/promote.h"
#include "scope/irregular.h"
#include "sparse/rules.h"

clt_tensor *clt__sparse_product(clt_scope *s, struct pattern *pattern, clt_tensor *data, clt_tensor *x)
{
    if (!data || !x)
        return NULL;
    clt_dims shape = clt_shape_of(x);
    shape.at[0] = pattern->rows;
    if (pattern->entries == 0)
        return clt_zeros(s, data->dtype, shape);
    clt_dtype carrier = sparse_carrier(data->dtype);
    clt_tensor *inputs[] = {[SPARSE_TILES] = pattern->tiles,
                            [SPARSE_INDPTR] = pattern->indptr,
                            [SPARSE_INDICES] = pattern->indices,
                            [SPARSE_DATA] = clt__convert(s, data, carrier),
                            [SPARSE_DENSE] = clt__convert(s, x, carrier)};
    clt_tensor *operands[] = {inputs[SPARSE_DATA], inputs[SPARSE_DENSE]};
    bool taped = clt__begin_rule(s, 2, operands);
    clt_tensor *sums = clt__routine(s, &clt__sparse_product_routine, carrier, shape, SPARSE_INPUT_COUNT,
                                    inputs, &pattern->counts, sizeof pattern->counts);
    if (taped) {
        clt_tensor *saved[] = {clt_is_watched(x) ? operands[0] : NULL,
                               clt_is_watched(data) ? operands[1] : NULL};
        clt__end_rule(s, &(struct rule_use){&clt__sparse_product_rule,
                                            {2, operands},
                                            {1, &sums},
                                            {2, saved},
                                            &pattern,
                                            sizeof(struct pattern *)});
    }
    return clt__convert(s, sums, data->dtype);
}

static clt_tensor *promoted_product(clt_scope *s, struct pattern *pattern, clt_tensor *data, clt_tensor *x)
{
    clt_dtype dtype = clt__common_type(s, 2, (clt_tensor *[]){data, x});
    if (dtype == CLT_AUTO)
        return NULL;
    return clt__sparse_product(s, pattern, clt__convert(s, data, dtype), clt__convert(s, x, dtype));
}

static bool check_dense(clt_scope *s, const clt_csr *a, const clt_tensor *x, bool on_left)
{
    if (x->rank != 1 && x->rank != 2)
        return clt__fail(s, CLT_SHAPE_ERROR, "a sparse matrix takes a vector or a matrix, not shape %s",
                         SHAPE_TEXT(x));
    if (on_left ? clt_length_of(x, -1) == a->pattern->rows : clt_length_of(x, 0) == a->pattern->columns)
        return true;
    clt_dims shapes[] = {clt_csr_shape_of(a), clt_shape_of(x)};
    return clt__fail(s, CLT_SHAPE_ERROR, "shapes %s and %s differ in their inner length",
                     clt__shape_text(shapes[on_left]).text, clt__shape_text(shapes[!on_left]).text);
}

clt_tensor *clt_csr_matmul(clt_scope *s, const clt_csr *a, clt_tensor *x)
{
    if (!ENTER_WITH_BOTH(s, a, x))
        return NULL;
    return clt__leave(s, check_dense(s, a, x, false) ? promoted_product(s, a->pattern, a->data, x) : NULL);
}

static clt_tensor *left_product(clt_scope *s, clt_tensor *x, const clt_csr *a)
{
    struct pattern *transpose = check_dense(s, a, x, true) ? clt__transposed_pattern(s, a->pattern) : NULL;
    if (!transpose)
        return NULL;
    clt_tensor *data = clt__permute_once(s, a->data, transpose->order);
    if (x->rank == 1)
        return promoted_product(s, transpose, data, x);
    return clt_matrix_transpose(s, promoted_product(s, transpose, data, clt_matrix_transpose(s, x)));
}

clt_tensor *clt_matmul_csr(clt_scope *s, clt_tensor *x, const clt_csr *a)
{
    return ENTER_WITH_BOTH(s, a, x) ? clt__leave(s, left_product(s, x, a)) : NULL;
}

static clt_csr *transpose(clt_scope *s, const clt_csr *a)
{
    struct pattern *pattern = clt__transposed_pattern(s, a->pattern);
    return pattern ? clt__new_matrix(s, pattern, clt__permute(s, a->data, pattern->order)) : NULL;
}

clt_csr *clt_csr_transpose(clt_scope *s, const clt_csr *a)
{
    return ENTER_WITH_MATRIX(s, a) ? clt__leave_with_matrix(s, transpose(s, a)) : NULL;
}
