/* clt_bincount: a histogram for plain counts, and a scatter for weights. */
#include "ops/sorting/bincount.h"

#include <inttypes.h>

#include "base/numbers.h"
#include "ops/indexing/scatter.h"
#include "ops/promote.h"
#include "ops/reductions/reductions.h"
#include "routines/count.h"

/* One more than the largest element, or -1 after a failure. */
static int64_t needed_bins(clt_scope *s, clt_tensor *x)
{
    if (x->size == 0)
        return 0;

    /* As unsigned, a negative element is the largest, so one reduction finds both. */
    uint64_t largest = 0;
    clt_tensor *found = clt_max(s, clt_astype(s, x, CLT_U64), CLT_ALL_AXES, false);
    if (clt_read(s, found, &largest, sizeof largest) != CLT_OK)
        return -1;
    if (largest < INT64_MAX)
        return (int64_t)largest + 1;
    if (largest > INT64_MAX && has_kind(x->dtype, KIND_SIGNED))
        clt__fail(s, CLT_VALUE_ERROR, "the element %" PRId64 " is negative", (int64_t)largest);
    else
        clt__fail(s, CLT_VALUE_ERROR, "the element %" PRIu64 " needs too many bins", largest);
    return -1;
}

clt_tensor *clt__count_bins(clt_scope *s, clt_tensor *x, clt_tensor *edges, int64_t bins)
{
    if (clt_size_of(x) == 0 || clt__checked_size(s, CLT_I64, CLT_DIMS(bins)) < 0)
        return clt_zeros(s, CLT_I64, CLT_DIMS(bins));
    clt_dims shape = CLT_DIMS(clt__histogram_parts(clt__target(s), x->size, bins), bins);
    clt_tensor *parts = clt__routine(s, &clt__histogram_routine, CLT_U32, shape, edges ? 2 : 1,
                                     (clt_tensor *[]){x, edges}, NULL, 0);
    return clt_sum_as(s, parts, CLT_DIMS(0), CLT_I64, false);
}

clt_tensor *clt__weigh_bins(clt_scope *s, clt_tensor *x, clt_tensor *weights, int64_t bins)
{
    weights = weights ? clt__convert(s, weights, total_type(weights->dtype)) : NULL;
    struct view anywhere = {.rank = 1, .axes = {{clt_size_of(x), 0}}};
    return clt__scatter_sums(s, bins, &anywhere, clt__convert(s, x, CLT_I64), weights, SLICES_APART);
}

static clt_tensor *bincount(clt_scope *s, clt_tensor *x, clt_tensor *weights, int64_t minlength)
{
    if ((weights && !clt__check_operands(s, 1, &weights)) || !clt__require_kind(s, x->dtype, KIND_BITS))
        return NULL;
    if (x->rank != 1)
        return clt__fail(s, CLT_SHAPE_ERROR, "shape %s is not a vector's", SHAPE_TEXT(x));
    if (weights && (weights->rank != 1 || weights->size != x->size))
        return clt__fail(s, CLT_SHAPE_ERROR, "the weights have shape %s, not %s", SHAPE_TEXT(weights),
                         SHAPE_TEXT(x));
    if (minlength < 0)
        return clt__fail(s, CLT_VALUE_ERROR, "minlength %" PRId64 " is negative", minlength);

    int64_t bins = needed_bins(s, x);
    if (bins < 0)
        return NULL;
    bins = larger(bins, minlength);
    return weights ? clt__weigh_bins(s, x, weights, bins) : clt__count_bins(s, x, NULL, bins);
}

clt_tensor *clt_bincount(clt_scope *s, clt_tensor *x, clt_tensor *weights, int64_t minlength)
{
    return OPERATION(s, bincount(s, x, weights, minlength), x);
}
