/* Scatters with duplicates, reduced to clt__scatter, which allows none.
 *
 * Each slice gets a key: where it starts in the storage. A stable sort brings equal keys together in their
 * original order, and only the last of each run is written: its own value, or the run's sum. */
#include "ops/scatter.h"

#include "base/numbers.h"
#include "ops/compose.h"
#include "ops/sorting.h"
#include "routines/scan.h"

/* A scatter as `count` slices. */
struct slices {
    int64_t count;
    clt_dims axes;    /* of the caller's view: those that count slices, then those within one */
    int outer_rank;   /* the number of the former */
    struct view view; /* (count, the axes within a slice), at the start of the span of `x` */
    int64_t span;     /* keys are below this */
};

/* `spread` is the offsets in the shape of `view`. Axes of size 1 count as outer ones. */
static bool is_within_slice(const struct view *view, const clt_tensor *spread, int axis)
{
    return view->axes[axis].size > 1 && view->axes[axis].stride != 0 && spread->axes[axis].stride == 0;
}

static void split_axes(struct slices *slices, const struct view *view, const clt_tensor *spread)
{
    slices->count = 1;
    slices->axes.count = 0;
    for (int axis = 0; axis < view->rank; axis++)
        if (!is_within_slice(view, spread, axis)) {
            slices->axes.at[slices->axes.count++] = axis;
            slices->count *= view->axes[axis].size;
        }
    slices->outer_rank = slices->axes.count;

    slices->view.rank = 1;
    slices->view.axes[0] = (struct axis){slices->count, 0};
    for (int axis = 0; slices->count > 1 && axis < view->rank; axis++)
        if (is_within_slice(view, spread, axis)) {
            slices->axes.at[slices->axes.count++] = axis;
            slices->view.axes[slices->view.rank++] = view->axes[axis];
        }
}

/* The slices' keys in row-major order. One that reaches nothing has the key `span`. */
static clt_tensor *keys_of(clt_scope *s, const struct slices *slices, const struct view *view,
                           clt_tensor *spread)
{
    struct view outer = {.rank = slices->outer_rank, .offset = spread->offset};
    for (int i = 0; i < outer.rank; i++)
        outer.axes[i] = spread->axes[slices->axes.at[i]];
    clt_tensor *keys =
        clt_add(s, clt__view(s, spread, &outer), clt_int(s, view->offset - slices->view.offset));

    for (int i = 0; i < outer.rank; i++) {
        struct axis axis = view->axes[slices->axes.at[i]];
        if (axis.size == 1 || axis.stride == 0)
            continue;
        clt_tensor *positions = clt__positions(s, axis.size, outer.rank - 1 - i);
        keys = clt_add(s, keys, clt_multiply(s, positions, clt_int(s, axis.stride)));
    }
    return clt_ravel(s, clt_where(s, clt_less(s, keys, clt_int(s, 0)), clt_int(s, slices->span), keys));
}

/* The slices in the order of their keys. */
struct runs {
    struct view view;
    clt_tensor *keys, *values;
    clt_tensor *offsets; /* for `view`: of the last slice of each run, and NOWHERE for the others */
};

static void sort_slices(clt_scope *s, struct runs *runs, const struct slices *slices, clt_tensor *keys,
                        clt_tensor *values)
{
    int bits = log2_up(slices->span + 1);
    keys = clt__convert(s, keys, bits <= 32 ? CLT_U32 : CLT_U64);
    clt_tensor *order = clt__sort_rows(s, keys, (struct sort){.bits = bits, .indexed = true});

    runs->view = slices->view;
    clt_dims shape = clt__view_shape(&runs->view);
    runs->values = clt_take(s, clt_reshape(s, clt_permute_dims(s, values, slices->axes), shape), order, 0);

    /* A key that reaches nothing ends the list, so that no such key is the last of its run. */
    clt_tensor *parts[] = {clt__convert(s, clt_take(s, keys, order, 0), CLT_I64), clt_int(s, slices->span)};
    clt_tensor *ended = clt_concat(s, 2, parts, CLT_NONE);
    runs->keys = clt_slice(s, ended, 0, 0, -1, 1);
    clt_tensor *is_last = clt_not_equal(s, runs->keys, clt_slice(s, ended, 0, 1, CLT_NONE, 1));
    for (int i = 1; i < shape.count; i++)
        shape.at[i] = 1;
    runs->offsets = clt_reshape(s, clt_where(s, is_last, runs->keys, clt_int(s, NOWHERE)), shape);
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

/* Leaves the slices as they are, with no keys, if duplicates cannot occur or matter. False after a failure.
 */
static bool find_runs(clt_scope *s, struct runs *runs, clt_tensor *x, const struct view *view,
                      clt_tensor *offsets, clt_tensor *value, bool adds)
{
    clt_dims shape = clt__view_shape(view);
    clt_tensor *spread = clt__broadcast(s, offsets, shape), *values = clt__broadcast(s, value, shape);
    if (!x || !spread || !values)
        return false;

    *runs = (struct runs){*view, NULL, value, offsets};
    if (values->size == 0 || x->size == 0)
        return true;
    struct slices slices;
    split_axes(&slices, view, spread);
    if (slices.count == 1 || (!adds && are_all_alike(&slices, values)))
        return true;

    struct view whole;
    clt__view_of(x, &whole);
    struct span span;
    clt__view_span(&whole, &span);
    slices.view.offset = span.first;
    slices.span = span.last - span.first + 1;
    sort_slices(s, runs, &slices, keys_of(s, &slices, view, spread), values);
    return runs->offsets != NULL;
}

bool clt__scatter_last(clt_scope *s, clt_tensor *x, const struct view *view, clt_tensor *offsets,
                       clt_tensor *value)
{
    struct runs runs;
    return find_runs(s, &runs, x, view, offsets, value, false) &&
           clt__scatter(s, x, &runs.view, runs.offsets, runs.values);
}

bool clt__scatter_add(clt_scope *s, clt_tensor *x, const struct view *view, clt_tensor *offsets,
                      clt_tensor *value)
{
    struct runs runs;
    if (!find_runs(s, &runs, x, view, offsets, value, true))
        return false;

    clt_dtype computed = clt__dtypes[x->dtype].computed;
    clt_tensor *sums = clt__convert(s, runs.values, computed);
    if (runs.keys)
        sums = clt__routine(s, &clt__run_sums_routine, computed, clt_shape_of(sums), 2,
                            (clt_tensor *[]){runs.keys, sums}, NULL, 0);
    clt_tensor *old = clt__convert(s, clt__gather(s, x, &runs.view, runs.offsets), computed);
    return clt__scatter(s, x, &runs.view, runs.offsets, clt__convert(s, clt_add(s, old, sums), x->dtype));
}
