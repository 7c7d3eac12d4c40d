/* The two products of attention with Hopper's wgmma, for 64 KEYS. Four warps start one, and it runs beside them.
 *
 * The OpenCL compiler refuses what only sm_90a has. Such instructions hide behind a comment until the host
 * edits the PTX. */
#include "attention/panels.cl"

#define SM_90A "//sm_90a "

/* In units of 16 bytes: the address, an unused step, and that between groups of 8 lines. Then the swizzle. */
INLINE ulong descriptor(uint block, int bytes)
{
    return upsample(1024u / 16 | 1u << 30, ((block & 0x3ffff) >> 4) + bytes / 16 + (1u << 16));
}

#define EIGHT(x, i) "+f"((x)[i]), "+f"((x)[i + 1]), "+f"((x)[i + 2]), "+f"((x)[i + 3]), \
                    "+f"((x)[i + 4]), "+f"((x)[i + 5]), "+f"((x)[i + 6]), "+f"((x)[i + 7])

/* 64 by 16 in registers, times 16 by 64 of a panel. Unless `adds`, that replaces the results. */
#define MULTIPLY(results, left, right, adds, transposes)                                                         \
    asm volatile(SM_90A "{ .reg .pred p; setp.ne.u32 p, %37, 0; wgmma.mma_async.sync.aligned.m64n64k16.f32."     \
                 PTX_TYPE "." PTX_TYPE " {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15," \
                 " %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31},"             \
                 " {%32, %33, %34, %35}, %36, p, 1, 1, " transposes "; }"                                        \
                 : EIGHT(results, 0), EIGHT(results, 8), EIGHT(results, 16), EIGHT(results, 24)                  \
                 : "r"((left)[0]), "r"((left)[1]), "r"((left)[2]), "r"((left)[3]), "l"(right), "r"((uint)(adds)))

/* Keeps the compiler from moving arithmetic on these registers across a fence or a wait. */
#define PIN(registers, count, constraint) \
    UNROLL for (int pinned = 0; pinned < (count); pinned++) asm volatile("" : constraint((registers)[pinned])::"memory")

INLINE void start_scores(float *scores, const uint *queries, uint keys)
{
    PIN(scores, SCORES, "+f");
    asm volatile(SM_90A "wgmma.fence.sync.aligned;" ::: "memory");
    UNROLL for (int step = 0; step < STEPS; step++)
        MULTIPLY(scores, queries + 4 * step, descriptor(keys, step / 4 * KEYS * 128 + step % 4 * 32), step > 0, "0");
    asm volatile(SM_90A "wgmma.commit_group.sync.aligned;" ::: "memory");
}

INLINE void start_sums(float *sums, uint *weights, uint values)
{
    PIN(sums, SUMS, "+f");
    PIN(weights, SCORES / 2, "+r");
    asm volatile(SM_90A "wgmma.fence.sync.aligned;" ::: "memory");
    UNROLL for (int step = 0; step < KEYS / 16; step++)
        UNROLL for (int j = 0; j < PANELS(VALUE_SIZE); j++)
            MULTIPLY(sums + 32 * j, weights + 4 * step, descriptor(values, (j * KEYS + 16 * step) * 128), true, "1");
    asm volatile(SM_90A "wgmma.commit_group.sync.aligned;" ::: "memory");
}

/* wgmma reads local memory by another path than the one that wrote it. */
#define PUBLISH_COPIES() asm volatile("fence.proxy.async.shared::cta;" ::: "memory")

#define AWAIT(results, count, later_products)                                             \
    asm volatile(SM_90A "wgmma.wait_group.sync.aligned " #later_products ";" ::: "memory"); \
    PIN(results, count, "+f")

#include "attention/nvidia.cl"
