/* The positions of the true elements of a mask, which starts on a 16-byte boundary. One kernel counts them
 * in each CHUNK elements; after a scan of the counts, the other writes them. A group of one work-item is the
 * CPU's shape. */

#include "group/group.cl"

#define SPAN 16

/* One bit for each true element of the SPAN from `at`. */
INLINE uint bits_at(global const uchar *mask, long at, long size)
{
    uint bits = 0;
    if (at + SPAN > size) {
        for (uint i = 0; at + i < size; i++)
            bits |= (uint)(mask[at + i] != 0) << i;
        return bits;
    }
    /* The sum moves any bit of a byte to its top; the product gathers the tops of four bytes. */
    uint4 words = *(global const uint4 *)(mask + at);
    uint4 nibbles = ((words | ((words & 0x7f7f7f7fu) + 0x7f7f7f7fu)) & 0x80808080u) * 0x00204081u >> 28;
    return nibbles.x | nibbles.y << 4 | nibbles.z << 8 | nibbles.w << 12;
}

INLINE uint lowest_bit(uint bits)
{
    return 31 - clz(bits & -bits);
}

KERNEL count_true(global const uchar *mask, long offset, global long *counts, long size)
{
    long first = (long)get_group_id(0) * CHUNK;
    uint item = get_local_id(0), count = 0;
    for (uint at = item * SPAN; at < CHUNK; at += GROUP * SPAN)
        count += popcount(bits_at(mask + offset, first + at, size));
#if GROUP > 1
    local uint room[GROUP];
    count += sum_before(count, room);
#endif
    if (item == GROUP - 1)
        counts[get_group_id(0)] = count;
}

/* `starts` is the scan of the counts, with an initial 0. Its bounds hold even if the mask is external memory
 * that its owner has changed since. */
KERNEL list_true(global const uchar *mask, long offset, global const long *starts, global long *positions,
                 long size)
{
    long first = (long)get_group_id(0) * CHUNK, stop = min(first + CHUNK, size);
    long to = starts[get_group_id(0)], end = starts[get_group_id(0) + 1];
#if GROUP == 1
    for (; first < stop && to < end; first += SPAN)
        for (uint bits = bits_at(mask + offset, first, size); bits && to < end; bits &= bits - 1)
            positions[to++] = first + lowest_bit(bits);
#else
    /* Gathered in local memory, the positions can be written side by side. */
    local ushort found[GROUP * SPAN];
    local uint room[GROUP], total;
    uint item = get_local_id(0);
    for (; first < stop; first += GROUP * SPAN) {
        uint bits = bits_at(mask + offset, first + item * SPAN, size);
        uint slot = sum_before(popcount(bits), room);
        for (; bits; bits &= bits - 1)
            found[slot++] = item * SPAN + lowest_bit(bits);
        if (item == GROUP - 1)
            total = slot;
        sync_group();
        uint count = min((long)total, end - to);
        for (uint i = item; i < count; i += GROUP)
            positions[to + i] = first + found[i];
        to += count;
        sync_group();
    }
#endif
}
