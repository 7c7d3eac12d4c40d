/* Finding the devices of all platforms, and choosing one. */
#include "device/devices.h"

#include <CL/cl_ext.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/text.h"

#define MAX_PLATFORMS 16

static pthread_once_t listed = PTHREAD_ONCE_INIT;
static struct clt_device devices[MAX_DEVICES];
static int device_count;
static cl_uint platform_count;

bool clt__forked;

static void note_fork(void)
{
    clt__forked = true;
}

/* A property that the driver does not know keeps the zero that it starts as. */
#define QUERY(type, handle, name) (*(type *)query(handle, name, &(type){0}, sizeof(type)))

static void *query(cl_device_id handle, cl_device_info name, void *out, size_t size)
{
    clGetDeviceInfo(handle, name, size, out, NULL);
    return out;
}

static struct properties properties_of(cl_device_id handle, const char *platform)
{
    cl_device_fp_config single = QUERY(cl_device_fp_config, handle, CL_DEVICE_SINGLE_FP_CONFIG);
    struct properties properties = {
        .cpu = (QUERY(cl_device_type, handle, CL_DEVICE_TYPE) & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) ==
               CL_DEVICE_TYPE_CPU,
        .fp64 = QUERY(cl_device_fp_config, handle, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
        .exact_division = single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
        .subnormals = single & CL_FP_DENORM,
        .fused_multiply_add = single & CL_FP_FMA,
        .shares_memory = QUERY(cl_bool, handle, CL_DEVICE_HOST_UNIFIED_MEMORY),
        .compute_units = (int)larger(1, QUERY(cl_uint, handle, CL_DEVICE_MAX_COMPUTE_UNITS)),
        .largest_group =
            (int)power_of_two_down(larger(1, (int64_t)QUERY(size_t, handle, CL_DEVICE_MAX_WORK_GROUP_SIZE))),
        .argument_bytes = (int)QUERY(size_t, handle, CL_DEVICE_MAX_PARAMETER_SIZE),
        .local_memory = (int64_t)QUERY(cl_ulong, handle, CL_DEVICE_LOCAL_MEM_SIZE),
        .largest_buffer = (int64_t)QUERY(cl_ulong, handle, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .memory = (int64_t)QUERY(cl_ulong, handle, CL_DEVICE_GLOBAL_MEM_SIZE),
    };
    if (strcmp(platform, "NVIDIA CUDA") == 0)
        properties.nvidia = (int)(10 * QUERY(cl_uint, handle, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) +
                                  QUERY(cl_uint, handle, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV));
    return properties;
}

static void add_device(cl_platform_id platform, cl_device_id handle)
{
    if (device_count == MAX_DEVICES || !QUERY(cl_bool, handle, CL_DEVICE_AVAILABLE) ||
        !QUERY(cl_bool, handle, CL_DEVICE_COMPILER_AVAILABLE))
        return;
    struct clt_device *device = &devices[device_count];
    *device = (struct clt_device){.platform = platform, .handle = handle, .index = device_count++};
    size_t room = sizeof device->texts[0] - 1;
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, room, device->texts[CLT_DEVICE_PLATFORM], NULL);
    query(handle, CL_DEVICE_NAME, device->texts[CLT_DEVICE_NAME], room);
    query(handle, CL_DEVICE_VENDOR, device->texts[CLT_DEVICE_VENDOR], room);
    query(handle, CL_DRIVER_VERSION, device->texts[CLT_DEVICE_DRIVER], room);
    query(handle, CL_DEVICE_VERSION, device->texts[CLT_DEVICE_OPENCL], room);
    device->properties = properties_of(handle, device->texts[CLT_DEVICE_PLATFORM]);
    device->gpu = QUERY(cl_device_type, handle, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU;
    device->pocl = strcmp(device->texts[CLT_DEVICE_PLATFORM], "Portable Computing Language") == 0;
    device->oclgrind = strcmp(device->texts[CLT_DEVICE_PLATFORM], "Oclgrind") == 0;
    const char *kind = device->properties.cpu ? "cpu" : "other";
    snprintf(device->texts[CLT_DEVICE_KIND], room, "%s", device->gpu ? "gpu" : kind);
}

/* The loader that comes with CUDA cuts OCL_ICD_FILENAMES at its colons, in the environment itself. Child
 * processes would then see only the first driver, so the colons are put back. */
static void list_platforms(cl_platform_id *platforms)
{
    char *drivers = getenv("OCL_ICD_FILENAMES");
    size_t length = drivers ? strlen(drivers) : 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        platform_count = 0;
    for (size_t i = 0; i < length; i++)
        if (!drivers[i])
            drivers[i] = ':';
}

static void list_devices(void)
{
    pthread_atfork(NULL, NULL, note_fork);
    cl_platform_id platforms[MAX_PLATFORMS];
    list_platforms(platforms);
    for (cl_uint p = 0; p < platform_count && p < MAX_PLATFORMS; p++) {
        cl_device_id handles[MAX_DEVICES];
        cl_uint count = 0;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, handles, &count) != CL_SUCCESS)
            continue;
        for (cl_uint d = 0; d < count && d < MAX_DEVICES; d++)
            add_device(platforms[p], handles[d]);
    }
}

