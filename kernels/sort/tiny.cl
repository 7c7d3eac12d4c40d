/* Sorts rows of a few elements: an element's place is the number of elements that come before it. That is
 * quadratic, but has no barrier and no branch to mispredict, so it serves both schedules. */

#include "sort/keys.cl"

/* Each work-item places `batch` consecutive elements. */
kernel void sort_tiny_rows(global const T *restrict input, long offset, global RESULT *restrict output,
                           long size, uint length, ulong flip, long batch)
{
    long first = get_global_id(0) * batch, end = min(first + batch, size);
    uint index = first % length;

    for (long at = first; at < end; at++) {
        global const T *row = input + offset + at - index;
        T key = key_of(row[index], flip);
        uint before = 0;
        for (uint other = 0; other < length; other++) {
            T other_key = key_of(row[other], flip);
            before += (other_key < key) | ((other_key == key) & (other < index));
        }
        output[at - index + before] = INDEXED ? index : row[index];
        index = index + 1 == length ? 0 : index + 1;
    }
}
