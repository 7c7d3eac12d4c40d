/* matmul, tensordot and vecdot: each checks its arguments and pairs up the axes of its operands. */
#include "base/numbers.h"
#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/products/contraction.h"
#include "ops/promote.h"

static clt_dtype common_type(clt_scope *s, clt_tensor *a, clt_tensor *b)
{
    return clt__common_type(s, 2, (clt_tensor *[]){a, b});
}

static bool start(clt_scope *s, struct contraction *contraction, clt_tensor *a, clt_tensor *b,
                  clt_dtype dtype)
{
    if (dtype == CLT_AUTO)
        return false;
    contraction->dtype = dtype;
    contraction->operands[0] = clt__as_operand(s, a, dtype);
    contraction->operands[1] = clt__as_operand(s, b, dtype);
    contraction->kept.count = contraction->summed.count = 0;
    return !clt_error(s);
}

static bool keep_axis(clt_scope *s, struct contraction *contraction, int operand, int index)
{
    struct axis own = contraction->operands[operand]->axes[index];
    struct joint_axis axis = {.size = own.size};
    axis.strides[operand] = own.stride;
    return clt__add_joint_axis(s, &contraction->kept, axis);
}

static bool sum_axes(clt_scope *s, struct contraction *contraction, int a_axis, int b_axis)
{
    const clt_tensor *a = contraction->operands[0], *b = contraction->operands[1];
    struct axis in_a = a->axes[a_axis], in_b = b->axes[b_axis];
    if (in_a.size != in_b.size)
        return clt__fail(s, CLT_SHAPE_ERROR, "axis %d of shape %s and axis %d of shape %s differ in length",
                         a_axis, SHAPE_TEXT(a), b_axis, SHAPE_TEXT(b));
    return clt__add_joint_axis(s, &contraction->summed,
                               (struct joint_axis){in_a.size, {in_a.stride, in_b.stride}});
}

/* Keeps the axes of two views, one of each operand, broadcast against each other. */
static bool keep_broadcast(clt_scope *s, struct contraction *contraction, const struct view views[2])
{
    for (int back = (int)larger(views[0].rank, views[1].rank); back > 0; back--) {
        struct joint_axis axis = {.size = 1};
        for (int i = 0; i < 2; i++) {
            if (back > views[i].rank || views[i].axes[views[i].rank - back].size == 1)
                continue;
            struct axis own = views[i].axes[views[i].rank - back];
            if (axis.size != 1 && axis.size != own.size)
                return clt__fail(s, CLT_SHAPE_ERROR, "the batch axes of shapes %s and %s do not broadcast",
                                 SHAPE_TEXT(contraction->operands[0]), SHAPE_TEXT(contraction->operands[1]));
            axis.size = own.size;
            axis.strides[i] = own.stride;
        }
        contraction->kept.at[contraction->kept.count++] = axis;
    }
    return true;
}

static clt_tensor *matmul(clt_scope *s, clt_tensor *a, clt_tensor *b, clt_dtype dtype)
{
    if (!a->rank || !b->rank)
        return clt__fail(s, CLT_SHAPE_ERROR, "shapes %s and %s need at least one axis each", SHAPE_TEXT(a),
                         SHAPE_TEXT(b));
    struct contraction contraction;
    clt_dtype common = common_type(s, a, b);
    dtype = common == CLT_AUTO ? common : clt__chosen_type(s, dtype, common);
    if (dtype != CLT_AUTO && has_kind(common, KIND_COMPLEX) && !has_kind(dtype, KIND_COMPLEX))
        return clt__fail(s, CLT_TYPE_ERROR, "a product of complex numbers cannot be %s",
                         clt__dtypes[dtype].name);
    if (!start(s, &contraction, a, b, dtype))
        return NULL;

    struct view batches[2];
    for (int i = 0; i < 2; i++) {
        clt__view_of(contraction.operands[i], &batches[i]);
        batches[i].rank = (int)larger(batches[i].rank - 2, 0);
    }
    if (!sum_axes(s, &contraction, a->rank - 1, batches[1].rank) || !keep_broadcast(s, &contraction, batches))
        return NULL;
    if (a->rank > 1)
        keep_axis(s, &contraction, 0, a->rank - 2);
    if (b->rank > 1)
        keep_axis(s, &contraction, 1, b->rank - 1);
    return clt__contract(s, &contraction);
}

clt_tensor *clt_matmul(clt_scope *s, clt_tensor *a, clt_tensor *b)
{
    return OPERATION(s, matmul(s, a, b, CLT_AUTO), a, b);
}

clt_tensor *clt_matmul_as(clt_scope *s, clt_tensor *a, clt_tensor *b, clt_dtype dtype)
{
    return OPERATION(s, matmul(s, a, b, dtype), a, b);
}

static clt_tensor *tensordot(clt_scope *s, clt_tensor *a, clt_tensor *b, clt_dims a_axes, clt_dims b_axes)
{
    if (a_axes.count < 0 || a_axes.count != b_axes.count)
        return clt__fail(s, CLT_VALUE_ERROR, "the lists of axes must pair up, but have counts %d and %d",
                         a_axes.count, b_axes.count);
    uint32_t summed[2];
    struct contraction contraction;
    if (!clt__axis_mask(s, a, a_axes, &summed[0]) || !clt__axis_mask(s, b, b_axes, &summed[1]) ||
        !start(s, &contraction, a, b, common_type(s, a, b)))
        return NULL;

    for (int i = 0; i < a_axes.count; i++)
        sum_axes(s, &contraction, clt__checked_axis(s, a_axes.at[i], a->rank),
                 clt__checked_axis(s, b_axes.at[i], b->rank));
    for (int operand = 0; operand < 2; operand++)
        for (int i = 0; i < contraction.operands[operand]->rank; i++)
            if (!(summed[operand] >> i & 1))
                keep_axis(s, &contraction, operand, i);
    return clt__contract(s, &contraction);
}

clt_tensor *clt_tensordot(clt_scope *s, clt_tensor *a, clt_tensor *b, clt_dims a_axes, clt_dims b_axes)
{
    return OPERATION(s, tensordot(s, a, b, a_axes, b_axes), a, b);
}

static clt_tensor *vecdot(clt_scope *s, clt_tensor *a, clt_tensor *b, int axis)
{
    int along[] = {clt__checked_axis(s, axis, a->rank), clt__checked_axis(s, axis, b->rank)};
    if (has_kind(a->dtype, KIND_COMPLEX))
        a = clt_conj(s, a);
    struct contraction contraction;
    if (clt_error(s) || !start(s, &contraction, a, b, common_type(s, a, b)))
        return NULL;

    struct view others[2];
    for (int i = 0; i < 2; i++) {
        clt__view_of(contraction.operands[i], &others[i]);
        clt__drop_axes(&others[i], axis_bit(along[i]));
    }
    if (!sum_axes(s, &contraction, along[0], along[1]) || !keep_broadcast(s, &contraction, others))
        return NULL;
    return clt__contract(s, &contraction);
}

clt_tensor *clt_vecdot(clt_scope *s, clt_tensor *a, clt_tensor *b, int axis)
{
    return OPERATION(s, vecdot(s, a, b, axis), a, b);
}
