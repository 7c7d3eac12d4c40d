/* The generic Fourier transform: one pass of Stockham's algorithm, with every size an argument.
 *
 * A line's length is a product of radices, one for each pass. A pass cuts the line into *columns*: column j
 * has the `radix` elements from position j on, which lie length / radix apart. It turns a column by the roots
 * that the earlier passes left over, transforms it, and stores it so that the last pass ends in natural order.
 *
 * A work-item takes WIDTH columns at a time, one in each lane, so no arithmetic crosses lanes. On a CPU a
 * column has thousands of elements, and stays in the cache. On a GPU it has a few, in private memory. */
#include "fft/butterflies.cl"
#include "fft/halves.cl"
#include "fft/side.cl"

#if WIDTH == 1
#define ROOM private
#else
#define ROOM global
#endif

/* routines/fft/passes.c mirrors this. */
struct pass {
    struct side from, to;
    long columns, inner; /* of all lines; and the lines that lie side by side */
    long run;            /* the columns of one work-item */
    uint radix, per_line;
    uint done; /* the product of the earlier passes' radices */
    uint divisor;
    int halves; /* the only pass of a real transform, as in fft/halves.cl. One side has radix + 1 rows */
};

/* What a work-item transforms in. */
struct room {
    ROOM Complex *column; /* with one row to spare */
    ROOM Pair *roots;  /* all of the radix's */
    ROOM uint *places; /* where each frequency ends up in `column` */
};

/* ---- Transforming a column in place, by decimation in frequency */

INLINE uint next_factor(uint length)
{
    if (length % 2 == 0)
        return length % 8 == 0 ? 8 : length % 4 == 0 ? 4 : 2;
    uint factor = 3;
    while (length % factor)
        factor += 2;
    return factor;
}

INLINE void prepare(struct room room, uint radix)
{
    for (uint t = 0; t < radix; t += WIDTH) {
        BY_LANE(uint) positions;
        UNROLL for (int k = 0; k < WIDTH; k++)
            positions.lane[k] = min(t + k, radix - 1);
        Complex w = root(positions.all, radix);
        BY_LANE(E) re = {.all = w.re}, im = {.all = w.im};
        UNROLL for (int k = 0; k < WIDTH; k++)
            room.roots[positions.lane[k]] = (Pair)(re.lane[k], im.lane[k]);
    }
    /* A frequency's place has its digits in reverse. */
    room.places[0] = 0;
    for (uint known = 1, span = radix; span > 1;) {
        uint factor = next_factor(span);
        span /= factor;
        for (uint k = known; k < known * factor; k++)
            room.places[k] = room.places[k - known] + span;
        known *= factor;
    }
    room.places[radix] = radix;
}

/* Splits each of the column's `blocks` into `factor` parts of `part` elements, to be transformed next. */
INLINE void split(struct room room, uint blocks, uint part, const int factor)
{
    for (uint block = 0; block < blocks; block++) {
        ROOM Complex *at = room.column + block * part * factor;
        for (uint j = 0; j < part; j++, at++) {
            Complex v[8];
            UNROLL for (int k = 0; k < factor; k++)
                v[k] = at[k * part];
            butterfly(v, factor);
            if (j) {
                UNROLL for (int k = 1; k < factor; k++)
                    v[k] = times(v[k], in_every_lane(room.roots[j * k * blocks]));
            }
            UNROLL for (int k = 0; k < factor; k++)
                at[k * part] = v[k];
        }
    }
}

/* The same for any odd prime, with the sums of odd_butterfly. */
INLINE void split_by_prime(struct room room, uint blocks, uint part, uint prime)
{
    for (uint i = 0; i < blocks * part; i++) {
        uint j = i % part;
        ROOM Complex *at = room.column + (i - j) * prime + j;
        Complex first = at[0], total = first, sums[LARGEST_PRIME / 2 + 1], differences[LARGEST_PRIME / 2 + 1];
        for (uint m = 1; m <= prime / 2; m++) {
            sums[m] = plus(at[m * part], at[(prime - m) * part]);
            differences[m] = minus(at[m * part], at[(prime - m) * part]);
            total = plus(total, sums[m]);
        }
        at[0] = total;
        for (uint k = 1; k <= prime / 2; k++) {
            Complex even = first, odd = {(T)0, (T)0};
            for (uint m = 1, t = k; m <= prime / 2; m++, t = t + k < prime ? t + k : t + k - prime) {
                Pair w = room.roots[t * blocks * part];
                even = (Complex){even.re + sums[m].re * w.x, even.im + sums[m].im * w.x};
                odd = (Complex){odd.re + differences[m].re * w.y, odd.im + differences[m].im * w.y};
            }
            at[k * part] = times(plus(even, times_i(odd)), in_every_lane(room.roots[j * k * blocks]));
            at[(prime - k) * part] =
                times(minus(even, times_i(odd)), in_every_lane(room.roots[j * (prime - k) * blocks]));
        }
    }
}

