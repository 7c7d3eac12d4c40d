/* What the two scans in one pass share. Their groups wait for the totals of earlier tiles.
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

/* The nodes are (levels, groups), and each has 64 bits for each word of its total. This is the one above a tile. */
INLINE long ancestor(struct part part, uint level)
{
    return (long)level * get_num_groups(0) + (part.number - part.index) + (part.index >> level * LEVEL_BITS);
}

INLINE bool ends_ancestor(struct part part, uint level)
{
    return (~part.index & ((1u << level * LEVEL_BITS) - 1)) == 0;
}

/* Each scan has its own way to pass a total on, and defines the type Nodes for it. */
INLINE void publish(Nodes nodes, long node, T total);

/* All that precedes a tile, from the earlier siblings on each level. Publishes the ancestors above its parent that it ends. */
INLINE T carry_into(Nodes nodes, struct part part, uint levels, const local T *siblings, T total)
{
    T carry = siblings[0];
    for (uint level = 1; level < levels; level++) {
        if (get_local_id(0) == 0 && level > 1 && ends_ancestor(part, level))
            publish(nodes, ancestor(part, level), combine(carry, total));
        carry = combine(siblings[level], carry);
    }
    return carry;
}

KERNEL clear_nodes(global ulong *nodes, long count)
{
    if (get_global_id(0) < count)
        nodes[get_global_id(0)] = 0;
}
