/* The two products of attention, or of its gradient, with mma.sync, from compute capability 8.0.
 * They are done when they return. */
#if GIVES
#include "attention/gradient.cl"
#else
#include "attention/task.cl"
#endif

#define BEGIN()
#define PUBLISH_COPIES()

#include "attention/panels.cl"

INLINE void add_block(float *sums, const uint *left, uint first, uint second)
{
    asm("mma.sync.aligned.m16n8k16.row.col.f32." PTX_TYPE "." PTX_TYPE ".f32 {%0, %1, %2, %3},"
        " {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(first), "r"(second));
}

INLINE void start_scores(float *scores, const uint *rows, uint columns, int size)
{
    const uint lane = get_local_id(0) % 32;
    CLEAR(scores, SCORES);
    FOR_EACH(step, STEPS, size) {
        UNROLL for (int j = 0; j < COLUMNS / 16; j++) {
            uint words[4];
            READ_MATRICES(words, columns + chunk_at(16 * j + lane % 16, 2 * step + lane / 16, COLUMNS), "");
            add_block(scores + 8 * j, rows + 4 * step, words[0], words[2]);
            add_block(scores + 8 * j + 4, rows + 4 * step, words[1], words[3]);
        }
    }
}

INLINE void start_sums(float *sums, const uint *weights, uint columns, int size)
{
    const uint lane = get_local_id(0) % 32;
    UNROLL for (int step = 0; step < COLUMNS / 16; step++) {
        FOR_EACH(j, STEPS, size) {
            uint words[4];
            READ_MATRICES(words, columns + chunk_at(16 * step + lane % 16, 2 * j + lane / 16, COLUMNS), ".trans");
            add_block(sums + 8 * j, weights + 4 * step, words[0], words[1]);
            add_block(sums + 8 * j + 4, weights + 4 * step, words[2], words[3]);
        }
    }
}

#define ROWS_STAY_IN_BLOCK 0
#define AWAIT(results, count, later_products)

#if GIVES
#include "attention/gradient_nvidia.cl"
#else
#include "attention/nvidia.cl"
#endif
