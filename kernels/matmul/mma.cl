/* Matrix products on NVIDIA's tensor cores from compute capability 8.0, for aligned operands.
 *
 * A work-group computes a TILE_M by TILE_N tile, and each warp WARP_M by WARP_N of it. Asynchronous copies fill
 * a ring of STAGES stages, each with 64 bytes of the inner axis. An element has SIZE bytes, and PTX_TYPE is
 * its name for mma.sync: "f16", "bf16", "tf32" or "f64". */
#include "matmul/product.cl"
#include "matmul/strips.cl"

#define CHUNK (16 / SIZE) /* the elements of one copy */
#define TILE_K (64 / SIZE)
#define STAGE ((TILE_M + TILE_N) * TILE_K)

/* A fragment is 16 outer by STEP inner elements in four words per lane. */
#define STEP (HALF ? 16 : 8)
#if SIZE == 8
typedef double word;
#else
typedef uint word;
#endif

/* A stage keeps each operand's own order. Chunks are shuffled within a line, to spare bank conflicts. */
INLINE uint in_stage(uint outer, uint inner, int tile, bool along_k)
{
    if (along_k)
        return outer * TILE_K + (inner ^ ((outer & 2) | (outer >> 2 & 1)) * CHUNK);
    return inner * tile + (outer ^ (HALF ? inner % 8 : inner % 4 * 2) * CHUNK);
}

/* Starts copying one operand's part of a stage, with zeros beyond `left` elements along each axis. */
INLINE void fetch(local S *to, global const S *from, const struct matrices *x, int2 left, int tile, bool along_k)
{
    const uint per_line = (along_k ? TILE_K : tile) / CHUNK;
    UNROLL for (int i = 0; i < tile * 4 / GROUP; i++) {
        const uint chunk = get_local_id(0) + i * GROUP;
        const int line = chunk / per_line, start = chunk % per_line * CHUNK;
        const int2 limits = along_k ? left : left.yx;
        const int count = line < limits.x ? clamp(limits.y - start, 0, CHUNK) : 0;
        local S *place = to + (along_k ? in_stage(line, start, tile, true) : in_stage(start, line, tile, false));
        copy_chunk(local_address(place), from + line * (along_k ? x->outer_stride : x->inner_stride) + start,
                   count * SIZE);
    }
}

#if A_WINDOW || B_WINDOW
#define WINDOW_TILE (A_WINDOW ? TILE_M : TILE_N)
#define COPIES (WINDOW_TILE * 4 / GROUP)

/* The (outer, inner) place in a stage of this work-item's copy number `i`. All start equally far along their lines. */
INLINE int2 window_place(int i)
{
    const uint per_line = (SUMS_PIXELS ? WINDOW_TILE : TILE_K) / CHUNK;
    const int2 place = (int2)(get_local_id(0) / per_line + i * (GROUP / per_line), get_local_id(0) % per_line * CHUNK);
    return SUMS_PIXELS ? place.yx : place;
}

/* The same for windows, from `first` on. A work-item keeps the outer spots of its copies. */
INLINE void fetch_windows(local S *to, global const S *from, const struct window *w, const struct spot *outers,
                          int first, int left)
{
    UNROLL for (int i = 0; i < COPIES; i++) {
        const int2 place = window_place(i);
        const struct spot inner = inner_spot(w, first + place.y);
        copy_chunk(local_address(to + in_stage(place.x, place.y, WINDOW_TILE, !SUMS_PIXELS)),
                   from + offset_of(&outers[i], &inner), (place.y < left) & is_inside(w, &outers[i], &inner) ? 16 : 0);
    }
}
#else
#define COPIES 1
struct spot { int unused; };
#endif

INLINE void read_fragment(word *words, local const S *from, uint outer, uint inner, int tile, bool along_k)
{
    const uint lane = get_local_id(0) % 32;
#if HALF
    if (along_k)
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                     : "r"(local_address(from + in_stage(outer + lane % 16, inner + lane / 16 * 8, tile, true))));
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                     : "r"(local_address(
                         from + in_stage(outer + (lane & 8), inner + lane / 16 * 8 + lane % 8, tile, false))));
#else
    UNROLL for (int i = 0; i < 4; i++) {
        const S element = from[in_stage(outer + lane / 4 + i % 2 * 8, inner + lane % 4 + i / 2 * 4, tile, along_k)];
#if SIZE == 8
        words[i] = element;
#else
        asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(words[i]) : "f"(element));
#endif
    }
#endif
}

/* Adds a fragment of A times half a fragment of B to a 16 by 8 block. */
INLINE void add_block(E *sums, const word *a, word b_first, word b_second)
{
#if SIZE == 8 && NVIDIA >= 90
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9},"
        " {%0, %1, %2, %3};"
        : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b_first), "d"(b_second));
