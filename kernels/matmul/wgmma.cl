/* Products of aligned matrices on Hopper's tensor cores.
 *
 * A work-group stays on its compute unit and computes one TILE_M by TILE_N tile after another. Its last warp
 * keeps a ring of STAGES stages filled, also while results are emitted. Each four warps before it multiply 64
 * rows. PTX_TYPE is "f16", "bf16" or "tf32", which takes only operands that run along the inner axis. An element
 * has SIZE bytes.
 *
 * The tensor maps that this kernel can make do not describe a convolution's windows. For those, four warps fill the
 * ring, with cp.async. */
#include "matmul/product.cl"
#include "matmul/strips.cl"
#include "matmul/tensor_map.cl"

#define WARPS (TILE_M / 16)
#define WINDOWED (A_WINDOW || B_WINDOW)
#define FILLERS (WINDOWED ? 128 : 1)
#define A_BYTES (TILE_M * 128)
#define STAGE_BYTES ((TILE_M + TILE_N) * 128)

/* A place in the ring. A stage's barriers flip their parity each time round. */
struct cursor {
    uint stage, parity;
};

INLINE void advance(struct cursor *cursor)
{
    if (++cursor->stage == STAGES) {
        cursor->stage = 0;
        cursor->parity ^= 1;
    }
}

/* How wgmma finds 32 bytes of an operand's inner axis, from `inner` on. In units of 16 bytes: the address, the
 * step from one box to the next, and that between groups of 8 lines. Then the 128-byte swizzle. */
INLINE ulong descriptor(uint address, int inner, bool along_k)
{
    const uint start = ((address & 0x3ffff) >> 4) + inner * (along_k ? SIZE : 128) / 16;
    return upsample(1024u / 16 | 1u << 30, start + ((along_k ? 1 : BOX * 128 / 16) << 16));
}

/* The sums are the operands from %3 on. */
#define TEN(tens) ", %" #tens "0, %" #tens "1, %" #tens "2, %" #tens "3, %" #tens "4" \
                  ", %" #tens "5, %" #tens "6, %" #tens "7, %" #tens "8, %" #tens "9"
#define UP_TO_29 "%3, %4, %5, %6, %7, %8, %9" TEN(1) TEN(2)
#define UP_TO_59 UP_TO_29 TEN(3) TEN(4) TEN(5)
#define UP_TO_89 UP_TO_59 TEN(6) TEN(7) TEN(8)
#define SUMS_4(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define SUMS_16(i) SUMS_4(i), SUMS_4(i + 4), SUMS_4(i + 8), SUMS_4(i + 12)
#define SUMS_32(i) SUMS_16(i), SUMS_16(i + 16)

#if TILE_N == 64
#define SHAPE "m64n64"
#define SUM_NAMES UP_TO_29 ", %30, %31, %32, %33, %34"
#define SUMS SUMS_32(0)
#elif TILE_N == 128
#define SHAPE "m64n128"
#define SUM_NAMES UP_TO_59 ", %60, %61, %62, %63, %64, %65, %66"
#define SUMS SUMS_32(0), SUMS_32(32)
#elif TILE_N == 192
#define SHAPE "m64n192"
#define SUM_NAMES UP_TO_89 ", %90, %91, %92, %93, %94, %95, %96, %97, %98"
#define SUMS SUMS_32(0), SUMS_32(32), SUMS_32(64)
#else
#define SHAPE "m64n256"
#define SUM_NAMES UP_TO_89 TEN(9) TEN(10) TEN(11) TEN(12) ", %130"
#define SUMS SUMS_32(0), SUMS_32(32), SUMS_32(64), SUMS_32(96)
#endif

#define SPELLING(flag) #flag
#define ONE_UNLESS(flag) "1 - " SPELLING(flag)
#if HALF
#define SHAPE_K "k16"
#define TRANSPOSITIONS ", " ONE_UNLESS(A_ALONG_K) ", " ONE_UNLESS(B_ALONG_K)
#else
#define SHAPE_K "k8"
#define TRANSPOSITIONS ""
#endif

/* Starts adding a stage's product to the sums. The first stage of a piece replaces them. */
INLINE void add_stage(float *sums, uint a_address, uint b_address, bool first)
{
    asm volatile(SM_90A "wgmma.fence.sync.aligned;" ::: "memory");
    UNROLL for (int inner = 0; inner < BOX; inner += 32 / SIZE) {
        ulong a = descriptor(a_address, inner, A_ALONG_K), b = descriptor(b_address, inner, B_ALONG_K);
        uint add = inner || !first;
        asm volatile(SM_90A "{ .reg .pred p; setp.ne.u32 p, %2, 0; wgmma.mma_async.sync.aligned." SHAPE SHAPE_K ".f32." PTX_TYPE
                            "." PTX_TYPE " {" SUM_NAMES "}, %0, %1, p, 1, 1" TRANSPOSITIONS "; }"
                     : "+l"(a), "+l"(b), "+r"(add), SUMS);
    }
    asm volatile(SM_90A "wgmma.commit_group.sync.aligned;" ::: "memory");
}

#if WINDOWED
#define COPIES ((A_WINDOW ? TILE_M : TILE_N) / 16)

/* Eight fillers take a line of 128 bytes. */
INLINE uint line_of(int copy)
{
    return get_local_id(0) % 128 / 8 + 16 * copy;
}

/* The (outer, inner) place in a stage of a filler's copy. Lines along the outer axis come in boxes. */
INLINE int2 window_place(int copy)
{
    const int start = get_local_id(0) % 8 * (16 / SIZE), per_box = BOX / 16;
    return SUMS_PIXELS ? (int2)(copy / per_box * BOX + start, line_of(copy % per_box)) : (int2)(line_of(copy), start);
}

