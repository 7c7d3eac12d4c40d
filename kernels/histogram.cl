/* Counts how often each of 0 .. bins - 1 occurs in each part of a vector, into (parts, bins). A part has
 * fewer than 2^32 elements. T is the unsigned type of the elements' size. */

/* A CPU's shape: one work-item for each part. */
kernel void count_alone(global const T *restrict input, long offset, global uint *restrict counts, long size,
                        long part_length, long bins)
{
    long part = get_global_id(0), end = min((part + 1) * part_length, size);
    counts += part * bins;
    for (long bin = 0; bin < bins; bin++)
        counts[bin] = 0;
    for (long at = part * part_length; at < end; at++)
        if (input[offset + at] < bins)
            counts[input[offset + at]]++;
}

/* One group for each part, with at most LOCAL_BINS bins. */
kernel void count_in_group(global const T *input, long offset, global uint *counts, long size,
                           long part_length, long bins)
{
    local uint own[LOCAL_BINS];
    long part = get_group_id(0), end = min((part + 1) * part_length, size);
    uint item = get_local_id(0);

    for (uint bin = item; bin < bins; bin += GROUP)
        own[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (long at = part * part_length + item; at < end; at += GROUP)
        if (input[offset + at] < bins)
            atomic_inc(&own[input[offset + at]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint bin = item; bin < bins; bin += GROUP)
        counts[part * bins + bin] = own[bin];
}

/* One work-item for each element, after clear_counts. */
kernel void count_everywhere(global const T *input, long offset, global uint *counts, long size,
                             long part_length, long bins)
{
    long at = get_global_id(0);
    if (at < size && input[offset + at] < bins)
        atomic_inc(&counts[at / part_length * bins + input[offset + at]]);
}

kernel void clear_counts(global uint *counts, long count)
{
    if (get_global_id(0) < count)
        counts[get_global_id(0)] = 0;
}
