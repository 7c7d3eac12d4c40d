/* The steps before and after the kernels for one type of keys, by which those serve every type. */

#include "any_type/elements.cl"

/* Keys that order as key_of in sort/keys.cl orders the elements, given the same `infinite` and `flip`. Only
 * as many low bits as the elements have can be set. */
kernel void make_keys(global ulong *keys, global const uchar *elements, long offset, int size, ulong infinite,
                      ulong flip, SPREAD_PARAMETERS)
{
    const ulong sign = 1UL << (8 * size - 1), all = sign | (sign - 1);
    FOR_UNITS(at) {
        ulong bits = read_bits(elements, offset + at, size), magnitude = bits & ~sign;
        ulong key = !infinite ? bits : bits & sign ? sign - magnitude : sign + magnitude;
        keys[at] = infinite && magnitude > infinite ? all : (key ^ flip) & all;
    }
}

/* The elements of rows of `length`, in the order of the indices that sort each row. */
kernel void take_sorted(global uchar *result, global const uchar *elements, long offset, int size,
                        global const long *indices, long length, SPREAD_PARAMETERS)
{
    FOR_UNITS(at)
        write_bits(result, at, size, read_bits(elements, offset + at - at % length + indices[at], size));
}

/* The value for each place that has a claim, as scatter/last.cl makes them, and the base for the others. An
 * element has `parts` scalars of `size` bytes. */
kernel void take_claimed(global uchar *result, global const int *claims, global const uchar *values,
                         long value_offset, long value_stride, global const uchar *base, long base_offset,
                         int size, int parts, SPREAD_PARAMETERS)
{
    FOR_UNITS(place) {
        int claim = claims[place];
        long from = claim ? value_offset + (claim - 1) * value_stride : base_offset + place;
        for (int part = 0; part < parts; part++)
            write_bits(result, place * parts + part, size, read_bits(claim ? values : base, from * parts + part, size));
    }
}
