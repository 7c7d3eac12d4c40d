/* The sum of the squares of each chunk of several arrays, in a fixed order. */

#include "training/slots.cl"

/* This mirrors lib/routines/squares.c. */
struct slot {
    long first_group, size, offset;
};

struct batch {
    struct slot slots[SLOTS];
};

#define SLOT_PARAMETERS(i) global const S *array##i,

#define CHOOSE_SLOT(i)                       \
    if (group >= batch.slots[i].first_group) \
        slot = batch.slots[i], array = array##i;

kernel void sum_squares(FOR_SLOTS(SLOT_PARAMETERS) global E *sums, struct batch batch)
{
    const long group = get_group_id(0);
    struct slot slot;
    global const S *array;
    FOR_SLOTS(CHOOSE_SLOT)

    BY_LANE(E) lanes = {0};
    FOR_VECTORS(at, group - slot.first_group, slot.size) {
        const T x = load_stored(array + slot.offset, at, end - at);
        lanes.all += x * x;
    }
    E sum = 0;
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        sum += lanes.lane[i];

#if GROUP > 1
    local E room[GROUP];
    const int item = get_local_id(0);
    for (int half_of = GROUP / 2; half_of; half_of /= 2) {
        if (item >= half_of && item < 2 * half_of)
            room[item] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < half_of)
            sum += room[item + half_of];
    }
#endif
    if (get_local_id(0) == 0)
        sums[group] = sum;
}