APART void transform_column(struct room room, uint radix)
{
    for (uint blocks = 1, part = radix; part > 1;) {
        uint factor = next_factor(part);
        part /= factor;
        switch (factor) {
        case 2: split(room, blocks, part, 2); break;
        case 3: split(room, blocks, part, 3); break;
        case 4: split(room, blocks, part, 4); break;
        case 5: split(room, blocks, part, 5); break;
        case 8: split(room, blocks, part, 8); break;
        default: split_by_prime(room, blocks, part, factor);
        }
        blocks *= factor;
    }
}

/* The rows hold the conjugates, since an inverse is the forward transform of those. */
INLINE void tangle_column(struct room room, uint radix)
{
    for (uint k = 0; k <= radix / 2; k++) {
        Complex low = conjugate(room.column[k]), high = conjugate(room.column[radix - k]);
        tangle(&low, &high, root((Position)k, 2 * radix));
        room.column[radix - k] = conjugate(high);
        room.column[k] = conjugate(low);
    }
}

INLINE void untangle_column(struct room room, uint radix)
{
    room.column[radix] = room.column[0];
    for (uint k = 0; k <= radix / 2; k++) {
        Complex low = room.column[room.places[k]], high = room.column[room.places[radix - k]];
        untangle(&low, &high, root((Position)k, 2 * radix));
        room.column[room.places[radix - k]] = high;
        room.column[room.places[k]] = low;
    }
}

#include "fft/columns.cl"

/* `before` and `after` are NULL, or have a factor for each position: the elements that are read are multiplied
 * by the conjugates of the first, and those that are written by the second. A pass may be in place if its
 * columns go back to where they came from, as the last pass's do. */
kernel void transform_pass(global E *to, global const E *from, global const Pair *before,
                           global const Pair *after, global uchar *rooms, long room_bytes, struct pass pass)
{
    long first = get_global_id(0) * pass.run, end = min(first + pass.run, pass.columns);
    if (first >= end)
        return;
#if WIDTH == 1
    Complex column[LARGEST_PRIME + 1];
    Pair roots[LARGEST_PRIME];
    uint places[LARGEST_PRIME + 1];
    struct room room = {column, roots, places};
#else
    struct room room = {.column = (global Complex *)(rooms + get_global_id(0) * room_bytes)};
    room.roots = (global Pair *)(room.column + pass.radix + 1);
    room.places = (global uint *)(room.roots + pass.radix);
#endif
    prepare(room, pass.radix);
    bool tangles = WIDTH > 1 && pass.halves && pass.from.form == HALF_SPECTRUM_FORM;
    bool untangles = WIDTH > 1 && pass.halves && !tangles;

    long line = first / pass.inner, inner = first - line * pass.inner, outer = line / pass.per_line;
    uint j = (uint)(line - outer * pass.per_line);
    for (; first < end; first += WIDTH) {
        struct columns sources, targets;
        BY_LANE(uint) turns;
        /* Lanes past the end repeat the last column. */
        for (int k = 0; k < WIDTH; k++) {
            turns.lane[k] = pass.done > 1 ? j % pass.done : 0;
            sources.line[k] = line_at(pass.from, outer, inner);
            sources.start[k] = j;
            targets.line[k] = line_at(pass.to, outer, inner);
            targets.start[k] = (j - turns.lane[k]) * pass.radix + turns.lane[k];
            if (first + k + 1 < end && ++inner == pass.inner) {
                inner = 0;
                j = j + 1 < pass.per_line ? j + 1 : 0;
                outer += j == 0;
            }
        }
        read_columns(room.column, pass.radix + tangles, pass.from, from, &sources, pass.per_line, before);
        if (tangles)
            tangle_column(room, pass.radix);
        if (pass.done > 1) {
            for (uint r = 1; r < pass.radix; r++)
                room.column[r] = times(room.column[r], root(turns.all * r, pass.done * pass.radix));
        }
        transform_column(room, pass.radix);
        if (untangles)
            untangle_column(room, pass.radix);
        write_columns(room, pass.radix + untangles, pass.to, to, &targets, pass.done, after, 1 / (E)pass.divisor);
    }
}
