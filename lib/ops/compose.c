/* The small tensors and choices that compositions are built from. */
#include "ops/compose.h"

#include "ops/promote.h"

clt_dtype clt__chosen_type(clt_scope *s, clt_dtype dtype, clt_dtype otherwise)
{
    if (dtype == CLT_AUTO)
        return otherwise;
    return clt__require_kind(s, dtype, KIND_ANY) ? dtype : CLT_AUTO;
}

clt_tensor *clt__number(clt_scope *s, clt_dtype dtype, double value)
{
    return clt__constant(s, scalar_of(dtype, value), CLT_NO_DIMS);
}

clt_tensor *clt__positions(clt_scope *s, int64_t size, int trailing)
{
    clt_dims shape = {.count = 1 + trailing, .at = {size}};
    for (int i = 1; i <= trailing; i++)
        shape.at[i] = 1;
    return clt__iota(s, shape);
}

clt_tensor *clt__chain(clt_scope *s, clt_tensor *a, clt_tensor *b)
{
    return clt__apply(s, OP_CHAIN, (clt_tensor *[]){a, b});
}

clt_tensor *clt__conjugate(clt_scope *s, clt_tensor *x)
{
    return x && has_kind(x->dtype, KIND_COMPLEX) ? clt_conj(s, x) : x;
}
