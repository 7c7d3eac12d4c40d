/* Running sums and products. */
#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/reductions/reductions.h"
#include "routines/scan.h"
#include "scope/rule.h"

struct running {
    int axis;
    bool initial;
};

/* The seed of the results that the elements take part in. */
static clt_tensor *seed_of_elements(clt_scope *s, const struct pullback *p)
{
    const struct running *running = p->parameters;
    return clt_slice(s, p->seeds[0], running->axis, running->initial, CLT_NONE, 1);
}

static void pull_back_sums(clt_scope *s, const struct pullback *p)
{
    int axis = ((const struct running *)p->parameters)->axis;
    clt_tensor *reversed = clt_flip(s, seed_of_elements(s, p), CLT_DIMS(axis));
    p->gradients[0] = clt_flip(s, clt_cumulative_sum(s, reversed, axis, false), CLT_DIMS(axis));
}

/* At each place, the element that is `distance` further along the axis, or 0. */
static clt_tensor *ahead(clt_scope *s, clt_tensor *x, int axis, int64_t distance)
{
    clt_dims after = {.count = clt_rank_of(x)};
    after.at[axis] = distance;
    return clt_pad(s, clt_slice(s, x, axis, distance, CLT_NONE, 1), CLT_DIMS(0), after, CLT_PAD_CONSTANT,
                   NULL);
}

/* Element i gets the product of those before it, times tail[i] = seed[i] + x[i + 1] * tail[i + 1]. Each turn
 * doubles how far the tails reach. Nothing is divided, so zeros need no care. */
static void pull_back_products(clt_scope *s, const struct pullback *p)
{
    int axis = ((const struct running *)p->parameters)->axis;
    clt_tensor *x = clt__conjugate(s, clt__widen(s, p->saved[0]));
    clt_tensor *tails = seed_of_elements(s, p), *factors = ahead(s, x, axis, 1);
    for (int64_t reach = 1; reach < clt_length_of(x, axis); reach *= 2) {
        tails = clt_add(s, tails, clt__chain(s, factors, ahead(s, tails, axis, reach)));
        factors = clt__chain(s, factors, ahead(s, factors, axis, reach));
    }
    p->gradients[0] =
        clt__chain(s, clt_slice(s, clt_cumulative_prod(s, x, axis, true), axis, 0, -1, 1), tails);
}

static const struct rule sums_rule = {.pull_back = pull_back_sums};
static const struct rule products_rule = {.pull_back = pull_back_products};

static clt_tensor *accumulate(clt_scope *s, clt_tensor *x, int64_t along, bool product, bool initial)
{
    int axis = clt__axis_or_flat(s, &x, x->rank == 0 && (along == 0 || along == -1) ? CLT_NONE : along);
    if (axis < 0)
        return NULL;
    clt_dims shape = clt_shape_of(x);
    if (shape.at[axis] == INT64_MAX)
        return clt__fail(s, CLT_SHAPE_ERROR, "shape %s is too large", SHAPE_TEXT(x));

    clt_dtype dtype = total_type(x->dtype);
    struct scan scan = {1, shape.at[axis], 1, product, initial};
    shape.at[axis] += initial;
    if (x->size == 0)
        return clt__constant(s, scalar_of(dtype, product), shape);

    for (int i = 0; i < axis; i++)
        scan.outer *= shape.at[i];
    for (int i = axis + 1; i < shape.count; i++)
        scan.inner *= shape.at[i];
    x = clt__convert(s, x, x->dtype);
    bool taped = clt__begin_rule(s, 1, &x);
    clt_tensor *y = clt__routine(s, &clt__scan_routine, dtype, shape, 1, &x, &scan, sizeof scan);
    if (taped)
        clt__end_rule(s, &(struct rule_use){product ? &products_rule : &sums_rule,
                                            {1, &x},
                                            {1, &y},
                                            {product, &x},
                                            &(struct running){axis, initial},
                                            sizeof(struct running)});
    return y;
}

clt_tensor *clt_cumulative_sum(clt_scope *s, clt_tensor *x, int64_t axis, bool include_initial)
{
    return OPERATION(s, accumulate(s, x, axis, false, include_initial), x);
}

clt_tensor *clt_cumulative_prod(clt_scope *s, clt_tensor *x, int64_t axis, bool include_initial)
{
    return OPERATION(s, accumulate(s, x, axis, true, include_initial), x);
}
