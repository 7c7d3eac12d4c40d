/* The search for a pivot in lu.cl, with the reductions that NVIDIA's warps have from compute capability 8.0. */

INLINE uint largest_in_warp(uint word)
{
    asm volatile("redux.sync.max.u32 %0, %0, 0xffffffff;" : "+r"(word));
    return word;
}

INLINE struct candidate best_in_warp(struct candidate own)
{
    const ulong size = max(own.size, (I)0);
    const uint high = BITS == 64 ? largest_in_warp(size >> 32) : 0;
    const uint low = largest_in_warp(size >> 32 == high ? size : 0);
    const bool leads = own.size >= 0 && size == upsample(high, low);
    const uint row = ~largest_in_warp(leads ? ~(uint)own.row : 0);
    return (struct candidate){row == UINT_MAX ? -1 : upsample(high, low), row};
}

INLINE struct candidate best_in_group(local struct candidate *candidates, local struct candidate *finalists,
                                      struct candidate own)
{
    const int item = get_local_id(0);
    own = best_in_warp(own);
    if (item % 32 == 0)
        candidates[item / 32] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    return best_in_warp(candidates[item % (GROUP / 32)]);
}
