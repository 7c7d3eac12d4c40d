/* Subgroups, where the device and its compiler have them. Without, each work-item is its own.
 *
 * Their size is the compiler's choice, a power of two, and may differ between kernels. So nothing here may change
 * the order of a float sum. A subgroup is taken to be consecutive work-items, as it is in groups of one axis.
 *
 * OpenCL C 1.2 has them only by Intel's extension, which has shuffles too. Khronos's has none. */
#ifndef HAS_SUBGROUPS
#if SUBGROUPS && defined(cl_khr_subgroups) && __OPENCL_C_VERSION__ >= 200
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#define HAS_SUBGROUPS 1
#define HAS_SHUFFLES 0
#elif SUBGROUPS && defined(cl_intel_subgroups)
#define HAS_SUBGROUPS 1
#define HAS_SHUFFLES 1
#else
#define HAS_SUBGROUPS 0
#define HAS_SHUFFLES 0
#endif

/* PoCL's subgroup is the whole group, and each operation on it a barrier. Its compiler copies all code after a
 * barrier that is conditional, and then never ends. So there a constant stands for the size. */
#ifdef POCL_DEVICE_ADDRESS_BITS
#define SUBGROUP_SIZE 8
#else
#define SUBGROUP_SIZE (int)get_max_sub_group_size()
#endif

/* A barrier among each run of `items` work-items, a power of two. The whole group must reach it. */
INLINE void sync_among(uint items)
{
#if HAS_SUBGROUPS && !defined(POCL_DEVICE_ADDRESS_BITS)
    if (items <= SUBGROUP_SIZE)
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    else
#endif
        barrier(CLK_LOCAL_MEM_FENCE);
}

/* How many of a team's members can exchange words. */
#if HAS_SHUFFLES
#define NEIGHBOURS(team) ((team) < SUBGROUP_SIZE ? (team) : SUBGROUP_SIZE)
#define EXCHANGED(word, gap) intel_sub_group_shuffle_xor(word, (uint)(gap))
#else
#define NEIGHBOURS(team) 1
#define EXCHANGED(word, gap) (word)
#endif
#endif
