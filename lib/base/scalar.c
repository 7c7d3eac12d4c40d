/* Conversions of one element on the host. */
#include "base/scalar.h"

#include <math.h>
#include <string.h>

/* A float of 16 bits: a sign, an exponent, and `fraction_bits` more. */
struct half_format {
    int fraction_bits, bias;
};

static struct half_format format_of(clt_dtype dtype)
{
    return dtype == CLT_F16 ? (struct half_format){10, 15} : (struct half_format){7, 127};
}

static double from_half(uint16_t bits, struct half_format format)
{
    int unit = 1 << format.fraction_bits, fraction = bits % unit, exponent = (bits & 0x7fff) / unit;
    double size = fraction ? NAN : INFINITY;
    if (exponent <= 2 * format.bias)
        size =
            ldexp(exponent ? unit + fraction : 2 * fraction, exponent - format.bias - format.fraction_bits);
    return copysign(size, bits >> 15 ? -1 : 1);
}

static uint16_t to_half(double value, struct half_format format)
{
    int unit = 1 << format.fraction_bits, infinity = (2 * format.bias + 1) * unit, bits = infinity;
    double size = fabs(value);
    if (isnan(size)) {
        bits += unit / 2;
    } else if (size < ldexp(2, format.bias)) {
        /* A fraction that rounds up to the next power of two carries into the exponent. */
        int exponent = ilogb(fmax(size, ldexp(2, -format.bias)));
        bits = (exponent + format.bias - 1) * unit + (int)rint(ldexp(size, format.fraction_bits - exponent));
    }
    return (uint16_t)(signbit(value) ? bits | 0x8000 : bits);
}

/* An integer as a double. If it is to be rounded again, the bits that do not fit become one sticky bit. */
static double from_integer(struct scalar value, bool rounds_again)
{
    uint64_t bits = integer_bits(value);
    bool negative = has_kind(value.dtype, KIND_SIGNED) && bits >> 63;
    uint64_t size = negative ? -bits : bits, low = 0x7ff;
    if (rounds_again && size >> 53)
        size = (size | ((size & low) + low)) & ~low;
    return negative ? -(double)size : (double)size;
}

static double load_real(clt_dtype dtype, const unsigned char *bytes)
{
    struct scalar part = clt__scalar_load(dtype, bytes);
    if (is_half(dtype))
        return from_half((uint16_t)part.u64, format_of(dtype));
    return dtype == CLT_F32 ? part.f32 : part.f64;
}

static void store_real(clt_dtype dtype, unsigned char *bytes, double value)
{
    struct scalar part = {.f64 = value};
    if (is_half(dtype))
        part.u64 = to_half(value, format_of(dtype));
    else if (dtype == CLT_F32)
        part.f32 = (float)value;
    memcpy(bytes, part.bytes, (size_t)clt__dtypes[dtype].size);
}

static uint64_t saturate(double value, clt_dtype dtype)
{
    bool is_signed = has_kind(dtype, KIND_SIGNED);
    int value_bits = 8 * clt__dtypes[dtype].size - is_signed;
    uint64_t highest = UINT64_MAX >> (64 - value_bits);
    double limit = ldexp(1, value_bits);
    if (value >= 0)
        return value < limit ? (uint64_t)value : highest;
    if (isnan(value) || !is_signed)
        return 0;
    return value > -limit ? (uint64_t)(int64_t)value : ~highest;
}

struct scalar clt__scalar_load(clt_dtype dtype, const void *element)
{
    struct scalar value = {.dtype = dtype, .bytes = {0}};
    memcpy(value.bytes, element, (size_t)clt__dtypes[dtype].size);
    return value;
}

void clt__scalar_fill(void *out, const struct scalar *value, int64_t count)
{
    size_t filled = (size_t)clt__dtypes[value->dtype].size, bytes = filled * (size_t)count;
    memcpy(out, value->bytes, filled);
    for (; filled < bytes; filled *= 2)
        memcpy((char *)out + filled, out, filled < bytes - filled ? filled : bytes - filled);
}

struct scalar clt__scalar_convert(struct scalar value, clt_dtype dtype)
{
    if (value.dtype == dtype)
        return value;
    clt_dtype source_part = clt__dtypes[value.dtype].real, part = clt__dtypes[dtype].real;
    bool inexact = has_kind(value.dtype, KIND_INEXACT);
    double real = inexact ? load_real(source_part, value.bytes) : from_integer(value, part != CLT_F64);
    double imaginary = 0;
    if (has_kind(value.dtype, KIND_COMPLEX))
        imaginary = load_real(source_part, value.bytes + clt__dtypes[source_part].size);

    struct scalar result = {.bytes = {0}};
    if (dtype == CLT_BOOL) {
        result.u64 = real != 0 || imaginary != 0;
    } else if (has_kind(dtype, KIND_INTEGER)) {
        result.u64 = inexact ? saturate(real, dtype) : integer_bits(value);
    } else {
        store_real(part, result.bytes, real);
        store_real(part, result.bytes + clt__dtypes[part].size, imaginary);
    }
    return clt__scalar_load(dtype, result.bytes);
}
