/* Making, transposing and releasing patterns. */
#include "sparse/pattern.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "ops/sorting/sorting.h"
#include "sparse/checks.h"

static clt_tensor *list_tiles(clt_scope *s, const int32_t *indptr, int64_t rows, struct tile_counts *counts)
{
    *counts = clt__cut_into_tiles(indptr, rows, NULL, NULL);
    struct sparse_tile *list;
    clt_dims shape = CLT_DIMS((int64_t)counts->tiles + counts->pieces, sizeof *list / sizeof(int32_t));
    clt_tensor *tiles = clt__host_tensor(s, CLT_I32, shape, (void **)&list);
    if (tiles && rows)
        clt__cut_into_tiles(indptr, rows, list, list + counts->tiles);
    return tiles;
}

struct pattern *clt__new_pattern(clt_scope *s, clt_tensor *indices, clt_tensor *indptr, clt_dims shape)
{
    indices = clt_astype(s, indices, CLT_I32);
    const int32_t *starts;
    struct tile_counts counts;
    indptr = indices ? clt__checked_indptr(s, indptr, indices->size, &starts) : NULL;
    clt_tensor *tiles = indptr ? list_tiles(s, starts, shape.at[0], &counts) : NULL;
    if (!tiles || clt_eval(s, indices) != CLT_OK)
        return NULL;
    struct pattern *pattern = malloc(sizeof *pattern);
    if (!pattern)
        return clt__fail_to_allocate(s);
    *pattern = (struct pattern){.references = 1,
                                .rows = shape.at[0],
                                .columns = shape.at[1],
                                .entries = indices->size,
                                .indptr = clt_retain(indptr),
                                .indices = clt_retain(indices),
                                .tiles = clt_retain(tiles),
                                .counts = counts};
    return pattern;
}

void clt__release_pattern(struct pattern *pattern)
{
    while (pattern && --pattern->references == 0) {
        struct pattern *transpose = pattern->transpose;
        clt_release(pattern->indptr);
        clt_release(pattern->indices);
        clt_release(pattern->tiles);
        clt_release(pattern->order);
        free(pattern);
        pattern = transpose;
    }
}

bool clt__use_pattern(clt_scope *s, const struct pattern *pattern)
{
    return clt__check_operands(s, 3, (clt_tensor *[]){pattern->indptr, pattern->indices, pattern->tiles});
}

clt_tensor *clt__rows_of_entries(clt_scope *s, const struct pattern *pattern)
{
    return clt_searchsorted(s, clt_slice(s, pattern->indptr, 0, 1, CLT_NONE, 1),
                            clt_arange_int(s, CLT_I32, 0, pattern->entries, 1), CLT_SIDE_RIGHT, NULL);
}

clt_tensor *clt__order_of_keys(clt_scope *s, clt_tensor *keys, int64_t limit)
{
    return clt__sort_rows(s, keys, (struct sort){.bits = (int)larger(log2_up(limit), 1), .indexed = true});
}

clt_tensor *clt__indptr_of_keys(clt_scope *s, clt_tensor *keys, int64_t rows, int64_t span)
{
    clt_tensor *numbers = clt_arange_int(s, keys ? keys->dtype : CLT_AUTO, 0, rows + 1, 1);
    return clt_searchsorted(s, keys, clt_multiply(s, numbers, clt_int(s, span)), CLT_SIDE_LEFT, NULL);
}

static struct pattern *transpose(clt_scope *s, const struct pattern *pattern)
{
    clt_tensor *order = clt__order_of_keys(s, pattern->indices, pattern->columns);
    clt_tensor *indptr = clt__indptr_of_keys(s, clt_take(s, pattern->indices, order, 0), pattern->columns, 1);
    clt_tensor *indices = clt_take(s, clt__rows_of_entries(s, pattern), order, 0);
    if (clt_eval(s, order = clt_astype(s, order, CLT_I32)) != CLT_OK)
        return NULL;
    struct pattern *result = clt__new_pattern(s, indices, indptr, CLT_DIMS(pattern->columns, pattern->rows));
    if (result)
        result->order = clt_retain(order);
    return result;
}

/* On a branch, the work is no part of a capture. Nor need it be, since no replay can change a pattern. */
static struct pattern *transpose_aside(clt_scope *s, const struct pattern *pattern)
{
    clt_scope *aside = clt_branch(s);
    struct pattern *result = NULL;
    if (clt__enter(aside, NULL, 0, NULL)) {
        result = transpose(aside, pattern);
        clt__leave_many(aside, 0, NULL);
    }
    if (!result)
        clt__fail(s, clt_error(aside), "%s", clt_error_message(aside));
    clt_close(aside);
    return result;
}

struct pattern *clt__transposed_pattern(clt_scope *s, struct pattern *pattern)
{
    if (!pattern->transpose && clt_error(s) == CLT_OK) {
        struct pattern *made = transpose_aside(s, pattern), *none = NULL;
        /* Another thread may have been first. */
        if (!atomic_compare_exchange_strong(&pattern->transpose, &none, made))
            clt__release_pattern(made);
    }
    struct pattern *result = pattern->transpose;
    return result && clt__use_pattern(s, result) && clt__check_operands(s, 1, &result->order) ? result : NULL;
}
