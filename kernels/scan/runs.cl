/* Running sums down the rows of a (length, width) matrix that restart wherever the rows' sorted keys change.
 *
 * A work-item takes CHUNK rows of `strip` columns. Each chunk's last sums and key form a smaller problem of
 * the same kind, whose results are what the chunks carry in. So one long run is summed as a tree. */

struct task {
    long chunk, top, bottom, left, right;
};

INLINE struct task this_task(long length, long width, long strip)
{
    long strips = (width + strip - 1) / strip, chunk = get_global_id(0) / strips;
    long top = chunk * CHUNK, left = get_global_id(0) % strips * strip;
    return (struct task){chunk, top, min(top + CHUNK, length), left, min(left + strip, width)};
}

kernel void sum_chunks(global const long *keys, long key_offset, global const T *values, long value_offset,
                       global T *sums, global long *last_keys, global T *last_sums, long length, long width,
                       long strip)
{
    struct task task = this_task(length, width, strip);
    if (task.top >= length)
        return;
    keys += key_offset;
    values += value_offset;

    /* Unrolled, so that a work-item reads each cache line in one go. */
    int rows = task.bottom - task.top;
    uint continues = 0;
#pragma unroll
    for (int i = 1; i < CHUNK; i++)
        continues |= (uint)(i < rows && keys[task.top + i] == keys[task.top + i - 1]) << i;

    for (long column = task.left; column < task.right; column++) {
        long top = task.top * width + column;
        T terms[CHUNK], sum = values[top];
#pragma unroll
        for (int i = 0; i < CHUNK; i++)
            terms[i] = values[top + min(i, rows - 1) * width];
#pragma unroll
        for (int i = 0; i < CHUNK; i++)
            if (i < rows)
                sums[top + i * width] = sum = continues >> i & 1 ? FN(add)(sum, terms[i]) : terms[i];
        last_sums[task.chunk * width + column] = sum;
    }
    if (task.left == 0)
        last_keys[task.chunk] = keys[task.bottom - 1];
}

kernel void carry_in(global const long *keys, long key_offset, global T *sums, global const T *carries,
                     long length, long width, long strip)
{
    struct task task = this_task(length, width, strip);
    if (task.chunk == 0)
        return;
    keys += key_offset;
    carries += (task.chunk - 1) * width;

    for (long row = task.top; row < task.bottom && keys[row] == keys[task.top - 1]; row++)
        for (long column = task.left; column < task.right; column++)
            sums[row * width + column] = FN(add)(carries[column], sums[row * width + column]);
}
