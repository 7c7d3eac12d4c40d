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

    for (long row = task.top; row < task.bottom; row++) {
        bool continues = row > task.top && keys[row] == keys[row - 1];
        for (long at = row * width + task.left; at < row * width + task.right; at++)
            sums[at] = continues ? FN(add)(sums[at - width], values[at]) : values[at];
    }
    for (long column = task.left; column < task.right; column++)
        last_sums[task.chunk * width + column] = sums[(task.bottom - 1) * width + column];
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
