/* Scatters in a CPU's shape. Each work-item owns a range of the result, and goes through the keys in order,
 * so nothing is atomic. A key is a place in the result, or negative. */

#define SIFTED 512

struct range {
    uint low, length;
};

INLINE struct range range_of(int number, int ranges, int size)
{
    uint low = (long)size * number / ranges;
    return (struct range){low, (long)size * (number + 1) / ranges - low};
}

/* Lists the positions from `first` on whose keys lie in the range, and returns their number. It does so
 * without a branch, which would be mispredicted as often as not. */
INLINE int choose(int *restrict chosen, global const int *restrict keys, int first, int end, struct range range)
{
    int count = 0;
#pragma unroll 4
    for (int i = first; i < end; i++) {
        chosen[count] = i;
        count += (uint)keys[i] - range.low < range.length;
    }
    return count;
}

/* Does `action` for each position i from `begin` to `end` whose key lies in the range. */
#define FOR_KEYS(begin, end, action)                                                 \
    if (range.length == size) {                                                      \
        _Pragma("unroll 4") for (long i = begin; i < end; i++) if (keys[i] >= 0)     \
            action;                                                                  \
    } else {                                                                         \
        for (long first = begin; first < end; first += SIFTED) {                      \
            int chosen[SIFTED];                                                       \
            int found = choose(chosen, keys, first, min(first + SIFTED, end), range); \
            for (int k = 0; k < found; k++) {                                        \
                long i = chosen[k];                                                  \
                action;                                                              \
            }                                                                        \
        }                                                                            \
    }

#if !ADDS

kernel void put_in_order(global T *restrict result, int size, global const int *restrict keys, long key_offset,
                         long count, global const T *restrict values, long value_offset, long value_stride,
                         global const T *restrict base, long base_offset)
{
    struct range range = range_of(get_global_id(0), get_global_size(0), size);
    keys += key_offset;
    for (long place = range.low; place < range.low + range.length; place++)
        result[place] = base[base_offset + place];
    FOR_KEYS(0, count, result[keys[i]] = values[value_offset + i * value_stride])
}

kernel void last_in_order(global int *restrict result, int size, global const int *restrict keys,
                          long key_offset, long count)
{
    struct range range = range_of(get_global_id(0), get_global_size(0), size);
    keys += key_offset;
    for (long place = range.low; place < range.low + range.length; place++)
        result[place] = 0;
    FOR_KEYS(0, count, result[keys[i]] = i + 1)
}

#else

#include "scatter/deliver.cl"

/* A float sum has twice the bytes of its terms, so that its error does not grow with their number. */
#if !FLOATING
typedef T Sum;
#define ADD_TO(sum, term) (sum += term)
#define TOTAL(sum) (sum)
#elif BITS == 32 && HAS_FP64
typedef double Sum;
#define ADD_TO(sum, term) (sum += term)
#define TOTAL(sum) ((T)(sum))
#else
typedef struct {
    T total, dropped;
} Sum;
#define ADD_TO(sum, term) (sum = with_term(sum, term))
#define TOTAL(sum) ((sum).total)

INLINE Sum with_term(Sum sum, T term)
{
    sum.dropped += term;
    FN(carry)(&sum.total, &sum.dropped);
    return sum;
}
#endif

/* Each part of the keys has `size` sums of its own, which `ranges` work-items share. */
kernel void add_in_order(global T *restrict result, int size, global const int *restrict keys, long key_offset,
                         long count, global const T *restrict values, long value_offset, long value_stride,
                         global Sum *restrict sums, long part_length, int ranges, DELIVERY_PARAMETERS)
{
    long part = get_global_id(0) / ranges, end = min((part + 1) * part_length, count);
    struct range range = range_of(get_global_id(0) % ranges, ranges, size);
    keys += key_offset;
    sums += part * size;
    for (long place = range.low; place < range.low + range.length; place++)
        sums[place] = (Sum){0};
    FOR_KEYS(part * part_length, end, ADD_TO(sums[keys[i]], values[value_offset + i * value_stride]))
    for (long place = range.low; place < range.low + range.length; place++)
        DELIVER(part * size + place, TOTAL(sums[place]));
}

#endif
