/* The elementwise work around a Fourier transform, with WIDTH 1. A work-item does `run` of the `total` units. */
#include "fft/roots.cl"
#include "fft/halves.cl"
#include "fft/side.cl"

#define SHARE long total, long run
#define FIRST_UNIT (get_global_id(0) * run)
#define EACH_UNIT(step) for (long unit = FIRST_UNIT, end = min(unit + run, total); unit < end; unit++, step)

/* A unit's place in an array of (outer, length, inner) units. */
struct cursor {
    long outer, inner;
    uint position;
};

INLINE struct cursor cursor_at(ulong unit, uint length, ulong inner)
{
    ulong row = inner == 1 ? unit : unit / inner, outer = row / length;
    return (struct cursor){outer, unit - row * inner, row - outer * length};
}

INLINE void advance(struct cursor *at, uint length, long inner)
{
    if (++at->inner < inner)
        return;
    at->inner = 0;
    at->position = at->position + 1 < length ? at->position + 1 : 0;
    at->outer += at->position == 0;
}

/* Copies lines from one form and layout to another. */
kernel void move_lines(global E *to, global const E *from, struct side target, struct side source, long inner,
                       SHARE)
{
    struct cursor at = cursor_at(FIRST_UNIT, target.length, inner);
    EACH_UNIT(advance(&at, target.length, inner)) {
        Pair value = read_element(source, from + line_at(source, at.outer, at.inner), at.position);
        write_element(target, to + line_at(target, at.outer, at.inner), at.position, value);
    }
}

/* Between the two spectra of fft/halves.cl, for lines with no inner axis. A unit is a pair of frequencies. */
kernel void convert_spectrum(global E *to, global const E *from, struct side target, struct side source,
                             uint half_length, uint divisor, SHARE)
{
    uint pairs = half_length / 2 + 1;
    bool untangles = target.form == HALF_SPECTRUM_FORM;
    struct cursor at = cursor_at(FIRST_UNIT, pairs, 1);
    EACH_UNIT(advance(&at, pairs, 1)) {
        uint k = at.position, opposite = half_length - k;
        global const E *line = from + line_at(source, at.outer, 0);
        Complex low = in_every_lane(read_element(source, line, k)), w = root(k, 2 * half_length);
        Complex high = in_every_lane(read_element(source, line, untangles && k == 0 ? 0 : opposite));
        if (untangles)
            untangle(&low, &high, w);
        else
            tangle(&low, &high, w);
        E scale = 1 / (E)divisor;
        write_element(target, to + line_at(target, at.outer, 0), opposite, pair_of(scaled(high, scale)));
        write_element(target, to + line_at(target, at.outer, 0), k, pair_of(scaled(low, scale)));
    }
}

/* The filter of Bluestein's convolution: exp(pi i j^2 / length) for |j| < length, wrapped around `total`. */
kernel void make_chirp(global Pair *chirp, uint length, SHARE)
{
    EACH_UNIT(0) {
        ulong j = min(unit, total - unit);
        chirp[unit] = j < length ? pair_of(conjugate(root(j * j % (2 * (ulong)length), 2 * length))) : (Pair)0;
    }
}
