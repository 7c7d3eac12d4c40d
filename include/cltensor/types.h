/* Handles, element types, statuses and lists of sizes. Enum values never change. */
#ifndef CLTENSOR_TYPES_H
#define CLTENSOR_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define CLT_API extern "C" __attribute__((visibility("default")))
#else
#define CLT_API __attribute__((visibility("default")))
#endif

typedef struct clt_scope clt_scope;
typedef struct clt_tensor clt_tensor;
typedef struct clt_device clt_device;

typedef enum clt_status {
    CLT_OK = 0,
    CLT_SHAPE_ERROR = 1,       /* shapes do not fit the operation or each other */
    CLT_TYPE_ERROR = 2,        /* the operation does not take these element types */
    CLT_INDEX_ERROR = 3,       /* an index or an axis is out of range */
    CLT_VALUE_ERROR = 4,       /* any other bad argument */
    CLT_MEMORY_ERROR = 5,      /* the host or the device is out of memory */
    CLT_DEVICE_ERROR = 6,      /* there is no device, or its driver failed */
    CLT_IO_ERROR = 7,          /* a file cannot be read, written or understood */
    CLT_UNSUPPORTED_ERROR = 8, /* valid, but beyond this device or this library */
    CLT_COMPILE_ERROR = 9,     /* the caller's OpenCL C does not compile */
    CLT_LINALG_ERROR = 10      /* a matrix is singular, not positive definite or not finite */
} clt_status;

/* In memory a bool is one byte, 0 or 1, and a complex number is its real, then its imaginary part. */
typedef enum clt_dtype {
    CLT_AUTO = -1, /* where a call says so: let the operands decide */
    CLT_BOOL = 0,
    CLT_I8 = 1,
    CLT_I16 = 2,
    CLT_I32 = 3,
    CLT_I64 = 4,
    CLT_U8 = 5,
    CLT_U16 = 6,
    CLT_U32 = 7,
    CLT_U64 = 8,
    CLT_F16 = 9,
    CLT_BF16 = 10,
    CLT_F32 = 11,
    CLT_F64 = 12,
    CLT_C64 = 13,
    CLT_C128 = 14
} clt_dtype;

#define CLT_MAX_RANK 32

/* An omitted slice bound, axis or other optional integer. */
#define CLT_NONE INT64_MIN

/* Zero, for a double among a call's options, in which 0 asks for the default. */
#define CLT_ZERO 1e-300

/* A shape, which has at most 2^60 elements, or a list of axes or strides. */
typedef struct clt_dims {
    int count;
    int64_t at[CLT_MAX_RANK];
} clt_dims;

/* CLT_DIMS(2, 3) lists its arguments. CLT_NO_DIMS is rank 0, or no axis. CLT_ALL_AXES is every axis. */
#ifdef __cplusplus
template <typename... Sizes> inline clt_dims clt_make_dims(Sizes... sizes)
{
    return clt_dims{static_cast<int>(sizeof...(sizes)), {static_cast<int64_t>(sizes)...}};
}
#define CLT_DIMS(...) clt_make_dims(__VA_ARGS__)
#define CLT_NO_DIMS (clt_dims{0, {0}})
#define CLT_ALL_AXES (clt_dims{-1, {0}})
#else
#define CLT_DIMS(...) ((clt_dims){(int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), {__VA_ARGS__}})
#define CLT_NO_DIMS ((clt_dims){0, {0}})
#define CLT_ALL_AXES ((clt_dims){-1, {0}})
#endif

/* The version of the library in use, such as "0.1.0". */
CLT_API const char *clt_version(void);

/* The type's name in NumPy, such as "float32"; NULL if `dtype` is no type. */
CLT_API const char *clt_dtype_name(clt_dtype dtype);

/* Bytes per element; 0 if `dtype` is no type. */
CLT_API size_t clt_dtype_size(clt_dtype dtype);

/* The version of these headers, for #if. clt_version gives that of the library in use. */
#define CLT_VERSION_MAJOR 0
#define CLT_VERSION_MINOR 2
#define CLT_VERSION_PATCH 0

#endif
