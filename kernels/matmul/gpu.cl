/* Matrix products on any GPU, with WIDTH 4.
 *
 * A work-group computes a TILE_M by TILE_N tile, and each work-item holds ITEM_M by ITEM_N of it in registers.
 * The operands pass through local memory TILE_K inner elements at a time. Both steps are double-buffered:
 * the next stretch is on its way from global memory, and the next line from local memory, while one is used.
 * With FEW_REGISTERS, only the stretch is.
 * A_ALIGNED and B_ALIGNED say whether an operand can be read in whole vectors. */
#include "matmul/product.cl"
#include "matmul/decoding.cl"

#define ITEMS_M (TILE_M / ITEM_M)
#define ITEMS_N (TILE_N / ITEM_N)

/* Consecutive work-items form patches this wide, so that those of one warp read few different vectors. */
#define PATCH (ITEMS_N < 8 ? ITEMS_N : 8)

/* In local memory a line holds one inner index. The padding spreads a transposing store over the banks. */
#define PITCH(tile) ((tile) / 4 + 1)
#define STAGE (TILE_K * (PITCH(TILE_M) + PITCH(TILE_N)))

#define VECTORS(tile) ((tile) * TILE_K / 4)
#define LOADS(tile) ((VECTORS(tile) + GROUP - 1) / GROUP)

/* Where the driver reports no fused multiply-add, fma may be emulated. The chip often has one all the same, and
 * mad takes it. */
#if WHOLE
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#elif HAS_FMA
#define MULTIPLY_ADD(a, b, c) fma(a, b, c)
#else
#define MULTIPLY_ADD(a, b, c) mad(a, b, c)
#endif

/* The (outer, inner) place in a stretch of this work-item's vector number `load`. */
INLINE int2 place_of(int load, int tile, bool along_k)
{
    uint vector = get_local_id(0) + load * GROUP;
    return along_k ? (int2)(vector / (TILE_K / 4), vector % (TILE_K / 4) * 4)
                   : (int2)(vector % (tile / 4) * 4, vector / (tile / 4));
}

INLINE bool takes_part(int load, int tile)
{
    return VECTORS(tile) % GROUP == 0 || get_local_id(0) + load * GROUP < VECTORS(tile);
}

INLINE void stash(local T *lines, T values, int load, int tile, bool along_k)
{
    const int2 place = place_of(load, tile, along_k);
    if (!takes_part(load, tile))
        return;
    if (along_k) {
        local E *to = (local E *)(lines + place.y * PITCH(tile)) + place.x;
        to[0] = values.s0;
        to[4 * PITCH(tile)] = values.s1;
        to[8 * PITCH(tile)] = values.s2;
        to[12 * PITCH(tile)] = values.s3;
    } else {
        lines[place.y * PITCH(tile) + place.x / 4] = values;
    }
}

#define A_TILE TILE_M
#define A_SCALED 0
#define OWN(name) A_##name
#include "matmul/gpu_reader.cl"

#define B_TILE TILE_N
#define B_PADDING 0
#define OWN(name) B_##name
#include "matmul/gpu_reader.cl"

/* A work-item's factors for one inner index. Its vectors are spread evenly over the tile. */
struct line {
    T a[ITEM_M / 4], b[ITEM_N / 4];
};

/* `a` and `b` point at the work-item's first vectors in a stage. */
INLINE void read_line(struct line *line, local const T *a, local const T *b, int inner)
{
    UNROLL for (int i = 0; i < ITEM_M / 4; i++)
        line->a[i] = a[inner * PITCH(TILE_M) + i * ITEMS_M];
    UNROLL for (int i = 0; i < ITEM_N / 4; i++)
        line->b[i] = b[inner * PITCH(TILE_N) + i * ITEMS_N];
}

