/* Inputs and error measures for the tests of elementwise functions. */
#include "harness/numbers.h"

#include <stdlib.h>
#include <string.h>

#include "base/scalar.h"

double rounded_to(clt_dtype dtype, double value)
{
    return clt__scalar_convert(scalar_of(dtype, value), CLT_F64).f64;
}

double special_float(clt_dtype dtype, int index)
{
    clt_float_info limits = clt_finfo(dtype);
    double eps = limits.eps, tiny = limits.smallest_normal, overflow = log(limits.max);
    const double sizes[SPECIAL_FLOATS / 2] = {0,          1,    2,          3,        0.5,           2.5,
                                              INFINITY,   NAN,  1 + eps,    1 - eps,  1 / eps + 1,   1e7,
                                              limits.max, tiny, tiny * eps, overflow, overflow + 0.5};
    return rounded_to(dtype, index % 2 ? -sizes[index / 2] : sizes[index / 2]);
}

double random_float(uint64_t *state, clt_dtype dtype)
{
    uint64_t bits = random_bits(state);
    double unit = ldexp((double)(int64_t)bits, -63);
    int scale = (int)random_between(state, 0, 30);
    const double choices[] = {clt__scalar_convert(clt__scalar_load(dtype, &bits), CLT_F64).f64,
                              unit,
                              unit * 6,
                              unit * 1.2 * log(clt_finfo(dtype).max),
                              ldexp(unit, scale),
                              ldexp(unit, -scale),
                              1 + ldexp(unit, -scale),
                              round(ldexp(unit, scale)) / 2,
                              round(ldexp(unit, scale)) * M_PI_2};
    return rounded_to(dtype, choices[random_between(state, 0, COUNT_OF(choices) - 1)]);
}

double ulps_between(clt_dtype dtype, double actual, long double exact, long double size)
{
    clt_float_info limits = clt_finfo(dtype);
    if (isnan(actual) || isnan(exact))
        return isnan(actual) && isnan(exact) ? 0 : INFINITY;

    /* Infinity stands for the power of two that follows the largest value. */
    long double beyond = ldexpl(2, ilogb(limits.max));
    long double distance =
        fabsl(fmaxl(-beyond, fminl(actual, beyond)) - fmaxl(-beyond, fminl(exact, beyond)));
    if (isinf(exact) && distance != 0)
        return INFINITY;
    size = fmaxl(limits.smallest_normal, fminl(fabsl(size), limits.max));
    return (double)(distance / ldexpl(limits.eps, ilogbl(size)));
}

double ulp_error(clt_dtype dtype, double actual, long double exact)
{
    if (exact == 0 && (actual != 0 || !signbit(actual) != !signbit(exact)))
        return INFINITY;
    return ulps_between(dtype, actual, exact, exact);
}

clt_tensor *spread_out(clt_scope *s, clt_tensor *x)
{
    size_t count = (size_t)clt_size_of(x), size = clt_dtype_size(clt_dtype_of(x));
    unsigned char *bytes = calloc(2 * count, size);
    clt_read(s, x, bytes, count * size);
    for (size_t i = count; --i;)
        memcpy(bytes + 2 * i * size, bytes + i * size, size);
    clt_tensor *twice = clt_from_host(s, clt_dtype_of(x), CLT_DIMS(2 * (int64_t)count), bytes);
    free(bytes);
    return clt_slice(s, twice, 0, 0, CLT_NONE, 2);
}

bool may_flush(clt_scope *s, clt_dtype dtype, long double value)
{
    return dtype != CLT_F64 && !clt_device_number(clt_device_of(s), CLT_DEVICE_SUBNORMALS) && value != 0 &&
           fabsl(value) < 0x1p-126L;
}
