/* A layer's product with its weights, which may be of a narrower type and have scales. */
#include "ops/axes.h"
#include "ops/products/contraction.h"
#include "ops/promote.h"
#include "routines/matmul.h"
#include "scope/rule.h"

static bool check_weights(clt_scope *s, const clt_tensor *x, const clt_tensor *w, clt_tensor *bias)
{
    if (w->rank != 2 || x->rank < 1 || clt_length_of(x, -1) != w->axes[1].size)
        return clt__fail(s, CLT_SHAPE_ERROR,
                         "weights of shape %s are not (outputs, inputs) for an input of shape %s",
                         SHAPE_TEXT(w), SHAPE_TEXT(x));
    if (!bias || !clt__check_operands(s, 1, &bias))
        return !bias;
    return (bias->rank == 1 && bias->size == w->axes[0].size) ||
           clt__fail(s, CLT_SHAPE_ERROR, "a bias of shape %s does not fit weights of shape %s",
                     SHAPE_TEXT(bias), SHAPE_TEXT(w));
}

static clt_tensor *with_bias(clt_scope *s, clt_tensor *y, clt_tensor *bias)
{
    return y && bias ? clt_add(s, y, clt__assignable(s, bias, y->dtype)) : y;
}

static clt_tensor *linear(clt_scope *s, clt_tensor *x, clt_tensor *w, clt_tensor *bias)
{
    if (!check_weights(s, x, w, bias))
        return NULL;
    clt_dtype dtype = clt__common_type(s, bias ? 3 : 2, (clt_tensor *[]){x, w, bias});
    return with_bias(s, clt_matmul_as(s, x, clt_matrix_transpose(s, w), dtype), bias);
}

clt_tensor *clt_linear(clt_scope *s, clt_tensor *x, clt_tensor *w, clt_tensor *bias)
{
    return OPERATION(s, linear(s, x, w, bias), x, w);
}

/* Pending work, which a reduction takes in and a product would store. */
static clt_tensor *scaled_weights(clt_scope *s, clt_tensor *w, clt_tensor *scales, clt_dtype dtype)
{
    int64_t blocks = clt_length_of(scales, 1), block = w->axes[1].size / blocks;
    clt_tensor *parts = clt_reshape(s, clt__convert(s, w, dtype), CLT_DIMS(w->axes[0].size, blocks, block));
    clt_tensor *products = clt_multiply(s, parts, clt_expand_dims(s, scales, CLT_DIMS(2)));
    return clt_reshape(s, clt__convert(s, products, dtype), clt_shape_of(w));
}

static clt_tensor *scaled_linear(clt_scope *s, clt_tensor *x, clt_tensor *w, clt_tensor *scales,
                                 clt_tensor *bias)
{
    if (!check_weights(s, x, w, bias) || !clt__require_kind(s, x->dtype, KIND_FLOAT) ||
        !clt__require_kind(s, w->dtype, KIND_REAL) || !clt__require_kind(s, scales->dtype, KIND_FLOAT))
        return NULL;
    int64_t n = w->axes[0].size, k = w->axes[1].size, blocks = scales->rank == 2 ? scales->axes[1].size : 1;
    if (scales->rank < 1 || scales->rank > 2 || scales->axes[0].size != n || blocks == 0 || k % blocks)
        return clt__fail(s, CLT_SHAPE_ERROR,
                         "scales of shape %s do not cut the rows of shape %s into equal blocks",
                         SHAPE_TEXT(scales), SHAPE_TEXT(w));
    clt_dtype dtype = x->dtype;
    scales = clt__convert(s, clt_reshape(s, scales, CLT_DIMS(n, blocks)), clt__dtypes[dtype].computed);
    if (!scales)
        return NULL;

    struct matmul_sizes sizes = {1, k ? x->size / k : 0, n, k};
    if (!x->size || !w->size || clt__is_taped(s, 3, (clt_tensor *[]){x, w, scales}) ||
        !clt__matmul_suits(clt__settings(s), dtype, sizes) || !clt__loads_as(w->dtype, dtype) ||
        !clt__converts_as_it_loads(clt__target(s), dtype, sizes.m))
        return with_bias(s, clt_linear(s, x, scaled_weights(s, w, scales, dtype), NULL), bias);
    clt_dims shape = clt_shape_of(x);
    shape.at[shape.count - 1] = n;
    clt_tensor *inputs[] = {clt_reshape(s, x, CLT_DIMS(1, 1, sizes.m, k)),
                            clt_expand_dims(s, w, CLT_DIMS(0, 1)), scales};
    return with_bias(s, clt__routine(s, &clt__matmul_routine, dtype, shape, 3, inputs, NULL, 0), bias);
}

clt_tensor *clt_scaled_linear(clt_scope *s, clt_tensor *x, clt_tensor *w, clt_tensor *scales,
                              clt_tensor *bias)
{
    return OPERATION(s, scaled_linear(s, x, w, scales, bias), x, w, scales);
}
