/* Einstein summation, as contractions of two factors at a time. */
#include <math.h>
#include <string.h>

#include "ops/products/contraction.h"
#include "ops/products/subscripts.h"
#include "ops/promote.h"

/* A tensor with one label per axis, all different. An axis of length 1 needs no label, and has none. */
struct factor {
    clt_tensor *tensor;
    struct labels labels;
};

struct einsum {
    struct subscripts subscripts;
    clt_dtype dtype; /* of the result */
    int count;
    struct factor factors[MAX_TERMS];
};

/* The axis with that label, or -1. */
static int find(const struct labels *labels, int label)
{
    const unsigned char *found = memchr(labels->at, label, (size_t)labels->count);
    return found ? (int)(found - labels->at) : -1;
}

static int64_t stride_of(const struct factor *factor, int label)
{
    int axis = find(&factor->labels, label);
    return axis < 0 ? 0 : factor->tensor->axes[axis].stride;
}

/* Takes diagonals and drops axes of length 1. */
static struct factor first_factor(clt_scope *s, clt_tensor *x, const struct labels *labels)
{
    struct factor factor = {0};
    if (!x)
        return factor;
    struct view view = {.offset = x->offset};
    for (int i = 0; i < x->rank; i++) {
        int earlier = find(&factor.labels, labels->at[i]);
        if (earlier >= 0) {
            view.axes[earlier].stride += x->axes[i].stride;
        } else if (x->axes[i].size != 1) {
            factor.labels.at[factor.labels.count++] = labels->at[i];
            view.axes[view.rank++] = x->axes[i];
        }
    }
    factor.tensor = clt__view(s, x, &view);
    return factor;
}

/* Whether the result or a factor other than these two has the label. */
static bool needed_beyond(const struct einsum *einsum, int label, int first, int second)
{
    for (int i = 0; i < einsum->count; i++)
        if (i != first && i != second && find(&einsum->factors[i].labels, label) >= 0)
            return true;
    return find(&einsum->subscripts.result, label) >= 0;
}

/* A step's result may be far beyond a half type's range, or its precision, when the last one's is not. */
static clt_dtype step_type(const struct einsum *einsum)
{
    return clt__dtypes[einsum->dtype].computed;
}

/* Sums a factor over the labels that nothing else has. */
static void sum_alone(clt_scope *s, struct einsum *einsum, int index)
{
    struct factor *factor = &einsum->factors[index];
    struct labels kept = {0};
    uint32_t axes = 0;
    for (int i = 0; i < factor->labels.count; i++) {
        if (needed_beyond(einsum, factor->labels.at[i], index, index))
            kept.at[kept.count++] = factor->labels.at[i];
        else
            axes |= UINT32_C(1) << i;
    }
    if (!axes || !factor->tensor)
        return;
    clt_tensor *terms = clt__convert(s, factor->tensor, step_type(einsum));
    *factor = (struct factor){clt__reduce(s, OP_SUM, terms, axes, false), kept};
}

/* The multiplications that contracting two factors takes, and half as much for each element that it gives. */
static double cost_of(const struct einsum *einsum, int first, int second)
{
    double work = 1, size = 1;
    const struct labels *pair[] = {&einsum->factors[first].labels, &einsum->factors[second].labels};
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < pair[side]->count; i++) {
            int label = pair[side]->at[i];
            if (side && find(pair[0], label) >= 0)
                continue;
            work *= (double)einsum->subscripts.sizes[label];
            if (needed_beyond(einsum, label, first, second))
                size *= (double)einsum->subscripts.sizes[label];
        }
    }
    return work + size / 2;
}

/* Bit 0 if the first factor has the label, bit 1 if the second does. */
static int holders(const struct factor *pair[2], int label)
{
    return (find(&pair[0]->labels, label) >= 0) | (find(&pair[1]->labels, label) >= 0) << 1;
}

