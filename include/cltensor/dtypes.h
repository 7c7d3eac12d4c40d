/* Weak scalars, conversions, and questions about element types.
 *
 * Operands promote as in the array API standard. Where it is silent, bool gives way to any number and an
 * integer to any float, f16 with bf16 is f32, and a signed integer with u64 is an error. */
#ifndef CLTENSOR_DTYPES_H
#define CLTENSOR_DTYPES_H

#include <cltensor/types.h>

/* Weak scalars: tensors of rank 0 that promote as Python's numbers do. One takes the type of the other
 * operand if that is of its kind or above (bool < integer < float < complex); an integer that does not fit
 * is an error. A weak complex number keeps a float operand's precision. Otherwise, and on their own, they
 * are bool, i64, u64, f32 and c64. The value stays exact until its type is known.
 *
 * With the setting default_float=f64, the last two are f64 and c128. So clt_dtype_of(clt_float(s, 0)) tells a
 * context's default. */
CLT_API clt_tensor *clt_bool(clt_scope *s, bool value);
CLT_API clt_tensor *clt_int(clt_scope *s, int64_t value);
CLT_API clt_tensor *clt_uint(clt_scope *s, uint64_t value);
CLT_API clt_tensor *clt_float(clt_scope *s, double value);
CLT_API clt_tensor *clt_complex(clt_scope *s, double real, double imag);

/* A new row-major tensor with the elements of `x` in another type, or in the same. Floats round once, to
 * nearest even. An integer wraps, unless it is weak. A float is truncated to an integer and saturates, and
 * NaN gives 0. Anything but zero is true. Otherwise a real type takes a complex number's real part. */
CLT_API clt_tensor *clt_astype(clt_scope *s, clt_tensor *x, clt_dtype dtype);

/* A new row-major tensor with the elements of `x`. Later writes to either do not show in the other. */
CLT_API clt_tensor *clt_copy(clt_scope *s, clt_tensor *x);

/* The type that `count` tensors promote to, at least one; CLT_AUTO on failure. */
CLT_API clt_dtype clt_result_type(clt_scope *s, int count, clt_tensor *const *tensors);

/* The type that two types promote to; CLT_AUTO if there is none. */
CLT_API clt_dtype clt_promote_types(clt_dtype a, clt_dtype b);

/* Whether `from` and `to` promote to `to`. */
CLT_API bool clt_can_cast(clt_dtype from, clt_dtype to);

/* Bits: join kinds with `|`. */
typedef enum clt_kind {
    CLT_KIND_BOOL = 1,
    CLT_KIND_SIGNED_INTEGER = 2,
    CLT_KIND_UNSIGNED_INTEGER = 4,
    CLT_KIND_INTEGRAL = 6,
    CLT_KIND_REAL_FLOATING = 8, /* f16 and bf16 too */
    CLT_KIND_COMPLEX_FLOATING = 16,
    CLT_KIND_NUMERIC = 30
} clt_kind;

/* Whether `dtype` is a type of one of the `kinds`. */
CLT_API bool clt_isdtype(clt_dtype dtype, unsigned kinds);

typedef struct clt_float_info {
    clt_dtype dtype;
    int bits;
    double eps; /* the distance from 1 to the next value */
    double min, max, smallest_normal;
} clt_float_info;

typedef struct clt_integer_info {
    clt_dtype dtype;
    int bits;
    int64_t min;
    uint64_t max;
} clt_integer_info;

/* The limits of a float type or of a complex type's parts, and those of an integer type. Any other `dtype`
 * gives CLT_AUTO and zeros. */
CLT_API clt_float_info clt_finfo(clt_dtype dtype);
CLT_API clt_integer_info clt_iinfo(clt_dtype dtype);

#endif
