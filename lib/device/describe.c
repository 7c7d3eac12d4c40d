/* Asking a driver what a device is and can do. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "device/inquiry.h"

/* More axes than any device has. */
#define MOST_AXES 16

static cl_int ask_text(const struct clt_device *device, cl_uint name, size_t size, char *out, size_t *needed)
{
    return name == CL_PLATFORM_NAME ? clGetPlatformInfo(device->platform, name, size, out, needed)
                                    : clGetDeviceInfo(device->handle, name, size, out, needed);
}

/* From malloc, or NULL. A text has no longest length, and a driver gives all of it or nothing. */
static char *query_text(struct inquiry *inquiry, cl_uint name)
{
    size_t size = 0;
    note_answer(inquiry, ask_text(inquiry->device, name, 0, NULL, &size));
    char *text = calloc(size + 1, 1);
    note_answer(inquiry, text ? ask_text(inquiry->device, name, size, text, NULL) : CL_OUT_OF_HOST_MEMORY);
    return text;
}

static void copy_text(struct inquiry *inquiry, cl_uint name, clt_device_text_id id)
{
    char *text = query_text(inquiry, name);
    snprintf(inquiry->device->texts[id], sizeof inquiry->device->texts[id], "%s", text ? text : "");
    free(text);
}

static bool mentions(struct inquiry *inquiry, cl_device_info name, const char *word)
{
    char *text = query_text(inquiry, name);
    bool found = text && strstr(text, word);
    free(text);
    return found;
}

static int64_t signed_size(cl_ulong size)
{
    return size > INT64_MAX ? INT64_MAX : (int64_t)size;
}

/* Our kernels have one axis, and a device may allow less along it than in all. */
static int largest_group(struct inquiry *inquiry)
{
    size_t sides[MOST_AXES] = {0};
    query(inquiry, CL_DEVICE_MAX_WORK_ITEM_SIZES, sides, sizeof sides);
    int64_t largest = smaller(signed_size(QUERY(size_t, CL_DEVICE_MAX_WORK_GROUP_SIZE)), 1 << 30);
    return (int)power_of_two_down(larger(1, smaller(largest, signed_size(sides[0]))));
}

static struct properties properties_of(struct inquiry *inquiry, cl_device_type type)
{
    cl_device_fp_config single = QUERY(cl_device_fp_config, CL_DEVICE_SINGLE_FP_CONFIG);
    return (struct properties){
        .cpu = (type & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) == CL_DEVICE_TYPE_CPU,
        .fp64 = QUERY(cl_device_fp_config, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
        .exact_division = single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
        .subnormals = single & CL_FP_DENORM,
        .fused_multiply_add = single & CL_FP_FMA,
        .shares_memory = QUERY(cl_bool, CL_DEVICE_HOST_UNIFIED_MEMORY),
        .compute_units = (int)larger(1, QUERY(cl_uint, CL_DEVICE_MAX_COMPUTE_UNITS)),
        .largest_group = largest_group(inquiry),
        .argument_bytes = (int)smaller(signed_size(QUERY(size_t, CL_DEVICE_MAX_PARAMETER_SIZE)), INT32_MAX),
        .local_memory = signed_size(QUERY(cl_ulong, CL_DEVICE_LOCAL_MEM_SIZE)),
        .largest_buffer = signed_size(QUERY(cl_ulong, CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
        .memory = signed_size(QUERY(cl_ulong, CL_DEVICE_GLOBAL_MEM_SIZE)),
    };
}

static const char *what_it_lacks(struct inquiry *inquiry)
{
    const char *version = inquiry->device->texts[CLT_DEVICE_OPENCL];
    if (!QUERY(cl_bool, CL_DEVICE_AVAILABLE))
        return "it is not available";
    if (!QUERY(cl_bool, CL_DEVICE_COMPILER_AVAILABLE))
        return "it has no compiler";
    if (strstr(version, "OpenCL 1.0") == version || strstr(version, "OpenCL 1.1") == version)
        return "it is older than OpenCL 1.2";
    if (!QUERY(cl_bool, CL_DEVICE_ENDIAN_LITTLE))
        return "it is big-endian";
    if (strstr(inquiry->device->texts[CLT_DEVICE_NAME], "llvmpipe") &&
        strtol(inquiry->device->texts[CLT_DEVICE_DRIVER], NULL, 10) < 25)
        return "before Mesa 25 it may end a long loop early, without a word";
    if (mentions(inquiry, CL_DEVICE_PROFILE, "EMBEDDED") &&
        !mentions(inquiry, CL_DEVICE_EXTENSIONS, "cles_khr_int64"))
        return "it has no 64-bit integers";
    if (~QUERY(cl_device_fp_config, CL_DEVICE_SINGLE_FP_CONFIG) & (CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN))
        return "its floats have no NaN, or do not round to the nearest";
    return NULL;
}

cl_int clt__describe_device(struct clt_device *device)
{
    struct inquiry *inquiry = &(struct inquiry){device, CL_SUCCESS};
    copy_text(inquiry, CL_PLATFORM_NAME, CLT_DEVICE_PLATFORM);
    copy_text(inquiry, CL_DEVICE_NAME, CLT_DEVICE_NAME);
    copy_text(inquiry, CL_DEVICE_VENDOR, CLT_DEVICE_VENDOR);
    copy_text(inquiry, CL_DRIVER_VERSION, CLT_DEVICE_DRIVER);
    copy_text(inquiry, CL_DEVICE_VERSION, CLT_DEVICE_OPENCL);
    cl_device_type type = QUERY(cl_device_type, CL_DEVICE_TYPE);
    device->properties = properties_of(inquiry, type);
    device->unfit = what_it_lacks(inquiry);
    device->gpu = type & CL_DEVICE_TYPE_GPU;
    device->pocl = strcmp(device->texts[CLT_DEVICE_PLATFORM], "Portable Computing Language") == 0;
    device->properties.oclgrind = strcmp(device->texts[CLT_DEVICE_PLATFORM], "Oclgrind") == 0;
    device->rusticl = strcmp(device->texts[CLT_DEVICE_PLATFORM], "rusticl") == 0;
    device->lanes = device->reported_units = device->properties.compute_units;
    if (device->gpu || strcmp(device->texts[CLT_DEVICE_PLATFORM], "NVIDIA CUDA") == 0)
        clt__apply_vendor(inquiry);
    device->properties.subgroups =
        mentions(inquiry, CL_DEVICE_EXTENSIONS,
                 device->subgroups_need_2_0 ? "cl_khr_subgroups" : "cl_intel_subgroups");
    const char *kind = device->properties.cpu ? "cpu" : "other";
    snprintf(device->texts[CLT_DEVICE_KIND], sizeof device->texts[0], "%s", device->gpu ? "gpu" : kind);
    return inquiry->status;
}
