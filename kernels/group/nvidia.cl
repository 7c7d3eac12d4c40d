/* The teams of group.cl as NVIDIA's warps, in inline PTX. */

INLINE void sync_team(void)
{
    __asm__ volatile("bar.warp.sync 0xffffffff;" ::: "memory");
}

/* The word of the lane `distance` below this one; its own where there is none. */
INLINE uint word_below(uint word, uint distance)
{
    __asm__ volatile("shfl.sync.up.b32 %0, %0, %1, 0, 0xffffffff;" : "+r"(word) : "r"(distance));
    return word;
}

/* One bit for each lane whose `value` agrees with this lane's in the one bit of `mask`. */
INLINE uint lanes_agreeing(uint value, uint mask)
{
    uint lanes;
    __asm__ volatile("{ .reg .pred set;\n"
                     "  setp.ne.u32 set, %1, 0;\n"
                     "  vote.sync.ballot.b32 %0, set, 0xffffffff;\n"
                     "  @!set not.b32 %0, %0; }"
                     : "=r"(lanes)
                     : "r"(value & mask));
    return lanes;
}

INLINE uint sum_before(uint value, local uint *room)
{
    uint lane = get_local_id(0) % TEAM, team = get_local_id(0) / TEAM, sum = value;
    UNROLLED for (uint distance = 1; distance < TEAM; distance *= 2) {
        uint below = word_below(sum, distance);
        sum += lane >= distance ? below : 0;
    }
    if (lane == TEAM - 1)
        room[team] = sum;
    sync_group();
    UNROLLED for (uint other = 0; other < TEAMS - 1; other++)
        sum += other < team ? room[other] : 0;
    return sum - value;
}
