/* The idle driver: OpenCL's functions for devices that compile nothing and run no kernel. Linked into a
 * program, they take the loader's place. */
#ifndef CLT_TESTS_IDLE_IDLE_H
#define CLT_TESTS_IDLE_IDLE_H

#include <stddef.h>

/* In the order of the `device` setting. */
enum idle_device {
    IDLE_CPU,
    IDLE_POOR_GPU, /* no f64, and groups of 64 */
    IDLE_NVIDIA,
    IDLE_FEW_ARGUMENTS, /* a GPU whose kernels take 256 bytes of arguments */
    IDLE_DEVICE_COUNT,

    /* Real GPUs, as their drivers describe them. */
    IDLE_RTX_4080 = IDLE_DEVICE_COUNT,
    IDLE_RX_6800_RUSTICL,
    IDLE_RX_6800,
    IDLE_MI210,
    IDLE_ARC_A380,
    IDLE_ARC_A770,
    IDLE_TIGER_LAKE,
    IDLE_MALI,
    IDLE_POSE_COUNT
};

/* Lists the real GPUs too, if it comes before the first call of the library. */
void add_vendors_devices(void);

/* What the driver has been asked for, along the first axis. A test may clear it. */
extern struct idle_record {
    _Atomic size_t launches, work_items, largest_launch, last_end;
    _Atomic size_t buffers_on_host; /* with CL_MEM_USE_HOST_PTR */
} idle_record;

/* The devices have 4 MiB, on the heap, where AddressSanitizer guards it. This call, if it comes before the
 * first to the library, gives them 256 GiB. Their large buffers are then hollow: addresses off the heap,
 * which no transfer touches. */
void enlarge_idle_devices(void);

/* The size of all hollow buffers. */
size_t hollow_bytes(void);

int live_opencl_objects(void);

/* Has `observer` called with the source of each new program. NULL ends that. */
void observe_sources(void (*observer)(const char *source));

/* The same for the options of each build. */
void observe_builds(void (*observer)(const char *options));

/* The same for the name of each new kernel object. */
void observe_kernels(void (*observer)(const char *name));

#endif
