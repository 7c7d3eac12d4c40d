/* What the GPU shapes of scans, sorts and compaction share: a group made of teams of 32 work-items.
 *
 * On NVIDIA's devices a team is a warp, which exchanges values in registers. Elsewhere teams go through
 * local memory and barriers, which are those of a subgroup if that holds a team. So every work-item of the group
 * must reach each of these calls. */

#include "group/subgroups.cl"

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
    sync_among(TEAM);
}

/* The sum of the values of the work-items before this one. `room` holds GROUP values, and is free again after
 * the caller's next barrier. */
INLINE uint sum_before(uint value, local uint *room)
{
#if HAS_SUBGROUPS
    uint sum = sub_group_scan_exclusive_add(value), own = get_sub_group_id();
    if (get_sub_group_local_id() == get_sub_group_size() - 1)
        room[own] = sum + value;
    sync_group();
    for (uint other = 0; other < own; other++)
        sum += room[other];
#else
    /* First within runs of 16, and then over the runs, whose last places take their totals. */
    uint item = get_local_id(0), sum = 0;
    room[item] = value;
    sync_group();
    UNROLLED for (uint i = 0; i < 15; i++)
        sum += i < item % 16 ? room[item / 16 * 16 + i] : 0;
    if (item % 16 == 15)
        room[item] = sum + value;
    sync_group();
    UNROLLED for (uint run = 0; run + 1 < GROUP / 16; run++)
        sum += run < item / 16 ? room[run * 16 + 15] : 0;
#endif
    return sum;
}

#endif
