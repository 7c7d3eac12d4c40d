/* The table of element types. */
#include "base/dtype.h"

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
