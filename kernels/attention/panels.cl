/* How the operands of attention and of its gradient reach NVIDIA's tensor cores, in a half type.
 *
 * In local memory, a block of lines is cut into panels of 64 features, or 128 bytes a line. The 16-byte chunks
 * of a line are shuffled by its number, as wgmma expects and as spares ldmatrix bank conflicts. Features are
 * padded with zeros to whole panels.
 *
 * A warp has 16 rows. Of each 16 by 8 block of results, a lane holds two neighbours in row lane / 4 and the two
 * 8 rows below. Two such blocks, rounded and in pairs, are a left operand: four words. */

#define PANELS(size) DIVIDE_UP(size, 64)
#define BLOCK_BYTES(lines, size) ((lines) * PANELS(size) * 128)
#define STEPS(size) DIVIDE_UP(size, 16)

/* The results that a lane holds. */
#define SCORES (COLUMNS / 2)
#define SUMS(size) (PANELS(size) * 32)
#define CLEAR(results, count) UNROLL for (int i = 0; i < (count); i++) (results)[i] = 0
#define ROW_OF(result) ((result) / 2 % 2)
#define COLUMN_OF(result) ((result) / 4 * 8 + (int)get_local_id(0) % 4 * 2 + (result) % 2)

INLINE int own_row(int which)
{
    return get_local_id(0) / 32 * 16 + get_local_id(0) % 32 / 4 + 8 * which;
}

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

/* Starts copying a block of lines, with zeros after the first `count`. */
INLINE void fetch_block(uint to, int lines, global const S *from, long stride, int count, int size)
{
    const uint line = get_local_id(0) / 8, chunk = get_local_id(0) % 8;
    to += chunk_at(line, chunk, lines);
    from += line * stride + chunk * 8;
    UNROLL for (int i = 0; i < LARGER(ROWS, COLUMNS); i += GROUP / 8, from += GROUP / 8 * stride)
        FOR_EACH(panel, PANELS, size)
            if (i < lines)
                copy_chunk(to + (panel * lines + i) * 128, from + panel * 64,
                           i + (int)line < count && (size % 64 == 0 || panel * 64 + chunk * 8 < size));
}

INLINE void await_copies(void)
{
    asm volatile("cp.async.wait_all;" ::: "memory");
    PUBLISH_COPIES();
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* Four 8 by 8 matrices, whose lines the lanes point at. */
#define READ_MATRICES(words, address, transposition)                                                      \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" transposition ".shared.b16 {%0, %1, %2, %3}, [%4];"      \
                 : "=r"((words)[0]), "=r"((words)[1]), "=r"((words)[2]), "=r"((words)[3]) : "r"(address) \
                 : "memory")

/* The warp's rows of a block of ROWS lines, as a left operand. */
INLINE void read_rows(uint *words, uint block, int size)
{
    const uint item = get_local_id(0);
    FOR_EACH(step, STEPS, size)
        READ_MATRICES(words + 4 * step, block + chunk_at(item / 32 * 16 + item % 16, 2 * step + item % 32 / 16, ROWS),
                      "");
}

INLINE uint pair_of(float low, float high)
{
    uint pair;
    asm("cvt.rn." PTX_TYPE "x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}

INLINE void round_weights(uint *weights, const float *scores)
{
    UNROLL for (int i = 0; i < SCORES / 2; i++)
        weights[i] = pair_of(scores[2 * i], scores[2 * i + 1]);
}

/* Results leave through such a block, so that neighbouring lanes store neighbouring chunks. Each of the lane's two
 * rows has a factor. */
INLINE void write_rows(local uchar *block, const float *sums, const float *factors, int size)
{
    FOR_EACH(i, SUMS, size)
        if (i % 2 == 0 && i < size / 2)
            *(local uint *)(block + chunk_at(own_row(ROW_OF(i)), i / 4, ROWS) + get_local_id(0) % 4 * 4) =
                pair_of(sums[i] * factors[ROW_OF(i)], sums[i + 1] * factors[ROW_OF(i)]);
}

/* Scores count in powers of two, unless a mask is added: its lowest finite number would overflow. */
#define UNIT (ADDS_MASK ? 1 : M_LOG2E_F)

INLINE float weight_of(float difference)
{
    float weight;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(weight) : "f"(ADDS_MASK ? difference * M_LOG2E_F : difference));
    return weight;
}

INLINE float from_lane(float x, int flipped_bit)
{
    asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, 0xffffffff;" : "+f"(x) : "r"(flipped_bit));
    return x;
}

/* Four neighbouring lanes share a row. */
INLINE float row_sum(float part)
{
    part += from_lane(part, 1);
    return part + from_lane(part, 2);
}
