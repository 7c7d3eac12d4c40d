/* The two products of attention, or of its gradient, with Hopper's wgmma, for 64 COLUMNS. Four warps start one,
 * and it runs beside them. */
#if GIVES
#include "attention/gradient.cl"
#else
#include "attention/task.cl"
#endif

/* wgmma reads local memory by another path than the one that wrote it. */
#define PUBLISH_COPIES() asm volatile("fence.proxy.async.shared::cta;" ::: "memory")

#include "attention/panels.cl"
#include "sm_90a.cl"

#define BEGIN ONLY_WHEN_EDITED

/* In units of 16 bytes: the address, an unused step, and that between groups of 8 lines. Then the swizzle. */
INLINE ulong descriptor(uint block, int bytes)
{
    return upsample(1024u / 16 | 1u << 30, ((block & 0x3ffff) >> 4) + bytes / 16 + (1u << 16));
}

#define EIGHT(x, i) "+f"((x)[i]), "+f"((x)[i + 1]), "+f"((x)[i + 2]), "+f"((x)[i + 3]), \
                    "+f"((x)[i + 4]), "+f"((x)[i + 5]), "+f"((x)[i + 6]), "+f"((x)[i + 7])

/* 64 by 16, in registers or in a panel, times 16 by 64 of a panel. Unless `adds`, that replaces the results. */
#define MULTIPLY(results, right, adds, left_names, transposes, left)                                             \
    asm volatile(SM_90A "{ .reg .pred p; setp.ne.u32 p, %33, 0; wgmma.mma_async.sync.aligned.m64n64k16.f32."     \
                 PTX_TYPE "." PTX_TYPE " {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15," \
                 " %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, "            \
                 left_names ", %32, p, 1, 1, " transposes "; }"                                                  \
                 : EIGHT(results, 0), EIGHT(results, 8), EIGHT(results, 16), EIGHT(results, 24)                  \
                 : "l"(right), "r"((uint)(adds)), left)

#define FOUR_NAMES "{%34, %35, %36, %37}"
#define FOUR(x) "r"((x)[0]), "r"((x)[1]), "r"((x)[2]), "r"((x)[3])

/* Keeps the compiler from moving arithmetic on these registers across a fence or a wait. */
#define PIN(registers, count, constraint) \
    UNROLL for (int pinned = 0; pinned < (count); pinned++) asm volatile("" : constraint((registers)[pinned])::"memory")

#define FENCE() asm volatile(SM_90A "wgmma.fence.sync.aligned;" ::: "memory")
#define COMMIT() asm volatile(SM_90A "wgmma.commit_group.sync.aligned;" ::: "memory")

/* Of 16 features of a block that has `lines`. */
INLINE ulong step_of(uint block, int lines, int step)
{
    return descriptor(block, step / 4 * lines * 128 + step % 4 * 32);
}

INLINE void start_scores(float *scores, const uint *rows, uint columns, int size)
{
    PIN(scores, SCORES, "+f");
    FENCE();
    FOR_EACH(step, STEPS, size)
        MULTIPLY(scores, step_of(columns, COLUMNS, step), step > 0, FOUR_NAMES, "0", FOUR(rows + 4 * step));
    COMMIT();
}

/* The same for rows that stay in their block, as the gradient's do. That spares registers. And where both of its
 * products had their rows in registers, the assembler of driver 580 overwrote some of those in the loop. */
#define ROWS_STAY_IN_BLOCK 1

INLINE void start_scores_of_block(float *scores, uint rows, uint columns, int size)
{
    PIN(scores, SCORES, "+f");
    FENCE();
    FOR_EACH(step, STEPS, size)
        MULTIPLY(scores, step_of(columns, COLUMNS, step), step > 0, "%34", "0, 0", "l"(step_of(rows, ROWS, step)));
    COMMIT();
}

INLINE void start_sums(float *sums, uint *weights, uint columns, int size)
{
    FOR_EACH(j, PANELS, size)
        PIN(sums + 32 * j, 32, "+f");
    PIN(weights, SCORES / 2, "+r");
    FENCE();
    UNROLL for (int step = 0; step < COLUMNS / 16; step++)
        FOR_EACH(j, PANELS, size)
            MULTIPLY(sums + 32 * j, descriptor(columns, (j * COLUMNS + 16 * step) * 128), true, FOUR_NAMES, "1",
                     FOUR(weights + 4 * step));
    COMMIT();
}

#define AWAIT(results, count, later_products)                                                \
    asm volatile(SM_90A "wgmma.wait_group.sync.aligned %0;" ::"n"(later_products) : "memory"); \
    PIN(results, count, "+f")

#if GIVES
#include "attention/gradient_nvidia.cl"
#else
#include "attention/nvidia.cl"
#endif
