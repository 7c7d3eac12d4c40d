/* What planning knows of a device: plain data, so that it can be tested with no device. */
#ifndef CLT_BASE_PROPERTIES_H
#define CLT_BASE_PROPERTIES_H

#include <cltensor/types.h>

#include "base/tuning.h"

struct properties {
    bool cpu;                /* the hardware's kind, whichever schedule is in use */
    bool fp64;               /* has double */
    bool exact_division;     /* rounds f32 division and square root correctly when asked to */
    bool subnormals;         /* keeps f32 subnormals */
    bool fused_multiply_add; /* in hardware, for f32 */
    bool shares_memory;      /* with the host */
    bool oclgrind;           /* the simulator, whose checks need a way around some constructs */
    bool subgroups;          /* has those that kernels/group/subgroups.cl uses */

    /* From the table of vendors, device/vendors.c */
    bool groups_keep_running; /* once started, so that one may wait for another */
    bool prefers_clblast;     /* whose authors have tuned it for such GPUs, while we have not */
    bool few_registers;       /* for a work-item: about 128 words, where others have 256 */
    int64_t largest_launch;   /* in work-items, or 0 for any */
    int nvidia;               /* the compute capability times ten under NVIDIA's own driver, else 0 */
    int compute_units;        /* cores, whatever the driver counts */

    int largest_group;
    int argument_bytes;
    int64_t local_memory, largest_buffer, memory;
};

/* A device as one context uses it. */
struct target {
    struct properties device; /* less what the setting `portable` turns off */
    bool gpu_schedule;        /* GPU kernel shapes rather than CPU ones */
    bool always_tuned;        /* small tensors get tuned kernels too */
    bool fusion;
    uint64_t memory_limit;
    struct tuning tuning;
};

static inline bool has_ampere_instructions(const struct properties *device)
{
    return device->nvidia >= 80;
}

#endif
