/* The table of element types. */
#ifndef CLT_BASE_DTYPE_H
#define CLT_BASE_DTYPE_H

#include <cltensor/types.h>

#define DTYPE_COUNT (CLT_C128 + 1)

/* Bits, so that a set of kinds is their union. */
enum kind {
    KIND_BOOL = 1,
    KIND_SIGNED = 2,
    KIND_UNSIGNED = 4,
    KIND_FLOAT = 8,
    KIND_COMPLEX = 16,
    KIND_INTEGER = KIND_SIGNED | KIND_UNSIGNED,
    KIND_INEXACT = KIND_FLOAT | KIND_COMPLEX,
    KIND_REAL = KIND_INTEGER | KIND_FLOAT,
    KIND_NUMBER = KIND_REAL | KIND_COMPLEX,
    KIND_BITS = KIND_BOOL | KIND_INTEGER,
    KIND_ORDERED = KIND_BOOL | KIND_REAL,
    KIND_ANY = KIND_BOOL | KIND_NUMBER
};

struct dtype_info {
    const char *name;        /* NumPy's: "float16" */
    const char *tag;         /* in the names of kernel functions: "f16" */
    const char *stored_as;   /* the OpenCL scalar that a buffer is an array of: "ushort" */
    const char *computed_as; /* the OpenCL scalar that holds it, or each of its parts, in a kernel: "float" */
    enum kind kind;
    int size;
    clt_dtype real;     /* the type of a complex number's parts; otherwise itself */
    clt_dtype computed; /* f32 for the half types; otherwise itself */
};

extern const struct dtype_info clt__dtypes[DTYPE_COUNT];

static inline bool is_dtype(clt_dtype dtype)
{
    return dtype >= 0 && dtype < DTYPE_COUNT;
}

static inline bool has_kind(clt_dtype dtype, unsigned kinds)
{
    return clt__dtypes[dtype].kind & kinds;
}

static inline bool is_half(clt_dtype dtype)
{
    return clt__dtypes[dtype].computed != dtype;
}

static inline bool needs_fp64(clt_dtype dtype)
{
    return clt__dtypes[dtype].real == CLT_F64;
}

#endif
