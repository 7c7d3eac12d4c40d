/* Decimal digits from printf and strtod. No decimal point passes between them and us, so no locale matters.
 */
#include "io/decimal.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/scalar.h"

/* whole times 10^power */
struct scaled {
    int64_t whole;
    int power;
};

static struct scaled nearest(double value, int count)
{
    char text[64];
    snprintf(text, sizeof text, "%.*e", count - 1, fabs(value));
    int64_t whole = 0;
    const char *at = text;
    for (; *at != 'e'; at++)
        if (*at >= '0' && *at <= '9')
            whole = 10 * whole + (*at - '0');
    return (struct scaled){whole, (int)strtol(at + 1, NULL, 10) - (count - 1)};
}

static struct decimal decimal_of(struct scaled number)
{
    struct decimal decimal = {0};
    if (number.whole == 0)
        return decimal;
    decimal.count = snprintf(decimal.digits, sizeof decimal.digits, "%" PRId64, number.whole);
    decimal.exponent = number.power + decimal.count - 1;
    while (decimal.digits[decimal.count - 1] == '0')
        decimal.count--;
    return decimal;
}

static bool reads_back(struct scaled number, double value, clt_dtype dtype)
{
    char text[64];
    snprintf(text, sizeof text, "%" PRId64 "e%d", number.whole, number.power);
    return nearest_in(dtype, strtod(text, NULL)) == fabs(value);
}

struct decimal clt__shortest_decimal(double value, clt_dtype dtype)
{
    for (int count = 1; count < DBL_DECIMAL_DIG; count++) {
        struct scaled number = nearest(value, count);
        if (reads_back(number, value, dtype))
            return decimal_of(number);

        /* Floats lie further apart above a power of two than below it. */
        number.whole++;
        if (reads_back(number, value, dtype))
            return decimal_of(number);
    }
    return clt__rounded_decimal(value, DBL_DECIMAL_DIG);
}

struct decimal clt__rounded_decimal(double value, int count)
{
    return decimal_of(nearest(value, count));
}
