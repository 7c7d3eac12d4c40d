/* Elementwise functions, with the special cases and branch cuts of the array API standard.
 *
 * Operands broadcast, and promote as <cltensor/dtypes.h> says. The result has their common type unless a
 * comment names another. A function "of floats" also takes bools and integers, as f32; one "of reals" takes
 * no complex numbers.
 *
 * Integers wrap. Every result is rounded to its type, fused or not. Real sums, differences, products,
 * quotients and square roots round correctly where the device can; the other real functions stay within
 * OpenCL's ULP bounds. */
#ifndef CLTENSOR_ELEMENTWISE_H
#define CLTENSOR_ELEMENTWISE_H

#include <cltensor/types.h>

/* a + b and a * b. For bools: or, and. */
CLT_API clt_tensor *clt_add(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_multiply(clt_scope *s, clt_tensor *a, clt_tensor *b);

/* a - b, -x, +x and x * x, of numbers. */
CLT_API clt_tensor *clt_subtract(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_negative(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_positive(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_square(clt_scope *s, clt_tensor *x);

/* a / b, 1 / x and 1 / (x * x), of floats and complex numbers. */
CLT_API clt_tensor *clt_divide(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_reciprocal(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_rsqr(clt_scope *s, clt_tensor *x);

/* Division of real numbers. The quotient rounds down and the remainder has the sign of `b`, as in Python;
 * fmod has the sign of `a`, as in C. An integer divided by 0 gives 0 in all three. */
CLT_API clt_tensor *clt_floor_divide(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_remainder(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_fmod(clt_scope *s, clt_tensor *a, clt_tensor *b);

/* `a` to the power `b`, of numbers. An integer's negative power is truncated: 0 unless `a` is 1 or -1.
 * A weak exponent of 2, 0.5, -1 or the like costs only the arithmetic that it stands for. */
CLT_API clt_tensor *clt_pow(clt_scope *s, clt_tensor *a, clt_tensor *b);

/* |x|, which is real, and x / |x|, which is 0 at 0. */
CLT_API clt_tensor *clt_abs(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_sign(clt_scope *s, clt_tensor *x);

/* The larger and the smaller of two reals; NaN if either is. Of -0 and +0, devices differ in their choice. */
CLT_API clt_tensor *clt_maximum(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_minimum(clt_scope *s, clt_tensor *a, clt_tensor *b);

/* Real `x` limited to [min, max], in the type of `x`; NaN if any of them is. Either bound may be NULL.
 * `x` may not be a bool, nor a bound a float if `x` is not. An integer bound beyond the range of `x` acts as
 * that range's end. */
CLT_API clt_tensor *clt_clip(clt_scope *s, clt_tensor *x, clt_tensor *min, clt_tensor *max);

/* `a` where `condition` is not zero, else `b`. Only `a` and `b` promote. */
CLT_API clt_tensor *clt_where(clt_scope *s, clt_tensor *condition, clt_tensor *a, clt_tensor *b);

/* Reals rounded up, down and towards zero. */
CLT_API clt_tensor *clt_ceil(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_floor(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_trunc(clt_scope *s, clt_tensor *x);

/* The nearest integer, with halves to even; for a complex number, in each part. */
CLT_API clt_tensor *clt_round(clt_scope *s, clt_tensor *x);

/* The real part, the imaginary part (0 for a real number) and the conjugate of a number. */
CLT_API clt_tensor *clt_real(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_imag(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_conj(clt_scope *s, clt_tensor *x);

/* Comparisons, as bool. Only equality is defined for complex numbers. NaN is unequal to everything.
 * Operands of any two types compare by their exact values, also u64 with a signed type, and integers with a
 * weak scalar that their type cannot hold. Beside a float tensor, a weak scalar first takes its type. */
CLT_API clt_tensor *clt_equal(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_not_equal(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_less(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_less_equal(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_greater(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_greater_equal(clt_scope *s, clt_tensor *a, clt_tensor *b);

/* Classes of values, as bool. A complex number is infinite or NaN if either part is. */
CLT_API clt_tensor *clt_isfinite(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_isinf(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_isnan(clt_scope *s, clt_tensor *x);

/* Whether the sign bit of a real is set, as bool. */
CLT_API clt_tensor *clt_signbit(clt_scope *s, clt_tensor *x);

/* Logic, as bool. Anything but zero is true. */
CLT_API clt_tensor *clt_logical_and(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_logical_or(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_logical_xor(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_logical_not(clt_scope *s, clt_tensor *x);

/* The bits of integers and bools. */
CLT_API clt_tensor *clt_bitwise_and(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_bitwise_or(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_bitwise_xor(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_bitwise_invert(clt_scope *s, clt_tensor *x);

/* Integer `a` shifted by `b` bits. A count that is negative, or the type's width or more, shifts every bit
 * out: that leaves 0, or -1 in a right shift of a negative number. */
CLT_API clt_tensor *clt_bitwise_left_shift(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_bitwise_right_shift(clt_scope *s, clt_tensor *a, clt_tensor *b);

/* |a| with the sign of `b`, and the value next to `a` in the direction of `b`, of real floats. */
CLT_API clt_tensor *clt_copysign(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_nextafter(clt_scope *s, clt_tensor *a, clt_tensor *b);

/* The square root and its reciprocal, of floats and complex numbers. */
CLT_API clt_tensor *clt_sqrt(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_rsqrt(clt_scope *s, clt_tensor *x);

/* sqrt(a * a + b * b) and log(exp(a) + exp(b)) of real floats, with no overflow on the way. */
CLT_API clt_tensor *clt_hypot(clt_scope *s, clt_tensor *a, clt_tensor *b);
CLT_API clt_tensor *clt_logaddexp(clt_scope *s, clt_tensor *a, clt_tensor *b);

/* Exponentials and logarithms of floats and complex numbers. expm1 is exp(x) - 1 and log1p is log(1 + x),
 * accurate near 0. */
CLT_API clt_tensor *clt_exp(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_expm1(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_log(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_log1p(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_log2(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_log10(clt_scope *s, clt_tensor *x);

/* Circular functions and their inverses, in radians, of floats and complex numbers. */
CLT_API clt_tensor *clt_sin(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_cos(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_tan(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_asin(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_acos(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_atan(clt_scope *s, clt_tensor *x);

/* The angle of the point (x, y), in [-pi, pi], of real floats. */
CLT_API clt_tensor *clt_atan2(clt_scope *s, clt_tensor *y, clt_tensor *x);

/* Hyperbolic functions and their inverses, of floats and complex numbers. */
CLT_API clt_tensor *clt_sinh(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_cosh(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_tanh(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_asinh(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_acosh(clt_scope *s, clt_tensor *x);
CLT_API clt_tensor *clt_atanh(clt_scope *s, clt_tensor *x);

/* The error function of real floats. */
CLT_API clt_tensor *clt_erf(clt_scope *s, clt_tensor *x);

#endif
