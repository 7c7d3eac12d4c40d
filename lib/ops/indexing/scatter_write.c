/* Writes through offsets that may repeat. Each chooses among the ways of ops/indexing/scatter.c, and a very
 * few slices are compared in pairs. */
#include "ops/indexing/scatter.h"

#include "base/numbers.h"
#include "ops/indexing/scatter_keys.h"

/* Comparing all pairs of slices beats the launches of a sort up to this many, and this many terms in all. */
#define MOST_PAIRED_SLICES 16
#define MOST_PAIRED_TERMS (1 << 18)

/* A table takes more elements than this in less time than the host would sort them. */
#define MOST_LISTED_ELEMENTS 1024

/* vector[positions], where none needs a check. A negative one gives 0. */
static clt_tensor *pick(clt_scope *s, clt_tensor *vector, clt_tensor *positions)
{
    struct view anywhere = {.rank = 1, .axes = {{clt_size_of(positions), 0}}};
    return clt__gather(s, vector, &anywhere, positions);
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
    struct listing listing = clt__list_slices(s, slices, true);
    struct runs runs = {.order = listing.order, .keys = pick(s, listing.keys, listing.order)};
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
    clt_tensor *inputs[3] = {[2] = span_of(s, write)};
    clt__list_elements(s, &write->slices, write->values, true, inputs);
    return replace_span(s, write,
                        clt__routine(s, &clt__put_routine, write->x->dtype, CLT_DIMS(write->slices.span), 3,
                                     inputs, NULL, 0));
}

