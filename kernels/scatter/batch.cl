/* What the scatters in a GPU's shape share. A work-item takes BATCH keys, GROUP apart, and has all their
 * accesses under way at once. A key is a place in the result, or negative.
 *
 * Atomics on a table that outgrows the cache wait for memory. Such a table is filled in windows: the groups
 * go through all the keys once for each window, and heed only those that lie in it. */

#include "group/group.cl"

#define FOR_BATCH(k) UNROLLED for (int k = 0; k < BATCH; k++)

struct task {
    long first, end;   /* of the work-item's positions */
    uint low, length;  /* of the window */
};

/* If `backwards`, the groups that start first take the last keys. */
INLINE struct task task_of_item(long count, int window, bool backwards)
{
    uint tiles = (count + BATCH * GROUP - 1) / (BATCH * GROUP);
    uint pass = (uint)get_group_id(0) / tiles, tile = (uint)get_group_id(0) - pass * tiles;
    long first = (long)(backwards ? tiles - 1 - tile : tile) * BATCH * GROUP + get_local_id(0);
    return (struct task){first, count, pass * window, window};
}

/* The keys that are not the task's become -1. */
INLINE void load_keys(int *batch, global const int *keys, struct task task)
{
    FOR_BATCH(k)
        batch[k] = task.first + k * GROUP < task.end ? keys[task.first + k * GROUP] : -1;
    FOR_BATCH(k)
        batch[k] = (uint)batch[k] - task.low < task.length ? batch[k] : -1;
}

/* A word that other work-items change with atomics, when any of its values will do. */
#ifdef OCLGRIND
#define GLIMPSE(word) atomic_or(word, 0)
#else
#define GLIMPSE(word) (*(word))
#endif

INLINE void clear(global uint *words, long count)
{
    long first = (long)get_group_id(0) * BATCH * GROUP + get_local_id(0);
    FOR_BATCH(k)
        if (first + k * GROUP < count)
            words[first + k * GROUP] = 0;
}
