/* Sorts short rows by counting: an element's place is the number of elements that come before it. That is
 * quadratic, but has no barrier, no table to clear and no branch to mispredict. */

#include "sort/keys.cl"

#if GROUP > 1

/* One work-item for each element. */
kernel void sort_tiny_rows(global const T *restrict input, long offset, global RESULT *restrict output,
                           global T *restrict sorted, long rows, uint length, ulong flip, long batch)
{
    long at = get_global_id(0);
    if (at >= rows * length)
        return;
    uint index = at % length, before = 0;
    global const T *row = input + offset + at - index;
    T key = key_of(row[index], flip);
    for (uint other = 0; other < length; other++) {
        T other_key = key_of(row[other], flip);
        before += (other_key < key) | ((other_key == key) & (other < index));
    }
    output[at - index + before] = INDEXED ? index : row[index];
    if (INDEXED && sorted)
        sorted[at - index + before] = row[index];
}

#else

/* Signed, since only those vectors compare in one instruction on most CPUs. */
#if BITS == 64
#define LANE long
#else
#define LANE int
#endif
#define LANES PASTE(LANE, 8)

/* One work-item for `batch` rows of at most LONGEST elements. Each key is compared with 8 at a time. */
kernel void sort_tiny_rows(global const T *restrict input, long offset, global RESULT *restrict output,
                           global T *restrict sorted, long rows, uint length, ulong flip, long batch)
{
    union {
        LANES vectors[LONGEST / 8];
        LANE at[LONGEST];
    } keys = {0}, smaller;
    ushort equal[LONGEST];

    long first = get_global_id(0) * batch, end = min(first + batch, rows);
    for (long start = first * length; start < end * length; start += length) {
        global const T *row = input + offset + start;
        for (uint i = 0; i < length; i++) {
            keys.at[i] = key_of(row[i], flip) ^ (1UL << (8 * sizeof(LANE) - 1));
            equal[i] = 0;
        }
        for (uint i = 0; i * 8 < length; i++) {
            /* True is -1. Subtracting it would become a zero extension, which Oclgrind gets wrong. */
            LANES truths = 0;
            for (uint other = 0; other < length; other++)
                truths += keys.at[other] < keys.vectors[i];
            smaller.vectors[i] = -truths;
        }
        for (uint i = 0; i < length; i++) {
            long to = start + smaller.at[i] + equal[smaller.at[i]]++;
            output[to] = INDEXED ? i : row[i];
            if (INDEXED && sorted)
                sorted[to] = row[i];
        }
    }
}

#endif
