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
    uint8 digits[TEAMS]; /* a byte for each lane */
#endif
};

/* Where in the tile this work-item's first element is. Its others follow TEAM apart. */
INLINE int first_slot(void)
{
    uint item = get_local_id(0);
    return item / TEAM * ITEMS * TEAM + item % TEAM;
}

/* A bit for each lane of the team that has this digit. The team is in step when it returns. */
INLINE uint peers_of(local struct ranking *ranking, uint digit)
{
#if VOTES
    uint peers = ~0u;
    UNROLLED for (uint bit = 1; bit < DIGITS; bit *= 2)
        peers &= lanes_agreeing(digit, bit);
    sync_team();
    return peers;
#else
    /* Four digits are compared at a time. Atomics on a mask would take turns wherever digits repeat. Lane i
     * has byte i / 8 of word i % 8, so that shifts alone put its bit in place. */
    uint lane = get_local_id(0) % TEAM;
    local uint8 *digits = &ranking->digits[get_local_id(0) / TEAM];
    ((local uchar *)digits)[lane % 8 * 4 + lane / 8] = digit;
    sync_team();
    uint8 others = *digits ^ digit * 0x01010101;
    others = (((others & 0x7f7f7f7f) + 0x7f7f7f7f) | others) & 0x80808080;
    others >>= (uint8)(7, 6, 5, 4, 3, 2, 1, 0);
    uint4 four = others.lo | others.hi;
    return ~(four.s0 | four.s1 | four.s2 | four.s3);
#endif
}

/* The number of elements with this digit that the team has met before this lane's. */
INLINE uint count_in_team(local struct ranking *ranking, uint digit)
{
    uint lane = get_local_id(0) % TEAM, team = get_local_id(0) / TEAM, peers = peers_of(ranking, digit);
    uint through = ranking->counts[team][digit] + popcount(peers << (TEAM - 1 - lane));
    sync_team();
    if (peers >> lane == 1)
        ranking->counts[team][digit] = through;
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
    UNROLLED for (uint i = 0; i < DIGITS / TEAM; i++)
        ranking->counts[team][i * TEAM + lane] = 0;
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
