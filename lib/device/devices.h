/* Finding the devices of all platforms, and choosing one. */
#ifndef CLT_DEVICE_DEVICES_H
#define CLT_DEVICE_DEVICES_H

#include <CL/cl.h>
#include <cltensor/device.h>

#include "base/error.h"
#include "base/properties.h"

#define MAX_DEVICES 64
#define DEVICE_TEXT_COUNT (CLT_DEVICE_OPENCL + 1)

struct clt_device {
    cl_platform_id platform;
    cl_device_id handle;
    const char *unfit; /* why the library cannot use it, or NULL */
    int index;
    bool gpu;
    bool pocl, rusticl;      /* whose faults need a way around */
    bool subgroups_need_2_0; /* of OpenCL C */
    bool second_choice;      /* its maker has a driver of its own, and this is another */
    int reported_units;      /* the compute units as the driver counts them */
    int64_t lanes;           /* that compute in f32, to compare it with others of its kind */
    struct properties properties;
    char texts[DEVICE_TEXT_COUNT][256];
};

/* device/describe.c: fills in a device from its `platform` and `handle`. Fails only if the driver is short of
 * something. */
cl_int clt__describe_device(struct clt_device *device);

/* The devices that the library can use. The list is made on first use, and once it has a device it never
 * changes. */
const struct clt_device *clt__devices(int *count);

/* Of two devices, the one with more is chosen. */
int64_t clt__merit(const struct clt_device *device);

/* `wanted` is the `device` setting, or NULL for the best device. */
const struct clt_device *clt__choose_device(const char *wanted, struct error *error);

/* True in a child that was forked after the drivers were loaded. Their threads are gone there, and any
 * lock may be held for good. */
extern bool clt__forked;

#endif
