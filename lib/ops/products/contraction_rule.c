/* The gradient of a contraction. That of each operand is a contraction of the seed with the other. */
#include "base/numbers.h"
#include "ops/compose.h"
#include "ops/products/contraction.h"
#include "scope/rule.h"

/* The rule's inputs are the operands as the contraction walks them: along the kept axes and then the summed
 * ones, but for those of size 1. An axis that an operand does not walk has size 1 there. */
struct walks {
    clt_dims shape;
    int kept;
    int64_t strides[2][CLT_MAX_RANK];
};

/* A gradient's axes are those of a batch, or of the seed's side of the product, or of the other operand's. */
enum role {
    OF_SEED,
    OF_OTHER,
    OF_BOTH
};

static enum role role_of(const struct walks *walks, int axis, int other)
{
    return axis >= walks->kept ? OF_OTHER : walks->strides[other][axis] ? OF_BOTH : OF_SEED;
}

/* The axes that an operand walks, in the order that suits a product and, within that, the operand's memory.
 * So the gradient of a transposed weight needs no transposing. */
static clt_dims order_of_gradient(const struct walks *walks, int operand)
{
    const int64_t *strides = walks->strides[operand];
    int64_t finest[] = {INT64_MAX, INT64_MAX, INT64_MAX};
    for (int axis = 0; axis < walks->shape.count; axis++) {
        enum role role = role_of(walks, axis, !operand);
        finest[role] = strides[axis] ? smaller(finest[role], magnitude(strides[axis])) : finest[role];
    }
    bool seed_is_last = finest[OF_SEED] < finest[OF_OTHER];
    const enum role roles[] = {OF_BOTH, seed_is_last ? OF_OTHER : OF_SEED, seed_is_last ? OF_SEED : OF_OTHER};
    clt_dims order = CLT_NO_DIMS;
    for (int r = 0; r < COUNT_OF(roles); r++) {
        for (int axis = 0, first = order.count; axis < walks->shape.count; axis++) {
            if (!strides[axis] || role_of(walks, axis, !operand) != roles[r])
                continue;
            int at = order.count++;
            for (; at > first && magnitude(strides[order.at[at - 1]]) < magnitude(strides[axis]); at--)
                order.at[at] = order.at[at - 1];
            order.at[at] = axis;
        }
    }
    return order;
}

static struct joint_axis joint_axis(const struct walks *walks, int axis, const clt_tensor *seed,
                                    const clt_tensor *other)
{
    return (struct joint_axis){walks->shape.at[axis],
                               {axis < walks->kept ? seed->axes[axis].stride : 0,
                                other->axes[axis].size > 1 ? other->axes[axis].stride : 0}};
}

static clt_tensor *gradient_of(clt_scope *s, const struct walks *walks, int operand, clt_tensor *seed,
                               clt_tensor *other)
{
    other = clt__as_operand(s, clt__conjugate(s, other), clt_dtype_of(seed));
    if (!other)
        return NULL;
    struct contraction contraction = {.dtype = seed->dtype, .operands = {seed, other}};
    clt_dims order = order_of_gradient(walks, operand);
    for (int i = 0; i < order.count; i++)
        clt__add_joint_axis(s, &contraction.kept, joint_axis(walks, (int)order.at[i], seed, other));
    for (int axis = 0; axis < walks->shape.count; axis++)
        if (!walks->strides[operand][axis])
            clt__add_joint_axis(s, &contraction.summed, joint_axis(walks, axis, seed, other));
    clt_tensor *gradient = clt__contract(s, &contraction);
    if (!gradient)
        return NULL;
    struct view view = {.rank = walks->shape.count, .offset = gradient->offset};
    for (int axis = 0; axis < view.rank; axis++)
        view.axes[axis] = (struct axis){1, 0};
    for (int i = 0; i < order.count; i++)
        view.axes[order.at[i]] = gradient->axes[i];
    return clt__view(s, gradient, &view);
}

static void pull_back(clt_scope *s, const struct pullback *p)
{
    const struct walks *walks = p->parameters;
    clt_dims kept = walks->shape;
    kept.count = walks->kept;
    clt_tensor *seed = clt_reshape(s, p->seeds[0], kept);
    for (int i = 0; i < 2; i++)
        if (p->wanted[i])
            p->gradients[i] = gradient_of(s, walks, i, seed, p->saved[!i]);
}

static const struct rule rule = {.pull_back = pull_back, .is_costly = true};

static bool add_walks(clt_scope *s, struct walks *walks, const struct joint_axes *axes)
{
    for (int i = 0; i < axes->count; i++) {
        if (axes->at[i].size == 1)
            continue;
        if (walks->shape.count == CLT_MAX_RANK)
            return clt__fail(s, CLT_SHAPE_ERROR, "the product's gradient needs more than %d axes",
                             CLT_MAX_RANK);
        for (int operand = 0; operand < 2; operand++)
            walks->strides[operand][walks->shape.count] = axes->at[i].strides[operand];
        walks->shape.at[walks->shape.count++] = axes->at[i].size;
    }
    return true;
}

clt_tensor *clt__contract_with_rule(clt_scope *s, struct contraction *contraction)
{
    struct walks walks = {0};
    add_walks(s, &walks, &contraction->kept);
    walks.kept = walks.shape.count;
    add_walks(s, &walks, &contraction->summed);
    clt_tensor *inputs[2], *saved[2];
    for (int i = 0; i < 2; i++) {
        struct view view = {.rank = walks.shape.count, .offset = contraction->operands[i]->offset};
        for (int axis = 0; axis < view.rank; axis++)
            view.axes[axis] =
                (struct axis){walks.strides[i][axis] ? walks.shape.at[axis] : 1, walks.strides[i][axis]};
        inputs[i] = clt__view(s, contraction->operands[i], &view);
        saved[i] = clt_is_watched(contraction->operands[!i]) ? inputs[i] : NULL;
    }
    if (!clt__begin_rule(s, 2, inputs))
        return NULL;
    clt_tensor *y = clt__contract(s, contraction);
    clt__end_rule(s, &(struct rule_use){&rule, {2, inputs}, {1, &y}, {2, saved}, &walks, sizeof walks});
    return y;
}