/* A line's chunks are swizzled as the accelerator's are. */
INLINE void fetch_windows(uint to, global const S *from, const struct tiling *t, const struct spot *outers, int first,
                          uint barrier)
{
    to += (get_local_id(0) % 8 ^ line_of(0) % 8) * 16;
    UNROLL for (int i = 0; i < COPIES; i++) {
        const int index = first + window_place(i).y;
        const struct spot inner = inner_spot(&t->window, index);
        copy_chunk(to + line_of(i) * 128, from + offset_of(&outers[i], &inner),
                   (index < t->k) & is_inside(&t->window, &outers[i], &inner) ? 16 : 0);
    }
    asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(barrier) : "memory");
}
#endif

INLINE void fill_ring(global const uint *maps, global const S *a, global const S *b, const struct tiling *t, uint ring,
                      uint full, uint empty)
{
    struct cursor cursor = {0, 0};
    for (uint number = get_group_id(0); number < t->pieces; number += get_num_groups(0)) {
        const struct piece piece = piece_at(t, number);
#if WINDOWED
        global const S *input = A_WINDOW ? a + matrix_of(&t->a, &piece) : b + matrix_of(&t->b, &piece);
        struct spot outers[COPIES];
        UNROLL for (int i = 0; i < COPIES; i++)
            outers[i] = outer_spot(&t->window, (A_WINDOW ? piece.row : piece.column) + window_place(i).x,
                                   A_WINDOW ? t->m : t->n);
#endif
        for (int inner = piece.first; inner < piece.first + piece.depth; inner += BOX, advance(&cursor)) {
            const uint stage = ring + cursor.stage * STAGE_BYTES, filled = full + 8 * cursor.stage;
            wait_for_phase(empty + 8 * cursor.stage, cursor.parity ^ 1);
            if (get_local_id(0) == 32 * WARPS) {
                arrive_with_bytes(filled, A_WINDOW ? STAGE_BYTES - A_BYTES : B_WINDOW ? A_BYTES : STAGE_BYTES);
                if (!A_WINDOW)
                    fetch_boxes(stage, maps, &t->a, &piece, piece.row, inner, TILE_M, A_ALONG_K, filled);
                if (!B_WINDOW)
                    fetch_boxes(stage + A_BYTES, maps + MAP_WORDS, &t->b, &piece, piece.column, inner, TILE_N, B_ALONG_K,
                                filled);
            }
#if WINDOWED
            fetch_windows(stage + (A_WINDOW ? 0 : A_BYTES), input, t, outers, inner, filled);
#endif
        }
    }
    if (WINDOWED)
        asm volatile("cp.async.wait_all;" ::: "memory");
}

/* Sums `depth` inner elements. One stage is being multiplied while the next is issued. */
INLINE void drain_ring(float *sums, struct cursor *cursor, int depth, uint ring, uint full, uint empty)
{
    const bool leads = get_local_id(0) % 32 == 0;
    const uint own_rows = get_local_id(0) / 128 * 64 * 128;
    uint previous = 0;
    for (int done = 0; done < depth; done += BOX, advance(cursor)) {
        const uint stage = ring + cursor->stage * STAGE_BYTES;
        wait_for_phase(full + 8 * cursor->stage, cursor->parity);
        if (WINDOWED)
            asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        add_stage(sums, stage + own_rows, stage + A_BYTES, done == 0);
        asm volatile(SM_90A "wgmma.wait_group.sync.aligned 1;" ::: "memory");
        if (done && leads)
            arrive(empty + 8 * previous);
        previous = cursor->stage;
    }
    asm volatile(SM_90A "wgmma.wait_group.sync.aligned 0;" : SUMS::"memory");
    if (leads)
        arrive(empty + 8 * previous);
}

/* `maps` has room for two tensor maps per work-group. */
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
multiply(global const S *a, global const S *b, struct tiling t, global E *trial_sums, global uint *maps,
         RESULT_PARAMETERS)
{
    local uchar stages[STAGES * STAGE_BYTES] __attribute__((aligned(1024)));
    local float strips[WARPS * STRIP] __attribute__((aligned(128)));
    local uint drafts[2 * MAP_WORDS] __attribute__((aligned(128)));
    local ulong barriers[2 * STAGES];
    ONLY_WHEN_EDITED();
    const uint ring = local_address(stages), full = local_address(barriers), empty = full + 8 * STAGES;
    const uint id = get_local_id(0), warp = id / 32;

    if (id < STAGES) {
        start_barrier(full + 8 * id, WINDOWED ? 1 + FILLERS : 1);
        start_barrier(empty + 8 * id, WARPS);
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (warp >= WARPS) {
        maps += get_group_id(0) * 2 * MAP_WORDS;
        if (warp == WARPS)
            make_maps(maps, drafts, a, b, &t);
        if (id < 32 * WARPS + FILLERS)
            fill_ring(maps, a, b, &t, ring, full, empty);
        return;
    }

    struct cursor cursor = {0, 0};
    for (uint number = get_group_id(0); number < t.pieces; number += get_num_groups(0)) {
        const struct piece piece = piece_at(&t, number);
        float sums[TILE_N / 2];
        UNROLL for (int i = 0; i < TILE_N / 2; i++)
            sums[i] = 0;
        drain_ring(sums, &cursor, piece.depth, ring, full, empty);
        UNROLL for (int i = 0; i < TILE_N / 32; i++)
            EMIT_STRIP(t, piece, strips + warp * STRIP, sums + 16 * i, piece.row + 16 * (int)warp,
                       piece.column + 32 * i);
    }
}
