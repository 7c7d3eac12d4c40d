/* The activations with parameters. The others are rows of the elementwise table. */
#include "ops/promote.h"

/* The type of the result; CLT_AUTO after a failure. */
static clt_dtype float_type(clt_scope *s, int count, clt_tensor *const *operands)
{
    clt_dtype common = clt__common_type(s, count, operands);
    return clt__require_kind(s, common, KIND_ORDERED) ? inexact_type(s, common) : CLT_AUTO;
}

/* `x` where it is positive, else `other`. */
static clt_tensor *rectify(clt_scope *s, clt_tensor *x, clt_tensor *other)
{
    return clt_where(s, clt_greater(s, x, clt_int(s, 0)), x, other);
}

static clt_tensor *prelu(clt_scope *s, clt_tensor *x, clt_tensor *slope)
{
    clt_dtype dtype = float_type(s, 2, (clt_tensor *[]){x, slope});
    if (dtype == CLT_AUTO)
        return NULL;
    x = clt__convert(s, x, clt__dtypes[dtype].computed);
    return clt__convert(s, rectify(s, x, clt_multiply(s, x, slope)), dtype);
}

clt_tensor *clt_prelu(clt_scope *s, clt_tensor *x, clt_tensor *slope)
{
    return OPERATION(s, prelu(s, x, slope), x, slope);
}

clt_tensor *clt_leaky_relu(clt_scope *s, clt_tensor *x, double slope)
{
    return OPERATION(s, prelu(s, x, clt_float(s, slope)), x);
}

static clt_tensor *scaled_elu(clt_scope *s, clt_tensor *x, double alpha, double scale)
{
    clt_dtype dtype = float_type(s, 1, &x);
    if (dtype == CLT_AUTO)
        return NULL;
    x = clt__convert(s, x, clt__dtypes[dtype].computed);
    clt_tensor *elu = rectify(s, x, clt_multiply(s, clt_expm1(s, x), clt_float(s, alpha)));
    return clt__convert(s, clt_multiply(s, elu, clt_float(s, scale)), dtype);
}

clt_tensor *clt_elu(clt_scope *s, clt_tensor *x, double alpha)
{
    return OPERATION(s, scaled_elu(s, x, alpha, 1), x);
}

clt_tensor *clt_selu(clt_scope *s, clt_tensor *x)
{
    return OPERATION(s, scaled_elu(s, x, CLT_SELU_ALPHA, CLT_SELU_SCALE), x);
}
