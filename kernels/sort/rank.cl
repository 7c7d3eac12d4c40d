/* The heart of the GPU's radix sorts: where each element of a tile goes when the tile is sorted, stably, by
 * one digit.
 *
 * A team owns a consecutive part of the tile, and takes it 32 elements at a time. Lanes with the same digit
 * find each other, and so know their order; the last of them updates the team's count of that digit. */

#include "group/group.cl"
#include "sort/keys.cl"

#define TILE (GROUP * ITEMS)

struct ranking {
    ushort counts[TEAMS][DIGITS];
    ushort starts[DIGITS]; /* of each digit in the sorted tile */
    uint room[GROUP];
#if !VOTES
    uint lanes[TEAMS][DIGITS];
#endif
};

/* Where in the tile this work-item's first element is. Its others follow TEAM apart. */
INLINE int first_slot(void)
{
    uint item = get_local_id(0);
    return item / TEAM * ITEMS * TEAM + item % TEAM;
}

/* The number of elements with this digit that the team has met before this lane's. */
INLINE uint count_in_team(local struct ranking *ranking, uint digit)
{
    uint lane = get_local_id(0) % TEAM, team = get_local_id(0) / TEAM;
#if VOTES
    uint peers = ~0u;
    UNROLLED for (uint bit = 1; bit < DIGITS; bit *= 2)
        peers &= lanes_agreeing(digit, bit);
#else
    atomic_or(&ranking->lanes[team][digit], 1u << lane);
    sync_team();
    uint peers = ranking->lanes[team][digit];
#endif
    uint through = ranking->counts[team][digit] + popcount(peers << (TEAM - 1 - lane));
    sync_team();
    if (peers >> lane == 1) {
        ranking->counts[team][digit] = through;
#if !VOTES
        ranking->lanes[team][digit] = 0;
#endif
    }
    sync_team();
    return through - 1;
}

/* Turns each team's count of a digit into the place of its first such element. */
INLINE void place_teams(local struct ranking *ranking)
{
    uint share = (DIGITS + GROUP - 1) / GROUP, first = get_local_id(0) * share, total = 0;
    bool owns_digits = first < DIGITS;
    if (owns_digits)
        UNROLLED for (uint i = 0; i < share * TEAMS; i++)
            total += ranking->counts[i % TEAMS][first + i / TEAMS];

    uint start = sum_before(total, ranking->room);
    if (owns_digits)
        UNROLLED for (uint i = 0; i < share * TEAMS; i++) {
            uint team = i % TEAMS, digit = first + i / TEAMS, count = ranking->counts[team][digit];
            if (team == 0)
                ranking->starts[digit] = start;
            ranking->counts[team][digit] = start;
            start += count;
        }
}

/* Replaces the digits of this work-item's elements by their places. Has barriers. */
INLINE void rank_tile(local struct ranking *ranking, uint *places)
{
    uint lane = get_local_id(0) % TEAM, team = get_local_id(0) / TEAM;
    UNROLLED for (uint i = 0; i < DIGITS / TEAM; i++) {
        ranking->counts[team][i * TEAM + lane] = 0;
#if !VOTES
        ranking->lanes[team][i * TEAM + lane] = 0;
#endif
    }
    sync_team();

    /* One register holds both the digit and the count. */
    UNROLLED for (uint i = 0; i < ITEMS; i++)
        places[i] += count_in_team(ranking, places[i]) * DIGITS;
    sync_group();
    place_teams(ranking);
    sync_group();
    UNROLLED for (uint i = 0; i < ITEMS; i++)
        places[i] = places[i] / DIGITS + ranking->counts[team][places[i] % DIGITS];
}
