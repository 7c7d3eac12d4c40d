/* Weighted means, quantiles, norms and covariances. */
#include <math.h>

#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/promote.h"
#include "ops/reductions/reductions.h"

static clt_tensor *weighted_mean(clt_scope *s, clt_tensor *x, clt_tensor *weights, const clt_dims *axes,
                                 bool keepdims)
{
    clt_dtype dtype = clt__mean_type(s, 2, (clt_tensor *[]){x, weights});
    if (dtype == CLT_AUTO)
        return NULL;
    clt_tensor *terms = clt__convert(s, x, widened_type(s, dtype));
    weights = clt__broadcast(s, clt__convert(s, weights, widened_type(s, dtype)), clt_shape_of(x));
    clt_tensor *total = clt_sum(s, clt_multiply(s, terms, weights), *axes, keepdims);
    return clt__convert(s, clt_divide(s, total, clt_sum(s, weights, *axes, keepdims)), dtype);
}

clt_tensor *clt_average(clt_scope *s, clt_tensor *x, clt_tensor *weights, clt_dims axes, bool keepdims)
{
    return OPERATION(s, weighted_mean(s, x, weights, &axes, keepdims), x, weights);
}

/* The matrix whose rows hold the elements that each result of a reduction covers. */
static clt_tensor *as_rows(clt_scope *s, clt_tensor *x, const clt_dims *axes, int64_t length)
{
    clt_dims last = {.count = axes->count};
    for (int i = 0; i < last.count; i++)
        last.at[i] = i - last.count;
    return clt_reshape(s, clt_moveaxis(s, x, *axes, last), CLT_DIMS(-1, length));
}

static clt_tensor *quantile(clt_scope *s, clt_tensor *x, double q, clt_dims *axes, bool keepdims)
{
    uint32_t mask;
    if (!clt__require_kind(s, x->dtype, KIND_ORDERED) || !clt__resolve_axes(s, axes, x->rank, &mask))
        return NULL;
    if (!(q >= 0 && q <= 1))
        return clt__fail(s, CLT_VALUE_ERROR, "the fraction %g is not 0 to 1", q);
    if (x->size == 0)
        return clt_mean(s, x, *axes, keepdims);

    int64_t length = clt__reduced_count(x, mask);
    double below, fraction = modf(q * (double)(length - 1), &below);
    clt_tensor *sorted = clt_sort(s, as_rows(s, x, axes, length), 1, false);
    clt_tensor *value = clt__widen(s, clt_select(s, sorted, 1, (int64_t)below));
    if (fraction > 0) {
        /* Unlike low + (high - low) * fraction, this neither overflows nor subtracts infinities. */
        clt_tensor *above = clt__widen(s, clt_select(s, sorted, 1, (int64_t)below + 1));
        clt_tensor *between = clt_add(s, clt_multiply(s, value, clt_float(s, 1 - fraction)),
                                      clt_multiply(s, above, clt_float(s, fraction)));
        value = clt_where(s, clt_equal(s, value, above), value, between);
    }
    value = clt_where(s, clt_isnan(s, clt_select(s, sorted, 1, -1)), clt_float(s, NAN), value);

    clt_dims shape = clt_shape_of(x);
    for (int i = 0; i < axes->count; i++)
        shape.at[axes->at[i]] = 1;
    clt_tensor *result = clt_reshape(s, clt__convert(s, value, inexact_type(s, x->dtype)), shape);
    return keepdims ? result : clt_squeeze(s, result, *axes);
}

clt_tensor *clt_quantile(clt_scope *s, clt_tensor *x, double q, clt_dims axes, bool keepdims)
{
    return OPERATION(s, quantile(s, x, q, &axes, keepdims), x);
}

clt_tensor *clt_median(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims)
{
    return OPERATION(s, quantile(s, x, 0.5, &axes, keepdims), x);
}

static clt_tensor *wide_norm(clt_scope *s, clt_tensor *x, const clt_dims *axes, double order, bool keepdims)
{
    if (isnan(order))
        return clt__fail(s, CLT_VALUE_ERROR, "the order is NaN");
    if (order == 0)
        return clt_count_nonzero(s, x, *axes, keepdims);
    if (order == 2)
        return clt_sqrt(s, clt_sum(s, clt__squared_magnitude(s, x), *axes, keepdims));
    clt_tensor *sizes = clt_abs(s, x);
    if (order == -INFINITY)
        return clt_min(s, sizes, *axes, keepdims);
    if (order == INFINITY && clt_size_of(x) > 0)
        return clt_max(s, sizes, *axes, keepdims);
    if (order == 1 || order == INFINITY)
        return clt_sum(s, sizes, *axes, keepdims);
    return clt_pow(s, clt_sum(s, clt_pow(s, sizes, clt_float(s, order)), *axes, keepdims),
                   clt_float(s, 1 / order));
}

clt_tensor *clt_vector_norm(clt_scope *s, clt_tensor *x, clt_dims axes, double order, bool keepdims)
{
    return OPERATION(
        s,
        clt__convert(s, wide_norm(s, clt__widen(s, x), &axes, order, keepdims), magnitude_type(s, x->dtype)),
        x);
}

/* The products of every two centred rows, widened. */
static clt_tensor *scatter_matrix(clt_scope *s, clt_tensor *x)
{
    if (!clt__require_rank(s, x, 2))
        return NULL;
    clt_tensor *centred = clt__centre(s, x, axis_bit(x->rank - 1), widened_type(s, x->dtype));
    clt_tensor *conjugate = has_kind(x->dtype, KIND_COMPLEX) ? clt_conj(s, centred) : centred;
    return clt_matmul(s, centred, clt_matrix_transpose(s, conjugate));
}

static clt_tensor *covariances(clt_scope *s, clt_tensor *x, double correction)
{
    clt_tensor *scaled = clt__divide_by_count(s, scatter_matrix(s, x), clt_length_of(x, -1), correction);
    return clt__convert(s, scaled, inexact_type(s, x->dtype));
}

clt_tensor *clt_cov(clt_scope *s, clt_tensor *x, double correction)
{
    return OPERATION(s, covariances(s, x, correction), x);
}

static clt_tensor *correlations(clt_scope *s, clt_tensor *x)
{
    clt_tensor *products = scatter_matrix(s, x);
    clt_tensor *lengths = clt_sqrt(s, clt_real(s, clt_diagonal(s, products, 0, -2, -1)));
    clt_tensor *result = clt_divide(s, clt_divide(s, products, clt_expand_dims(s, lengths, CLT_DIMS(-1))),
                                    clt_expand_dims(s, lengths, CLT_DIMS(-2)));
    /* Rounding may carry a coefficient just past 1. */
    if (!has_kind(x->dtype, KIND_COMPLEX))
        result = clt_clip(s, result, clt_int(s, -1), clt_int(s, 1));
    return clt__convert(s, result, inexact_type(s, x->dtype));
}

clt_tensor *clt_corrcoef(clt_scope *s, clt_tensor *x)
{
    return OPERATION(s, correlations(s, x), x);
}
