/* Elements whose type a kernel learns at its launch, with WIDTH 1. One program serves all the types that it
 * can compute in E: ulong for bools and integers, and float for the half types too. The host defines INEXACT
 * as 0 or 1. */

/* How a scalar is stored: an element, or one part of a complex number. Mirrors lib/routines/stand_in.h. */
struct stored {
    int size, is_signed, is_bool, is_bf16;
};

INLINE ulong read_bits(global const uchar *array, long at, int size)
{
    return size == 8   ? ((global const ulong *)array)[at]
           : size == 4 ? ((global const uint *)array)[at]
           : size == 2 ? ((global const ushort *)array)[at]
                       : array[at];
}

INLINE void write_bits(global uchar *array, long at, int size, ulong bits)
{
    if (size == 8)
        ((global ulong *)array)[at] = bits;
    else if (size == 4)
        ((global uint *)array)[at] = bits;
    else if (size == 2)
        ((global ushort *)array)[at] = bits;
    else
        array[at] = bits;
}

INLINE E read_scalar(global const uchar *array, long at, struct stored type)
{
#if !INEXACT
    ulong bits = read_bits(array, at, type.size), sign = (ulong)type.is_signed << (8 * type.size - 1);
    return type.is_bool ? min(bits, 1UL) : (bits ^ sign) - sign;
#else
#if BITS == 32
    if (type.size == 2) {
        ushort bits = ((global const ushort *)array)[at];
        return type.is_bf16 ? OF(bf16, widen)(bits) : OF(f16, widen)(bits);
    }
#endif
    return ((global const E *)array)[at];
#endif
}

INLINE void write_scalar(global uchar *array, long at, struct stored type, E value)
{
#if !INEXACT
    write_bits(array, at, type.size, type.is_bool ? min(value, 1UL) : value);
#else
#if BITS == 32
    if (type.size == 2) {
        ((global ushort *)array)[at] = type.is_bf16 ? OF(bf16, pack)(value) : OF(f16, pack)(value);
        return;
    }
#endif
    ((global E *)array)[at] = value;
#endif
}

/* A kernel of simple work has `total` units of it, and each work-item takes `run` of them. */
#define SPREAD_PARAMETERS long total, long run
#define FOR_UNITS(unit) \
    for (long unit = get_global_id(0) * run, last_unit = min(unit + run, total); unit < last_unit; unit++)
