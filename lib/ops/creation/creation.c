/* Tensors that are filled with one value. */
#include "ops/compose.h"

static clt_tensor *filled(clt_scope *s, clt_dtype dtype, clt_dims shape, double value)
{
    dtype = clt__chosen_type(s, dtype, clt__default_float(s));
    return dtype == CLT_AUTO ? NULL : clt__constant(s, scalar_of(dtype, value), shape);
}

clt_tensor *clt_zeros(clt_scope *s, clt_dtype dtype, clt_dims shape)
{
    return CREATION(s, filled(s, dtype, shape, 0));
}

clt_tensor *clt_ones(clt_scope *s, clt_dtype dtype, clt_dims shape)
{
    return CREATION(s, filled(s, dtype, shape, 1));
}

clt_tensor *clt_empty(clt_scope *s, clt_dtype dtype, clt_dims shape)
{
    return CREATION(s, filled(s, dtype, shape, 0));
}

clt_tensor *clt_zeros_like(clt_scope *s, clt_tensor *x)
{
    return OPERATION(s, filled(s, x->dtype, clt_shape_of(x), 0), x);
}

clt_tensor *clt_ones_like(clt_scope *s, clt_tensor *x)
{
    return OPERATION(s, filled(s, x->dtype, clt_shape_of(x), 1), x);
}

clt_tensor *clt_empty_like(clt_scope *s, clt_tensor *x)
{
    return OPERATION(s, filled(s, x->dtype, clt_shape_of(x), 0), x);
}

static clt_tensor *full(clt_scope *s, clt_dtype dtype, clt_dims shape, clt_tensor *value)
{
    dtype = clt__chosen_type(s, dtype, value->dtype);
    clt_tensor *converted = dtype == CLT_AUTO ? NULL : clt__assignable(s, value, dtype);
    if (converted && value->weak)
        return clt__constant(s, clt__scalar_convert(value->exact, dtype), shape);
    return clt_copy(s, clt_broadcast_to(s, converted, shape));
}

clt_tensor *clt_full(clt_scope *s, clt_dtype dtype, clt_dims shape, clt_tensor *value)
{
    return OPERATION(s, full(s, dtype, shape, value), value);
}

clt_tensor *clt_full_like(clt_scope *s, clt_tensor *x, clt_tensor *value)
{
    return OPERATION(s, full(s, x->dtype, clt_shape_of(x), value), x, value);
}

clt_status clt_fill(clt_scope *s, clt_tensor *x, double value)
{
    return COMMAND(s, clt_assign(s, x, clt__number(s, x->dtype, value)), x);
}
