/* Looking values up in a tensor. */
#include "ops/axes.h"
#include "ops/promote.h"
#include "routines/search.h"

/* Comparing with each element of a set this small costs less than sorting it, and fuses. */
#define SMALL_SET 32

static clt_tensor *searchsorted(clt_scope *s, clt_tensor *sorted, clt_tensor *values, clt_side side,
                                clt_tensor *sorter)
{
    clt_tensor *operands[] = {sorted, values};
    clt_dtype dtype = clt__common_type(s, 2, operands);
    if (dtype == CLT_AUTO || !clt__require_kind(s, dtype, KIND_ORDERED))
        return NULL;
    if (side != CLT_SIDE_LEFT && side != CLT_SIDE_RIGHT)
        return clt__fail(s, CLT_VALUE_ERROR, "%d is no side", (int)side);
    if (sorted->rank != 1)
        return clt__fail(s, CLT_SHAPE_ERROR, "can search a vector, not shape %s", SHAPE_TEXT(sorted));
    if (sorter && (sorter->rank != 1 || sorter->size != sorted->size))
        return clt__fail(s, CLT_SHAPE_ERROR, "a sorter of shape %s does not fit shape %s", SHAPE_TEXT(sorter),
                         SHAPE_TEXT(sorted));
    if (sorted->size == 0 || values->size == 0)
        return clt_zeros(s, CLT_I64, clt_shape_of(values));
    if (sorter)
        operands[0] = clt_take(s, sorted, sorter, 0);
    for (int i = 0; i < 2; i++)
        operands[i] = clt__convert(s, clt__convert(s, operands[i], dtype), clt__dtypes[dtype].computed);
    return clt__routine(s, &clt__search_routine, CLT_I64, clt_shape_of(values), 2, operands, &side,
                        sizeof side);
}

clt_tensor *clt_searchsorted(clt_scope *s, clt_tensor *sorted, clt_tensor *values, clt_side side,
                             clt_tensor *sorter)
{
    return OPERATION(s, searchsorted(s, sorted, values, side, sorter), sorted, values,
                     sorter ? sorter : sorted);
}

/* Whether the vector `sorted` holds each of the `values`, and the first of the `positions` where it may. */
static clt_tensor *look_up(clt_scope *s, clt_tensor *sorted, clt_tensor *values, clt_tensor **positions)
{
    *positions = clt_minimum(s, clt_searchsorted(s, sorted, values, CLT_SIDE_LEFT, NULL),
                             clt_int(s, clt_size_of(sorted) - 1));
    return clt_equal(s, clt_take(s, sorted, *positions, 0), values);
}

/* Complex numbers have no order. Replaces each by an integer made of its parts' ranks among the set's, and
 * returns whether both parts are there. */
static clt_tensor *rank_parts(clt_scope *s, clt_tensor **x, clt_tensor **set)
{
    clt_tensor *found = clt_bool(s, true), *keys = clt_int(s, 0), *set_keys = keys;
    clt_tensor *base = clt_int(s, clt_size_of(*set));
    for (int imaginary = 0; imaginary < 2; imaginary++) {
        clt_tensor *parts = imaginary ? clt_imag(s, *set) : clt_real(s, *set);
        clt_tensor *sorted = clt_sort(s, parts, 0, false), *ranks;
        found = clt_logical_and(s, found,
                                look_up(s, sorted, imaginary ? clt_imag(s, *x) : clt_real(s, *x), &ranks));
        keys = clt_add(s, clt_multiply(s, keys, base), ranks);
        set_keys = clt_add(s, clt_multiply(s, set_keys, base),
                           clt_searchsorted(s, sorted, parts, CLT_SIDE_LEFT, NULL));
    }
    *x = keys;
    *set = set_keys;
    return found;
}

static clt_tensor *isin(clt_scope *s, clt_tensor *x, clt_tensor *set)
{
    clt_dtype dtype = clt__common_type(s, 2, (clt_tensor *[]){x, set});
    if (dtype == CLT_AUTO)
        return NULL;
    bool small = set->size == 0 || (set->size <= SMALL_SET && x->rank < CLT_MAX_RANK);
    x = clt__convert(s, x, dtype);
    set = clt_ravel(s, clt__convert(s, set, dtype));
    if (small)
        return clt_any(s, clt_equal(s, clt_expand_dims(s, x, CLT_DIMS(-1)), set), CLT_DIMS(-1), false);
    clt_tensor *possible = has_kind(dtype, KIND_COMPLEX) ? rank_parts(s, &x, &set) : NULL;
    clt_tensor *positions, *found = look_up(s, clt_sort(s, set, 0, false), x, &positions);
    return possible ? clt_logical_and(s, possible, found) : found;
}

clt_tensor *clt_isin(clt_scope *s, clt_tensor *x, clt_tensor *set, bool invert)
{
    return OPERATION(s, invert ? clt_logical_not(s, isin(s, x, set)) : isin(s, x, set), x, set);
}
