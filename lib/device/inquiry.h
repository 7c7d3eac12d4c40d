/* A series of questions to a driver about one device. */
#ifndef CLT_DEVICE_INQUIRY_H
#define CLT_DEVICE_INQUIRY_H

#include "device/driver.h"

struct inquiry {
    struct clt_device *device;
    cl_int status; /* the first failure */
};

/* A property that the driver does not know keeps the zero that it starts as: some belong to a vendor, and
 * some are gone from later versions of OpenCL. */
static inline void note_answer(struct inquiry *inquiry, cl_int status)
{
    if (inquiry->status == CL_SUCCESS && is_shortage(status))
        inquiry->status = status;
}

#define QUERY(type, name) (*(type *)query(inquiry, name, &(type){0}, sizeof(type)))

static inline void *query(struct inquiry *inquiry, cl_device_info name, void *out, size_t size)
{
    note_answer(inquiry, clGetDeviceInfo(inquiry->device->handle, name, size, out, NULL));
    return out;
}

/* device/vendors.c: corrects and completes the description of a GPU by what is known of its maker. */
void clt__apply_vendor(struct inquiry *inquiry);

#endif
