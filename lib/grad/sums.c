/* Adding pieces to the gradient of a version.
 *
 * There are two ways to do that. Padding a piece with zeros stays pending and fuses, but takes a pass over
 * the whole. Writing it in place takes a launch of its own, and touches only the piece. So large pieces
 * and the first few small ones are padded, and a loop over n rows still costs n rows. */
#include "grad/sums.h"

#include "base/numbers.h"
#include "grad/placing.h"
#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/indexing/places.h"
#include "ops/indexing/scatter.h"

/* A piece is small if the whole has more than this many times its elements. */
#define SMALL_SHARE 8

/* How many small pieces of one storage may each take a pass over it. */
#define FREE_PASSES 4

/* Overlapping windows are added one tap after the other, up to this many taps. */
#define MOST_TAPS 32

void clt__view_of_edge(const struct edge *edge, struct view *view)
{
    view->rank = edge->rank;
    view->offset = edge->offset;
    for (int axis = 0; axis < edge->rank; axis++)
        view->axes[axis] = edge->axes[axis];
}

void clt__drop_sum(struct version *version)
{
    clt_release(version->sum);
    version->sum = NULL;
    version->owns_sum = false;
    version->passes = 0;
}

static void note_change(struct pass *pass, struct version *version)
{
    if (version->has_changed)
        return;
    version->has_changed = true;
    version->next_changed = pass->changed;
    pass->changed = version;
}

/* A sum is `owned` if it is all of a storage that nothing else shows. */
static void set_sum(struct pass *pass, struct version *version, clt_tensor *sum, bool owned)
{
    if (!sum)
        return;
    if (version->is_parameter || version->sum)
        note_change(pass, version);
    clt_retain(sum);
    clt_release(version->sum);
    version->sum = sum;
    version->owns_sum = owned;
}

static void add_whole(struct pass *pass, struct version *version, clt_tensor *term)
{
    clt_tensor *sum = version->sum;
    if (sum)
        term = clt_add(pass->s, sum, clt_reshape(pass->s, term, clt_shape_of(sum)));
    set_sum(pass, version, term, sum);
}

/* The edge may show the parts of complex numbers, or pair floats into such numbers. */
static bool check_type(struct pass *pass, const struct edge *edge)
{
    clt_dtype own = edge->version->dtype;
    return clt__dtypes[edge->dtype].real == clt__dtypes[own].real ||
           clt__fail(pass->s, CLT_UNSUPPORTED_ERROR, "a view of %s as %s has no gradient",
                     clt__dtypes[own].name, clt__dtypes[edge->dtype].name);
}

static int64_t capacity_at(const struct edge *edge)
{
    return edge->version->size * clt__dtypes[edge->version->dtype].size / clt__dtypes[edge->dtype].size;
}

/* The sum as a vector in the edge's type, on which the edge's views are valid and which may be written. */
static clt_tensor *writable_sum(struct pass *pass, const struct edge *edge)
{
    clt_scope *s = pass->s;
    struct version *version = edge->version;
    if (!check_type(pass, edge))
        return NULL;
    if (!version->owns_sum)
        set_sum(pass, version,
                version->sum ? clt_copy(s, version->sum)
                             : clt_zeros(s, version->dtype, CLT_DIMS(version->size)),
                true);
    return clt__retype(s, version->sum, edge->dtype, &(struct view){1, 0, {{capacity_at(edge), 1}}});
}

static clt_tensor *sum_through(struct pass *pass, const struct edge *edge, struct view view)
{
    clt_scope *s = pass->s;
    clt_tensor *sum = edge->version->sum;
    if (edge->dtype != sum->dtype)
        return clt__view(s, writable_sum(pass, edge), &view);
    if (clt__view_size(&view) == sum->size && clt__is_contiguous(&view))
        return clt_reshape(s, sum, clt__view_shape(&view));
    clt_tensor *vector = clt_ravel(s, sum);
    if (!vector)
        return NULL;
    int64_t stride = vector->axes[0].stride;
    view.offset = vector->offset + view.offset * stride;
    for (int axis = 0; axis < view.rank; axis++)
        view.axes[axis].stride *= view.axes[axis].size > 1 ? stride : 0;
    return clt__view(s, vector, &view);
}

clt_tensor *clt__gradient_at(struct pass *pass, const struct edge *edge)
{
    if (!edge->version || !edge->version->sum || !has_kind(edge->dtype, KIND_INEXACT))
        return NULL;
    struct view view;
    clt__view_of_edge(edge, &view);
    return sum_through(pass, edge, view);
}

