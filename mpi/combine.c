/* How MPI is to combine elements. Its own operations serve only for sums and products of floats: MPI_MAX need
 * not keep a NaN, and Open MPI 4 saturates sums of narrow integers and compares some unsigned ones as signed.
 */
#include "combine.h"

#include <math.h>

/* NOLINTBEGIN(bugprone-macro-parentheses,readability-non-const-parameter): MPI_User_function's own form */
#define FUNCTION(name, type, expression)                                      \
    static void name(void *in, void *inout, int *count, MPI_Datatype *unused) \
    {                                                                         \
        (void)unused;                                                         \
        for (int i = 0, end = *count; i < end; i++) {                         \
            type a = ((type *)in)[i], b = ((type *)inout)[i];                 \
            ((type *)inout)[i] = (type)(expression);                          \
        }                                                                     \
    }

#define ORDER(tag, type) FUNCTION(max_##tag, type, a > b ? a : b) FUNCTION(min_##tag, type, a < b ? a : b)

/* Signed sums and products have the bits of unsigned ones. */
#define INTEGERS(bits)                                        \
    FUNCTION(sum_##bits, uint##bits##_t, a + b)               \
    FUNCTION(product_##bits, uint##bits##_t, (uint64_t)(a)*b) \
    ORDER(i##bits, int##bits##_t) ORDER(u##bits, uint##bits##_t)

/* Zeros are ordered by sign, so that the order of the ranks does not matter. */
#define FLOATS(tag, type)                                                           \
    FUNCTION(max_##tag, type, a > b || isnan(a) || (a == b && !signbit(a)) ? a : b) \
    FUNCTION(min_##tag, type, a < b || isnan(a) || (a == b && signbit(a)) ? a : b)

INTEGERS(8)
INTEGERS(16)
INTEGERS(32)
INTEGERS(64)
FLOATS(f32, float)
FLOATS(f64, double)
/* NOLINTEND(bugprone-macro-parentheses,readability-non-const-parameter) */

enum {
    SUM,
    PRODUCT,
    MAX,
    MIN,
    OPERATIONS
};

struct combination clt__mpi_combination(MPI_Op operation, clt_dtype dtype)
{
    /* MPI's handles need not be constants, so these tables cannot be static. */
    const MPI_Op operations[OPERATIONS] = {MPI_SUM, MPI_PROD, MPI_MAX, MPI_MIN};
    const char *const names[OPERATIONS] = {"MPI_SUM", "MPI_PROD", "MPI_MAX", "MPI_MIN"};
    const struct {
        MPI_Datatype datatype;
        MPI_User_function *functions[OPERATIONS];
    } types[] = {
        [CLT_BOOL] = {MPI_UINT8_T, {max_u8, min_u8, max_u8, min_u8}},
        [CLT_I8] = {MPI_INT8_T, {sum_8, product_8, max_i8, min_i8}},
        [CLT_I16] = {MPI_INT16_T, {sum_16, product_16, max_i16, min_i16}},
        [CLT_I32] = {MPI_INT32_T, {sum_32, product_32, max_i32, min_i32}},
        [CLT_I64] = {MPI_INT64_T, {sum_64, product_64, max_i64, min_i64}},
        [CLT_U8] = {MPI_UINT8_T, {sum_8, product_8, max_u8, min_u8}},
        [CLT_U16] = {MPI_UINT16_T, {sum_16, product_16, max_u16, min_u16}},
        [CLT_U32] = {MPI_UINT32_T, {sum_32, product_32, max_u32, min_u32}},
        [CLT_U64] = {MPI_UINT64_T, {sum_64, product_64, max_u64, min_u64}},
        [CLT_F32] = {MPI_FLOAT, {NULL, NULL, max_f32, min_f32}},
        [CLT_F64] = {MPI_DOUBLE, {NULL, NULL, max_f64, min_f64}},
        [CLT_C64] = {MPI_C_FLOAT_COMPLEX, {NULL}},
        [CLT_C128] = {MPI_C_DOUBLE_COMPLEX, {NULL}},
    };
    for (int i = 0; i < OPERATIONS; i++) {
        bool lacks = i >= MAX && clt_isdtype(dtype, CLT_KIND_COMPLEX_FLOATING);
        if (operation == operations[i])
            return (struct combination){names[i], lacks ? MPI_DATATYPE_NULL : types[dtype].datatype,
                                        types[dtype].functions[i]};
    }
    return (struct combination){NULL, MPI_DATATYPE_NULL, NULL};
}
