/* Binary search, for types that are stored as they compute.
 *
 * Every search takes the same number of steps and has no branch, so a work-item runs BATCH of them side by
 * side and their loads overlap. */

/* The order of a sort, with NaN last. */
INLINE bool precedes(S a, S b)
{
    return (a < b) | ((b != b) & (a == a));
}

INLINE bool goes_after(S value, S element, int after_equals)
{
    return after_equals ? !precedes(value, element) : precedes(element, value);
}

/* Each group serves `tile` values. */
kernel void search(global long *positions, global const S *sorted, long sorted_offset, long length,
                   global const S *values, long values_offset, long count, long tile, int after_equals)
{
    sorted += sorted_offset;
    values += values_offset;
    long start = get_group_id(0) * tile, end = min(start + tile, count);
    for (long first = start + get_local_id(0); first < end; first += GROUP * BATCH) {
        S value[BATCH];
        long low[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            value[k] = values[min(first + k * GROUP, end - 1)];
            low[k] = 0;
        }
        /* The answer is one of low .. low + rest. */
        for (long rest = length; rest > 0; rest /= 2) {
            long jump = rest - rest / 2;
#pragma unroll
            for (int k = 0; k < BATCH; k++)
                low[k] += jump & -(long)goes_after(value[k], sorted[low[k] + jump - 1], after_equals);
        }
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            if (first + k * GROUP < end)
                positions[first + k * GROUP] = low[k];
    }
}
