/* Hopper's tensor memory accelerator, which copies boxes of an operand to local memory, and its barriers. */
#include "sm_90a.cl"

/* A box is lines of 128 bytes, swizzled. What lies outside the operand arrives as zeros. */
#define BOX (128 / SIZE)
#define MAP_WORDS 32

INLINE void start_barrier(uint barrier, uint arrivals)
{
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

INLINE void arrive(uint barrier)
{
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

INLINE void arrive_with_bytes(uint barrier, uint bytes)
{
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

INLINE void wait_for_phase(uint barrier, uint parity)
{
    for (uint passed = 0; !passed;)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                     : "=r"(passed)
                     : "r"(barrier), "r"(parity)
                     : "memory");
}

/* `axis` is "" or, say, "2, ". `value` is an operand with its constraint. */
#define REPLACE(map, field, type, axis, value)                                                           \
    asm volatile(SM_90A "tensormap.replace.tile." field ".shared::cta.b1024." type " [%0], " axis "%1;" \
                 ::"r"(map), value : "memory")

#define DESCRIBE_AXIS(map, axis, size, box)             \
    REPLACE(map, "global_dim", "b32", axis, "r"(size)); \
    REPLACE(map, "box_dim", "b32", axis, "r"(box));     \
    REPLACE(map, "element_stride", "b32", axis, "r"(1))

/* Fills in a zeroed map. Its axes are the contiguous one, the other one, and the batch axes from the last.
 * A box has `tile` lines if they run along the inner axis, else BOX. */
INLINE void describe(uint map, global const S *base, const struct matrices *x, const struct tiling *t, int outer,
                     int tile, bool along_k)
{
    REPLACE(map, "global_address", "b64", "", "l"((ulong)(base + x->offset)));
    REPLACE(map, "rank", "b32", "", "n"(3)); /* counted from 0 */
    DESCRIBE_AXIS(map, "0, ", along_k ? t->k : outer, BOX);
    DESCRIBE_AXIS(map, "1, ", along_k ? outer : t->k, along_k ? tile : BOX);
    DESCRIBE_AXIS(map, "2, ", x->batch_strides[1] ? t->batch_sizes[1] : 1, 1);
    DESCRIBE_AXIS(map, "3, ", x->batch_strides[0] ? t->batch_sizes[0] : 1, 1);
    REPLACE(map, "global_stride", "b64", "0, ", "l"(SIZE * (along_k ? x->outer_stride : x->inner_stride)));
    REPLACE(map, "global_stride", "b64", "1, ", "l"(SIZE * x->batch_strides[1]));
    REPLACE(map, "global_stride", "b64", "2, ", "l"(SIZE * x->batch_strides[0]));
    REPLACE(map, "swizzle_mode", "b32", "", "n"(3));           /* 128 bytes */
    REPLACE(map, "elemtype", "b32", "", "n"(HALF ? 1 : 11)); /* 16 bits as they are, or f32 rounded to tf32 */
}

/* OpenCL has no call that encodes a map, and a launch for it would cost more than a small product. So one
 * warp of each work-group drafts both maps in local memory and publishes them at `maps`, for its own use. */
INLINE void make_maps(global uint *maps, local uint *drafts, global const S *a, global const S *b,
                      const struct tiling *t)
{
    const uint lane = get_local_id(0) % 32;
    drafts[lane] = drafts[MAP_WORDS + lane] = 0;
    sync_warp();
    if (lane == 0) {
        if (!A_WINDOW)
            describe(local_address(drafts), a, &t->a, t, t->m, TILE_M, A_ALONG_K);
        if (!B_WINDOW)
            describe(local_address(drafts + MAP_WORDS), b, &t->b, t, t->n, TILE_N, B_ALONG_K);
    }
    sync_warp();
    UNROLL for (int i = 0; i < 2 * MAP_WORDS; i += MAP_WORDS)
        asm volatile(SM_90A "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned"
                            " [%0], [%1], 128;" ::"l"((ulong)(maps + i)), "r"(local_address(drafts + i))
                     : "memory");
    UNROLL for (int i = 0; i < 2 * MAP_WORDS; i += MAP_WORDS)
        asm volatile(SM_90A "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"((ulong)(maps + i))
                     : "memory");
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
    sync_warp();
}

/* Starts copying `tile` outer by BOX inner elements, which `barrier` counts as they arrive. */
INLINE void fetch_boxes(uint to, global const uint *map, const struct matrices *x, const struct piece *piece,
                        int outer, int inner, int tile, bool along_k, uint barrier)
{
    UNROLL for (int i = 0; i < (along_k ? 1 : tile / BOX); i++)
        asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%0], [%1, {%2, %3, %4, %5}], [%6];" ::"r"(to + i * BOX * 128), "l"((ulong)map),
                     "r"(along_k ? inner : outer + i * BOX), "r"(along_k ? outer : inner),
                     "r"(x->batch_strides[1] ? piece->batch[1] : 0), "r"(x->batch_strides[0] ? piece->batch[0] : 0),
                     "r"(barrier)
                     : "memory");
}
