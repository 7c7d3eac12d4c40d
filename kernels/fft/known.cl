/* A transform whose answer is known, with WIDTH 1, by which a plan of VkFFT is tried.
 *
 * The chirp f(j) = exp(pi i j (j + n % 2) / n) has the period n, and its transform is a Gauss sum times
 * conj(f(-k)). All elements of each have the same magnitude, so an error shows wherever it is. Each line has
 * the chirp at a phase of its own, and shifted by one, so that the two directions differ. */
#include "fft/roots.cl"

#define PHASES 1021

INLINE Complex chirp(ulong j, uint n)
{
    return conjugate(root(j * (j + n % 2) % (2 * (ulong)n), 2 * n));
}

/* Element `unit` of the signals or of their spectra, in an array of (outer, n, inner). */
INLINE Complex known(bool is_spectrum, ulong unit, uint n, ulong inner)
{
    ulong row = unit / inner, line = row / n * inner + unit % inner;
    uint k = row % n;
    Complex phase = root(line % PHASES, PHASES);
    if (!is_spectrum)
        return times(phase, chirp(k + 1, n));
    E angle = HALF_PI / 2 * (1 - (E)(n % 2) / (E)n);
    Complex sum = scaled((Complex){cos(angle), sin(angle)}, sqrt((E)n));
    return times(times(phase, sum), conjugate(times(root(k, n), chirp(n - k, n))));
}

/* Before the transform: fills `input`, and clears `output` and `wrong`. After it: sets `wrong` unless `output`
 * is `gain` times the other of the two, to within `tolerance`. */
kernel void try_transform(global Pair *input, global Pair *output, global int *wrong, int is_after, int inverse,
                          uint n, long inner, long total, E gain, E tolerance)
{
    if (get_global_id(0) == 0 && !is_after)
        *wrong = 0;
    for (long unit = get_global_id(0); unit < total; unit += get_global_size(0)) {
        Complex v = known(is_after != inverse, unit, n, inner);
        if (!is_after) {
            input[unit] = pair_of(v);
            output[unit] = (Pair)0;
        } else if (!(fabs(output[unit].x - gain * v.re) + fabs(output[unit].y - gain * v.im) <= tolerance)) {
            atomic_or(wrong, 1);
        }
    }
}
