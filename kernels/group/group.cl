/* What the GPU shapes of scans, sorts and compaction share: a group made of teams of 32 work-items.
 *
 * On NVIDIA's devices a team is a warp, which exchanges values in registers. Elsewhere nothing is assumed
 * about what runs in step: teams go through local memory and barriers. So every work-item of the group must
 * reach each of these calls. */

#define TEAM 32
#define TEAMS (GROUP / TEAM)
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void

/* Private arrays stay in registers only if their loops are UNROLLED. Other loops go IN_FOURS, or the compiler
 * spends a register on every step. A CPU would only pay for either in compile time. */
#if ON_CPU
#define UNROLLED
#define IN_FOURS
#else
#define UNROLLED _Pragma("unroll")
#define IN_FOURS _Pragma("unroll 4")
#endif

INLINE void sync_group(void)
{
    barrier(CLK_LOCAL_MEM_FENCE);
}

#if NVIDIA >= 70
#include "group/nvidia.cl"
#else

INLINE void sync_team(void)
{
    sync_group();
}

/* The sum of the values of the work-items before this one. `room` holds GROUP values, and is free again after
 * the caller's next barrier. */
INLINE uint sum_before(uint value, local uint *room)
{
    uint item = get_local_id(0), sum = value;
    for (uint distance = 1; distance < GROUP; distance *= 2) {
        room[item] = sum;
        sync_group();
        sum += item >= distance ? room[item - distance] : 0;
        sync_group();
    }
    return sum - value;
}

#endif
