/* Host memory that a device reads and writes directly.
 *
 * OpenCL has no call for it. Drivers pin a CL_MEM_ALLOC_HOST_PTR buffer, and know its mapped address again in
 * a transfer to another buffer. Mapping takes a queue of its own here, so as to wait for no kernel. */
#include "device/pinned.h"

#include <stdlib.h>

#include "device/pool.h"

cl_int clt__pin(const struct driver *driver, struct pinned *pinned, size_t bytes)
{
    *pinned = (struct pinned){.bytes = bytes};
    if (driver->device->properties.shares_memory) {
        pinned->host = clt__host_allocate(driver, bytes);
        return pinned->host ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    }
    cl_int status;
    cl_command_queue queue = clCreateCommandQueue(driver->handle, driver->device->handle, 0, &status);
    if (status != CL_SUCCESS)
        return status;
    cl_mem handle = clCreateBuffer(driver->handle, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &status);
    if (status == CL_SUCCESS)
        pinned->host = clEnqueueMapBuffer(queue, handle, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0,
                                          NULL, NULL, &status);
    if (status == CL_SUCCESS)
        pinned->handle = handle;
    else if (handle)
        clReleaseMemObject(handle);
    clReleaseCommandQueue(queue);
    return status;
}

void clt__unpin(const struct driver *driver, const struct pinned *pinned)
{
    if (!pinned->handle) {
        free(pinned->host);
        return;
    }
    cl_command_queue queue = clCreateCommandQueue(driver->handle, driver->device->handle, 0, NULL);
    if (queue) {
        clEnqueueUnmapMemObject(queue, pinned->handle, pinned->host, 0, NULL, NULL);
        clFinish(queue);
        clReleaseCommandQueue(queue);
    }
    clReleaseMemObject(pinned->handle);
}

bool clt__is_pinned(const struct driver *driver, const void *host, size_t bytes)
{
    for (const struct pinned *pinned = driver->pinned; pinned; pinned = pinned->next)
        if (bytes <= pinned->bytes && (uintptr_t)host - (uintptr_t)pinned->host <= pinned->bytes - bytes)
            return true;
    return false;
}