/* Replaces two factors, `first` < `second`, by their contraction. */
static void contract_pair(clt_scope *s, struct einsum *einsum, int first, int second)
{
    const struct factor *pair[] = {&einsum->factors[first], &einsum->factors[second]};
    const struct labels *result = &einsum->subscripts.result;

    /* The last step rounds once anyway. */
    clt_dtype dtype = step_type(einsum);
    if (einsum->count == 2 && pair[0]->tensor->dtype != dtype && pair[1]->tensor->dtype != dtype)
        dtype = einsum->dtype;

    /* The second operand gives the columns, which should be the result's last axis. */
    if (result->count && holders(pair, result->at[result->count - 1]) == 1) {
        pair[0] = &einsum->factors[second];
        pair[1] = &einsum->factors[first];
    }

    /* Shared labels come first, then those of one factor. Each group is in the result's order, as far as
     * that goes, and otherwise in the factors'. */
    static const int groups[] = {3, 1, 2};
    const struct labels *orders[] = {result, &pair[0]->labels, &pair[1]->labels};
    struct contraction contraction = {.dtype = dtype, .operands = {pair[0]->tensor, pair[1]->tensor}};
    struct labels kept = {0};
    bool placed[LABEL_COUNT] = {false};
    for (int group = 0; group < 3; group++) {
        for (int order = 0; order < 3; order++) {
            for (int i = 0; i < orders[order]->count; i++) {
                int label = orders[order]->at[i];
                if (placed[label] || holders(pair, label) != groups[group])
                    continue;
                placed[label] = true;
                struct joint_axis axis = {einsum->subscripts.sizes[label],
                                          {stride_of(pair[0], label), stride_of(pair[1], label)}};
                if (!needed_beyond(einsum, label, first, second))
                    clt__add_joint_axis(s, &contraction.summed, axis);
                else if (clt__add_joint_axis(s, &contraction.kept, axis))
                    kept.at[kept.count++] = (unsigned char)label;
            }
        }
    }
    einsum->factors[first] = (struct factor){clt__contract(s, &contraction), kept};
    einsum->factors[second] = einsum->factors[--einsum->count];
}

static void contract_cheapest_pair(clt_scope *s, struct einsum *einsum)
{
    int best[] = {0, 1};
    double least = INFINITY;
    for (int first = 0; first < einsum->count; first++) {
        for (int second = first + 1; second < einsum->count; second++) {
            double cost = cost_of(einsum, first, second);
            if (cost < least) {
                least = cost;
                best[0] = first;
                best[1] = second;
            }
        }
    }
    contract_pair(s, einsum, best[0], best[1]);
}

static clt_tensor *in_result_order(clt_scope *s, const struct einsum *einsum)
{
    const struct factor *last = &einsum->factors[0];
    const struct labels *result = &einsum->subscripts.result;
    struct view view = {.rank = result->count, .offset = last->tensor->offset};
    for (int i = 0; i < result->count; i++)
        view.axes[i] = (struct axis){einsum->subscripts.sizes[result->at[i]], stride_of(last, result->at[i])};
    return clt__view(s, last->tensor, &view);
}

static clt_tensor *einsum(clt_scope *s, const char *text, int count, clt_tensor *const *operands)
{
    if (!text)
        return clt__fail(s, CLT_VALUE_ERROR, "the subscripts are NULL");
    if (count < 1 || count > MAX_TERMS)
        return clt__fail(s, CLT_VALUE_ERROR, "takes 1 to %d operands, not %d", MAX_TERMS, count);
    struct einsum einsum = {.count = count};
    if (!clt__check_operands(s, count, operands) ||
        !clt__parse_subscripts(s, text, count, operands, &einsum.subscripts))
        return NULL;
    einsum.dtype = clt__common_type(s, count, operands);
    if (einsum.dtype == CLT_AUTO)
        return NULL;

    for (int i = 0; i < count; i++)
        einsum.factors[i] =
            first_factor(s, clt__as_operand(s, operands[i], einsum.dtype), &einsum.subscripts.operands[i]);
    for (int i = 0; i < count; i++)
        sum_alone(s, &einsum, i);
    while (einsum.count > 1 && !clt_error(s))
        contract_cheapest_pair(s, &einsum);
    einsum.factors[0].tensor = clt__convert(s, einsum.factors[0].tensor, einsum.dtype);
    return einsum.factors[0].tensor ? in_result_order(s, &einsum) : NULL;
}

clt_tensor *clt_einsum(clt_scope *s, const char *subscripts, int count, clt_tensor *const *operands)
{
    return CREATION(s, einsum(s, subscripts, count, operands));
}