/* Whether a piece of this size takes a pass over the whole. Counts that pass. */
static bool takes_pass(struct version *version, int64_t size)
{
    if (size >= version->size / SMALL_SHARE)
        return true;
    version->passes += version->passes <= FREE_PASSES;
    return version->passes <= FREE_PASSES;
}

static void add_apart(struct pass *pass, const struct edge *edge, const struct piece *piece)
{
    clt_scope *s = pass->s;
    struct version *version = edge->version;
    int64_t size = piece->elements->size;
    if (edge->dtype == version->dtype &&
        (size == version->size || clt__is_box(&piece->view, version->size)) && takes_pass(version, size)) {
        add_whole(pass, version, clt__pad_box(s, piece, version->size));
        return;
    }
    clt_tensor *region = clt__view(s, writable_sum(pass, edge), &piece->view);
    clt_assign(s, region, clt_add(s, region, piece->elements));
}

/* Of a view in order: the shorter of the first two axes from the end that run over each other, or -1. */
static int tap_axis(const struct view *view)
{
    int64_t reach = 0;
    for (int axis = view->rank; axis-- > 0;) {
        if (view->axes[axis].stride <= reach)
            return axis + (view->axes[axis + 1].size < view->axes[axis].size);
        reach += (view->axes[axis].size - 1) * view->axes[axis].stride;
    }
    return -1;
}

static void add_scattered_whole(struct pass *pass, const struct edge *edge, const struct view *view,
                                clt_tensor *offsets, clt_tensor *elements, enum overlap overlap)
{
    struct piece whole = {clt__scatter_sums(pass->s, capacity_at(edge), view, offsets, elements, overlap),
                          {1, 0, {{capacity_at(edge), 1}}}};
    if (whole.elements)
        add_apart(pass, edge, &whole);
}

