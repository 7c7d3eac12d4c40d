/* Scans long rows in one pass, with NVIDIA's warps. Its devices start groups in order, and a group that has
 * started keeps running. */

typedef volatile global ulong *Nodes;

#include "scan/tree.cl"

/* Each word of a total shares one 64-bit access with its flag, so neither needs a fence. */
#define READY (1UL << 32)

INLINE void publish(Nodes nodes, long node, T total)
{
    union words words = {total};
    UNROLLED for (uint i = 0; i < WORDS; i++)
        nodes[node * WORDS + i] = READY | words.at[i];
}

INLINE T await(Nodes nodes, long node)
{
    union words words;
    UNROLLED for (uint i = 0; i < WORDS; i++) {
        ulong word;
        do
            word = nodes[node * WORDS + i];
        while (word < READY);
        words.at[i] = word;
    }
    return words.value;
}

INLINE T value_below(T value, uint distance)
{
    union words words = {value};
    UNROLLED for (uint i = 0; i < WORDS; i++)
        words.at[i] = word_below(words.at[i], distance);
    return words.value;
}

INLINE T scan_team(T value)
{
    UNROLLED for (uint distance = 1; distance < TEAM; distance *= 2) {
        T below = value_below(value, distance);
        if (get_local_id(0) % TEAM >= distance)
            value = combine(below, value);
    }
    return value;
}

/* `nodes` starts as zeros. There are at most TEAMS levels. */
KERNEL scan_in_one_pass(INPUT input, long offset, OUTPUT output, volatile global ulong *nodes, long length,
                        uint tiles, uint levels, int initial)
{
    local T tile[TILE], team_totals[TEAMS], siblings[TEAMS];
    uint item = get_local_id(0), lane = item % TEAM, team = item / TEAM;
    struct part part = part_at(get_group_id(0), length, tiles, initial);
    load_tile(tile, input, offset + part.from, part.count);

    /* Holding the elements in registers would leave room for too few groups to hide the waiting. */
    local T *mine = tile + item * ITEMS;
    T total = identity();
    IN_FOURS for (int i = 0; i < ITEMS; i++)
        total = combine(total, mine[i]);
    total = scan_team(total);
    if (lane == TEAM - 1)
        team_totals[team] = total;
    T below = value_below(total, 1), before = identity();
    sync_group();

    total = identity();
    UNROLLED for (uint other = 0; other < TEAMS; other++) {
        if (other == team)
            before = lane > 0 ? combine(total, below) : total;
        total = combine(total, team_totals[other]);
    }
    if (item == 0)
        publish(nodes, ancestor(part, 0), total);
    T running = identity();
    IN_FOURS for (int i = 0; i < ITEMS; i++) {
        running = combine(running, mine[i]);
        mine[i] = combine(before, running);
    }

    if (team < levels) {
        uint earlier = (part.index >> team * LEVEL_BITS) % TEAM;
        long sibling = ancestor(part, team) - earlier + lane;
        T sum = scan_team(lane < earlier ? await(nodes, sibling) : identity());
        if (lane == TEAM - 1)
            siblings[team] = sum;
        /* Not after the barrier: there, each parent would wait for the one before it. */
        if (item == TEAM - 1 && levels > 1 && ends_ancestor(part, 1))
            publish(nodes, ancestor(part, 1), combine(sum, total));
    }
    sync_group();

    store_part(output, tile, part, carry_into(nodes, part, levels, siblings, total), initial);
}
