/* The OpenCL devices of all platforms. Handles and their texts last as long as the process. */
#ifndef CLTENSOR_DEVICE_H
#define CLTENSOR_DEVICE_H

#include <cltensor/types.h>

typedef enum clt_device_text_id {
    CLT_DEVICE_NAME = 0,
    CLT_DEVICE_KIND = 1, /* "gpu", "cpu" or "other" */
    CLT_DEVICE_VENDOR = 2,
    CLT_DEVICE_PLATFORM = 3,
    CLT_DEVICE_DRIVER = 4, /* the driver's version */
    CLT_DEVICE_OPENCL = 5  /* the OpenCL version, as the device words it */
} clt_device_text_id;

typedef enum clt_device_number_id {
    CLT_DEVICE_INDEX = 0,         /* for clt_device_at and the `device` setting */
    CLT_DEVICE_COMPUTE_UNITS = 1, /* as the driver counts them, which differs by vendor */
    CLT_DEVICE_MEMORY = 2,        /* bytes, as are the next two */
    CLT_DEVICE_LARGEST_BUFFER = 3,
    CLT_DEVICE_LOCAL_MEMORY = 4,
    CLT_DEVICE_LARGEST_GROUP = 5,
    CLT_DEVICE_SHARES_MEMORY = 6,  /* 1 if it works in the host's memory */
    CLT_DEVICE_EXACT_DIVISION = 7, /* 1 if f32 division and square root round correctly */
    CLT_DEVICE_SUBNORMALS = 8      /* 1 if f32 subnormals are kept */
} clt_device_number_id;

CLT_API int clt_device_count(void);

/* NULL if `index` is out of range. */
CLT_API const clt_device *clt_device_at(int index);

/* The device that clt_open would choose with these settings, which it does not open; NULL if there is none.
 */
CLT_API const clt_device *clt_find_device(const char *const *settings);

/* The scope's device; NULL if the scope failed to open. */
CLT_API const clt_device *clt_device_of(const clt_scope *s);

/* A NULL device or an unknown `id` gives "" and 0. */
CLT_API const char *clt_device_text(const clt_device *device, clt_device_text_id id);
CLT_API uint64_t clt_device_number(const clt_device *device, clt_device_number_id id);

/* Every device has every type, except that f64 and c128 need fp64. */
CLT_API bool clt_device_supports(const clt_device *device, clt_dtype dtype);

#endif
