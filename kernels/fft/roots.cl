/* Complex arithmetic and roots of unity, for the Fourier transforms. The type is that of the parts.
 *
 * No transform reads a table of roots. Each is computed where it is needed, from a fraction of a turn that is
 * reduced in integers, so its error does not grow with the length. */

/* Like products, transforms may fuse their multiplications and additions. */
#pragma OPENCL FP_CONTRACT ON

/* Many loops get their bounds only when their function is inlined. With the plain pragma, Clang would have
 * unrolled them in part before that, and for good. */
#if defined(__clang__) && !NVIDIA
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("unroll")
#endif

#define HALF_PI PRECISE(1.57079632679489661923)

#if WIDTH == 1
typedef COMPLEX_OF(T, E, 2) Complex;
#elif WIDTH == 4
typedef COMPLEX_OF(T, E, 8) Complex;
#else
typedef COMPLEX_OF(T, E, 16) Complex;
#endif

typedef VECTOR(uint) Position;

/* One complex number as memory holds it. */
#define Pair PASTE(E, 2)

INLINE Complex plus(Complex a, Complex b) { return (Complex){a.re + b.re, a.im + b.im}; }
INLINE Complex minus(Complex a, Complex b) { return (Complex){a.re - b.re, a.im - b.im}; }
INLINE Complex conjugate(Complex a) { return (Complex){a.re, -a.im}; }
INLINE Complex times_i(Complex a) { return (Complex){-a.im, a.re}; }
INLINE Complex scaled(Complex a, E factor) { return (Complex){a.re * factor, a.im * factor}; }
INLINE Complex in_every_lane(Pair a) { return (Complex){(T)a.x, (T)a.y}; }

#if WIDTH == 1
INLINE Pair pair_of(Complex a) { return (Pair)(a.re, a.im); }
#endif

INLINE Complex times(Complex a, Complex b)
{
    return (Complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* exp(-2 pi i t / n), for t < n <= 2^31. With constant arguments it folds to a constant. */
INLINE Complex root(Position t, uint n)
{
    /* The nearest quarter turn need not be exact. What is left over is, though its terms wrap around. */
    E per_step = 1 / (E)n;
    VECTOR(int) quarters = CONVERT(VECTOR(int), CONVERT(T, AS(VECTOR(int), t)) * (4 * per_step) + PRECISE(0.5));
    T x = CONVERT(T, AS(VECTOR(int), 4 * t - AS(VECTOR(uint), quarters) * n)) * (HALF_PI / (E)n), square = x * x;

    /* Taylor's series, for an angle of up to an eighth of a turn. */
#if BITS == 64
    T sine = -1 / 39916800.0 + square * (1 / 6227020800.0 + square * (-1 / 1307674368000.0));
    T cosine = 1 / 479001600.0 + square * (-1 / 87178291200.0 + square * (1 / 20922789888000.0));
    sine = 1 / 362880.0 + square * sine;
    cosine = -1 / 3628800.0 + square * cosine;
#else
    T sine = 1 / 362880.0f, cosine = -1 / 3628800.0f;
#endif
    sine = -1 / PRECISE(6.0) + square * (1 / PRECISE(120.0) + square * (-1 / PRECISE(5040.0) + square * sine));
    cosine = -1 / PRECISE(720.0) + square * (1 / PRECISE(40320.0) + square * cosine);
    sine = x + x * square * sine;
    cosine = 1 + square * (PRECISE(-0.5) + square * (1 / PRECISE(24.0) + square * cosine));

    I quarter = CONVERT(I, quarters);
    T re = (quarter & 1) != 0 ? sine : cosine, im = (quarter & 1) != 0 ? cosine : sine;
    return (Complex){((quarter + 1) & 2) != 0 ? -re : re, (quarter & 2) != 0 ? im : -im};
}
