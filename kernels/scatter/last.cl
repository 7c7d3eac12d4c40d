/* The last value for each place, in a GPU's shape. Each position claims its key's place, and the greatest
 * claim stands, whatever their order in time. A claim is a position plus 1, so 0 means none. */

#include "scatter/batch.cl"

/* Where a value fits in below its claim, it need not be fetched from a random position afterwards. */
#if defined cl_khr_int64_extended_atomics && BITS <= 32 && !COMPLEX
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define CARRIES_VALUES 1
#else
#define CARRIES_VALUES 0
#endif

/* A read costs less than an atomic, and since the last keys go first, most claims that would lose stop there. */
INLINE void drop_beaten(int *keys, volatile global uint *claims, int stride, struct task task)
{
    uint standing[BATCH];
    FOR_BATCH(k)
        keys[k] = k < BATCH - 1 && keys[k] == keys[(k + 1) % BATCH] ? -1 : keys[k];
    FOR_BATCH(k)
        standing[k] = keys[k] >= 0 ? GLIMPSE(claims + (long)keys[k] * stride) : 0;
    FOR_BATCH(k)
        keys[k] = standing[k] > task.first + k * GROUP ? -1 : keys[k];
}

INLINE void claim_places(volatile global uint *claims, global const int *keys, struct task task, int contested)
{
    int batch[BATCH];
    load_keys(batch, keys, task);
    if (contested)
        drop_beaten(batch, claims, 1, task);
    FOR_BATCH(k)
        if (batch[k] >= 0)
            atomic_max(claims + batch[k], (uint)(task.first + k * GROUP + 1));
}

KERNEL clear_claims(global uint *claims, long count)
{
    clear(claims, count);
}

KERNEL claim(global uint *claims, int window, global const int *keys, long key_offset, long count, int contested)
{
    claim_places(claims, keys + key_offset, task_of_item(count, window, true), contested);
}

KERNEL claim_for_values(global ulong *claims, int window, global const int *keys, long key_offset, long count,
                        global const T *values, long value_offset, long value_stride, int contested)
{
    struct task task = task_of_item(count, window, true);
#if CARRIES_VALUES
    int batch[BATCH];
    T own[BATCH];
    load_keys(batch, keys + key_offset, task);
    if (contested)
        drop_beaten(batch, (global uint *)claims + 1, 2, task);
    FOR_BATCH(k)
        own[k] = batch[k] >= 0 ? values[value_offset + (task.first + k * GROUP) * value_stride] : 0;
    FOR_BATCH(k)
        if (batch[k] >= 0)
            atom_max(claims + batch[k], (ulong)(task.first + k * GROUP + 1) << 32 | own[k]);
#else
    claim_places((global uint *)claims, keys + key_offset, task, contested);
#endif
}

KERNEL settle_claims(global T *result, int size, global const ulong *claims, global const T *values,
                     long value_offset, long value_stride, global const T *base, long base_offset)
{
    long first = (long)get_group_id(0) * BATCH * GROUP + get_local_id(0);
    T settled[BATCH];
    FOR_BATCH(k) {
        long place = min(first + k * GROUP, (long)size - 1);
#if CARRIES_VALUES
        ulong claim = claims[place];
        settled[k] = claim ? (T)claim : base[base_offset + place];
#else
        long claim = ((global const uint *)claims)[place];
        settled[k] = *(claim ? values + value_offset + (claim - 1) * value_stride : base + base_offset + place);
#endif
    }
    FOR_BATCH(k)
        if (first + k * GROUP < size)
            result[first + k * GROUP] = settled[k];
}
