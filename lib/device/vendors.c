/* What differs between the makers of GPUs. docs/devices.md gives the sources.
 *
 * Planning counts cores: the parts of a chip that have a local memory and run whole work-groups, about 2,048
 * work-items at a time. Each driver means something else by a compute unit. */
#include <CL/cl_ext.h>
#include <string.h>

#include "base/numbers.h"
#include "device/inquiry.h"

/* Headers before 2021 lack it. */
#ifndef CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL
#define CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL 0x4254
#endif

struct unit {
    int lanes;    /* that each do an f32 multiply-add in a cycle */
    int per_core; /* units */
};

static struct unit multiprocessor(struct inquiry *inquiry)
{
    int capability = (int)(10 * QUERY(cl_uint, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) +
                           QUERY(cl_uint, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV));
    inquiry->device->properties.nvidia = capability;
    return (struct unit){capability == 60 || (capability >= 70 && capability <= 80) ? 64 : 128, 1};
}

/* From gfx10 on, a work-group runs on a pair of compute units, and ROCm counts those pairs. */
static struct unit unit_of_rocm(struct inquiry *inquiry)
{
    return (struct unit){QUERY(cl_uint, CL_DEVICE_GFXIP_MAJOR_AMD) >= 10 ? 128 : 64, 1};
}

/* Mesa counts single ones, and tells the generation only by the chip's name. */
static struct unit unit_of_radeonsi(struct inquiry *inquiry)
{
    static const char *const paired[] = {"gfx1",    "navi",        "vangogh", "rembrandt",
                                         "raphael", "yellow_carp", "phoenix", "sienna_cichlid"};
    for (int i = 0; i < COUNT_OF(paired); i++)
        if (strstr(inquiry->device->texts[CLT_DEVICE_NAME], paired[i]))
            return (struct unit){64, 2};
    return (struct unit){64, 1};
}

/* An execution unit is as wide as the smallest subgroup. Drivers that do not tell how many make a core are
 * old, as are the chips that have eight. */
static struct unit execution_unit(struct inquiry *inquiry)
{
    size_t subgroups[8] = {0};
    query(inquiry, CL_DEVICE_SUB_GROUP_SIZES_INTEL, subgroups, sizeof subgroups);
    int per_core = (int)smaller(QUERY(cl_uint, CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL), 64);
    return (struct unit){subgroups[0] == 16 ? 16 : 8, per_core ? per_core : 8};
}

enum {
    ANY_MAKER = 0,
    AMD = 0x1002,
    INTEL = 0x8086,
    NVIDIA = 0x10de
};

/* The first row that fits describes a GPU. */
static const struct vendor {
    const char *platform;                        /* how its name starts */
    struct unit (*ask)(struct inquiry *inquiry); /* NULL: a unit is a core of `lanes` */
    cl_uint maker;
    int lanes;
    bool second_choice, groups_keep_running, prefers_clblast, few_registers, subgroups_need_2_0;
    int64_t largest_launch;
} vendors[] = {
    {"NVIDIA CUDA", multiprocessor, ANY_MAKER, .groups_keep_running = true},
    {"AMD Accelerated", unit_of_rocm, AMD, .groups_keep_running = true, .subgroups_need_2_0 = true,
     .largest_launch = UINT32_MAX},
    {"Intel", execution_unit, INTEL, .groups_keep_running = true, .few_registers = true},
    {"", NULL, NVIDIA, .lanes = 64, .second_choice = true, .groups_keep_running = true},
    {"", unit_of_radeonsi, AMD, .second_choice = true, .groups_keep_running = true},
    {"", NULL, INTEL, .lanes = 64, .second_choice = true, .groups_keep_running = true, .few_registers = true},
    {"", NULL, ANY_MAKER, .lanes = 32, .prefers_clblast = true, .few_registers = true},
};

static const struct vendor *vendor_of(struct inquiry *inquiry)
{
    const char *platform = inquiry->device->texts[CLT_DEVICE_PLATFORM];
    cl_uint maker = QUERY(cl_uint, CL_DEVICE_VENDOR_ID);
    const struct vendor *vendor = vendors;
    while (strncmp(platform, vendor->platform, strlen(vendor->platform)) != 0 ||
           (vendor->maker != ANY_MAKER && vendor->maker != maker))
        vendor++;
    return vendor;
}

void clt__apply_vendor(struct inquiry *inquiry)
{
    struct clt_device *device = inquiry->device;
    struct properties *properties = &device->properties;
    const struct vendor *vendor = vendor_of(inquiry);
    struct unit unit = vendor->ask ? vendor->ask(inquiry) : (struct unit){vendor->lanes, 1};
    device->lanes = (int64_t)device->reported_units * unit.lanes;
    device->second_choice = vendor->second_choice;
    device->subgroups_need_2_0 = vendor->subgroups_need_2_0;
    properties->compute_units = (int)divide_up(device->reported_units, unit.per_core);
    properties->groups_keep_running = vendor->groups_keep_running;
    properties->prefers_clblast = vendor->prefers_clblast;
    properties->few_registers = vendor->few_registers;
    properties->largest_launch = vendor->largest_launch;
}