static int64_t count_taps(struct view view)
{
    int64_t taps = 1;
    for (int axis; taps <= MOST_TAPS && (axis = tap_axis(&view)) >= 0; clt__drop_axes(&view, axis_bit(axis)))
        taps *= smaller(view.axes[axis].size, MOST_TAPS + 1);
    return taps;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level at least doubles the taps */
static void add_taps(struct pass *pass, const struct edge *edge, const struct piece *windows)
{
    int axis = tap_axis(&windows->view);
    if (axis < 0) {
        add_apart(pass, edge, windows);
        return;
    }
    struct piece tap = *windows;
    clt__drop_axes(&tap.view, axis_bit(axis));
    for (int64_t i = 0; i < windows->view.axes[axis].size; i++) {
        if (!(tap.elements = clt_select(pass->s, windows->elements, axis, i)))
            return;
        add_taps(pass, edge, &tap);
        tap.view.offset += windows->view.axes[axis].stride;
    }
}

/* A real number has the real part of a complex gradient. */
static clt_tensor *in_type(clt_scope *s, clt_tensor *gradient, clt_dtype dtype)
{
    if (gradient && has_kind(gradient->dtype, KIND_COMPLEX) && !has_kind(dtype, KIND_COMPLEX))
        gradient = clt_real(s, gradient);
    return clt__convert(s, gradient, dtype);
}

static bool takes_gradient(struct pass *pass, const struct edge *edge, const clt_tensor *gradient)
{
    const struct version *version = edge->version;
    if (!version || !gradient || !gradient->size || !version->size || !has_kind(edge->dtype, KIND_INEXACT))
        return false;
    return !version->hidden_by || clt__fail(pass->s, CLT_UNSUPPORTED_ERROR,
                                            "the gradient of %s has no gradient", version->hidden_by);
}

void clt__add_through(struct pass *pass, const struct edge *edge, const struct view *view,
                      clt_tensor *gradient)
{
    clt_scope *s = pass->s;
    if (!takes_gradient(pass, edge, gradient))
        return;
    /* Sums over repeats come first, in the wider of the two types. */
    clt_dtype wide = clt_promote_types(gradient->dtype, edge->dtype);
    struct piece piece = {clt__convert(s, gradient, wide), *view};
    if (!clt__put_in_order(s, &piece) || !(piece.elements = in_type(s, piece.elements, edge->dtype)))
        return;
    if (count_taps(piece.view) <= MOST_TAPS)
        add_taps(pass, edge, &piece);
    else
        add_scattered_whole(pass, edge, &piece.view, clt__number(s, CLT_I64, 0), piece.elements,
                            SLICES_OVERLAP);
}

void clt__add_gradient(struct pass *pass, const struct edge *edge, clt_tensor *gradient)
{
    if (!edge->version || !gradient)
        return;
    struct view view = {.rank = gradient->rank, .offset = edge->offset};
    bool fits = edge->rank <= gradient->rank;
    for (int axis = 0; fits && axis < view.rank; axis++) {
        int own = axis - view.rank + edge->rank;
        int64_t size = gradient->axes[axis].size;
        bool repeats = own < 0 || edge->axes[own].size == 1;
        fits = repeats || edge->axes[own].size == size;
        view.axes[axis] = (struct axis){size, repeats ? 0 : edge->axes[own].stride};
    }
    if (fits) {
        clt__add_through(pass, edge, &view, gradient);
        return;
    }
    clt__view_of_edge(edge, &view);
    clt__fail(pass->s, CLT_SHAPE_ERROR, "the rule of %s gives a gradient of shape %s to an input of shape %s",
              pass->entry->call, SHAPE_TEXT(gradient), clt__shape_text(clt__view_shape(&view)).text);
}

void clt__add_scattered(struct pass *pass, const struct edge *edge, const struct view *view,
                        clt_tensor *offsets, clt_tensor *gradient)
{
    if (!takes_gradient(pass, edge, gradient))
        return;
    struct view source;
    clt__view_of_edge(edge, &source);
    enum overlap overlap = clt__may_repeat(&source) ? SLICES_OVERLAP : SLICES_APART;
    clt_tensor *sum = NULL;
    if (overlap == SLICES_OVERLAP || takes_pass(edge->version, gradient->size))
        add_scattered_whole(pass, edge, view, offsets, gradient, overlap);
    else if ((sum = writable_sum(pass, edge)))
        clt__write_places(pass->s, sum, &(struct places){.view = *view, .offsets = offsets}, gradient,
                          WRITE_ADD);
}

/* Where several values were written to one element, only the last has reached the result. */
static clt_tensor *of_winners(clt_scope *s, clt_tensor *gradient, int64_t size, const struct view *view,
                              clt_tensor *offsets)
{
    clt_tensor *claims = clt__iota(s, clt__view_shape(view)), *last = clt_zeros(s, CLT_I64, CLT_DIMS(size));
    clt__scatter_last(s, last, view, offsets, claims);
    return clt_where(s, clt_equal(s, clt__gather(s, last, view, offsets), claims), gradient, clt_int(s, 0));
}

clt_tensor *clt__take_region(struct pass *pass, const struct edge *edge, const struct region_use *use,
                             clt_tensor *offsets)
{
    clt_scope *s = pass->s;
    struct version *version = edge->version;
    int64_t size = clt__view_size(&use->view);
    clt_tensor *zero = clt__number(s, edge->dtype, 0);
    if (!offsets && edge->dtype == version->dtype) {
        struct piece inside = {clt__broadcast(s, clt__number(s, CLT_BOOL, 1), clt__view_shape(&use->view)),
                               use->view};
        if (!clt__put_in_order(s, &inside))
            return NULL;
        if (size == version->size ||
            (clt__is_box(&inside.view, version->size) && takes_pass(version, size))) {
            clt_tensor *part = sum_through(pass, edge, use->view);
            clt_tensor *mask = size < version->size ? clt__pad_box(s, &inside, version->size) : NULL;
            if (mask)
                set_sum(pass, version,
                        clt_where(s, mask, zero, clt_reshape(s, version->sum, clt_shape_of(mask))), true);
            else
                clt__drop_sum(version);
            return part;
        }
    }
    clt_tensor *sum = writable_sum(pass, edge);
    clt_tensor *part =
        offsets ? clt__gather(s, sum, &use->view, offsets) : clt_copy(s, clt__view(s, sum, &use->view));
    if (use->adds)
        return part;
    clt__scatter(s, sum, &use->view, offsets, zero);
    return use->may_repeat ? of_winners(s, part, capacity_at(edge), &use->view, offsets) : part;
}

void clt__hand_back(struct pass *pass, struct version *from, struct version *to)
{
    if (!to || !from->sum)
        return;
    to->passes = (int)larger(to->passes, from->passes);
    if (to->sum)
        add_whole(pass, to, from->sum);
    else
        set_sum(pass, to, from->sum, from->owns_sum);
}
