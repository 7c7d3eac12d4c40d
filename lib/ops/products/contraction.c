/* Records a contraction: as a batch of matrix products where that pays, else as a generated reduction. */
#include "ops/products/contraction.h"

#include "base/numbers.h"
#include "routines/matmul.h"
#include "scope/record.h"
#include "scope/rule.h"

/* Matrices with fewer rows than this are joined even at the price of a copy. */
#define ENOUGH_ROWS 128

/* A contraction seen as matrix products. `sides` are each operand's own axes: the rows and the
 * columns. No axis has size 1. */
struct matrices {
    struct joint_axes batch, sides[2], inner;
};

/* Signed sums would be undefined where they wrap. */
static clt_dtype routine_type(clt_dtype dtype)
{
    return dtype == CLT_I32 ? CLT_U32 : dtype;
}

clt_tensor *clt__as_operand(clt_scope *s, clt_tensor *x, clt_dtype dtype)
{
    return x && !x->weak && clt__loads_as(x->dtype, routine_type(dtype)) ? x : clt__convert(s, x, dtype);
}

bool clt__add_joint_axis(clt_scope *s, struct joint_axes *axes, struct joint_axis axis)
{
    if (axes->count == CLT_MAX_RANK) {
        clt__fail(s, CLT_SHAPE_ERROR, "the product needs more than %d axes", CLT_MAX_RANK);
        return false;
    }
    axes->at[axes->count++] = axis;
    return true;
}

static clt_dims shape_of(const struct joint_axes *axes)
{
    clt_dims shape;
    shape.count = axes->count;
    for (int i = 0; i < axes->count; i++)
        shape.at[i] = axes->at[i].size;
    return shape;
}

static int64_t size_of(const struct joint_axes *axes)
{
    int64_t size = 1;
    for (int i = 0; i < axes->count; i++)
        size *= axes->at[i].size;
    return size;
}

static bool walk_as_one(struct joint_axis outer, struct joint_axis inner)
{
    return outer.strides[0] == inner.size * inner.strides[0] &&
           outer.strides[1] == inner.size * inner.strides[1];
}

/* Drops axes of size 1 and merges neighbours. Row-major order stays as it is. */
static void collapse(struct joint_axes *axes)
{
    int count = 0;
    for (int i = 0; i < axes->count; i++) {
        struct joint_axis axis = axes->at[i];
        if (axis.size == 1)
            continue;
        if (count && walk_as_one(axes->at[count - 1], axis))
            axis.size *= axes->at[--count].size;
        axes->at[count++] = axis;
    }
    axes->count = count;
}

/* The lists are long and mostly unused, so they are neither zeroed nor assigned whole. */
static void copy_axes(struct joint_axes *to, const struct joint_axes *from, int first)
{
    to->count = 0;
    for (int i = first; i < from->count; i++)
        to->at[to->count++] = from->at[i];
}

/* A sum may run in any order, and that of memory lets the most axes merge. */
static void put_in_memory_order(struct joint_axes *axes)
{
    for (int i = 1; i < axes->count; i++) {
        struct joint_axis axis = axes->at[i];
        int place = i;
        for (; place && magnitude(axes->at[place - 1].strides[0]) < magnitude(axis.strides[0]); place--)
            axes->at[place] = axes->at[place - 1];
        axes->at[place] = axis;
    }
}

/* Moves the last axes of `kept` that only `operand` walks into a list of their own, until it has `enough`
 * elements. */
static void take_side(struct joint_axes *side, struct joint_axes *kept, int operand, int64_t enough)
{
    int first = kept->count;
    for (int64_t size = 1; first && !kept->at[first - 1].strides[!operand] && size < enough; first--)
        size *= kept->at[first - 1].size;
    copy_axes(side, kept, first);
    kept->count = first;
}

/* Appends axes to a view of one operand. With `compact`, an axis that only the other operand walks gets size
 * 1, so that nothing computed from the view is expanded. */
static void append_axes(struct view *view, const struct joint_axes *axes, int operand, bool compact)
{
    for (int i = 0; i < axes->count; i++) {
        const struct joint_axis *axis = &axes->at[i];
        bool lacks = compact && !axis->strides[operand] && axis->strides[!operand];
        view->axes[view->rank++] = (struct axis){lacks ? 1 : axis->size, axis->strides[operand]};
    }
}

