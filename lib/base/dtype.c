/* The table of element types, and the public questions about them. */
#include "base/dtype.h"

#include <cltensor/dtypes.h>
#include <float.h>

const struct dtype_info clt__dtypes[DTYPE_COUNT] = {
    [CLT_BOOL] = {"bool", "b8", "uchar", "uchar", KIND_BOOL, 1, CLT_BOOL, CLT_BOOL},
    [CLT_I8] = {"int8", "i8", "char", "char", KIND_SIGNED, 1, CLT_I8, CLT_I8},
    [CLT_I16] = {"int16", "i16", "short", "short", KIND_SIGNED, 2, CLT_I16, CLT_I16},
    [CLT_I32] = {"int32", "i32", "int", "int", KIND_SIGNED, 4, CLT_I32, CLT_I32},
    [CLT_I64] = {"int64", "i64", "long", "long", KIND_SIGNED, 8, CLT_I64, CLT_I64},
    [CLT_U8] = {"uint8", "u8", "uchar", "uchar", KIND_UNSIGNED, 1, CLT_U8, CLT_U8},
    [CLT_U16] = {"uint16", "u16", "ushort", "ushort", KIND_UNSIGNED, 2, CLT_U16, CLT_U16},
    [CLT_U32] = {"uint32", "u32", "uint", "uint", KIND_UNSIGNED, 4, CLT_U32, CLT_U32},
    [CLT_U64] = {"uint64", "u64", "ulong", "ulong", KIND_UNSIGNED, 8, CLT_U64, CLT_U64},
    [CLT_F16] = {"float16", "f16", "ushort", "float", KIND_FLOAT, 2, CLT_F16, CLT_F32},
    [CLT_BF16] = {"bfloat16", "bf16", "ushort", "float", KIND_FLOAT, 2, CLT_BF16, CLT_F32},
    [CLT_F32] = {"float32", "f32", "float", "float", KIND_FLOAT, 4, CLT_F32, CLT_F32},
    [CLT_F64] = {"float64", "f64", "double", "double", KIND_FLOAT, 8, CLT_F64, CLT_F64},
    [CLT_C64] = {"complex64", "c64", "float", "float", KIND_COMPLEX, 8, CLT_F32, CLT_C64},
    [CLT_C128] = {"complex128", "c128", "double", "double", KIND_COMPLEX, 16, CLT_F64, CLT_C128},
};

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
