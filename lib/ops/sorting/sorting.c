/* Sort, argsort and top_k. Each moves its axis to the end, where the routine sorts. */
#include "ops/sorting/sorting.h"

#include <inttypes.h>

#include "base/numbers.h"
#include "ops/axes.h"
#include "ops/promote.h"
#include "scope/rule.h"

/* top_k looks at the best element of each block first if blocks can be this long, and rows this long. */
#define SHORTEST_BLOCK 4
#define SHORTEST_BLOCKED_ROW 128

static bool fits_a_sort(clt_scope *s, int64_t length)
{
    if (length <= LONGEST_SORT)
        return true;
    clt__fail(s, CLT_UNSUPPORTED_ERROR, "cannot sort %" PRId64 " elements along one axis; the limit is %d",
              length, LONGEST_SORT);
    return false;
}

clt_tensor *clt__sort_rows(clt_scope *s, clt_tensor *x, struct sort sort)
{
    if (!x || !fits_a_sort(s, clt_length_of(x, -1)))
        return NULL;
    clt_dtype dtype = sort.indexed ? CLT_I64 : x->dtype;
    if (x->size == 0)
        return clt_zeros(s, dtype, clt_shape_of(x));
    return clt__routine(s, &clt__sort_routine, dtype, clt_shape_of(x), 1, &x, &sort, sizeof sort);
}

/* The indices are a permutation, so its inverse brings the seed back. */
static void pull_back_sort(clt_scope *s, const struct pullback *p)
{
    struct sort sort = {.bits = (int)larger(1, log2_up(clt_length_of(p->saved[0], -1))), .indexed = true};
    p->gradients[0] = clt_take_along_axis(s, p->seeds[0], clt__sort_rows(s, p->saved[0], sort), -1);
}

static const struct rule sort_rule = {.pull_back = pull_back_sort};

/* Sets the elements and their indices. */
static void sort_rows_twofold(clt_scope *s, clt_tensor *rows, bool descending, clt_tensor **results)
{
    if (!rows || !fits_a_sort(s, clt_length_of(rows, -1)))
        return;
    struct sort sort = {8 * clt__dtypes[rows->dtype].size, descending, true};
    struct output outputs[] = {{CLT_I64, clt_shape_of(rows)}, {rows->dtype, clt_shape_of(rows)}};
    clt_tensor *sorted[2];
    bool taped = clt__begin_rule(s, 1, &rows);
    clt__routine_results(
        s, &(struct routine_use){&clt__sort_routine, 1, &rows, 2, outputs, &sort, sizeof sort}, sorted);
    if (taped)
        clt__end_rule(s,
                      &(struct rule_use){&sort_rule, {1, &rows}, {1, &sorted[1]}, .saved = {1, &sorted[0]}});
    results[0] = sorted[1];
    results[1] = sorted[0];
}

static clt_tensor *sort_rows(clt_scope *s, clt_tensor *rows, bool descending, bool indexed)
{
    if (!indexed && clt__is_taped(s, 1, &rows)) {
        clt_tensor *results[2] = {NULL, NULL};
        sort_rows_twofold(s, rows, descending, results);
        return results[0];
    }
    int bits = 8 * (int)clt_dtype_size(clt_dtype_of(rows));
    return clt__sort_rows(s, rows, (struct sort){bits, descending, indexed});
}

/* A view of `x` with `axis` last, once both have been checked. */
static clt_tensor *as_rows(clt_scope *s, clt_tensor *x, int64_t axis)
{
    if (!clt__require_kind(s, x->dtype, KIND_ORDERED) ||
        clt__checked_axis(s, axis, x->rank > 0 ? x->rank : 1) < 0)
        return NULL;
    x = clt__convert(s, x, x->dtype);
    return clt_rank_of(x) > 0 ? clt_swapaxes(s, x, (int)axis, -1) : clt_ravel(s, x);
}

/* Undoes as_rows, with a row-major result. */
static clt_tensor *from_rows(clt_scope *s, clt_tensor *rows, const clt_tensor *x, int axis)
{
    if (x->rank == 0)
        return clt_size_of(rows) == 1 ? clt_reshape(s, rows, CLT_NO_DIMS) : rows;
    return axis == -1 || axis == x->rank - 1 ? rows : clt_copy(s, clt_swapaxes(s, rows, axis, -1));
}

static clt_tensor *sort(clt_scope *s, clt_tensor *x, int64_t axis, bool descending, bool indexed)
{
    if (axis == CLT_NONE)
        axis = clt__axis_or_flat(s, &x, axis);
    clt_tensor *rows = x ? as_rows(s, x, axis) : NULL;
    return rows ? from_rows(s, sort_rows(s, rows, descending, indexed), x, (int)axis) : NULL;
}

clt_tensor *clt_sort(clt_scope *s, clt_tensor *x, int64_t axis, bool descending)
{
    return OPERATION(s, sort(s, x, axis, descending, false), x);
}

clt_tensor *clt_argsort(clt_scope *s, clt_tensor *x, int64_t axis, bool descending)
{
    return OPERATION(s, sort(s, x, axis, descending, true), x);
}