static clt_tensor *as_reduction(clt_scope *s, clt_tensor *const *operands, const struct joint_axes *kept,
                                const struct joint_axes *summed, clt_dtype dtype)
{
    clt_dtype computed = clt__dtypes[dtype].computed;
    clt_tensor *factors[2];
    for (int i = 0; i < 2; i++) {
        struct view view;
        view.rank = 0;
        view.offset = operands[i]->offset;
        append_axes(&view, kept, i, true);
        append_axes(&view, summed, i, true);
        factors[i] = clt__convert(s, clt__convert(s, clt__view(s, operands[i], &view), dtype), computed);
    }

    clt_tensor *result = clt__elementwise(s, OP_MULTIPLY, computed, factors);
    if (summed->count) {
        uint32_t axes = (uint32_t)(((UINT64_C(1) << summed->count) - 1) << kept->count);
        result = clt__reduce(s, OP_SUM, result, axes, false);
    }
    return clt__convert(s, result, dtype);
}

/* An operand as the routine takes it. The reshape copies only if strides cannot describe that. */
static clt_tensor *as_matrices(clt_scope *s, clt_tensor *x, int operand, const struct matrices *matrices)
{
    int count = matrices->batch.count;
    struct view view = {.offset = x->offset};
    append_axes(&view, &matrices->batch, operand, count <= MATMUL_BATCH_AXES);
    append_axes(&view, &matrices->sides[operand], operand, false);
    append_axes(&view, &matrices->inner, operand, false);

    clt_dims shape = CLT_DIMS(1, 1, size_of(&matrices->sides[operand]), size_of(&matrices->inner));
    for (int i = 0; i < count; i++)
        shape.at[i == count - 1] *= view.axes[i].size;
    return clt_reshape(s, clt__view(s, x, &view), shape);
}

static bool has_empty_axis(const struct joint_axes *axes)
{
    for (int i = 0; i < axes->count; i++)
        if (!axes->at[i].size)
            return true;
    return false;
}

clt_tensor *clt__contract(clt_scope *s, struct contraction *contraction)
{
    clt_dtype dtype = contraction->dtype;
    struct error refusal;
    refusal.status = CLT_OK;
    refusal.call = NULL;
    if (!clt__check_matmul_setting(clt__settings(s), &clt__target(s)->device, &refusal))
        clt__fail(s, refusal.status, "%s", refusal.message);
    if (clt_error(s))
        return NULL;
    clt_tensor *const *operands = contraction->operands;
    clt_dims shape = shape_of(&contraction->kept);
    if (has_empty_axis(&contraction->kept) || has_empty_axis(&contraction->summed))
        return clt__constant(s, scalar_of(dtype, 0), shape);
    clt_dims inner = shape_of(&contraction->summed);
    if (clt__checked_size_at(s, dtype, &shape) < 0 || clt__checked_size_at(s, dtype, &inner) < 0)
        return NULL;

    if (has_kind(dtype, KIND_INEXACT) && clt__is_taped(s, 2, operands))
        return clt__contract_with_rule(s, contraction);

    struct joint_axes *kept = &contraction->kept, *summed = &contraction->summed;
    collapse(kept);
    put_in_memory_order(summed);
    collapse(summed);
    if (kept->count + summed->count > CLT_MAX_RANK)
        return clt__fail(s, CLT_SHAPE_ERROR, "the product needs more than %d axes", CLT_MAX_RANK);

    /* The operand that walks the result's last axis gives the columns. */
    int right = !kept->count || !kept->at[kept->count - 1].strides[0], left = !right;
    struct matrices matrices;
    matrices.sides[0].count = matrices.sides[1].count = 0;
    copy_axes(&matrices.batch, kept, 0);
    copy_axes(&matrices.inner, summed, 0);
    take_side(&matrices.sides[right], &matrices.batch, right, INT64_MAX);
    take_side(&matrices.sides[left], &matrices.batch, left, ENOUGH_ROWS);
    struct matmul_sizes sizes = {size_of(&matrices.batch), size_of(&matrices.sides[left]),
                                 size_of(&matrices.sides[right]), size_of(summed)};
    clt_dtype given = routine_type(dtype);
    bool is_loadable = clt__loads_as(operands[0]->dtype, given) && clt__loads_as(operands[1]->dtype, given);
    if (!summed->count || !is_loadable || !clt__matmul_suits(clt__settings(s), given, sizes)) {
        struct view result;
        clt__row_major(&result, shape.count, shape.at);
        return clt__view(s, as_reduction(s, operands, kept, summed, dtype), &result);
    }

    clt_tensor *inputs[] = {as_matrices(s, operands[left], left, &matrices),
                            as_matrices(s, operands[right], right, &matrices)};
    for (int i = 0; i < 2; i++)
        if (!clt__converts_as_it_loads(clt__target(s), dtype, i ? sizes.m : sizes.n))
            inputs[i] = clt__convert(s, inputs[i], dtype);
    return clt__convert(s, clt__routine(s, &clt__matmul_routine, given, shape, 2, inputs, NULL, 0), dtype);
}
