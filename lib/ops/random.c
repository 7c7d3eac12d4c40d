/* Random numbers: elementwise functions of the index, then ordinary arithmetic. */
#include <inttypes.h>
#include <math.h>

#include "ops/promote.h"

struct stream {
    uint64_t seed, draw;
};

static clt_tensor *generate(clt_scope *s, enum operation op, struct stream stream, clt_dtype dtype,
                            clt_dims shape)
{
    clt_tensor *operands[] = {clt__iota(s, shape),
                              clt__constant(s, clt__scalar_load(CLT_U64, &stream.seed), CLT_NO_DIMS),
                              clt__constant(s, clt__scalar_load(CLT_U64, &stream.draw), CLT_NO_DIMS)};
    return clt__elementwise(s, op, dtype, operands);
}

static clt_tensor *bits(clt_scope *s, struct stream stream, clt_dtype dtype, clt_dims shape)
{
    if (!clt__require_kind(s, dtype, KIND_ANY))
        return NULL;
    if (dtype != CLT_U32 && dtype != CLT_U64)
        return clt__fail(s, CLT_TYPE_ERROR, "makes uint32 or uint64, not %s", clt_dtype_name(dtype));
    return generate(s, OP_RANDOM_BITS, stream, dtype, shape);
}

clt_tensor *clt_random_bits(clt_scope *s, uint64_t seed, uint64_t draw, clt_dtype dtype, clt_dims shape)
{
    return CREATION(s, bits(s, (struct stream){seed, draw}, dtype, shape));
}

/* The float below one that is finite. Floats of one sign are ordered as their bits are. */
static struct scalar float_below(clt_dtype dtype, double value)
{
    struct scalar below = scalar_of(dtype, value == 0 ? -0.0 : value);
    below.u64 = value > 0 ? below.u64 - 1 : below.u64 + 1;
    return below;
}

static clt_tensor *affine(clt_scope *s, clt_tensor *x, double scale, double shift)
{
    if (scale == 1 && shift == 0)
        return x;
    return clt_add(s, clt_multiply(s, x, clt_float(s, scale)), clt_float(s, shift));
}

static clt_tensor *uniform(clt_scope *s, struct stream stream, clt_dtype dtype, clt_dims shape, double low,
                           double high)
{
    if (!clt__require_kind(s, dtype, KIND_FLOAT))
        return NULL;
    double first = nearest_in(dtype, low), end = nearest_in(dtype, high);
    if (!isfinite(first) || !isfinite(end) || low > high)
        return clt__fail(s, CLT_VALUE_ERROR, "[%g, %g) is not a finite range of %s", low, high,
                         clt_dtype_name(dtype));

    clt_dtype computed = clt__dtypes[dtype].computed;
    clt_tensor *x = generate(s, OP_RANDOM_UNIFORM, stream, computed, shape);
    if (dtype == computed && first == 0 && end == 1)
        return x;
    if (isfinite(nearest_in(computed, end - first)))
        x = affine(s, x, end - first, first);
    else
        x = clt_multiply(s, affine(s, x, end / 2 - first / 2, first / 2), clt_int(s, 2));

    /* Rounding may reach the end, which is not in the range. */
    struct scalar last = first < end ? float_below(dtype, end) : scalar_of(dtype, end);
    return clt_minimum(s, clt__convert(s, x, dtype), clt__constant(s, last, CLT_NO_DIMS));
}

clt_tensor *clt_random_uniform(clt_scope *s, uint64_t seed, uint64_t draw, clt_dtype dtype, clt_dims shape,
                               double low, double high)
{
    return CREATION(s, uniform(s, (struct stream){seed, draw}, dtype, shape, low, high));
}

static clt_tensor *normal(clt_scope *s, struct stream stream, clt_dtype dtype, clt_dims shape, double mean,
                          double deviation)
{
    if (!clt__require_kind(s, dtype, KIND_FLOAT))
        return NULL;
    if (!isfinite(mean))
        return clt__fail(s, CLT_VALUE_ERROR, "the mean %g is not finite", mean);
    if (!isfinite(deviation) || deviation < 0)
        return clt__fail(s, CLT_VALUE_ERROR, "the standard deviation %g is negative or not finite",
                         deviation);
    clt_tensor *x = generate(s, OP_RANDOM_NORMAL, stream, clt__dtypes[dtype].computed, shape);
    return clt__convert(s, affine(s, x, deviation, mean), dtype);
}

clt_tensor *clt_random_normal(clt_scope *s, uint64_t seed, uint64_t draw, clt_dtype dtype, clt_dims shape,
                              double mean, double deviation)
{
    return CREATION(s, normal(s, (struct stream){seed, draw}, dtype, shape, mean, deviation));
}

static clt_tensor *integers(clt_scope *s, struct stream stream, clt_dtype dtype, clt_dims shape, int64_t low,
                            int64_t high)
{
    if (!clt__require_kind(s, dtype, KIND_BITS))
        return NULL;
    if (low >= high)
        return clt__fail(s, CLT_VALUE_ERROR, "the range [%" PRId64 ", %" PRId64 ") is empty", low, high);
    clt_integer_info limits = dtype == CLT_BOOL ? (clt_integer_info){.max = 1} : clt_iinfo(dtype);
    if (low < limits.min || (high > 0 && (uint64_t)high - 1 > limits.max))
        return clt__fail(s, CLT_VALUE_ERROR, "the range [%" PRId64 ", %" PRId64 ") does not fit %s", low,
                         high, clt_dtype_name(dtype));

    clt_tensor *factors[] = {bits(s, stream, CLT_U64, shape), clt_uint(s, (uint64_t)high - (uint64_t)low)};
    clt_tensor *steps = clt__apply(s, OP_MULTIPLY_HIGH, factors);
    return clt__convert(s, clt_add(s, steps, clt_uint(s, (uint64_t)low)), dtype);
}

clt_tensor *clt_random_integers(clt_scope *s, uint64_t seed, uint64_t draw, clt_dtype dtype, clt_dims shape,
                                int64_t low, int64_t high)
{
    return CREATION(s, integers(s, (struct stream){seed, draw}, dtype, shape, low, high));
}

clt_tensor *clt_random_permutation(clt_scope *s, uint64_t seed, uint64_t draw, int64_t count)
{
    /* Ties among 64-bit keys are too rare to bias the order. */
    return CREATION(s, clt_argsort(s, clt_random_bits(s, seed, draw, CLT_U64, CLT_DIMS(count)), 0, false));
}