static void sort_with_indices(clt_scope *s, clt_tensor *x, int64_t axis, bool descending,
                              clt_tensor **results)
{
    if (axis == CLT_NONE)
        axis = clt__axis_or_flat(s, &x, axis);
    sort_rows_twofold(s, x ? as_rows(s, x, axis) : NULL, descending, results);
    for (int i = 0; i < 2 && results[i]; i++)
        results[i] = from_rows(s, results[i], x, (int)axis);
}

clt_tensor *clt_sort_with_indices(clt_scope *s, clt_tensor *x, int64_t axis, bool descending,
                                  clt_tensor **indices)
{
    clt_tensor *results[2] = {NULL, NULL};
    if (ENTER(s, x)) {
        sort_with_indices(s, x, axis, descending, results);
        clt__leave_many(s, indices ? 2 : 1, results);
    }
    if (indices)
        *indices = results[1];
    return results[0];
}

static clt_tensor *first_indices(clt_scope *s, clt_tensor *rows, int64_t k, bool largest)
{
    return clt_slice(s, sort_rows(s, rows, largest, true), -1, 0, k, 1);
}

/* Ascending indices into each row of a matrix, among which are its top k.
 *
 * They are the k blocks with the best first elements, and what is left after the last whole block. An element
 * of any other block has at least those k before it. */
static clt_tensor *candidates(clt_scope *s, clt_tensor *matrix, int64_t k, int64_t block, bool largest)
{
    int64_t rows = clt_length_of(matrix, 0), length = clt_length_of(matrix, 1), count = length / block;
    clt_tensor *blocks =
        clt_reshape(s, clt_slice(s, matrix, 1, 0, count * block, 1), CLT_DIMS(rows, count, block));
    /* A sort puts NaN last, so it comes first in a block only if all are NaN. */
    clt_tensor *firsts = (largest ? clt_nanmax : clt_nanmin)(s, blocks, CLT_DIMS(-1), false);
    clt_tensor *chosen = first_indices(s, firsts, k, largest);
    chosen = clt__sort_rows(s, chosen, (struct sort){.bits = log2_up(count)});

    clt_tensor *starts = clt_multiply(s, clt_expand_dims(s, chosen, CLT_DIMS(2)), clt_int(s, block));
    clt_tensor *parts[] = {
        clt_reshape(s, clt_add(s, starts, clt__iota(s, CLT_DIMS(block))), CLT_DIMS(rows, k * block)),
        clt_broadcast_to(s, clt_arange_int(s, CLT_I64, count * block, length, 1),
                         CLT_DIMS(rows, length % block))};
    return length % block ? clt_concat(s, 2, parts, 1) : parts[0];
}

static clt_tensor *top_indices(clt_scope *s, clt_tensor *rows, int64_t k, bool largest)
{
    clt_dims shape = clt_shape_of(rows);
    int64_t length = shape.at[shape.count - 1];
    shape.at[shape.count - 1] = k;
    if (k == 0 || rows->size == 0)
        return clt_zeros(s, CLT_I64, shape);

    /* Both sorts then take about sqrt(k * length) elements. */
    int64_t block = (int64_t)1 << log2_up(length / k) / 2;
    if (block < SHORTEST_BLOCK || length < SHORTEST_BLOCKED_ROW)
        return clt_copy(s, first_indices(s, rows, k, largest));

    clt_tensor *matrix = clt_reshape(s, rows, CLT_DIMS(-1, length));
    clt_tensor *indices = candidates(s, matrix, k, block, largest);
    clt_tensor *top = first_indices(s, clt_take_along_axis(s, matrix, indices, 1), k, largest);
    return clt_reshape(s, clt_take_along_axis(s, indices, top, 1), shape);
}

/* Sets the values and their indices. */
static void top_k(clt_scope *s, clt_tensor *x, int64_t k, int axis, bool largest, clt_tensor **results)
{
    clt_tensor *rows = as_rows(s, x, axis);
    int64_t length = clt_length_of(rows, -1);
    if (!rows || !fits_a_sort(s, length))
        return;
    if (k < 0 || k > length) {
        clt__fail(s, CLT_VALUE_ERROR, "k is %" PRId64 ", but axis %d of shape %s has %" PRId64 " elements", k,
                  axis, SHAPE_TEXT(x), length);
        return;
    }
    clt_tensor *indices = top_indices(s, rows, k, largest);
    results[0] = from_rows(s, clt_take_along_axis(s, rows, indices, -1), x, axis);
    results[1] = from_rows(s, indices, x, axis);
}

clt_tensor *clt_top_k(clt_scope *s, clt_tensor *x, int64_t k, int axis, bool largest, clt_tensor **indices)
{
    clt_tensor *results[2] = {NULL, NULL};
    if (ENTER(s, x)) {
        top_k(s, x, k, axis, largest, results);
        clt__leave_many(s, indices ? 2 : 1, results);
    }
    if (indices)
        *indices = results[1];
    return results[0];
}
