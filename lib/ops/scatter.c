/* Scatters with duplicates. There are two ways to bring together the slices that have one key.
 *
 * A *table* has an entry for each place that could be named, and the slices go to their entries in any order.
 * That is the faster way, unless the places far outnumber the slices. Then a stable sort of the keys forms
 * *runs* of equal ones. Sums of rows always take that way, since a row pays for its key many times over. */
#include "ops/scatter.h"

#include "base/numbers.h"
#include "ops/slices.h"
#include "routines/scatter.h"
#include "scope/irregular.h"

/* Sorting a key, and finding its run, takes as long as streaming this many bytes. */
#define SORT_BYTES 320

/* What computing a new target moves for each place, besides its entry in a table. */
#define RENEWAL_BYTES 16

/* From this width on, summing slices as rows beats giving each element a key. */
#define NARROWEST_ROW 8

/* Whether a table pays, whose entries each have that many bytes. They are cleared and read. */
static bool suits_table(clt_scope *s, int64_t keys, int64_t places, int entry_bytes)
{
    const struct target *target = clt__target(s);
    if (keys > INT32_MAX || places > INT32_MAX)
        return false;
    int64_t bytes = places * entry_bytes;
    return 2 * bytes + places * RENEWAL_BYTES <= keys * SORT_BYTES &&
           bytes <= target->device.largest_buffer / 2 && (uint64_t)bytes <= target->memory_limit / 4;
}

static bool has_rows(const struct slices *slices)
{
    return slices->contiguous && slices->width >= NARROWEST_ROW;
}

/* The type of the sums in a table. A bool's would wrap around to false. */
static clt_dtype table_type(clt_dtype dtype)
{
    return dtype == CLT_BOOL ? CLT_U32 : clt__dtypes[dtype].computed;
}

static bool sums_suit_table(clt_scope *s, const struct slices *slices, clt_dtype dtype)
{
    return !has_rows(slices) && !has_kind(dtype, KIND_COMPLEX) &&
           suits_table(s, slices->count * slices->width, slices->span,
                       clt__keyed_sum_bytes(table_type(dtype)));
}

/* The keys, once the check of their indices has passed if the caller `waits` for it. */
static clt_tensor *checked(clt_scope *s, clt_tensor *keys, bool waits)
{
    return !waits || clt__await_checks(s, keys) ? keys : NULL;
}

/* The same for two forms of the keys, which one kernel computes. Returns the second. */
static clt_tensor *both_checked(clt_scope *s, clt_tensor *keys, clt_tensor *numbers, bool waits)
{
    if (waits)
        clt_eval_many(s, 2, (clt_tensor *[]){keys, numbers});
    return checked(s, numbers, waits);
}

static clt_tensor *order_of(clt_scope *s, const struct slices *slices, clt_tensor *keys, bool waits)
{
    return clt__slice_order(s, slices, both_checked(s, keys, clt__sort_keys(s, slices, keys), waits));
}

static clt_tensor *sums_in_table(clt_scope *s, struct slices *slices, clt_tensor *values, bool waits)
{
    clt__cut_slices(slices, false);
    clt_dtype dtype = table_type(values->dtype);
    clt_tensor *inputs[] = {checked(s, clt__narrow_keys(s, clt__slice_keys(s, slices)), waits),
                            clt__convert(s, clt_ravel(s, values), dtype)};
    int64_t parts = clt__scatter_parts(clt__target(s), dtype, slices->count, slices->span);
    clt_tensor *sums =
        clt__routine(s, &clt__keyed_sums_routine, dtype, CLT_DIMS(parts, slices->span), 2, inputs, NULL, 0);
    return parts == 1 ? clt_ravel(s, sums) : clt__reduce(s, OP_SUM, sums, 1, false);
}

static clt_tensor *as_rows(clt_scope *s, const struct slices *slices, clt_tensor *values)
{
    return clt__slice_values(s, slices, values, CLT_DIMS(slices->count, slices->width));
}

/* The span's `base`, or zeros if that is NULL, plus the sums. All but `values` have the type that those are
 * computed in. */
static clt_tensor *sums_of_runs(clt_scope *s, struct slices *slices, clt_tensor *values, clt_tensor *base,
                                bool waits)
{
    if (!slices->contiguous)
        clt__cut_slices(slices, false);
    clt_tensor *keys = clt__slice_keys(s, slices);
    clt_tensor *inputs[] = {keys, order_of(s, slices, keys, waits), as_rows(s, slices, values), base};
    struct run_sums parameters = {.places_by_row = true};
    return clt__routine(s, &clt__run_sums_routine, clt__dtypes[values->dtype].computed,
                        CLT_DIMS(slices->span), base ? 4 : 3, inputs, &parameters, sizeof parameters);
}

