/* What the idle devices say of themselves. Each is the only one of its platform. */
#include "idle.h"

#include <CL/cl_ext.h>
#include <stdbool.h>
#include <string.h>

#include "answers.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define ROCM "AMD Accelerated Parallel Processing"
#define NEO "Intel(R) OpenCL Graphics"
#define GPU CL_DEVICE_TYPE_GPU
#define ROUNDS_WELL (CL_FP_FMA | CL_FP_DENORM | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)

static const struct description {
    const char *platform;
    cl_device_type type;
    bool fp64;
    cl_uint compute_units;
    size_t largest_group, argument_bytes;
    cl_ulong local_memory;
    struct {
        const char *name, *extensions;
        cl_uint maker, major, minor, units_per_core;
        cl_device_fp_config single;
        bool shares_memory;
    };
} descriptions[IDLE_POSE_COUNT] = {
    {"Idle CPU", CL_DEVICE_TYPE_CPU, true, 4, 4096, 1024, 512 << 10, {.shares_memory = true}},
    {"Idle GPU", GPU, false, 3, 64, 1024, 16 << 10, {0}},
    {"NVIDIA CUDA", GPU, true, 108, 1024, 4352, 48 << 10, {.major = 8}},
    {"Idle GPU of few arguments", GPU, true, 8, 128, 256, 32 << 10, {0}},

    // clang-format off
    [IDLE_RTX_4080] = {"NVIDIA CUDA", GPU, true, 76, 1024, 4352, 48 << 10,
        {"NVIDIA GeForce RTX 4080", .maker = 0x10de, .major = 8, .minor = 9, .single = ROUNDS_WELL}},
    [IDLE_RX_6800_RUSTICL] = {"rusticl", GPU, false, 60, 1024, 4096, 64 << 10,
        {"AMD Radeon RX 6800 (radeonsi, navi21, LLVM 19.1.7)", .maker = 0x1002}},
    [IDLE_RX_6800] = {ROCM, GPU, true, 30, 256, 1024, 64 << 10,
        {"gfx1030", "cl_khr_subgroups", 0x1002, .major = 10, .single = ROUNDS_WELL}},
    [IDLE_MI210] = {ROCM, GPU, true, 104, 256, 1024, 64 << 10,
        {"gfx90a", "cl_khr_subgroups", 0x1002, .major = 9, .single = ROUNDS_WELL}},
    [IDLE_ARC_A380] = {NEO, GPU, false, 128, 1024, 2048, 64 << 10,
        {"Intel(R) Arc(TM) A380 Graphics", "cl_intel_subgroups", 0x8086, .units_per_core = 16, .single = ROUNDS_WELL}},
    [IDLE_ARC_A770] = {NEO, GPU, false, 512, 1024, 2048, 64 << 10,
        {"Intel(R) Arc(TM) A770 Graphics", "cl_intel_subgroups", 0x8086, .units_per_core = 16, .single = ROUNDS_WELL}},
    [IDLE_TIGER_LAKE] = {NEO, GPU, false, 96, 512, 2048, 64 << 10,
        {"Intel(R) Iris(R) Xe Graphics", "cl_intel_subgroups", 0x8086, .units_per_core = 16, .single = ROUNDS_WELL,
         .shares_memory = true}},
    [IDLE_MALI] = {"ARM Platform", GPU, false, 4, 1024, 1024, 32 << 10,
        {"Mali-G610 r0p0", "cl_khr_subgroups", .single = CL_FP_FMA | CL_FP_DENORM, .shares_memory = true}},
    // clang-format on
};

static cl_uint listed = IDLE_DEVICE_COUNT;

void add_vendors_devices(void)
{
    listed = IDLE_POSE_COUNT;
}

static cl_int answer_text(const char *text, size_t room, void *out, size_t *size)
{
    return text ? answer(text, strlen(text) + 1, room, out, size) : CL_INVALID_VALUE;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    for (cl_uint i = 0; i < room && i < listed; i++)
        platforms[i] = (cl_platform_id)&descriptions[i];
    *count = listed;
    return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room, void *out, size_t *size)
{
    return answer_text(((const struct description *)platform)->platform, room, out, size);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *devices,
                      cl_uint *count)
{
    if (room)
        *devices = (cl_device_id)platform;
    *count = 1;
    return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id handle, cl_device_info name, size_t room, void *out, size_t *size)
{
    const struct description *device = (const struct description *)handle;
    switch (name) {
    case CL_DEVICE_TYPE:
        return ANSWER(cl_device_type, device->type);
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_ENDIAN_LITTLE:
        return ANSWER(cl_bool, CL_TRUE);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return ANSWER(cl_bool, device->shares_memory);
    case CL_DEVICE_SINGLE_FP_CONFIG:
        return ANSWER(cl_device_fp_config, CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN | device->single);
    case CL_DEVICE_DOUBLE_FP_CONFIG:
        return ANSWER(cl_device_fp_config, device->fp64);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return ANSWER(cl_uint, device->compute_units);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return ANSWER(size_t, device->largest_group);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: {
        size_t sides[] = {device->largest_group, device->largest_group, device->largest_group};
        return answer(sides, sizeof sides, room, out, size);
    }
    case CL_DEVICE_MAX_PARAMETER_SIZE:
        return ANSWER(size_t, device->argument_bytes);
    case CL_DEVICE_LOCAL_MEM_SIZE:
        return ANSWER(cl_ulong, device->local_memory);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return ANSWER(cl_ulong, idle_memory() / 4);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
        return ANSWER(cl_ulong, idle_memory());
    case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV:
    case CL_DEVICE_GFXIP_MAJOR_AMD:
        return ANSWER(cl_uint, device->major);
    case CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV:
        return ANSWER(cl_uint, device->minor);
    case CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL:
        return ANSWER(cl_uint, device->units_per_core);
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
        return answer((size_t[]){8, 16, 32}, sizeof(size_t[3]), room, out, size);
    case CL_DEVICE_VENDOR_ID:
        return ANSWER(cl_uint, device->maker);
    case CL_DEVICE_NAME:
        return answer_text(device->name, room, out, size);
    case CL_DEVICE_EXTENSIONS:
        return answer_text(device->extensions, room, out, size);
    default:
        return CL_INVALID_VALUE;
    }
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
