/* Arithmetic on sizes. */
#ifndef CLT_BASE_NUMBERS_H
#define CLT_BASE_NUMBERS_H

#include <stdint.h>

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t magnitude(int64_t a)
{
    return a < 0 ? -a : a;
}

static inline int64_t divide_up(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

/* The least k with 2^k >= a. */
static inline int log2_up(int64_t a)
{
    return a <= 1 ? 0 : 64 - __builtin_clzll((uint64_t)a - 1);
}

static inline int64_t power_of_two_up(int64_t a)
{
    return (int64_t)1 << log2_up(a);
}

/* Division with no divide instruction. In unsigned integers of 32 or 64 `bits`, and for n below half their
 * range, n / divisor is (mul_hi(n, multiplier) + n) >> log2_up(divisor). */
static inline uint64_t multiplier_for(int64_t divisor, int bits)
{
    uint64_t excess = ((uint64_t)1 << log2_up(divisor)) - (uint64_t)divisor;
    return excess ? (uint64_t)(((__uint128_t)excess << bits) / (uint64_t)divisor) + 1 : 1;
}

/* `a` is positive. */
static inline int64_t power_of_two_down(int64_t a)
{
    return (int64_t)1 << (63 - __builtin_clzll((uint64_t)a));
}

#endif
