/* The two products of attention with mma.sync, from compute capability 8.0. They are done when they return. */
#include "attention/panels.cl"

INLINE void add_block(float *sums, const uint *left, uint first, uint second)
{
    asm("mma.sync.aligned.m16n8k16.row.col.f32." PTX_TYPE "." PTX_TYPE ".f32 {%0, %1, %2, %3},"
        " {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(first), "r"(second));
}

INLINE void start_scores(float *scores, const uint *queries, uint keys)
{
    const uint lane = get_local_id(0) % 32;
    UNROLL for (int i = 0; i < SCORES; i++)
        scores[i] = 0;
    UNROLL for (int step = 0; step < STEPS; step++) {
        UNROLL for (int j = 0; j < KEYS / 16; j++) {
            uint words[4];
            READ_MATRICES(words, keys + chunk_at(16 * j + lane % 16, 2 * step + lane / 16, KEYS), "");
            add_block(scores + 8 * j, queries + 4 * step, words[0], words[2]);
            add_block(scores + 8 * j + 4, queries + 4 * step, words[1], words[3]);
        }
    }
}

INLINE void start_sums(float *sums, const uint *weights, uint values)
{
    const uint lane = get_local_id(0) % 32;
    UNROLL for (int step = 0; step < KEYS / 16; step++) {
        UNROLL for (int j = 0; j < DIVIDE_UP(VALUE_SIZE, 16); j++) {
            uint words[4];
            READ_MATRICES(words, values + chunk_at(16 * step + lane % 16, 2 * j + lane / 16, KEYS), ".trans");
            add_block(sums + 8 * j, weights + 4 * step, words[0], words[1]);
            add_block(sums + 8 * j + 4, weights + 4 * step, words[2], words[3]);
        }
    }
}

#define PUBLISH_COPIES()
#define AWAIT(results, count, later_products)

#include "attention/nvidia.cl"
