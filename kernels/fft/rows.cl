/* A GPU's transform of rows that fit local memory, in one visit to each element, with WIDTH 1.
 *
 * A TEAM of work-items shares a row of LENGTH complex numbers, and a group has ROWS teams. The stages are
 * those of Stockham's algorithm (fft/pass.cl), each with a radix that fits the registers. The first reads
 * global memory and the last writes it. Rows never meet, so a NaN or a huge number in one does not show in
 * another.
 *
 * STAGES lists STAGE(radix, the product of the earlier radices). No work-item has over HELD elements. The
 * sides have the forms FROM_FORM and TO_FORM, and WAY is one of these: */
enum {
    PAIRS,    /* complex rows, dense and aligned */
    HALVES,   /* likewise, but one side is real and twice as long: fft/halves.cl */
    ANY_FORM, /* element by element */
    CHIRP     /* likewise, and the rows are at most half as long: a convolution, as in routines/fft/passes.c */
};

#include "fft/butterflies.cl"
#include "fft/halves.cl"
#include "fft/side.cl"

/* The first stage writes FIRST_RADIX elements apart. An odd distance spreads that over the banks. */
#define PADDED(position) ((position) + (FIRST_RADIX % 2 ? 0 : (position) / FIRST_RADIX))
#define PITCH (PADDED(LENGTH) | 1)

#define TANGLES (WAY == HALVES && INVERSE)
#define UNTANGLES (WAY == HALVES && !INVERSE)

struct row {
    global const E *from;
    global E *to;
    struct side source, target;
    global const Pair *chirp, *filter;
    local Pair *shared;
    uint member;
    bool exists; /* a team past the last row reads that again, and writes nothing */
    E scale;
};

/* A constant distance stays a constant in the address, where the padding allows. */
INLINE local Pair *shared_at(struct row row, uint position, const uint distance)
{
    bool is_whole = distance % FIRST_RADIX == 0;
    return row.shared + (is_whole ? PADDED(position) + PADDED(distance) : PADDED(position + distance));
}

INLINE Complex pair_at(struct row row, uint position)
{
    uint pairs = FROM_FORM == REAL_FORM ? row.source.length / 2 : row.source.length;
    return in_every_lane(position < pairs ? ((global const Pair *)row.from)[position] : (Pair)0);
}

/* Element j + distance of the first stage. An inverse is the forward transform between two conjugations. */
INLINE Complex first_read(struct row row, uint j, const uint distance)
{
    if (WAY == CHIRP && 2 * distance >= LENGTH)
        return (Complex){(T)0, (T)0};
    Complex v = WAY == PAIRS || WAY == HALVES ? pair_at(row, j + distance)
                                              : in_every_lane(read_element(row.source, row.from, j + distance));
    if (TANGLES) {
        Complex opposite = pair_at(row, LENGTH - distance - j), w = root(j, 2 * LENGTH);
        if (j + distance == 0)
            v.im = opposite.im = 0;
        tangle(&v, &opposite, distance ? times(w, root(distance, 2 * LENGTH)) : w);
    }
    v = INVERSE ? conjugate(v) : v;
    return WAY == CHIRP ? times(v, conjugate(in_every_lane(row.chirp[j + distance]))) : v;
}

INLINE void last_write(struct row row, uint j, const uint distance, Complex v)
{
    if (WAY == CHIRP && 2 * distance >= LENGTH)
        return;
    v = WAY == CHIRP ? times(v, in_every_lane(row.chirp[j + distance])) : v;
    v = INVERSE ? scaled(v, row.scale) : v;
    Pair value = (Pair)(v.re, INVERSE != (WAY == CHIRP) ? 0 - v.im : v.im);
    if (WAY == PAIRS || WAY == HALVES)
        ((global Pair *)row.to)[j + distance] = value;
    else
        write_element(row.target, row.to, j + distance, value);
}

/* Multiplies element r by the r-th power of a root. Powers of two roots, not of one, keep the error small. */
INLINE void turn(Complex *v, uint k, const int radix, const uint done)
{
    Complex powers[LARGEST_RADIX];
    UNROLL for (int r = 1; r < radix; r++) {
        int low = r % 4 ? r % 4 : 4;
        powers[r] = r == 1 || r == 4 ? root(k * r, done * radix)
                    : r < 4          ? times(powers[r - 1], powers[1])
                                     : times(powers[r - low], powers[low]);
        v[r] = times(v[r], powers[r]);
    }
}

