/* The sum of the values for each of many places, in a GPU's shape.
 *
 * A scale for each sum costs a term three accesses at random places. So floats have a second table, whose sums
 * share the scale of the largest finite value. A *large* term fits its limbs exactly, and takes one atomic for
 * each. Only the others, which are few unless the magnitudes differ widely, need the sums' own scales. */

#define IN_GROUP 0
#define SPACE global
#include "scatter/table.cl"

#define TABLE_PARAMETERS global Word *words, int size, int headroom
#define TABLE ((struct table){words, size, headroom})

KERNEL clear_sums(global uint *words, long count)
{
    clear(words, count);
}

/* A key that takes much of the traffic is likely to be the first of a group's, and to come again at once. */
INLINE struct table pooling(struct table table, local Word *shares, global const int *keys, struct task task)
{
    long first = task.first - get_local_id(0);
    int key = keys[first];
    UNROLLED for (int k = 1; k <= 3; k++)
        table.pools |= keys[min(first + k, task.end - 1)] == key;
    table.pools &= (uint)key - task.low < task.length;
    table.pooled_key = key;
    table.shares = shares;
    return table;
}

#if !FLOATING

KERNEL add_terms(TABLE_PARAMETERS, int window, TERM_PARAMETERS)
{
    local Word shares[GROUP];
    struct task task = task_of_item(count, window, false);
    add_batch(pooling(TABLE, shares, keys + key_offset, task), BATCH_OF(task));
}

KERNEL total_sums(TABLE_PARAMETERS, global T *result, DELIVERY_PARAMETERS)
{
    if (get_global_id(0) < size)
        DELIVER(get_global_id(0), total(TABLE, get_global_id(0)));
}

#else

/* The second table follows the first, and a word with its scale follows that. */
#define SHARED_TABLE ((struct table){words + (long)LIMBS * size, size, headroom})
#define SHARED_SCALE (words + (long)(2 * LIMBS - 1) * size)
#define SHARED_FORMAT ((struct format){LIMBS - 1, 0, headroom, (uint)*SHARED_SCALE})

KERNEL find_shared_scale(TABLE_PARAMETERS, TERM_PARAMETERS)
{
    uint largest = 0;
    IN_FOURS for (long i = get_global_id(0); i < count; i += get_global_size(0)) {
        uint scale = scale_of(values[value_offset + i * stride]);
        largest = max(largest, scale == NOT_FINITE ? 0 : scale);
    }
    if (largest > GLIMPSE(LOW_HALF(SHARED_SCALE)))
        atomic_max(LOW_HALF(SHARED_SCALE), largest);
}

INLINE bool is_small(T term, struct format shared)
{
    return term != 0 && !fits(term, shared);
}

/* Also finds the scales for the small ones. */
KERNEL add_large_terms(TABLE_PARAMETERS, int window, TERM_PARAMETERS)
{
    local Word shares[GROUP];
    struct task task = task_of_item(count, window, false);
    struct batch large = BATCH_OF(task), small = large;
    struct format formats[BATCH];
    FOR_BATCH(k) {
        formats[k] = SHARED_FORMAT;
        bool stays = is_small(large.values[k], formats[k]);
        large.keys[k] = stays ? -1 : large.keys[k];
        small.keys[k] = stays ? small.keys[k] : -1;
    }
    add_limbs(pooling(SHARED_TABLE, shares, keys + key_offset, task), large, formats);
    raise_scales(TABLE, small);
}

KERNEL add_small_terms(TABLE_PARAMETERS, int window, TERM_PARAMETERS)
{
    struct task task = task_of_item(count, window, false);
    bool any_small = false;
    FOR_BATCH(k) {
        T term = values[value_offset + min(task.first + k * GROUP, count - 1) * stride];
        any_small |= is_small(term, SHARED_FORMAT);
    }
    if (!any_small)
        return;
    struct batch small = BATCH_OF(task);
    FOR_BATCH(k)
        small.keys[k] = is_small(small.values[k], SHARED_FORMAT) ? small.keys[k] : -1;
    add_batch(TABLE, small);
}

KERNEL total_sums(TABLE_PARAMETERS, global T *result, DELIVERY_PARAMETERS)
{
    long place = get_global_id(0);
    if (place >= size)
        return;
    /* Large terms that overflow must not turn an infinite term into NaN. */
    T small = total(TABLE, place);
    DELIVER(place, isinf(small) ? small : small + total_of_limbs(SHARED_TABLE, place, SHARED_FORMAT));
}

#endif
