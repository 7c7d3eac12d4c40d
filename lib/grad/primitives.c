/* The rules of reductions, gathers, joins and writes. */
#include "grad/backward.h"
#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/reductions/reductions.h"

/* A reduction's result, or its gradient, with the reduced axes of size 1. */
static clt_tensor *with_reduced_axes(clt_scope *s, clt_tensor *y, const struct reduction_use *use)
{
    if (!y || use->keepdims)
        return y;
    struct view view;
    clt__view_of(y, &view);
    for (uint32_t axes = use->axes; axes; axes &= axes - 1)
        clt__insert_axis(&view, __builtin_ctz(axes), (struct axis){1, 0});
    return clt__view(s, y, &view);
}

/* Ties share the gradient. If the extreme is NaN, the NaNs do. */
static clt_tensor *among_ties(clt_scope *s, clt_tensor *seed, clt_tensor *x, clt_tensor *extreme,
                              uint32_t axes)
{
    clt_tensor *ties = clt_logical_or(s, clt_equal(s, x, extreme), clt_isnan(s, x));
    clt_tensor *count =
        clt__reduce(s, OP_SUM, clt__convert(s, ties, clt__dtypes[x->dtype].computed), axes, true);
    return clt_where(s, ties, clt_divide(s, seed, count), clt_int(s, 0));
}

static clt_tensor *products_before(clt_scope *s, clt_tensor *rows)
{
    return clt_slice(s, clt_cumulative_prod(s, rows, -1, true), -1, 0, -1, 1);
}

/* For each element, the product of the others. Nothing is divided, so zeros need no care. */
static clt_tensor *products_of_others(clt_scope *s, clt_tensor *x, uint32_t axes)
{
    clt_dims reduced = CLT_NO_DIMS, last = CLT_NO_DIMS, flat = CLT_NO_DIMS;
    for (int axis = 0; axis < x->rank; axis++) {
        clt_dims *list = axes & axis_bit(axis) ? &reduced : &flat;
        list->at[list->count++] = list == &flat ? x->axes[axis].size : axis;
    }
    for (; last.count < reduced.count; last.count++)
        last.at[last.count] = flat.count + last.count;
    clt_tensor *moved = clt_moveaxis(s, x, reduced, last);
    clt_tensor *rows = clt_reshape(s, moved, CLT_DIMS(-1, clt__reduced_count(x, axes)));
    clt_tensor *after = clt_flip(s, products_before(s, clt_flip(s, rows, CLT_DIMS(-1))), CLT_DIMS(-1));
    clt_tensor *others = clt__chain(s, products_before(s, rows), after);
    return clt_moveaxis(s, clt_reshape(s, others, clt_shape_of(moved)), last, reduced);
}

static void pull_back_reduction(struct pass *pass, clt_tensor *seed)
{
    clt_scope *s = pass->s;
    const struct tape_entry *entry = pass->entry;
    const struct reduction_use *use = entry->parameters;
    struct view view;
    clt__view_of_edge(entry->inputs, &view);
    if (!clt__view_size(&view))
        return;
    seed = with_reduced_axes(s, seed, use);
    if (entry->op == OP_PROD)
        seed = clt__chain(s, seed, clt__conjugate(s, products_of_others(s, entry->saved[0], use->axes)));
    else if (entry->op != OP_SUM)
        seed = among_ties(s, seed, entry->saved[0], with_reduced_axes(s, entry->saved[1], use), use->axes);
    clt__add_gradient(pass, entry->inputs, clt__broadcast(s, seed, clt__view_shape(&view)));
}

static void pull_back_join(struct pass *pass, clt_tensor *seed)
{
    int axis = *(const int *)pass->entry->parameters;
    int64_t start = 0;
    for (int i = 0; i < pass->entry->input_count; i++) {
        const struct edge *piece = &pass->entry->inputs[i];
        int64_t end = start + piece->axes[axis].size;
        if (piece->version)
            clt__add_gradient(pass, piece, clt_slice(pass->s, seed, axis, start, end, 1));
        start = end;
    }
}

/* Each choice of stretches is a part of the seed. `source` is what the axes before `axis` have chosen. */
/* NOLINTNEXTLINE(misc-no-recursion): one level for each axis */
static void pull_back_stretches(struct pass *pass, clt_tensor *seed, int axis, const struct view *source)
{
    const struct edge *x = &pass->entry->inputs[0], *fill = &pass->entry->inputs[1];
    if (!seed || !seed->size)
        return;
    if (axis == x->rank) {
        clt__add_through(pass, x, source, seed);
        return;
    }
    const struct stretches *stretches = (const struct stretches *)pass->entry->parameters + axis;
    int64_t start = 0, stride = x->axes[axis].stride;
    for (const struct stretch *stretch = stretches->at; stretch < stretches->at + stretches->count;
         stretch++) {
        clt_tensor *part = clt_slice(pass->s, seed, axis, start, start + stretch->length, 1);
        start += stretch->length;
        struct view narrowed = *source;
        narrowed.axes[axis] = (struct axis){stretch->length, stretch->step * stride};
        narrowed.offset += stretch->first * stride;
        if (stretch->fills)
            clt__add_gradient(pass, fill, part);
        else
            pull_back_stretches(pass, part, axis + 1, &narrowed);
    }
}

static void pull_back_write(struct pass *pass)
{
    const struct tape_entry *entry = pass->entry;
    clt_tensor *part = clt__take_region(pass, entry->outputs, entry->parameters, entry->saved[0]);
    clt__hand_back(pass, entry->outputs->version, entry->inputs[0].version);
    clt__add_gradient(pass, &entry->inputs[1], part);
}

void clt__pull_back_primitive(struct pass *pass)
{
    const struct tape_entry *entry = pass->entry;
    if (entry->op == OP_ROUTINE) {
        clt__fail(pass->s, CLT_UNSUPPORTED_ERROR, "%s%s has no gradient%s",
                  entry->is_of_gradient ? "the gradient of " : "", entry->call,
                  entry->is_of_gradient ? "" : "; custom_vjp can give it a rule");
        return;
    }
    if (entry->op == OP_WRITE) {
        pull_back_write(pass);
        return;
    }
    clt_tensor *seed = clt__gradient_at(pass, entry->outputs);
    struct view source;
    clt__view_of_edge(entry->inputs, &source);
    if (!seed)
        return;
    if (entry->op == OP_GATHER)
        clt__add_scattered(pass, entry->inputs, &((const struct region_use *)entry->parameters)->view,
                           entry->saved[0], seed);
    else if (entry->op == OP_GUARD)
        pull_back_stretches(pass, seed, 0, &source);
    else if (entry->op == OP_ASSEMBLE)
        pull_back_join(pass, seed);
    else if (is_reduction(entry->op))
        pull_back_reduction(pass, seed);
    else
        clt__pull_back_elementwise(pass, seed);
}
