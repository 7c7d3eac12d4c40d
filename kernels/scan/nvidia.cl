/* Scans long rows in one pass. Groups wait for earlier groups, which is safe on NVIDIA's devices: they start
 * groups in order, and a group that has started keeps running.
 *
 * The usual look-back adds whichever partial results happen to be ready, so floats differ between runs. Here
 * the tiles of a row are the leaves of a fixed tree with 32 children to a node. A node's total is published
 * by its last tile, and what precedes a tile is the earlier siblings of its ancestors: one team reads each
 * level. That is as accurate as a pairwise sum, and no chain of waiting is longer than the tree is high. */

#include "scan/tile.cl"

#define LEVEL_BITS 5
#define WORDS (sizeof(T) / sizeof(uint))

union words {
    T value;
    uint at[WORDS];
};

/* Each word of a total shares one 64-bit access with its flag, so neither needs a fence. */
#define READY (1UL << 32)

INLINE void publish(volatile global ulong *nodes, long node, T total)
{
    union words words = {total};
    UNROLLED for (uint i = 0; i < WORDS; i++)
        nodes[node * WORDS + i] = READY | words.at[i];
}

INLINE T await(volatile global ulong *nodes, long node)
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

/* `nodes` is (levels, groups). This is the node above tile `index` of this group's row. */
INLINE long ancestor(uint index, uint level)
{
    return (long)level * get_num_groups(0) + (get_group_id(0) - index) + (index >> level * LEVEL_BITS);
}

INLINE bool ends_ancestor(uint index, uint level)
{
    return (~index & ((1u << level * LEVEL_BITS) - 1)) == 0;
}

/* `nodes` starts as zeros. There are at most TEAMS levels. */
KERNEL scan_in_one_pass(INPUT input, long offset, OUTPUT output, volatile global ulong *nodes, long length,
                        uint tiles, uint levels, int initial)
{
    local T tile[TILE], team_totals[TEAMS], siblings[TEAMS];
    uint item = get_local_id(0), lane = item % TEAM, team = item / TEAM;
    struct part part = this_part(length, tiles, initial);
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
        publish(nodes, ancestor(part.index, 0), total);
    T running = identity();
    IN_FOURS for (int i = 0; i < ITEMS; i++) {
        running = combine(running, mine[i]);
        mine[i] = combine(before, running);
    }

    if (team < levels) {
        uint earlier = (part.index >> team * LEVEL_BITS) % TEAM;
        long sibling = ancestor(part.index, team) - earlier + lane;
        T sum = scan_team(lane < earlier ? await(nodes, sibling) : identity());
        if (lane == TEAM - 1)
            siblings[team] = sum;
        /* Not after the barrier: there, each parent would wait for the one before it. */
        if (item == TEAM - 1 && levels > 1 && ends_ancestor(part.index, 1))
            publish(nodes, ancestor(part.index, 1), combine(sum, total));
    }
    sync_group();

    T carry = siblings[0];
    for (uint level = 1; level < levels; level++) {
        if (item == 0 && level > 1 && ends_ancestor(part.index, level))
            publish(nodes, ancestor(part.index, level), combine(carry, total));
        carry = combine(siblings[level], carry);
    }
    store_part(output, tile, part, carry, initial);
}

KERNEL clear_nodes(global ulong *nodes, long count)
{
    if (get_global_id(0) < count)
        nodes[get_global_id(0)] = 0;
}
