/* Weak scalars, conversions, and questions about element types. */
#include <float.h>

#include "ops/promote.h"

_Static_assert((int)CLT_KIND_BOOL == KIND_BOOL && (int)CLT_KIND_SIGNED_INTEGER == KIND_SIGNED &&
                   (int)CLT_KIND_UNSIGNED_INTEGER == KIND_UNSIGNED &&
                   (int)CLT_KIND_REAL_FLOATING == KIND_FLOAT &&
                   (int)CLT_KIND_COMPLEX_FLOATING == KIND_COMPLEX,
               "the public kinds are the type table's");

const char *clt_dtype_name(clt_dtype dtype)
{
    return is_dtype(dtype) ? clt__dtypes[dtype].name : NULL;
}

size_t clt_dtype_size(clt_dtype dtype)
{
    return is_dtype(dtype) ? (size_t)clt__dtypes[dtype].size : 0;
}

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
    if (!clt__require_kind(s, dtype, KIND_ANY))
        return NULL;
    return x->weak ? clt__convert(s, x, dtype) : clt__elementwise(s, OP_CAST, dtype, &x);
}

clt_tensor *clt_astype(clt_scope *s, clt_tensor *x, clt_dtype dtype)
{
    return OPERATION(s, astype(s, x, dtype), x);
}

clt_tensor *clt_copy(clt_scope *s, clt_tensor *x)
{
    return OPERATION(s, astype(s, x, x->dtype), x);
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

bool clt_isdtype(clt_dtype dtype, unsigned kinds)
{
    return is_dtype(dtype) && has_kind(dtype, kinds);
}

clt_float_info clt_finfo(clt_dtype dtype)
{
    static const clt_float_info limits[DTYPE_COUNT] = {
        [CLT_F16] = {CLT_F16, 16, 0x1p-10, -0x1.ffcp15, 0x1.ffcp15, 0x1p-14},
        [CLT_BF16] = {CLT_BF16, 16, 0x1p-7, -0x1.fep127, 0x1.fep127, 0x1p-126},
        [CLT_F32] = {CLT_F32, 32, FLT_EPSILON, -FLT_MAX, FLT_MAX, FLT_MIN},
        [CLT_F64] = {CLT_F64, 64, DBL_EPSILON, -DBL_MAX, DBL_MAX, DBL_MIN}};
    if (!clt_isdtype(dtype, KIND_INEXACT))
        return (clt_float_info){.dtype = CLT_AUTO};
    return limits[clt__dtypes[dtype].real];
}

clt_integer_info clt_iinfo(clt_dtype dtype)
{
    if (!clt_isdtype(dtype, KIND_INTEGER))
        return (clt_integer_info){.dtype = CLT_AUTO};
    bool is_signed = has_kind(dtype, KIND_SIGNED);
    int bits = 8 * clt__dtypes[dtype].size;
    uint64_t max = UINT64_MAX >> (64 - bits + is_signed);
    return (clt_integer_info){dtype, bits, is_signed ? -(int64_t)max - 1 : 0, max};
}
