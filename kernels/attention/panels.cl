/* How operands of attention reach NVIDIA's tensor cores, in a half type.
 *
 * In local memory, a block of lines is cut into panels of 64 features, or 128 bytes a line. The 16-byte chunks
 * of a line are shuffled by its number, as wgmma expects and as spares ldmatrix bank conflicts. Features are
 * padded with zeros to whole panels.
 *
 * A warp has 16 rows. Of each 16 by 8 block of results, a lane holds two neighbours in row lane / 4 and the two
 * 8 rows below. Two such blocks, rounded and in pairs, are a left operand: four words. */
#include "attention/task.cl"

#define PANELS(size) DIVIDE_UP(size, 64)
#define STEPS DIVIDE_UP(SIZE, 16)
#define SCORES (KEYS / 2)
#define SUMS (PANELS(VALUE_SIZE) * 32)

/* In bytes, from the start of a block that has `lines`. */
INLINE uint chunk_at(uint line, uint chunk, int lines)
{
    return (chunk / 8 * lines + line) * 128 + (chunk ^ line) % 8 * 16;
}

INLINE void copy_chunk(uint to, global const S *from, bool exists)
{
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"((ulong)from), "r"(exists ? 16 : 0)
                 : "memory");
}

/* Starts copying a block of KEYS keys or values, with zeros after the first `count`. */
INLINE void fetch_block(uint to, global const S *from, long stride, int count, int size)
{
    const uint line = get_local_id(0) / 8, chunk = get_local_id(0) % 8;
    to += chunk_at(line, chunk, KEYS);
    from += line * stride + chunk * 8;
    UNROLL for (int i = 0; i < KEYS; i += GROUP / 8, from += GROUP / 8 * stride)
        UNROLL for (int panel = 0; panel < PANELS(size); panel++)
            copy_chunk(to + (panel * KEYS + i) * 128, from + panel * 64,
                       i + (int)line < count && (size % 64 == 0 || panel * 64 + chunk * 8 < size));
}

/* Four 8 by 8 matrices, whose lines the lanes point at. */
#define READ_MATRICES(words, address, transposition)                                                      \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" transposition ".shared.b16 {%0, %1, %2, %3}, [%4];"      \
                 : "=r"((words)[0]), "=r"((words)[1]), "=r"((words)[2]), "=r"((words)[3]) : "r"(address) \
                 : "memory")

INLINE uint pair_of(float low, float high)
{
    uint pair;
    asm("cvt.rn." PTX_TYPE "x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}
