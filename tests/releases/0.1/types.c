/* Types, macros and the layout of structures. What this prints must not depend on the headers' version. */
#include "../expect.h"

#define MEMBER(type, name)                                                                            \
    printf(#type " %zu %zu ." #name " %zu %zu\n", sizeof(type), _Alignof(type), offsetof(type, name), \
           sizeof(((type *)0)->name))

static void print_layouts(void)
{
    MEMBER(clt_dims, count), MEMBER(clt_dims, at);
    MEMBER(clt_subscript, kind), MEMBER(clt_subscript, start), MEMBER(clt_subscript, stop);
    MEMBER(clt_subscript, step), MEMBER(clt_subscript, tensor);
    MEMBER(clt_float_info, dtype), MEMBER(clt_float_info, bits), MEMBER(clt_float_info, eps);
    MEMBER(clt_float_info, min), MEMBER(clt_float_info, max), MEMBER(clt_float_info, smallest_normal);
    MEMBER(clt_integer_info, dtype), MEMBER(clt_integer_info, bits);
    MEMBER(clt_integer_info, min), MEMBER(clt_integer_info, max);
    printf("clt_argument %zu %zu\n", sizeof(clt_argument), _Alignof(clt_argument));
}

static void macros(void)
{
    HOLDS(CLT_MAX_RANK == 32 && CLT_NONE == INT64_MIN);
    HOLDS(CLT_LEAKY_RELU_SLOPE == 0.01 && CLT_ELU_ALPHA == 1);
    HOLDS(CLT_SELU_ALPHA == 1.6732632423543772 && CLT_SELU_SCALE == 1.0507009873554805);
    HOLDS(CLT_DIMS(2, 3).count == 2 && CLT_DIMS(2, 3).at[1] == 3);
    HOLDS(CLT_NO_DIMS.count == 0 && CLT_ALL_AXES.count == -1);
#if CLT_VERSION_MAJOR * 10000 + CLT_VERSION_MINOR * 100 + CLT_VERSION_PATCH < 100
#error "the version is less than 0.1.0"
#endif
    HOLDS(strspn(clt_version(), "0123456789.") >= strlen("0.1.0"));
}

static void element_types(void)
{
    const char *names[] = {"bool",     "int8",    "int16",   "int32",     "int64",
                           "uint8",    "uint16",  "uint32",  "uint64",    "float16",
                           "bfloat16", "float32", "float64", "complex64", "complex128"};
    const size_t sizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16};
    for (clt_dtype dtype = CLT_BOOL; dtype <= CLT_C128; dtype++) {
        HOLDS(!strcmp(clt_dtype_name(dtype), names[dtype]) && clt_dtype_size(dtype) == sizes[dtype]);
        for (clt_dtype other = CLT_BOOL; other <= CLT_C128; other++)
            HOLDS(clt_can_cast(other, dtype) == (clt_promote_types(other, dtype) == dtype));
    }
    HOLDS(clt_promote_types(CLT_I8, CLT_U8) == CLT_I16 && clt_promote_types(CLT_I64, CLT_U64) == CLT_AUTO);
    HOLDS(clt_promote_types(CLT_F16, CLT_BF16) == CLT_F32 && clt_promote_types(CLT_I64, CLT_F16) == CLT_F16);
    HOLDS(clt_isdtype(CLT_U8, CLT_KIND_INTEGRAL) && !clt_isdtype(CLT_BOOL, CLT_KIND_NUMERIC));

    clt_float_info half = clt_finfo(CLT_F16);
    HOLDS(half.dtype == CLT_F16 && half.bits == 16 && half.eps == 0x1p-10);
    HOLDS(half.min == -65504 && half.max == 65504 && half.smallest_normal == 0x1p-14);
    clt_integer_info byte = clt_iinfo(CLT_I8);
    HOLDS(byte.dtype == CLT_I8 && byte.bits == 8 && byte.min == -128 && byte.max == 127);
}

static void weak_scalars(void)
{
    HOLDS(clt_dtype_of(clt_bool(s, true)) == CLT_BOOL && clt_dtype_of(clt_int(s, 1)) == CLT_I64);
    HOLDS(clt_dtype_of(clt_uint(s, 1)) == CLT_U64 && clt_dtype_of(clt_float(s, 1)) == CLT_F32);
    HOLDS(clt_dtype_of(clt_complex(s, 1, 2)) == CLT_C64);
    HOLDS(clt_result_type(s, TENSORS(INTS(1), clt_int(s, 1))) == CLT_I32);
    HOLDS(clt_result_type(s, TENSORS(INTS(1), clt_float(s, 1))) == CLT_F32);
}

int main(void)
{
    s = clt_open(NULL);
    print_layouts();
    macros();
    element_types();
    weak_scalars();
    return finish();
}