/* vector[positions], where none needs a check. A negative one gives 0. */
static clt_tensor *pick(clt_scope *s, clt_tensor *vector, clt_tensor *positions)
{
    struct view anywhere = {.rank = 1, .axes = {{clt_size_of(positions), 0}}};
    return clt__gather(s, vector, &anywhere, positions);
}

/* The sums for all of the span, in the type that `values` are computed in. */
static clt_tensor *sums_of_span(clt_scope *s, struct slices *slices, clt_tensor *values, bool waits)
{
    if (sums_suit_table(s, slices, values->dtype))
        return clt__convert(s, sums_in_table(s, slices, values, waits), clt__dtypes[values->dtype].computed);
    return sums_of_runs(s, slices, values, NULL, waits);
}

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
    return clt__convert(s, sums_of_span(s, &slices, values, false), values->dtype);
}

/* A write to `x`. */
struct write {
    clt_tensor *x, *values;
    struct slices slices;
};

/* False after a failure. Leaves the number of slices at 0 if there is nothing to write. */
static bool begin_write(clt_scope *s, struct write *write, clt_tensor *x, const struct view *view,
                        clt_tensor *offsets, clt_tensor *value)
{
    clt_dims shape = clt__view_shape(view);
    *write = (struct write){.x = x, .slices = {.view = view, .offsets = clt__broadcast(s, offsets, shape)}};
    write->values = clt__broadcast(s, value, shape);
    if (!x || !write->slices.offsets || !write->values)
        return false;
    if (write->values->size == 0 || x->size == 0)
        return true;
    struct view whole;
    struct span span;
    clt__view_of(x, &whole);
    clt__view_span(&whole, &span);
    write->slices.start = span.first;
    write->slices.span = span.last - span.first + 1;
    clt__cut_slices(&write->slices, true);
    return true;
}

static clt_tensor *span_of(clt_scope *s, const struct write *write)
{
    return clt__view(s, write->x, &(struct view){1, write->slices.start, {{write->slices.span, 1}}});
}

/* Gives `x` its elements from a new vector that stands for its span. */
static bool replace_span(clt_scope *s, const struct write *write, clt_tensor *vector)
{
    if (write->x->size == write->slices.span)
        return clt__move(s, span_of(s, write), vector);
    struct view own;
    clt__view_of(write->x, &own);
    own.offset -= write->slices.start;
    return clt__move(s, write->x, clt__view(s, vector, &own));
}

/* The slices in the order of their keys. */
struct runs {
    clt_tensor *order, *keys;
    clt_tensor *ends; /* whether a slice is the last of its run. No slice that reaches nothing is. */
};

static struct runs find_runs(clt_scope *s, const struct slices *slices)
{
    clt_tensor *keys = clt__slice_keys(s, slices);
    struct runs runs = {.order = order_of(s, slices, keys, true)};
    runs.keys = pick(s, keys, runs.order);
    clt_tensor *next = clt_add(s, clt__iota(s, CLT_DIMS(slices->count)), clt_int(s, 1));
    clt_tensor *is_final = clt_equal(s, next, clt_int(s, slices->count));
    clt_tensor *differs =
        clt_not_equal(s, runs.keys, pick(s, runs.keys, clt_where(s, is_final, clt_int(s, 0), next)));
    runs.ends = clt_logical_and(s, clt_logical_or(s, is_final, differs),
                                clt_greater_equal(s, runs.keys, clt_int(s, 0)));
    return runs;
}

/* Offsets for the slices' inner view: `wanted` for those that are `chosen`, and NOWHERE for the others. */
static clt_tensor *offsets_where(clt_scope *s, const struct slices *slices, clt_tensor *chosen,
                                 clt_tensor *wanted)
{
    return clt__per_slice(s, slices, clt_where(s, chosen, wanted, clt_int(s, NOWHERE)));
}

static bool put_elements(clt_scope *s, struct write *write)
{
    clt__cut_slices(&write->slices, false);
    clt_tensor *inputs[] = {checked(s, clt__narrow_keys(s, clt__slice_keys(s, &write->slices)), true),
                            clt_ravel(s, write->values), span_of(s, write)};
    return replace_span(s, write,
                        clt__routine(s, &clt__put_routine, write->x->dtype, CLT_DIMS(write->slices.span), 3,
                                     inputs, NULL, 0));
}

static bool put_rows(clt_scope *s, const struct write *write)
{
    const struct slices *slices = &write->slices;
    clt_tensor *keys = clt__slice_keys(s, slices);
    clt_tensor *numbers =
        both_checked(s, keys, clt__narrow_keys(s, clt__slice_numbers(s, slices, keys)), true);
    clt_tensor *last = clt__routine(s, &clt__last_key_routine, CLT_I32,
                                    CLT_DIMS(clt__slice_number_limit(slices)), 1, &numbers, NULL, 0);
    clt_tensor *claims = clt_add(s, clt__iota(s, CLT_DIMS(slices->count)), clt_int(s, 1));
    clt_tensor *wins = clt_equal(s, pick(s, last, clt__convert(s, numbers, CLT_I64)), claims);
    return clt__scatter(s, write->x, &slices->inner, offsets_where(s, slices, wins, keys),
                        clt__slice_values(s, slices, write->values, clt__view_shape(&slices->inner)));
}

