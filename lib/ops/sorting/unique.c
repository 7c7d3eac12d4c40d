/* The distinct elements of a tensor: sort it, and select each element that differs from the one before. */
#include "scope/record.h"

enum result {
    VALUES,
    INDICES,
    INVERSE,
    COUNTS,
    RESULT_COUNT
};

/* Sets `*order` unless that is NULL. Complex numbers take two stable sorts, the second by what matters more.
 */
static clt_tensor *in_ascending_order(clt_scope *s, clt_tensor *vector, clt_tensor **order)
{
    if (!has_kind(vector->dtype, KIND_COMPLEX))
        return order ? clt_sort_with_indices(s, vector, 0, false, order) : clt_sort(s, vector, 0, false);
    clt_tensor *first = clt_argsort(s, clt_imag(s, vector), 0, false);
    clt_tensor *both =
        clt_take(s, first, clt_argsort(s, clt_take(s, clt_real(s, vector), first, 0), 0, false), 0);
    if (order)
        *order = both;
    return clt_take(s, vector, both, 0);
}

static clt_tensor *join(clt_scope *s, clt_tensor *first, clt_tensor *second)
{
    return clt_concat(s, 2, (clt_tensor *[]){first, second}, CLT_NONE);
}

/* Where each element of the unsorted vector is among the distinct ones. `order` names each position once. */
static clt_tensor *inverse_of(clt_scope *s, clt_tensor *order, clt_tensor *changes, int64_t size)
{
    clt_tensor *inverse = clt_zeros(s, CLT_I64, CLT_DIMS(size));
    struct view anywhere = {.rank = 1, .axes = {{size, 0}}};
    clt__scatter(s, inverse, &anywhere, order, clt_cumulative_sum(s, changes, 0, true));
    return inverse;
}

/* Sets the values, and the other `results` that are `wanted`. */
static void find_unique(clt_scope *s, clt_tensor *x, clt_tensor **const *wanted, clt_tensor **results)
{
    clt_tensor *vector = clt_ravel(s, clt__convert(s, x, x->dtype));
    if (!vector)
        return;
    if (x->size == 0) {
        for (int i = 0; i < RESULT_COUNT; i++)
            if (i == VALUES || wanted[i])
                results[i] = clt_zeros(s, i == VALUES ? x->dtype : CLT_I64,
                                       i == INVERSE ? clt_shape_of(x) : CLT_DIMS(0));
        return;
    }

    clt_tensor *order = NULL;
    clt_tensor *sorted = in_ascending_order(s, vector, wanted[INDICES] || wanted[INVERSE] ? &order : NULL);
    clt_eval(s, sorted);
    clt_tensor *changes =
        clt_not_equal(s, clt_slice(s, sorted, 0, 1, CLT_NONE, 1), clt_slice(s, sorted, 0, 0, -1, 1));
    clt_tensor *starts = clt_flatnonzero(s, join(s, clt_bool(s, true), changes));

    results[VALUES] = clt_take(s, sorted, starts, 0);
    if (wanted[INDICES])
        results[INDICES] = clt_take(s, order, starts, 0);
    if (wanted[INVERSE])
        results[INVERSE] = clt_reshape(s, inverse_of(s, order, changes, x->size), clt_shape_of(x));
    if (wanted[COUNTS])
        results[COUNTS] = clt_diff(s, starts, 0, 1, NULL, clt_int(s, x->size));
}

static clt_tensor *unique(clt_scope *s, const char *name, clt_tensor *x, clt_tensor **indices,
                          clt_tensor **inverse, clt_tensor **counts)
{
    clt_tensor **wanted[RESULT_COUNT] = {NULL, indices, inverse, counts}, *results[RESULT_COUNT] = {NULL};
    if (clt__enter(s, name, 1, &x)) {
        find_unique(s, x, wanted, results);
        clt__leave_many(s, RESULT_COUNT, results);
    }
    for (int i = 0; i < RESULT_COUNT; i++)
        if (wanted[i])
            *wanted[i] = results[i];
    return results[VALUES];
}

clt_tensor *clt_unique_all(clt_scope *s, clt_tensor *x, clt_tensor **indices, clt_tensor **inverse_indices,
                           clt_tensor **counts)
{
    return unique(s, __func__, x, indices, inverse_indices, counts);
}

clt_tensor *clt_unique_counts(clt_scope *s, clt_tensor *x, clt_tensor **counts)
{
    return unique(s, __func__, x, NULL, NULL, counts);
}

clt_tensor *clt_unique_inverse(clt_scope *s, clt_tensor *x, clt_tensor **inverse_indices)
{
    return unique(s, __func__, x, NULL, inverse_indices, NULL);
}

clt_tensor *clt_unique_values(clt_scope *s, clt_tensor *x)
{
    return unique(s, __func__, x, NULL, NULL, NULL);
}
