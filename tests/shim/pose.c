/* What the device says of itself, and the limits that it holds launches to. */
#include <CL/cl_ext.h>
#include <stdio.h>
#include <string.h>

#include "parts.h"

struct pose shim_pose;

const struct pose shim_poor_device = {.no_fp64 = true,
                                      .no_exact_division = true,
                                      .no_binaries = true,
                                      .no_vendor_features = true,
                                      .separate_memory = true,
                                      .largest_group = 64,
                                      .local_memory = 16 << 10,
                                      .argument_bytes = 1024,
                                      .largest_buffer = 128 << 20};

_Static_assert(sizeof(size_t) == sizeof(cl_ulong), "`limit` takes both");

static void limit(size_t *number, size_t most)
{
    if (most && *number > most)
        *number = most;
}

static void strike_out(char *list, const char *word)
{
    char *found = strstr(list, word);
    if (found)
        memset(found, ' ', strlen(word));
}

static void amend(cl_device_info name, size_t size, void *value)
{
    const struct pose *pose = &shim_pose;
    switch (name) {
    case CL_DEVICE_DOUBLE_FP_CONFIG:
        if (pose->no_fp64)
            *(cl_device_fp_config *)value = 0;
        break;
    case CL_DEVICE_VERSION:
        if (pose->too_old)
            snprintf(value, size, "OpenCL 1.1");
        break;
    case CL_DEVICE_EXTENSIONS:
        if (pose->no_fp64)
            strike_out(value, "cl_khr_fp64");
        break;
    case CL_DEVICE_SINGLE_FP_CONFIG:
        if (pose->rounds_to_zero)
            *(cl_device_fp_config *)value &= ~(cl_device_fp_config)CL_FP_ROUND_TO_NEAREST;
        if (pose->no_exact_division)
            *(cl_device_fp_config *)value &= ~(cl_device_fp_config)CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
        break;
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        if (pose->separate_memory)
            *(cl_bool *)value = CL_FALSE;
        break;
    case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV:
    case CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV:
        if (pose->no_vendor_features)
            *(cl_uint *)value = 0;
        break;
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        for (size_t i = 0; i < size / sizeof(size_t); i++)
            limit((size_t *)value + i, pose->largest_group);
        break;
    case CL_DEVICE_LOCAL_MEM_SIZE:
        limit(value, pose->local_memory);
        break;
    case CL_DEVICE_MAX_PARAMETER_SIZE:
        limit(value, pose->argument_bytes);
        break;
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        limit(value, pose->largest_buffer);
        break;
    default:
        break;
    }
}

static cl_int answer(const void *data, size_t bytes, size_t size, void *value, size_t *size_out)
{
    if (value && size < bytes)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, data, bytes);
    if (size_out)
        *size_out = bytes;
    return CL_SUCCESS;
}

EXPORTED cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size, void *value,
                                  size_t *size_out)
{
    static const char nvidia[] = "NVIDIA CUDA";
    cl_int status = shim_enter(__func__, NULL);
    if (!status && name == CL_PLATFORM_NAME && shim_pose.nvidia.capability)
        status = answer(nvidia, sizeof nvidia, size, value, size_out);
    else if (!status)
        status = REAL(clGetPlatformInfo)(platform, name, size, value, size_out);
    return shim_leave(status);
}

EXPORTED cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value,
                                size_t *size_out)
{
    size_t used = 0;
    cl_int status = shim_enter(__func__, NULL);
    cl_uint capability = (cl_uint)shim_pose.nvidia.capability;
    if (!status && capability && name == CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV)
        status = answer(&(cl_uint){capability / 10}, sizeof(cl_uint), size, value, &used);
    else if (!status && capability && name == CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV)
        status = answer(&(cl_uint){capability % 10}, sizeof(cl_uint), size, value, &used);
    else if (!status)
        status = REAL(clGetDeviceInfo)(device, name, size, value, &used);
    if (!status && value)
        amend(name, used, value);
    if (!status && size_out)
        *size_out = used;
    return shim_leave(status);
}

EXPORTED cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                         cl_kernel_work_group_info name, size_t size, void *value,
                                         size_t *size_out)
{
    cl_int status = shim_enter(__func__, kernel);
    if (!status)
        status = REAL(clGetKernelWorkGroupInfo)(kernel, device, name, size, value, size_out);
    if (!status && value && name == CL_KERNEL_WORK_GROUP_SIZE) {
        limit(value, shim_pose.largest_group);
        limit(value, shim_pose.largest_kernel_group);
    }
    return shim_leave(status);
}

static bool exceeds(size_t number, size_t most)
{
    return most && number > most;
}

/* Each argument starts on a boundary that suits it, as in a struct. */
static size_t argument_bytes(const struct kernel_argument *arguments)
{
    size_t total = 0;
    for (int i = 0; arguments && i < MOST_ARGUMENTS && arguments[i].bytes; i++) {
        size_t alignment = arguments[i].bytes % 8 ? 4 : 8;
        total = (total + alignment - 1) / alignment * alignment + arguments[i].bytes;
    }
    return total;
}

static cl_ulong local_bytes(cl_command_queue queue, cl_kernel kernel)
{
    cl_device_id device = NULL;
    cl_ulong bytes = 0;
    REAL(clGetCommandQueueInfo)(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    REAL(clGetKernelWorkGroupInfo)(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    return bytes;
}

cl_int shim_check_launch(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t *local)
{
    const char *name = "clEnqueueNDRangeKernel";
    size_t group = 1;
    for (cl_uint i = 0; local && i < rank; i++)
        group *= local[i];
    if (exceeds(group, shim_pose.largest_group) || exceeds(group, shim_pose.largest_kernel_group))
        return shim_complain(CL_INVALID_WORK_GROUP_SIZE, name, "too large a work-group");
    if (exceeds(group, shim_pose.nvidia.largest_launch))
        return CL_OUT_OF_RESOURCES;
    if (exceeds(argument_bytes(shim_object(kernel)->arguments), shim_pose.argument_bytes))
        return shim_complain(CL_OUT_OF_RESOURCES, name, "too many bytes of arguments");
    if (shim_pose.local_memory && local_bytes(queue, kernel) > shim_pose.local_memory)
        return shim_complain(CL_OUT_OF_RESOURCES, name, "a kernel with too much local memory");
    return CL_SUCCESS;
}
