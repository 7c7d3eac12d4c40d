/* The order of a sort. T is the unsigned type with the elements' size. Elements move with their bits
 * unchanged, so the sign of a zero and the payload of a NaN survive.
 *
 *     INFINITE   the bits of a float type's infinity, or 0 for integers
 *     INDEXED    1 if the result is the indices. The elements then go to `sorted`, unless that is null
 *
 * `flip` has the bits to invert: the sign of a signed integer, and all again for a descending sort. */

#define DIGIT_BITS 8
#define DIGITS 256

#if INDEXED
#define RESULT long
#else
#define RESULT T
#endif

/* An integer that rises with the element's place in the result. */
INLINE T key_of(T element, T flip)
{
#if INFINITE
    /* The middle of the range, plus or minus the magnitude. With no choice in it, a CPU cannot mispredict. */
    T sign = (T)1 << (BITS - 1), size = element & ~sign, negative = AS(I, element) >> (BITS - 1);
    T key = sign + (size ^ negative) - negative, is_nan = AS(I, (T)(INFINITE - size)) >> (BITS - 1);
    return (key ^ flip) | is_nan;
#else
    return element ^ flip;
#endif
}

INLINE uint digit_of(T element, T flip, uint pass)
{
    return (uint)(key_of(element, flip) >> pass * DIGIT_BITS) % DIGITS;
}

/* A radix pass over long rows cuts each into `chunks`, one for each group. It counts every chunk's digits
 * into (rows, DIGITS, chunks); the routine scans each row of that, with an initial 0; and then each chunk
 * knows where its elements go. */
struct chunk {
    long row_start, counts, starts;
    uint first, end;
};

INLINE struct chunk this_chunk(uint length, uint chunk_length, uint chunks)
{
    uint group = get_group_id(0), index = group % chunks, first = index * chunk_length;
    long row = group / chunks, counts = row * DIGITS * chunks + index;
    return (struct chunk){row * length, counts, counts + row, first, min(first + chunk_length, length)};
}

/* Between passes indices have 32 bits. The last pass widens them, and may have no use for the elements. */
INLINE void place(global T *elements, global uint *indices, long at, T element, uint index, bool last)
{
    if (INDEXED && last) {
        ((global long *)indices)[at] = index;
        if (elements)
            elements[at] = element;
        return;
    }
    elements[at] = element;
    if (INDEXED)
        indices[at] = index;
}
