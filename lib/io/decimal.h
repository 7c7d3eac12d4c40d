/* A finite float's decimal digits, whatever the locale. */
#ifndef CLT_IO_DECIMAL_H
#define CLT_IO_DECIMAL_H

#include <cltensor/types.h>

/* The magnitude is d.ddd... times 10^exponent. The digits have no trailing zero, so 0 has none. */
struct decimal {
    char digits[24];
    int count, exponent;
};

/* The fewest digits that read back as `value` in `dtype`. */
struct decimal clt__shortest_decimal(double value, clt_dtype dtype);

/* `value` rounded to `count` significant digits, from 1 to 17. */
struct decimal clt__rounded_decimal(double value, int count);

/* The digit that counts 10^power. */
static inline char digit_at(const struct decimal *decimal, int power)
{
    int index = decimal->exponent - power;
    return (char)(index >= 0 && index < decimal->count ? decimal->digits[index] : '0');
}

#endif
