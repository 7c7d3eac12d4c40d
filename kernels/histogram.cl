/* Counts how many elements of each part of a vector fall in each bin, into (parts, bins). A part has fewer
 * than 2^32 elements. If BY_EDGES, bin i lies between edges i and i + 1. Otherwise it is the integer i, and T
 * is the unsigned type of the elements' size. */

#include "group/group.cl"

#define BATCH 4
#define NO_BIN (-1)

#if BY_EDGES

#if FLOATING
typedef T Distance;
#define DISTANCE(from, to) ((to) - (from))
#else
typedef float Distance;
#define DISTANCE(from, to) ((float)(U)((U)(to) - (U)(from)))
#endif

typedef int Bin;

struct bins {
    Bin count;
    global const T *edges;
    T first, last;
    Distance density;
};

INLINE struct bins bins_of(long count, global const T *edges)
{
    return (struct bins){count, edges, edges[0], edges[count], count / DISTANCE(edges[0], edges[count])};
}

/* Arithmetic guesses the bin as if all were equal, and its edges confirm it. Only where they do not, because
 * of rounding or because the bins differ, does it take a search. */
INLINE Bin bin_of(T x, struct bins bins)
{
    if (!(x >= bins.first && x <= bins.last))
        return NO_BIN;
    Distance guess = DISTANCE(bins.first, x) * bins.density;
    Bin bin = guess >= 0 && guess < bins.count ? min((Bin)guess, bins.count - 1) : bins.count - 1;
    if ((bins.edges[bin] <= x) & (x < bins.edges[bin + 1]))
        return bin;
    /* The last of the lower edges that is not above x. */
    bin = 0;
    for (Bin rest = bins.count; rest > 1; rest -= rest / 2)
        bin += bins.edges[bin + rest / 2] <= x ? rest / 2 : 0;
    return bin;
}

#else

typedef long Bin;

struct bins {
    Bin count;
};

INLINE struct bins bins_of(long count, global const T *no_edges)
{
    return (struct bins){count};
}

INLINE Bin bin_of(T x, struct bins bins)
{
    return x < bins.count ? (Bin)x : NO_BIN;
}

#endif

#define INPUTS                                               \
    global const T *restrict input, long offset, long size, \
        global const T *restrict edges, long edge_offset, long count

/* Does `action` for the `bin` of each element `at` from `begin` to `end` that is this work-item's. */
#define FOR_BINS(begin, end, action)                                                    \
    const struct bins bins = bins_of(count, edges + edge_offset);                       \
    for (long top = (begin) + get_local_id(0); top < (end); top += BATCH * GROUP) {     \
        T batch[BATCH];                                                                 \
        UNROLLED for (int k = 0; k < BATCH; k++)                                        \
            batch[k] = input[offset + min(top + k * GROUP, (end) - 1)];                 \
        UNROLLED for (int k = 0; k < BATCH; k++) {                                      \
            long at = top + k * GROUP;                                                  \
            Bin bin = bin_of(batch[k], bins);                                           \
            if (at < (end))                                                             \
                action;                                                                 \
        }                                                                               \
    }

#if BY_EDGES
KERNEL list_bins(INPUTS, global int *restrict list, long part_length)
{
    long begin = get_group_id(0) * part_length, end = min(begin + part_length, size);
    FOR_BINS(begin, end, list[at] = bin)
}
#endif

#if GROUP == 1

/* A CPU's shape: one work-item for each part. */
KERNEL count_alone(INPUTS, global uint *restrict counts, long part_length)
{
    long part = get_group_id(0), end = min((part + 1) * part_length, size);
    counts += part * count;
    for (long bin = 0; bin < count; bin++)
        counts[bin] = 0;
    FOR_BINS(part * part_length, end, if (bin != NO_BIN) counts[bin]++)
}

#else

/* One group for each part, with at most LOCAL_BINS bins. */
KERNEL count_in_group(INPUTS, global uint *counts, long part_length)
{
    local uint own[LOCAL_BINS];
    long part = get_group_id(0), end = min((part + 1) * part_length, size);
    for (uint bin = get_local_id(0); bin < count; bin += GROUP)
        own[bin] = 0;
    sync_group();
    FOR_BINS(part * part_length, end, if (bin != NO_BIN) atomic_inc(&own[bin]))
    sync_group();
    for (uint bin = get_local_id(0); bin < count; bin += GROUP)
        counts[part * count + bin] = own[bin];
}

/* One work-item for each element, after clear_counts. */
KERNEL count_everywhere(INPUTS, global uint *counts, long part_length)
{
    long at = get_global_id(0);
    Bin bin = at < size ? bin_of(input[offset + at], bins_of(count, edges + edge_offset)) : NO_BIN;
    if (bin != NO_BIN)
        atomic_inc(&counts[at / part_length * count + bin]);
}

KERNEL clear_counts(global uint *counts, long count)
{
    if (get_global_id(0) < count)
        counts[get_global_id(0)] = 0;
}

#endif
