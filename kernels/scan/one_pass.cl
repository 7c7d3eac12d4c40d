/* Scans long rows in one pass, on any device where a group that has started keeps running. Groups take their
 * tiles in the order in which they start, so none waits for one that may not. */

typedef volatile global uint *Nodes;

#include "scan/tree.cl"

/* Only atomics pass between groups, and some devices' have just 32 bits. So each carries a flag and half a word. */
#define READY (1u << 16)

INLINE void publish(Nodes nodes, long node, T total)
{
    union words words = {total};
    UNROLLED for (uint i = 0; i < 2 * WORDS; i++)
        atomic_or(&nodes[node * 2 * WORDS + i], READY | (words.at[i / 2] >> i % 2 * 16 & 0xffff));
}

INLINE T await(Nodes nodes, long node)
{
    union words words;
    UNROLLED for (uint i = 0; i < WORDS; i++) {
        uint low, high;
        do {
            low = atomic_or(&nodes[(node * WORDS + i) * 2], 0);
            high = atomic_or(&nodes[(node * WORDS + i) * 2 + 1], 0);
        } while (!(low & high & READY));
        words.at[i] = high << 16 | (low & 0xffff);
    }
    return words.value;
}

/* This work-item's share of what precedes the tile on its team's level. */
INLINE T await_sibling(Nodes nodes, struct part part)
{
    uint lane = get_local_id(0) % TEAM, level = get_local_id(0) / TEAM;
    uint earlier = (part.index >> level * LEVEL_BITS) % TEAM;
    return lane < earlier ? await(nodes, ancestor(part, level) - earlier + lane) : identity();
}

INLINE T total_of_team(const local T *values)
{
    T total = identity();
    IN_FOURS for (uint i = 0; i < TEAM; i += 4)
        total = combine(total, combine(combine(values[i], values[i + 1]), combine(values[i + 2], values[i + 3])));
    return total;
}

#define RUN 16

/* What precedes this work-item's `total` in the group, whose own total that becomes. `room` is free afterwards. */
INLINE T scan_totals(T *total, local T *room, local T *run_totals)
{
    uint item = get_local_id(0), run = item / RUN;
    room[item] = *total;
    sync_group();
    T before = identity(), sum = identity();
    IN_FOURS for (uint i = 0; i < RUN; i++) {
        before = i == item % RUN ? sum : before;
        sum = combine(sum, room[run * RUN + i]);
    }
    if (item % RUN == 0)
        run_totals[run] = sum;
    sync_group();
    T runs_before = *total = identity();
    IN_FOURS for (uint i = 0; i < GROUP / RUN; i++) {
        runs_before = i == run ? *total : runs_before;
        *total = combine(*total, run_totals[i]);
    }
    return combine(runs_before, before);
}

/* `nodes` starts as zeros, and has one more word that counts the groups. There are at most TEAMS levels. */
KERNEL scan_in_one_pass(INPUT input, long offset, OUTPUT output, volatile global uint *nodes, long length,
                        uint tiles, uint levels, int initial)
{
    local T tile[TILE], room[GROUP], run_totals[GROUP / RUN], siblings[TEAMS];
    local uint number;
    uint item = get_local_id(0), team = item / TEAM;
    if (item == 0)
        number = atomic_inc(&nodes[(long)levels * get_num_groups(0) * 2 * WORDS]);
    sync_group();
    struct part part = part_at(number, length, tiles, initial);
    load_tile(tile, input, offset + part.from, part.count);

    local T *mine = tile + item * ITEMS;
    T total = identity();
    IN_FOURS for (int i = 0; i < ITEMS; i++)
        total = combine(total, mine[i]);
    T before = scan_totals(&total, room, run_totals);
    if (item == 0)
        publish(nodes, ancestor(part, 0), total);
    T running = identity();
    IN_FOURS for (int i = 0; i < ITEMS; i++) {
        running = combine(running, mine[i]);
        mine[i] = combine(before, running);
    }

    /* The parent is published before the wait for higher levels, or each would wait for the one before it. */
    if (team == 0)
        room[item] = await_sibling(nodes, part);
    sync_group();
    if (item == 0) {
        siblings[0] = total_of_team(room);
        if (levels > 1 && ends_ancestor(part, 1))
            publish(nodes, ancestor(part, 1), combine(siblings[0], total));
    }
    if (team > 0 && team < levels)
        room[item] = await_sibling(nodes, part);
    sync_group();
    if (item % TEAM == 0 && team > 0 && team < levels)
        siblings[team] = total_of_team(room + item);
    sync_group();

    store_part(output, tile, part, carry_into(nodes, part, levels, siblings, total), initial);
}
