/* Radix sort in a CPU's shape: groups of one work-item, which counts and moves elements in plain loops. */

#include "sort/keys.cl"

INLINE void count_digits(global const T *elements, uint first, uint end, T flip, uint pass, uint *counts)
{
    for (uint digit = 0; digit < DIGITS; digit++)
        counts[digit] = 0;
    for (uint at = first; at < end; at++)
        counts[digit_of(elements[at], flip, pass)]++;
}

/* Moves each element to the next place of its digit, in a row that starts at `to`. */
INLINE void move_elements(global const T *elements, global const uint *indices, global T *new_elements,
                          global uint *new_indices, long to, uint first, uint end, T flip, uint pass,
                          bool last, uint *places)
{
    for (uint at = first; at < end; at++) {
        T element = elements[at];
        uint index = INDEXED && pass > 0 ? indices[at] : at;
        place(new_elements, new_indices, to + places[digit_of(element, flip, pass)]++, element, index, last);
    }
}

kernel void count_chunks(global const T *elements, long offset, global uint *counts, uint length,
                         uint chunk_length, uint chunks, ulong flip, uint pass)
{
    struct chunk chunk = this_chunk(length, chunk_length, chunks);
    uint own[DIGITS];
    count_digits(elements + offset + chunk.row_start, chunk.first, chunk.end, flip, pass, own);
    for (uint digit = 0; digit < DIGITS; digit++)
        counts[chunk.counts + digit * chunks] = own[digit];
}

kernel void move_chunks(global const T *elements, long offset, global const uint *indices,
                        global T *new_elements, global uint *new_indices, global const uint *starts,
                        uint length, uint chunk_length, uint chunks, ulong flip, uint pass, int last)
{
    struct chunk chunk = this_chunk(length, chunk_length, chunks);
    uint places[DIGITS];
    for (uint digit = 0; digit < DIGITS; digit++)
        places[digit] = starts[chunk.starts + digit * chunks];
    move_elements(elements + offset + chunk.row_start, indices + chunk.row_start, new_elements, new_indices,
                  chunk.row_start, chunk.first, chunk.end, flip, pass, last, places);
}

/* Each work-item sorts `batch` whole rows, between two spare rows of its own that stay in its cache. */
kernel void sort_rows(global const T *input, long offset, global RESULT *output, global T *sorted,
                      global T *spare_elements, global uint *spare_indices, long rows, uint length, ulong flip,
                      uint passes, long batch)
{
    long worker = get_global_id(0);
    for (long row = worker * batch; row < min((worker + 1) * batch, rows); row++) {
        global const T *elements = input + offset + row * length;
        global const uint *indices = spare_indices;
        for (uint pass = 0; pass < passes; pass++) {
            uint places[DIGITS];
            count_digits(elements, 0, length, flip, pass, places);
            for (uint digit = 0, sum = 0; digit < DIGITS; digit++) {
                uint count = places[digit];
                places[digit] = sum;
                sum += count;
            }

            long spare = (2 * worker + pass % 2) * length;
            if (pass + 1 < passes)
                move_elements(elements, indices, spare_elements, spare_indices, spare, 0, length, flip, pass,
                              false, places);
            else
                move_elements(elements, indices, INDEXED ? sorted : (global T *)output, (global uint *)output,
                              row * length, 0, length, flip, pass, true, places);
            elements = spare_elements + spare;
            indices = spare_indices + spare;
        }
    }
}