/* A convolution has two rounds of the stages, and multiplies by its filter between them. */
INLINE void stage(struct row row, const int radix, const uint done, const bool is_second_round)
{
    const uint columns = LENGTH / radix, turns = (columns + TEAM - 1) / TEAM;
    const bool reads = done == 1 && !is_second_round, ends_round = done * radix == LENGTH;
    const bool filters = ends_round && WAY == CHIRP && !is_second_round;
    const bool writes = ends_round && !filters && !UNTANGLES;
    Complex held[HELD];
    UNROLL for (uint i = 0; i < turns; i++) {
        uint j = row.member + i * TEAM;
        j = (i + 1) * TEAM <= columns ? j : min(j, columns - 1);
        Complex *v = held + i * radix;
        UNROLL for (int r = 0; r < radix; r++)
            v[r] = reads ? first_read(row, j, r * columns) : in_every_lane(*shared_at(row, j, r * columns));
        if (done > 1)
            turn(v, j % done, radix, done);
        butterfly(v, radix);
    }
    if (!reads && !writes)
        barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint i = 0; i < turns; i++) {
        uint j = row.member + i * TEAM, start = j / done * done * radix + j % done;
        if (((i + 1) * TEAM > columns && j >= columns) || (writes && !row.exists))
            continue;
        UNROLL for (int r = 0; r < radix; r++) {
            Complex v = held[i * radix + r];
            if (filters)
                v = conjugate(times(v, in_every_lane(row.filter[start + r * done])));
            if (writes)
                last_write(row, start, r * done, v);
            else
                row.shared[PADDED(start) + PADDED(r * done)] = pair_of(v);
        }
    }
    if (!writes)
        barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void write_spectrum(struct row row)
{
    Complex w = root(row.member, 2 * LENGTH);
    UNROLL for (uint distance = 0; distance <= LENGTH / 2; distance += TEAM) {
        uint k = row.member + distance, opposite = k ? LENGTH - k : 0;
        if (k > LENGTH / 2 || !row.exists)
            continue;
        Complex low = in_every_lane(row.shared[PADDED(k)]), high = in_every_lane(row.shared[PADDED(opposite)]);
        untangle(&low, &high, distance ? times(w, root(distance, 2 * LENGTH)) : w);
        if (k == 0)
            low.im = high.im = 0;
        ((global Pair *)row.to)[LENGTH - k] = pair_of(high);
        ((global Pair *)row.to)[k] = pair_of(low);
    }
}

/* `to` is dense. `chirp` and `filter`, its spectrum, are NULL unless the way is CHIRP. */
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
transform_rows(global E *restrict to, global const E *restrict from, global const Pair *restrict chirp,
               global const Pair *restrict filter, struct side target, struct side source, long count,
               uint divisor)
{
    local Pair shared[ROWS * PITCH];
    uint team = ROWS == 1 ? 0 : (uint)get_local_id(0) / TEAM;
    long index = get_group_id(0) * ROWS + team, kept = min(index, count - 1);

    /* What the host has passed anyway, as constants. */
    source.form = FROM_FORM;
    target.form = TO_FORM;
    target.stride = TO_FORM == REAL_FORM ? 1 : 2;
    source.conjugates = target.conjugates = false;
    struct row row = {.from = from + line_at(source, kept, 0),
                      .to = to + line_at(target, kept, 0),
                      .source = source,
                      .target = target,
                      .chirp = chirp,
                      .filter = filter,
                      .shared = shared + team * PITCH,
                      .member = (uint)get_local_id(0) % TEAM,
                      .exists = ROWS == 1 || index < count,
                      .scale = 1 / (E)divisor};
#define STAGE(radix, done) stage(row, radix, done, false);
    STAGES
#undef STAGE
#define STAGE(radix, done) stage(row, radix, done, true);
    if (WAY == CHIRP) {
        STAGES
    }
    if (UNTANGLES)
        write_spectrum(row);
}
