/* One element on the host, and conversions that agree with the kernels' casts. */
#ifndef CLT_BASE_SCALAR_H
#define CLT_BASE_SCALAR_H

#include "base/dtype.h"

/* The bytes of an element as a buffer holds them, followed by zeros. */
struct scalar {
    clt_dtype dtype;
    union {
        unsigned char bytes[16];
        int64_t i64;
        uint64_t u64;
        float f32;
        double f64;
        double c128[2];
    };
};

struct scalar clt__scalar_load(clt_dtype dtype, const void *element);

/* Writes `count` such elements, at least one. */
void clt__scalar_fill(void *out, const struct scalar *value, int64_t count);

/* An element of any integer type or bool, extended to 64 bits. */
static inline uint64_t integer_bits(struct scalar value)
{
    int spare = 64 - 8 * clt__dtypes[value.dtype].size;
    return has_kind(value.dtype, KIND_SIGNED) ? (uint64_t)((int64_t)(value.u64 << spare) >> spare)
                                              : value.u64;
}

/* Rounds once, to nearest even. Integers wrap; a float saturates to an integer and NaN gives 0; a complex
 * number gives its real part, except to bool. */
struct scalar clt__scalar_convert(struct scalar value, clt_dtype dtype);

/* The value of `dtype` nearest to `value`; infinities give an integer type's bounds. */
static inline struct scalar scalar_of(clt_dtype dtype, double value)
{
    return clt__scalar_convert((struct scalar){.dtype = CLT_F64, .c128 = {value, 0}}, dtype);
}

/* The same, as a double again. */
static inline double nearest_in(clt_dtype dtype, double value)
{
    return clt__scalar_convert(scalar_of(dtype, value), CLT_F64).f64;
}

#endif
