/* What lies below the library: the installed drivers, and OpenCL's own handles. */
#ifndef CLT_TOOLS_DRIVERS_H
#define CLT_TOOLS_DRIVERS_H

#include <CL/cl.h>
#include <cltensor.h>

/* Prints a line for each driver that does not load or has no device. */
void diagnose_drivers(void);

/* The first OpenCL device with the name and platform of `device`, or NULL. */
cl_device_id find_opencl_device(const clt_device *device);

#endif
