/* Binary search, for types that are stored as they compute.
 *
 * Every search takes the same number of steps, so a work-item runs one in each lane of a vector. Their loads
 * overlap, and no compiler can turn a vector's comparison into a branch that is mispredicted half the time.
 */

/* All ones where `a` comes first in the order of a sort, which has NaN last. */
INLINE L precedes(T a, T b)
{
    return CONVERT(L, (a < b) | ((b != b) & (a == a)));
}

/* Each group serves `tile` values. */
kernel void search(global long *positions, global const S *sorted, long sorted_offset, long length,
                   global const S *values, long values_offset, long count, long tile, int after_equals)
{
    sorted += sorted_offset;
    values += values_offset;
    long start = get_group_id(0) * tile, end = min(start + tile, count);
    for (long first = start + get_local_id(0); first < end; first += GROUP * WIDTH) {
        BY_LANE(S) value, probe;
        BY_LANE(long) low = {.all = 0};
#pragma unroll
        for (int k = 0; k < WIDTH; k++)
            value.lane[k] = values[min(first + k * GROUP, end - 1)];

        /* The answer is one of low .. low + rest. */
        for (long rest = length; rest > 0; rest /= 2) {
            long jump = rest - rest / 2;
#pragma unroll
            for (int k = 0; k < WIDTH; k++)
                probe.lane[k] = sorted[low.lane[k] + jump - 1];
            low.all +=
                jump & (after_equals ? ~precedes(value.all, probe.all) : precedes(probe.all, value.all));
        }
#pragma unroll
        for (int k = 0; k < WIDTH; k++)
            if (first + k * GROUP < end)
                positions[first + k * GROUP] = low.lane[k];
    }
}
