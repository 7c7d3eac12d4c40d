/* Scatters with duplicates. There are two ways to bring together the slices that have one key.
 *
 * A *table* has an entry for each place that could be named, and the slices go to their entries in any order.
 * That is the faster way, unless the places far outnumber the slices. Then a stable sort of the keys forms
 * *runs* of equal ones. Sums of rows always take that way, since a row pays for its key many times over.
 *
 * If the host has the keys and they are few, it sorts them itself. */
#include "ops/indexing/scatter.h"

#include "base/numbers.h"
#include "ops/indexing/scatter_keys.h"
#include "scope/rule.h"

/* Sorting a key, and finding its run, takes as long as streaming this many bytes. */
#define SORT_BYTES 320

/* What computing a new target moves for each place, besides its entry in a table. */
#define RENEWAL_BYTES 16

bool clt__suits_table(clt_scope *s, int64_t keys, int64_t places, int entry_bytes)
{
    const struct target *target = clt__target(s);
    if (keys > INT32_MAX || places > INT32_MAX)
        return false;
    int64_t bytes = places * entry_bytes;
    return 2 * bytes + places * RENEWAL_BYTES <= keys * SORT_BYTES &&
           bytes <= target->device.largest_buffer / 2 && (uint64_t)bytes <= target->memory_limit / 4;
}

bool clt__sums_suit_table(clt_scope *s, const struct slices *slices, clt_dtype dtype)
{
    return !has_rows(slices) && !has_kind(dtype, KIND_COMPLEX) &&
           clt__suits_table(s, slices->count * slices->width, slices->span,
                            clt__keyed_sum_bytes(table_type(dtype)));
}

/* The wait comes after the sort, whose launches then overlap with the work that is still on the queue. */
struct listing clt__list_slices(clt_scope *s, const struct slices *slices, bool waits)
{
    struct listing listing = clt__list_on_host(s, slices);
    if (listing.keys)
        return listing;
    listing.keys = clt__slice_keys(s, slices);
    clt_tensor *numbers = with_keys(s, listing.keys, clt__sort_keys(s, slices, listing.keys), waits);
    listing.order = checked(s, clt__slice_order(s, slices, numbers), waits);
    return listing;
}

void clt__list_elements(clt_scope *s, struct slices *slices, clt_tensor *values, bool waits,
                        clt_tensor **inputs)
{
    clt__cut_slices(slices, false);
    inputs[0] = checked(s, clt__narrow_keys(s, clt__slice_keys(s, slices)), waits);
    inputs[1] = clt_ravel(s, values);
}

int64_t clt__table_parts(clt_scope *s, const struct slices *slices, clt_dtype dtype)
{
    return clt__scatter_parts(clt__target(s), table_type(dtype), slices->count * slices->width, slices->span);
}

clt_tensor *clt__sums_in_table(clt_scope *s, struct slices *slices, clt_tensor *values, bool waits)
{
    clt_dtype dtype = table_type(values->dtype);
    int64_t parts = clt__table_parts(s, slices, values->dtype);
    clt_tensor *inputs[2];
    clt__list_elements(s, slices, clt__convert(s, values, dtype), waits, inputs);
    clt_tensor *sums =
        clt__routine(s, &clt__keyed_sums_routine, dtype, CLT_DIMS(parts, slices->span), 2, inputs, NULL, 0);
    sums = parts == 1 ? clt_ravel(s, sums) : clt__reduce(s, OP_SUM, sums, 1, false);
    return clt__convert(s, sums, clt__dtypes[values->dtype].computed);
}

static clt_tensor *sums_of_runs(clt_scope *s, struct slices *slices, clt_tensor *values)
{
    if (!slices->contiguous)
        clt__cut_slices(slices, false);
    struct listing listing = clt__list_slices(s, slices, false);
    clt_tensor *inputs[] = {listing.keys, listing.order, as_rows(s, slices, values)};
    struct run_sums parameters = {.places_by_row = true};
    return clt__routine(s, &clt__run_sums_routine, values->dtype, CLT_DIMS(slices->span), 3, inputs,
                        &parameters, sizeof parameters);
}

static clt_tensor *sums_of(clt_scope *s, struct slices *slices, clt_tensor *values)
{
    if (clt__sums_suit_table(s, slices, values->dtype))
        return clt__convert(s, clt__sums_in_table(s, slices, values, false), values->dtype);
    return sums_of_runs(s, slices, values);
}

static void pull_back_sums(clt_scope *s, const struct pullback *p)
{
    p->gradients[0] = clt__gather(s, clt_copy(s, p->seeds[0]), p->parameters, p->saved[0]);
}

static const struct rule sums_rule = {.pull_back = pull_back_sums};

clt_tensor *clt__scatter_sums(clt_scope *s, int64_t size, const struct view *view, clt_tensor *offsets,
                              clt_tensor *value, enum overlap overlap)
{
    clt_dims shape = clt__view_shape(view);
    struct slices slices = {.view = view, .offsets = clt__broadcast(s, offsets, shape), .span = size};
    clt_tensor *values = clt__broadcast(s, value, shape);
    if (!slices.offsets || !values)
        return NULL;
    if (values->size == 0 || size == 0)
        return clt_zeros(s, values->dtype, CLT_DIMS(size));
    clt__cut_slices(&slices, overlap == SLICES_APART);
    bool taped = clt__begin_rule(s, 1, &values);
    clt_tensor *sums = sums_of(s, &slices, values);
    if (taped)
        clt__end_rule(
            s, &(struct rule_use){&sums_rule, {1, &values}, {1, &sums}, {1, &offsets}, view, sizeof *view});
    return sums;
}
