/* Adding the rows of a (length, width) matrix to places of which no two are equal. A work-item takes a block of
 * `tall` rows and `wide` columns, which are one vector if SINGLE. */

#include "group/group.cl"

KERNEL add_apart(global S *restrict result, long result_offset, long length, long width, long tall, long wide,
                 global const long *restrict places, long place_offset, global const S *restrict rows,
                 long row_offset)
{
    long blocks = width / wide, band = get_global_id(0) / blocks, left = (get_global_id(0) - band * blocks) * wide;
    for (long row = band * tall; row < min((band + 1) * tall, length); row++) {
        long place = places[place_offset + row];
        if (place < 0)
            continue;
        for (long column = left; column < left + (SINGLE ? WIDTH : wide); column += WIDTH) {
            long at = result_offset + place + column;
            T term = FN(load_wherever)(rows, row_offset + row * width + column);
            FN(store_wherever)(result, at, FN(add)(FN(load_wherever)(result, at), term));
        }
    }
}
