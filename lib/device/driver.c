/* One OpenCL context with its queues and its memory. */
#include "device/driver.h"

#include <string.h>

#include "device/blas.h"
#include "device/pool.h"
#include "device/queue.h"
#include "device/retire.h"
#include "device/trace.h"
#include "device/transfer.h"

#define NAMED(status) [-(status)] = #status

static const char *const status_names[] = {
    NAMED(CL_DEVICE_NOT_AVAILABLE),
    NAMED(CL_COMPILER_NOT_AVAILABLE),
    NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
    NAMED(CL_OUT_OF_RESOURCES),
    NAMED(CL_OUT_OF_HOST_MEMORY),
    NAMED(CL_BUILD_PROGRAM_FAILURE),
    NAMED(CL_MAP_FAILURE),
    NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
    NAMED(CL_INVALID_VALUE),
    NAMED(CL_INVALID_CONTEXT),
    NAMED(CL_INVALID_COMMAND_QUEUE),
    NAMED(CL_INVALID_MEM_OBJECT),
    NAMED(CL_INVALID_BINARY),
    NAMED(CL_INVALID_BUILD_OPTIONS),
    NAMED(CL_INVALID_KERNEL_NAME),
    NAMED(CL_INVALID_ARG_INDEX),
    NAMED(CL_INVALID_ARG_SIZE),
    NAMED(CL_INVALID_KERNEL_ARGS),
    NAMED(CL_INVALID_WORK_GROUP_SIZE),
    NAMED(CL_INVALID_WORK_ITEM_SIZE),
    NAMED(CL_INVALID_EVENT_WAIT_LIST),
    NAMED(CL_INVALID_OPERATION),
    NAMED(CL_INVALID_BUFFER_SIZE),
    NAMED(CL_INVALID_GLOBAL_WORK_SIZE),
};

/* On a GPU a cl_context takes a good part of a second and hundreds of megabytes, so the drivers that are open
 * on one device share it. */
static struct {
    cl_context handle;
    int users;
} shared[MAX_DEVICES];
static pthread_mutex_t sharing = PTHREAD_MUTEX_INITIALIZER;

/* The failure may mean that a context is dead, so the next driver to open makes a new one. */
static void stop_sharing(void)
{
    pthread_mutex_lock(&sharing);
    memset(shared, 0, sizeof shared);
    pthread_mutex_unlock(&sharing);
}

bool clt__check_status(cl_int status, const char *what, struct error *error)
{
    if (status == CL_SUCCESS)
        return true;
    if (!is_out_of_memory(status) && status != CL_BUILD_PROGRAM_FAILURE)
        stop_sharing();
    const char *name = status < 0 && status > -COUNT_OF(status_names) ? status_names[-status] : NULL;
    return clt__error(error, is_out_of_memory(status) ? CLT_MEMORY_ERROR : CLT_DEVICE_ERROR,
                      "the OpenCL driver failed to %s: %s (%d)", what, name ? name : "error", status);
}

void clt__lose(struct driver *driver, cl_int status)
{
    if (status == CL_SUCCESS || driver->lost)
        return;
    driver->lost = status;
    stop_sharing();
}

static cl_int acquire_context(struct driver *driver)
{
    const struct clt_device *device = driver->device;
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)device->platform, 0};
    cl_int status;
    pthread_mutex_lock(&sharing);
    cl_context *handle = &shared[device->index].handle;
    if (*handle)
        status = clRetainContext(*handle);
    else
        *handle = clCreateContext(properties, 1, &device->handle, NULL, NULL, &status);
    driver->handle = status == CL_SUCCESS ? *handle : NULL;
    shared[device->index].users += status == CL_SUCCESS;
    pthread_mutex_unlock(&sharing);
    return status;
}

static void release_context(const struct driver *driver)
{
    int index = driver->device->index;
    pthread_mutex_lock(&sharing);
    if (driver->device != &driver->callers_device && shared[index].handle == driver->handle &&
        --shared[index].users == 0)
        shared[index].handle = NULL;
    pthread_mutex_unlock(&sharing);
    clReleaseContext(driver->handle);
}

bool clt__driver_open(struct driver *driver, const struct clt_device *device, uint64_t memory_limit,
                      const char *trace, struct error *error)
{
    driver->device = device;
    driver->memory_limit = memory_limit ? memory_limit : (uint64_t)device->properties.memory;
    if (trace) {
        driver->trace = clt__trace_open(trace, error);
        if (!driver->trace)
            return false;
    }
    return driver->handle || clt__check_status(acquire_context(driver), "create a context", error);
}

void clt__driver_close(struct driver *driver)
{
    clt__finish_queues(driver);
    clt__trim_pool(driver, 0);
    clt__free_retired(driver);
    clt__free_stages(driver);
    clt__trace_close(driver->trace);
    clt__destroy_queues(driver);
    clt__leave_blas(driver);
    if (driver->handle)
        release_context(driver);
}