#elif SIZE == 8
    UNROLL for (int i = 0; i < 4; i++)
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(sums[i % 2 * 2]), "+d"(sums[i % 2 * 2 + 1])
            : "d"(a[i]), "d"(i < 2 ? b_first : b_second));
#else
#if HALF
#define SHAPE "m16n8k16"
#else
#define SHAPE "m16n8k8"
#endif
    asm("mma.sync.aligned." SHAPE ".row.col.f32." PTX_TYPE "." PTX_TYPE ".f32 {%0, %1, %2, %3},"
        " {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b_first), "r"(b_second));
#endif
}

INLINE void add_stage(E sums[WARP_M / 16][WARP_N / 2], local const S *stage, uint2 corner)
{
    UNROLL for (int inner = 0; inner < TILE_K; inner += STEP) {
        word a[WARP_M / 16][4], b[WARP_N / 16][4];
        UNROLL for (int j = 0; j < WARP_N / 16; j++)
            read_fragment(b[j], stage + TILE_M * TILE_K, corner.y + 16 * j, inner, TILE_N, B_ALONG_K);
        UNROLL for (int i = 0; i < WARP_M / 16; i++)
            read_fragment(a[i], stage, corner.x + 16 * i, inner, TILE_M, A_ALONG_K);
        UNROLL for (int i = 0; i < WARP_M / 16; i++)
            UNROLL for (int j = 0; j < WARP_N / 8; j++)
                add_block(&sums[i][4 * j], a[i], b[j / 2][j % 2], b[j / 2][j % 2 + 2]);
    }
}

/* Starts filling a stage with the inner elements from `done` on. */
INLINE void fetch_stage(local S *stage, global const S *a, global const S *b, const struct tiling *t,
                        const struct spot *outers, int first, int3 left, int done)
{
    left.z -= done;
#if A_WINDOW
    fetch_windows(stage, a, &t->window, outers, first + done, left.z);
#else
    fetch(stage, a + done * t->a.inner_stride, &t->a, left.xz, TILE_M, A_ALONG_K);
#endif
#if B_WINDOW
    fetch_windows(stage + TILE_M * TILE_K, b, &t->window, outers, first + done, left.z);
#else
    fetch(stage + TILE_M * TILE_K, b + done * t->b.inner_stride, &t->b, left.yz, TILE_N, B_ALONG_K);
#endif
    asm volatile("cp.async.commit_group;" ::: "memory");
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
multiply(global const S *a, global const S *b, struct tiling t, global E *trial_sums, RESULT_PARAMETERS)
{
    local S stages[STAGES * STAGE] __attribute__((aligned(128)));
    const uint warp = get_local_id(0) / 32;
    const uint2 corner = (uint2)(warp / (TILE_N / WARP_N) * WARP_M, warp % (TILE_N / WARP_N) * WARP_N);
    const struct piece piece = piece_at(&t, get_group_id(0));
    if (is_unwanted(&t, &piece))
        return;
    const int3 left = (int3)(t.m - piece.row, t.n - piece.column, piece.depth);
    a += start_of(&t.a, &piece, piece.row);
    b += start_of(&t.b, &piece, piece.column);
    struct spot outers[COPIES];
#if A_WINDOW || B_WINDOW
    UNROLL for (int i = 0; i < COPIES; i++)
        outers[i] = outer_spot(&t.window, (A_WINDOW ? piece.row : piece.column) + window_place(i).x, A_WINDOW ? t.m : t.n);
#endif

    E sums[WARP_M / 16][WARP_N / 2];
    UNROLL for (int i = 0; i < WARP_M / 16; i++)
        UNROLL for (int j = 0; j < WARP_N / 2; j++)
            sums[i][j] = 0;

    UNROLL for (int i = 0; i < STAGES - 1; i++)
        fetch_stage(stages + i * STAGE, a, b, &t, outers, piece.first, left, i * TILE_K);
    uint full = 0, empty = (STAGES - 1) * STAGE;
    for (int done = 0; done < piece.depth; done += TILE_K) {
        asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
        barrier(CLK_LOCAL_MEM_FENCE);
        add_stage(sums, stages + full, corner);
        fetch_stage(stages + empty, a, b, &t, outers, piece.first, left, done + (STAGES - 1) * TILE_K);
        empty = full;
        full = full == (STAGES - 1) * STAGE ? 0 : full + STAGE;
    }
    asm volatile("cp.async.wait_group 0;" ::: "memory");
    barrier(CLK_LOCAL_MEM_FENCE);

    local E *strip = (local E *)stages + warp * STRIP;
    UNROLL for (int i = 0; i < WARP_M / 16; i++)
        UNROLL for (int j = 0; j < WARP_N / 32; j++)
            EMIT_STRIP(t, piece, strip, &sums[i][16 * j], piece.row + (int)corner.x + 16 * i,
                       piece.column + (int)corner.y + 32 * j);
}
