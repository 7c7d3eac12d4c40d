/* Weak scalars, conversions, and the types that operands give. */
#include "ops/promote.h"

clt_tensor *clt_bool(clt_scope *s, bool value)
{
    return CREATION(s, clt__weak(s, (struct scalar){.dtype = CLT_BOOL, .bytes = {value}}));
}

clt_tensor *clt_int(clt_scope *s, int64_t value)
{
    return CREATION(s, clt__weak(s, clt__scalar_load(CLT_I64, &value)));
}

clt_tensor *clt_uint(clt_scope *s, uint64_t value)
{
    return CREATION(s, clt__weak(s, clt__scalar_load(CLT_U64, &value)));
}

clt_tensor *clt_float(clt_scope *s, double value)
{
    return CREATION(s, clt__weak(s, (struct scalar){.dtype = CLT_F64, .c128 = {value, 0}}));
}

clt_tensor *clt_complex(clt_scope *s, double real, double imag)
{
    return CREATION(s, clt__weak(s, (struct scalar){.dtype = CLT_C128, .c128 = {real, imag}}));
}

static clt_tensor *astype(clt_scope *s, clt_tensor *x, clt_dtype dtype)
{
    return clt__require_kind(s, dtype, KIND_ANY) ? clt__cast(s, x, dtype) : NULL;
}

clt_tensor *clt_astype(clt_scope *s, clt_tensor *x, clt_dtype dtype)
{
    return OPERATION(s, astype(s, x, dtype), x);
}

clt_tensor *clt_copy(clt_scope *s, clt_tensor *x)
{
    return OPERATION(s, clt__copy(s, x), x);
}

clt_dtype clt_result_type(clt_scope *s, int count, clt_tensor *const *tensors)
{
    if (!clt__enter(s, __func__, count, tensors))
        return CLT_AUTO;
    if (count == 0)
        clt__fail(s, CLT_VALUE_ERROR, "needs at least one tensor");
    clt_dtype dtype = clt__common_type(s, count, tensors);
    clt__leave_many(s, 0, NULL);
    return dtype;
}

bool clt_can_cast(clt_dtype from, clt_dtype to)
{
    return is_dtype(to) && clt_promote_types(from, to) == to;
}