const struct clt_device *clt__devices(int *count)
{
    pthread_once(&listed, list_devices);
    *count = device_count;
    return devices;
}

static bool matches(const struct clt_device *device, const char *wanted)
{
    if (!wanted)
        return true;
    if (strcasecmp(wanted, "gpu") == 0 || strcasecmp(wanted, "cpu") == 0)
        return strcasecmp(wanted, device->texts[CLT_DEVICE_KIND]) == 0;
    /* A number past any index, such as 4090, is part of a name. */
    char *end;
    long index = strtol(wanted, &end, 10);
    if (!*end && index < MAX_DEVICES)
        return index == device->index;
    return strcasestr(device->texts[CLT_DEVICE_NAME], wanted) ||
           strcasestr(device->texts[CLT_DEVICE_PLATFORM], wanted);
}

/* A GPU with its own memory, then one without, then a CPU; among equals, the most compute units. */
static int64_t merit(const struct clt_device *device)
{
    int kind = device->gpu ? 3 - device->properties.shares_memory : device->properties.cpu;
    return ((int64_t)kind << 32) + device->properties.compute_units;
}

static void report_no_match(const char *wanted, struct error *error)
{
    struct text names = {0};
    for (int i = 0; i < device_count; i++)
        clt__append(&names, "%s%d (%s) %s", i ? "; " : "", i, devices[i].texts[CLT_DEVICE_KIND],
                    devices[i].texts[CLT_DEVICE_NAME]);
    clt__error(error, CLT_DEVICE_ERROR, "no OpenCL device matches device=%s; the devices are: %s", wanted,
               names.data ? names.data : "");
    clt__text_free(&names);
}

const struct clt_device *clt__choose_device(const char *wanted, struct error *error)
{
    int count;
    const struct clt_device *all = clt__devices(&count), *best = NULL;
    for (int i = 0; i < count; i++)
        if (matches(&all[i], wanted) && (!best || merit(&all[i]) > merit(best)))
            best = &all[i];
    if (count == 0)
        clt__error(error, CLT_DEVICE_ERROR,
                   "no OpenCL device: %s. Install your GPU's OpenCL driver, or PoCL to run on the CPU "
                   "(on Debian and Ubuntu: apt install pocl-opencl-icd)",
                   platform_count ? "the installed drivers offer none (PoCL needs HOME, XDG_CACHE_HOME or "
                                    "POCL_CACHE_DIR to be writable)"
                                  : "no driver is installed");
    else if (!best)
        report_no_match(wanted, error);
    return best;
}
