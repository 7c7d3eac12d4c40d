/* Looking values up in a tensor. */
#include <math.h>

#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/exact.h"
#include "ops/promote.h"
#include "routines/search.h"

/* Comparing with each element of a set this small costs less than sorting it, and fuses. */
#define SMALL_SET 32

static clt_tensor *search_as(clt_scope *s, clt_tensor *sorted, clt_tensor *values, clt_side side,
                             clt_dtype dtype)
{
    if (clt_error(s) != CLT_OK)
        return NULL;
    clt_tensor *operands[] = {clt__convert(s, sorted, dtype), clt__convert(s, values, dtype)};
    return clt__routine(s, &clt__search_routine, CLT_I64, clt_shape_of(values), 2, operands, &side,
                        sizeof side);
}

/* Where no type holds both, each value gives way to a key of the vector's type that has the same elements
 * before it: the next one up for the left side, and the next one down for the right. */
static clt_tensor *search_by_keys(clt_scope *s, clt_tensor *sorted, clt_tensor *values, clt_side side)
{
    clt_dtype dtype = sorted->dtype == CLT_BOOL ? CLT_U8 : clt__dtypes[sorted->dtype].computed;
    int direction = side == CLT_SIDE_LEFT ? 1 : -1;
    binary_function *falls_short = side == CLT_SIDE_LEFT ? clt_less : clt_greater;
    if (has_kind(dtype, KIND_FLOAT)) {
        clt_tensor *near = clt__convert(s, values, dtype);
        clt_tensor *next = clt_nextafter(s, near, clt_float(s, direction > 0 ? INFINITY : -INFINITY));
        return search_as(s, sorted, clt_where(s, falls_short(s, near, values), next, near), side, dtype);
    }

    /* A float saturates as it is converted. */
    clt_integer_info range = clt_iinfo(dtype);
    bool floats = has_kind(values->dtype, KIND_FLOAT);
    clt_tensor *near = clt__convert(
        s, floats ? values : clt_clip(s, values, clt_int(s, range.min), clt_uint(s, range.max)), dtype);
    clt_tensor *keys = (direction > 0 ? clt_add : clt_subtract)(s, near, falls_short(s, near, values));
    /* A key that has wrapped around still falls short. Its value lies beyond all elements, as NaN does. */
    clt_tensor *positions =
        clt_where(s, falls_short(s, keys, values), clt_int(s, direction > 0 ? sorted->size : 0),
                  search_as(s, sorted, keys, side, dtype));
    return floats ? clt_where(s, clt_isnan(s, values), clt_int(s, sorted->size), positions) : positions;
}

static clt_tensor *searchsorted(clt_scope *s, clt_tensor *sorted, clt_tensor *values, clt_side side,
                                clt_tensor *sorter)
{
    if (!clt__require_kind(s, sorted->dtype, KIND_ORDERED) ||
        !clt__require_kind(s, values->dtype, KIND_ORDERED))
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
        sorted = clt_take(s, sorted, sorter, 0);
    values = clt__firm_integer(s, values);
    if (sorted && values && values->weak && has_kind(sorted->dtype, KIND_FLOAT))
        values = clt__convert(s, values, sorted->dtype);
    if (!sorted || !values)
        return NULL;
    clt_dtype exact = values->weak ? CLT_AUTO : clt__exact_type(sorted->dtype, values->dtype);
    return exact == CLT_AUTO ? search_by_keys(s, sorted, values, side)
                             : search_as(s, sorted, values, side, exact);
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
    x = clt__firm_integer(s, x);
    set = clt__firm_integer(s, set);
    if (!x || !set)
        return NULL;
    if (set->rank == 0)
        return clt_equal(s, x, set);
    if (x->rank == 0)
        return clt_any(s, clt_equal(s, x, set), CLT_ALL_AXES, false);
    if (set->size == 0)
        return clt_zeros(s, CLT_BOOL, clt_shape_of(x));
    bool small = set->size <= SMALL_SET && x->rank < CLT_MAX_RANK;
    bool has_parts = has_kind(x->dtype, KIND_COMPLEX) || has_kind(set->dtype, KIND_COMPLEX);
    set = clt_ravel(s, set);
    if (small)
        return clt_any(s, clt_equal(s, clt_expand_dims(s, x, CLT_DIMS(-1)), set), CLT_DIMS(-1), false);
    clt_tensor *possible = has_parts ? rank_parts(s, &x, &set) : NULL;
    clt_tensor *positions, *found = look_up(s, clt_sort(s, set, 0, false), x, &positions);
    return possible ? clt_logical_and(s, possible, found) : found;
}

clt_tensor *clt_isin(clt_scope *s, clt_tensor *x, clt_tensor *set, bool invert)
{
    return OPERATION(s, invert ? clt_logical_not(s, isin(s, x, set)) : isin(s, x, set), x, set);
}