static bool put_rows(clt_scope *s, const struct write *write)
{
    const struct slices *slices = &write->slices;
    clt_tensor *keys = clt__slice_keys(s, slices);
    clt_tensor *numbers = with_keys(s, keys, clt__narrow_keys(s, clt__slice_numbers(s, slices, keys)), true);
    clt_tensor *last = clt__routine(s, &clt__last_key_routine, CLT_I32,
                                    CLT_DIMS(clt__slice_number_limit(slices)), 1, &numbers, NULL, 0);
    clt_tensor *claims = clt_add(s, clt__iota(s, CLT_DIMS(slices->count)), clt_int(s, 1));
    clt_tensor *wins = clt_equal(s, pick(s, last, clt__convert(s, numbers, CLT_I64)), claims);
    return clt__scatter(s, write->x, &slices->inner, checked(s, offsets_where(s, slices, wins, keys), true),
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
    bool in_table = !has_rows(slices) && clt__suits_table(s, write.values->size, slices->span,
                                                          (int)larger(8, clt__dtypes[x->dtype].size));
    struct listing listing =
        in_table && slices->count > MOST_LISTED_ELEMENTS ? (struct listing){0} : clt__list_on_host(s, slices);
    if (listing.keys)
        return clt__put_listed(s, x, slices, &listing, write.values);
    if (in_table)
        return put_elements(s, &write);
    if (slices->width > 1 && clt__suits_table(s, slices->count, clt__slice_number_limit(slices), 4))
        return put_rows(s, &write);
    return put_ends_of_runs(s, &write);
}

/* `old` plus `sums`, rounded once. Where there is nothing to add, even a zero keeps its sign. */
static clt_tensor *increased(clt_scope *s, clt_tensor *old, clt_tensor *sums)
{
    clt_tensor *total = clt_add(s, clt__convert(s, old, clt_dtype_of(sums)), sums);
    return clt_where(s, clt__convert(s, sums, CLT_BOOL), clt__convert(s, total, clt_dtype_of(old)), old);
}

/* Writes elements that come from those of `x`. Once they are computed, and the temporaries since `mark` are
 * gone, the write has no readers of its own making to spare. */
static bool put_back(clt_scope *s, clt_tensor *x, const struct view *view, clt_tensor *offsets, size_t mark,
                     clt_tensor *elements)
{
    elements = clt__release_temporaries(s, mark, elements);
    return clt_eval(s, elements) == CLT_OK && clt__scatter(s, x, view, offsets, elements);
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
    size_t mark = clt__mark_temporaries(s);
    return put_back(s, write->x, &slices->inner, offsets, mark,
                    increased(s, clt__gather(s, write->x, &slices->inner, offsets), sums));
}

/* Every slice gets the sum of all that have its key, so those with one key write the same elements. */
static bool add_pairs(clt_scope *s, const struct write *write)
{
    const struct slices *slices = &write->slices;
    struct listing listing = clt__list_on_host(s, slices);
    clt_tensor *keys = listing.keys ? listing.keys : checked(s, clt__slice_keys(s, slices), true);
    clt_tensor *offsets = clt__per_slice(s, slices, keys);
    size_t mark = clt__mark_temporaries(s);
    clt_tensor *sums =
        clt__convert(s, as_rows(s, slices, write->values), clt__dtypes[write->x->dtype].computed);
    if (listing.distinct < slices->count) {
        clt_tensor *same = clt_equal(s, clt_reshape(s, keys, CLT_DIMS(slices->count, 1, 1)),
                                     clt_reshape(s, keys, CLT_DIMS(slices->count, 1)));
        clt_tensor *terms = clt_where(s, same, sums, clt_zeros(s, clt_dtype_of(sums), CLT_NO_DIMS));
        sums = clt__reduce(s, write->x->dtype == CLT_BOOL ? OP_MAX : OP_SUM, terms, 1 << 1, false);
    }
    return put_back(s, write->x, &slices->inner, offsets, mark,
                    increased(s, clt__gather(s, write->x, &slices->inner, offsets),
                              clt_reshape(s, sums, clt__view_shape(&slices->inner))));
}

static int64_t most_changed(const struct write *write)
{
    return smaller(write->values->size, write->slices.span);
}

/* While they are pending, the values may be readers of `x`. */
static bool suits_update(clt_scope *s, const struct write *write)
{
    return write->slices.contiguous && clt_eval(s, write->values) == CLT_OK &&
           clt__suits_update(s, write->x, write->values->size);
}

static bool add_rows_in_place(clt_scope *s, const struct write *write, clt_tensor *keys)
{
    clt_tensor *inputs[] = {keys, as_rows(s, &write->slices, write->values)};
    return clt__update(s, span_of(s, write),
                       &(struct update){&clt__add_rows_routine, most_changed(write), 2, inputs, NULL, 0});
}

static bool add_runs_in_place(clt_scope *s, const struct write *write)
{
    const struct slices *slices = &write->slices;
    struct listing listing = clt__list_slices(s, slices, true);
    if (listing.distinct == slices->count)
        return add_rows_in_place(s, write, listing.keys);
    /* A GPU fetches the keys of narrow rows faster in a kernel of their own. */
    bool by_row = has_rows(slices) || listing.key_at || !clt__target(s)->gpu_schedule;
    clt_tensor *inputs[] = {by_row ? listing.keys : pick(s, listing.keys, listing.order), listing.order,
                            as_rows(s, slices, write->values)};
    struct run_sums parameters = {.places_by_row = by_row, .updates = true};
    return clt__update(s, span_of(s, write),
                       &(struct update){&clt__run_sums_routine, most_changed(write), 3, inputs, &parameters,
                                        sizeof parameters});
}

static bool add_by_table(clt_scope *s, struct write *write)
{
    clt_dtype dtype = write->x->dtype;
    clt_tensor *span = span_of(s, write), *inputs[2];
    if (table_type(dtype) != dtype || clt__table_parts(s, &write->slices, dtype) > 1 ||
        !clt__suits_update(s, write->x, 0))
        return replace_span(s, write,
                            increased(s, span, clt__sums_in_table(s, &write->slices, write->values, true)));
    clt__list_elements(s, &write->slices, write->values, true, inputs);
    return clt__update(
        s, span, &(struct update){&clt__add_keyed_sums_routine, write->slices.span, 2, inputs, NULL, 0});
}

bool clt__scatter_add(clt_scope *s, clt_tensor *x, const struct view *view, clt_tensor *offsets,
                      clt_tensor *value)
{
    struct write write;
    struct slices *slices = &write.slices;
    if (!begin_write(s, &write, x, view, offsets, value))
        return false;
    if (slices->count <= 1)
        return clt__scatter_add_distinct(s, x, view, offsets, value);
    if (slices->count <= MOST_PAIRED_SLICES && write.values->size <= MOST_PAIRED_TERMS / slices->count)
        return add_pairs(s, &write);
    if (clt__sums_suit_table(s, slices, x->dtype))
        return add_by_table(s, &write);
    return suits_update(s, &write) ? add_runs_in_place(s, &write) : add_runs(s, &write);
}

bool clt__scatter_add_distinct(clt_scope *s, clt_tensor *x, const struct view *view, clt_tensor *offsets,
                               clt_tensor *value)
{
    struct write write;
    if (!begin_write(s, &write, x, view, offsets, value))
        return false;
    if (write.slices.count > MOST_PAIRED_SLICES && suits_update(s, &write))
        return add_rows_in_place(s, &write, checked(s, clt__slice_keys(s, &write.slices), true));
    size_t mark = clt__mark_temporaries(s);
    return put_back(s, x, view, offsets, mark, clt_add(s, clt__gather(s, x, view, offsets), value));
}
