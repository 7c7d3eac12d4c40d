/* How results leave NVIDIA's tensor cores, with WIDTH 4.
 *
 * Of each 16 by 8 block of sums, a lane holds two neighbours in row lane / 4 and the two 8 rows below. Four
 * such blocks side by side are a strip. A warp passes it through STRIP elements of local memory of its own,
 * so that consecutive lanes emit consecutive results. */

#define STRIP (16 * 32)

INLINE uint local_address(local const void *pointer)
{
    return (uint)(size_t)pointer;
}

/* Starts copying 16 bytes to local memory, of which those after the first `bytes` are zeros and are not read. */
INLINE void copy_chunk(uint to, global const S *from, int bytes)
{
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"((ulong)from), "r"(bytes) : "memory");
}

INLINE void sync_warp(void)
{
    asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
}

/* The exclusive or keeps four rows in different banks. */
INLINE local E *in_strip(local E *strip, uint row, uint column)
{
    return strip + row * 32 + (column ^ row % 4 * 8);
}

INLINE void write_strip(local E *strip, const E *sums)
{
    const uint lane = get_local_id(0) % 32;
    sync_warp();
    UNROLL for (int i = 0; i < 8; i++)
        *(local PASTE(E, 2) *)in_strip(strip, lane / 4 + i % 2 * 8, i / 2 * 8 + lane % 4 * 2) =
            (PASTE(E, 2))(sums[2 * i], sums[2 * i + 1]);
    sync_warp();
}

#if RAGGED
#define LANES_PER_ROW 32
#define EMITTED E
#define EMIT_FROM(index, address) EMIT_ONE(index, *(address))
#else
#define LANES_PER_ROW 8
#define EMITTED T
#define EMIT_FROM(index, address) EMIT(index, *(local const T *)(address))
#endif

/* Each lane blends the results that it is about to emit, where they lie in the strip. */
#if BLENDS
#define BLEND_STRIP(t, strip, at, down, across, rows)                                            \
    UNROLL for (int row = 0; row < 16; row += 32 / LANES_PER_ROW) {                              \
        local EMITTED *own = (local EMITTED *)in_strip(strip, row + down, across);               \
        if (row < rows)                                                                          \
            *own = BLENDED(EMITTED, at + row * ROW_PITCH(t), *own);                              \
    }
#else
#define BLEND_STRIP(t, strip, at, down, across, rows)
#endif

/* The same results as they are, for the host to check: lib/routines/matmul/trial.c. */
INLINE void store_for_trial(global E *to, int n, local E *strip, int down, int across, int rows)
{
    _Pragma("unroll 1") for (int i = 0; i < 16; i++) {
        const int column = i % (32 / LANES_PER_ROW), row = i - column;
        if (row < rows)
            to[row * n + column] = *in_strip(strip, row + down, across + column);
    }
}

/* Emits 16 `sums` per lane, which start at (`top`, `left`) in the piece's matrix. If the kernel's parameter
 * `trial_sums` is not NULL, they go there instead. */
#define EMIT_STRIP(t, piece, strip, sums, top, left)                                             \
    do {                                                                                         \
        write_strip(strip, sums);                                                                \
        const int down = get_local_id(0) % 32 / LANES_PER_ROW;                                   \
        const int across = get_local_id(0) % LANES_PER_ROW * (32 / LANES_PER_ROW);               \
        const int rows = (left) + across < (t).n ? (t).m - (top) - down : 0;                     \
        long at = (piece).matrix + ((top) + down) * ROW_PITCH(t) + (left) + across;              \
        if (trial_sums) {                                                                        \
            store_for_trial(trial_sums + at, (t).n, strip, down, across, rows);                  \
            break;                                                                               \
        }                                                                                        \
        BLEND_STRIP(t, strip, at, down, across, rows)                                            \
        UNROLL_UNLESS_FUSED for (int row = 0; row < 16; row += 32 / LANES_PER_ROW) {             \
            if (row < rows)                                                                      \
                EMIT_FROM(at, in_strip(strip, row + down, across));                              \
            at += 32 / LANES_PER_ROW * ROW_PITCH(t);                                             \
        }                                                                                        \
    } while (0)