static bool put_ends_of_runs(clt_scope *s, const struct write *write)
{
    const struct slices *slices = &write->slices;
    struct runs runs = find_runs(s, slices);
    clt_tensor *values = clt__slice_values(s, slices, write->values, clt__view_shape(&slices->inner));
    return clt__scatter(s, write->x, &slices->inner, offsets_where(s, slices, runs.ends, runs.keys),
                        clt_take(s, values, runs.order, 0));
}

static bool are_all_alike(const struct slices *slices, const clt_tensor *values)
{
    for (int i = 0; i < slices->outer_rank; i++) {
        struct axis axis = values->axes[slices->axes.at[i]];
        if (axis.size > 1 && axis.stride != 0)
            return false;
    }
    return true;
}

bool clt__scatter_last(clt_scope *s, clt_tensor *x, const struct view *view, clt_tensor *offsets,
                       clt_tensor *value)
{
    struct write write;
    const struct slices *slices = &write.slices;
    if (!begin_write(s, &write, x, view, offsets, value))
        return false;
    if (slices->count <= 1 || are_all_alike(slices, write.values))
        return clt__scatter(s, x, view, offsets, value);
    if (!has_rows(slices) &&
        suits_table(s, write.values->size, slices->span, (int)larger(8, clt__dtypes[x->dtype].size)))
        return put_elements(s, &write);
    if (slices->width > 1 && suits_table(s, slices->count, clt__slice_number_limit(slices), 4))
        return put_rows(s, &write);
    return put_ends_of_runs(s, &write);
}

/* `old` plus `sums`, rounded once. Where there is nothing to add, even a zero keeps its sign. */
static clt_tensor *increased(clt_scope *s, clt_tensor *old, clt_tensor *sums)
{
    clt_tensor *total = clt_add(s, clt__convert(s, old, clt_dtype_of(sums)), sums);
    return clt_where(s, clt__convert(s, sums, CLT_BOOL), clt__convert(s, total, clt_dtype_of(old)), old);
}

/* The sums of the runs lie side by side, and the last slice of each run fetches its own. */
static bool add_runs(clt_scope *s, const struct write *write)
{
    const struct slices *slices = &write->slices;
    struct runs runs = find_runs(s, slices);
    clt_tensor *ends_before = clt_slice(s, clt_cumulative_sum(s, runs.ends, 0, true), 0, 0, -1, 1);
    clt_tensor *places = clt_multiply(s, ends_before, clt_int(s, slices->width));
    clt_tensor *inputs[] = {places, runs.order, as_rows(s, slices, write->values)};
    struct run_sums parameters = {.places_by_row = false};
    clt_tensor *sums = clt__routine(s, &clt__run_sums_routine, clt__dtypes[write->x->dtype].computed,
                                    CLT_DIMS(write->values->size), 3, inputs, &parameters, sizeof parameters);

    struct view packed;
    clt__row_major(&packed, slices->inner.rank, clt__view_shape(&slices->inner).at);
    packed.axes[0].stride = 0;
    sums = clt__gather(s, sums, &packed, offsets_where(s, slices, runs.ends, places));
    clt_tensor *offsets = offsets_where(s, slices, runs.ends, runs.keys);
    return clt__scatter(s, write->x, &slices->inner, offsets,
                        increased(s, clt__gather(s, write->x, &slices->inner, offsets), sums));
}

bool clt__scatter_add(clt_scope *s, clt_tensor *x, const struct view *view, clt_tensor *offsets,
                      clt_tensor *value)
{
    struct write write;
    struct slices *slices = &write.slices;
    if (!begin_write(s, &write, x, view, offsets, value))
        return false;
    if (slices->count <= 1)
        return clt__scatter(s, x, view, offsets, clt_add(s, clt__gather(s, x, view, offsets), value));
    /* Packing the sums of runs, and putting them in their places, takes several passes over the values. */
    bool in_table = sums_suit_table(s, slices, x->dtype);
    if (!in_table && !(slices->contiguous && slices->span / 3 <= write.values->size))
        return add_runs(s, &write);
    clt_tensor *old = span_of(s, &write);
    if (in_table || is_half(x->dtype))
        return replace_span(s, &write, increased(s, old, sums_of_span(s, slices, write.values, true)));
    return replace_span(s, &write, sums_of_runs(s, slices, write.values, old, true));
}
