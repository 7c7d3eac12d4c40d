/* Arithmetic that reads the same for real and complex elements, at any WIDTH. The host defines COMPLEX. */

#pragma OPENCL FP_CONTRACT ON

#define EPSILON BY_BITS(0x1p-23f, 0x1p-52)
#define LEAST_NORMAL BY_BITS(0x1p-126f, 0x1p-1022)

/* In a matrix whose largest element is near 1, a sum of squares below this is nothing. One above it has lost
 * nothing to underflow. */
#define NEGLIGIBLE_SQUARE BY_BITS(0x1p-100f, 0x1p-900)

#define UNROLL _Pragma("unroll")
#if ON_CPU
#define UNROLL_ON_GPU
#define IN_EIGHTS
#else
#define UNROLL_ON_GPU UNROLL
#define IN_EIGHTS _Pragma("unroll 8")
#endif

INLINE T plus(T a, T b) { return FN(add)(a, b); }
INLINE T minus(T a, T b) { return FN(subtract)(a, b); }
INLINE T over(T a, T b) { return FN(divide)(a, b); }
INLINE T conjugate(T z) { return FN(conj)(z); }
INLINE R real_of(T z) { return FN(real)(z); }
INLINE R imaginary_of(T z) { return FN(imag)(z); }

#if COMPLEX
INLINE T number(R real) { return (T){real, (R)0}; }
INLINE T scaled(T z, R factor) { return (T){z.re * factor, z.im * factor}; }
INLINE T shrunk(T z, R divisor) { return (T){z.re / divisor, z.im / divisor}; }
INLINE T times(T a, T b) { return (T){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
INLINE T plus_product(T c, T a, T b)
{
    return (T){c.re + a.re * b.re - a.im * b.im, c.im + a.re * b.im + a.im * b.re};
}
INLINE R plus_square(R sum, T z) { return sum + z.re * z.re + z.im * z.im; }
INLINE T choose(I mask, T a, T b) { return (T){mask ? a.re : b.re, mask ? a.im : b.im}; }

/* Near enough to the modulus to choose a pivot by. */
INLINE R size_of(T z) { return fabs(z.re) + fabs(z.im); }
#else
INLINE T number(R real) { return real; }
INLINE T scaled(T z, R factor) { return z * factor; }
INLINE T shrunk(T z, R divisor) { return z / divisor; }
INLINE T times(T a, T b) { return a * b; }
INLINE T plus_product(T c, T a, T b) { return c + a * b; }
INLINE R plus_square(R sum, T z) { return sum + z * z; }
INLINE T choose(I mask, T a, T b) { return mask ? a : b; }
INLINE R size_of(T z) { return fabs(z); }
#endif

#define ZERO number((R)0)
#define ONE number((R)1)

INLINE T minus_product(T c, T a, T b) { return plus_product(c, FN(negative)(a), b); }
INLINE bool anywhere(I mask) { return REAL(any_lane)(mask); }

/* An integer that rises with the size of a number, and is largest for a NaN. */
INLINE I size_bits(R x) { return AS(I, fabs(x)); }
#define INFINITE_BITS size_bits((R)INFINITY)

INLINE I larger_bits(I bits, T z)
{
    return max(bits, max(size_bits(real_of(z)), size_bits(imaginary_of(z))));
}

/* The power of two at or below a number with those bits, but one whose reciprocal is normal too. */
INLINE R binade_of(I bits)
{
    return AS(R, clamp(bits & INFINITE_BITS, size_bits((R)LEAST_NORMAL), size_bits((R)(1 / LEAST_NORMAL))));
}

/* H = I - tau v v*, whose adjoint takes a vector x to (beta, 0, 0, ...) with a real beta, as in LAPACK. The first
 * element of v is 1, and the others are those of x times `scale`. */
struct reflector {
    T tau, scale;
    R beta;
};

/* `below` is the sum of the squares of the elements after the first. */
INLINE struct reflector reflector_for(T first, R below)
{
    const R total = plus_square(below, first), beta = -copysign(sqrt(total), real_of(first));
    const I idle = (total < NEGLIGIBLE_SQUARE) | ((below == 0) & (imaginary_of(first) == 0));
    const T gap = minus(first, number(beta));
    return (struct reflector){choose(idle, ZERO, shrunk(gap, -beta)), choose(idle, ZERO, over(ONE, gap)),
                              idle ? real_of(first) : beta};
}

/* Where the elements of a batch of matrices lie. Mirrors lib/routines/linalg/kernels.h. */
struct strides {
    long offset, batch, row, column;
};

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