INLINE void add_line(T sums[ITEM_M][ITEM_N / 4], const struct line *line)
{
    UNROLL for (int row = 0; row < ITEM_M; row++) {
        const T four = line->a[row / 4];
        const T factor = row % 4 == 0 ? four.s0000 : row % 4 == 1 ? four.s1111 : row % 4 == 2 ? four.s2222 : four.s3333;
        UNROLL for (int i = 0; i < ITEM_N / 4; i++)
            sums[row][i] = MULTIPLY_ADD(factor, line->b[i], sums[row][i]);
    }
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
multiply(global const A_TYPE *a, global const B_TYPE *b, struct tiling t, global const E *scales, RESULT_PARAMETERS)
{
    local T stages[2 * STAGE];
    const uint id = get_local_id(0);
    const int2 item = (int2)(id / PATCH % ITEMS_M, id / (PATCH * ITEMS_M) * PATCH + id % PATCH);
    const struct piece piece = piece_at(&t, get_group_id(0));
    if (is_unwanted(&t, &piece))
        return;
    int3 left = (int3)(t.m - piece.row, t.n - piece.column, piece.depth);
    struct A_reader from_a;
    struct B_reader from_b;
    A_start(&from_a, a, &t.a, &t, &piece, piece.row, t.m);
    B_start(&from_b, b, &t.b, &t, &piece, piece.column, t.n);

    T sums[ITEM_M][ITEM_N / 4];
    UNROLL for (int row = 0; row < ITEM_M; row++)
        UNROLL for (int i = 0; i < ITEM_N / 4; i++)
            sums[row][i] = 0;

    /* A fetch precedes the barrier, or compilers would delay it until its use. A stretch's last line is added
     * after the next barrier, to cover the wait for the next line. */
    struct line lines[2] = {{{0}}};
    A_fetch(&from_a, &t.a, &t, scales, left.xz);
    B_fetch(&from_b, &t.b, &t, scales, left.yz);
    for (local T *stage = stages; left.z > 0; stage += stage == stages ? STAGE : -STAGE) {
        A_stash(&from_a, stage);
        B_stash(&from_b, stage + TILE_K * PITCH(TILE_M));
        left.z -= TILE_K;
        A_fetch(&from_a, &t.a, &t, scales, left.xz);
        B_fetch(&from_b, &t.b, &t, scales, left.yz);
        barrier(CLK_LOCAL_MEM_FENCE);
        local const T *own_a = stage + item.x, *own_b = stage + TILE_K * PITCH(TILE_M) + item.y;
#if FEW_REGISTERS
        _Pragma("unroll 2") for (int inner = 0; inner < TILE_K; inner++) {
            read_line(&lines[0], own_a, own_b, inner);
            add_line(sums, &lines[0]);
        }
#else
        UNROLL for (int inner = 0; inner < TILE_K; inner++) {
            read_line(&lines[inner % 2], own_a, own_b, inner);
            add_line(sums, &lines[1 - inner % 2]);
        }
#endif
    }
#if !FEW_REGISTERS
    add_line(sums, &lines[1]);
#endif

#if BLENDS
    UNROLL for (int done = 0; done < ITEM_M; done++) {
        const int row = (done / 4 * ITEMS_M + item.x) * 4 + done % 4;
        const long start = piece.matrix + (piece.row + row) * ROW_PITCH(t) + piece.column;
        UNROLL for (int i = 0; i < ITEM_N / 4; i++) {
            const int column = (i * ITEMS_N + item.y) * 4;
            T values = sums[done][i];
#if RAGGED
            UNROLL for (int lane = 0; lane < 4; lane++, values = values.s1230)
                if (row < left.x && column + lane < left.y)
                    values.s0 = BLENDED(E, start + column + lane, values.s0);
#else
            if (row < left.x && column < left.y)
                values = BLENDED(T, start + column, values);
#endif
            sums[done][i] = values;
        }
    }
#endif

    /* The sums move up a row each time, so that the loop needs no unrolling to keep them in registers. */
    UNROLL_UNLESS_FUSED for (int done = 0; done < ITEM_M; done++) {
        const int row = (done / 4 * ITEMS_M + item.x) * 4 + done % 4;
        const long start = piece.matrix + (piece.row + row) * ROW_PITCH(t) + piece.column;
        UNROLL for (int i = 0; i < ITEM_N / 4; i++) {
            const int column = (i * ITEMS_N + item.y) * 4;
            T values = sums[0][i];
#if RAGGED
            UNROLL_UNLESS_FUSED for (int lane = 0; lane < 4; lane++, values = values.s1230)
                if (row < left.x && column + lane < left.y)
                    EMIT_ONE(start + column + lane, values.s0);
#else
            if (row < left.x && column < left.y)
                EMIT(start + column, values);
#endif
            UNROLL for (int below = 1; below < ITEM_M; below++)
                sums[below - 1][i] = sums[below][i];
        }
    }
}
