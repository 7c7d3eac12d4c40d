/* A transform of 2 n real numbers by one of n complex numbers, whose parts are the even and the odd elements.
 *
 * The two spectra are entangled: frequencies k and n - k of either follow from those of the other. Both
 * functions take one spectrum's elements at k and n - k, and the root exp(-2 pi i k / 2 n). */

INLINE void untangle(Complex *low, Complex *high, Complex w)
{
    Complex even = scaled(plus(*low, conjugate(*high)), PRECISE(0.5));
    Complex odd = times_i(times(scaled(minus(*low, conjugate(*high)), PRECISE(0.5)), w));
    *low = minus(even, odd);
    *high = conjugate(plus(even, odd));
}

/* The reverse, times 2: so the inverse transform of n elements gives what one of 2 n would. */
INLINE void tangle(Complex *low, Complex *high, Complex w)
{
    Complex even = plus(*low, conjugate(*high));
    Complex odd = times_i(times(minus(*low, conjugate(*high)), conjugate(w)));
    *low = plus(even, odd);
    *high = conjugate(minus(even, odd));
}
