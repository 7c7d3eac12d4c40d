/* The sum of the values for each of a few places, in a GPU's shape. Each group sums a part of the keys into a
 * table in its local memory. */

#define IN_GROUP 1
#define SPACE local
#include "scatter/table.cl"

KERNEL add_in_group(global T *result, int size, TERM_PARAMETERS, local Word *words, long part_length, int headroom,
                    DELIVERY_PARAMETERS)
{
    long part = get_group_id(0), begin = part * part_length + get_local_id(0);
    struct table table = {words, size, headroom};
    struct task task = {begin, min((part + 1) * part_length, count), 0, size};
    for (int word = get_local_id(0); word < LIMBS * size; word += GROUP)
        words[word] = 0;
    sync_group();
#if FLOATING
    for (; task.first < task.end; task.first += BATCH * GROUP)
        raise_scales(table, BATCH_OF(task));
    sync_group();
#endif
    for (task.first = begin; task.first < task.end; task.first += BATCH * GROUP)
        add_batch(table, BATCH_OF(task));
    sync_group();
    for (int place = get_local_id(0); place < size; place += GROUP)
        DELIVER(part * size + place, total(table, place));
}
