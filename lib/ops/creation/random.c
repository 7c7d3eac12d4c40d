/* Random numbers: elementwise functions of the index, then ordinary arithmetic. */
#include <inttypes.h>
#include <math.h>

#include "ops/promote.h"

struct stream {
    uint64_t seed;
    clt_tensor *draw; /* a u64 of rank 0, or NULL after a failure */
};

static struct stream fixed(clt_scope *s, uint64_t seed, uint64_t draw)
{
    return (struct stream){seed, clt__constant(s, clt__scalar_load(CLT_U64, &draw), CLT_NO_DIMS)};
}

/* The kernels take one draw for all their lanes, so it has no axes. */
static struct stream variable(clt_scope *s, uint64_t seed, clt_tensor *draw)
{
    if (!has_kind(draw->dtype, KIND_INTEGER))
        clt__fail(s, CLT_TYPE_ERROR, "a draw is an integer, not %s", clt_dtype_name(draw->dtype));
    else if (draw->rank != 0)
        clt__fail(s, CLT_SHAPE_ERROR, "a draw has rank 0, not shape %s", SHAPE_TEXT(draw));
    return (struct stream){seed, clt__convert(s, draw, CLT_U64)};
}

static clt_tensor *generate(clt_scope *s, enum operation op, struct stream stream, clt_dtype dtype,
                            clt_dims shape)
{
    clt_tensor *operands[] = {clt__iota(s, shape),
                              clt__constant(s, clt__scalar_load(CLT_U64, &stream.seed), CLT_NO_DIMS),
                              stream.draw};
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
    return CREATION(s, bits(s, fixed(s, seed, draw), dtype, shape));
}

clt_tensor *clt_random_bits_at(clt_scope *s, uint64_t seed, clt_tensor *draw, clt_dtype dtype, clt_dims shape)
{
    return OPERATION(s, bits(s, variable(s, seed, draw), dtype, shape), draw);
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
    return CREATION(s, uniform(s, fixed(s, seed, draw), dtype, shape, low, high));
}

clt_tensor *clt_random_uniform_at(clt_scope *s, uint64_t seed, clt_tensor *draw, clt_dtype dtype,
                                  clt_dims shape, double low, double high)
{
    return OPERATION(s, uniform(s, variable(s, seed, draw), dtype, shape, low, high), draw);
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
    return CREATION(s, normal(s, fixed(s, seed, draw), dtype, shape, mean, deviation));
}

clt_tensor *clt_random_normal_at(clt_scope *s, uint64_t seed, clt_tensor *draw, clt_dtype dtype,
                                 clt_dims shape, double mean, double deviation)
{
    return OPERATION(s, normal(s, variable(s, seed, draw), dtype, shape, mean, deviation), draw);
}

/* An integer from -2^63 to 2^64 - 1. */
struct bound {
    bool negative;
    uint64_t bits;
};

static struct bound signed_bound(int64_t value)
{
    return (struct bound){value < 0, (uint64_t)value};
}

static bool precedes(struct bound a, struct bound b)
{
    return a.negative == b.negative ? a.bits < b.bits : a.negative;
}

static clt_tensor *integers(clt_scope *s, struct stream stream, clt_dtype dtype, clt_dims shape,
                            struct bound low, struct bound high, bool endpoint)
{
    if (!clt__require_kind(s, dtype, KIND_BITS))
        return NULL;
    clt_integer_info limits = dtype == CLT_BOOL ? (clt_integer_info){.max = 1} : clt_iinfo(dtype);
    struct bound last = endpoint ? high : (struct bound){high.negative || !high.bits, high.bits - 1};
    bool empty = endpoint ? precedes(high, low) : !precedes(low, high);
    if (empty || precedes(low, signed_bound(limits.min)) || precedes((struct bound){false, limits.max}, last))
        return clt__fail(s, CLT_VALUE_ERROR, "the range [%s%" PRIu64 ", %s%" PRIu64 "%s %s%s",
                         low.negative ? "-" : "", low.negative ? -low.bits : low.bits,
                         high.negative ? "-" : "", high.negative ? -high.bits : high.bits,
                         endpoint ? "]" : ")", empty ? "is empty" : "does not fit ",
                         empty ? "" : clt_dtype_name(dtype));

    /* A count of 2^64 wraps to 0, and then the bits need no scaling. */
    uint64_t count = last.bits - low.bits + 1;
    clt_tensor *steps = bits(s, stream, CLT_U64, shape);
    if (count)
        steps = clt__apply(s, OP_MULTIPLY_HIGH, (clt_tensor *[]){steps, clt_uint(s, count)});
    return clt__convert(s, clt_add(s, steps, clt_uint(s, low.bits)), dtype);
}

clt_tensor *clt_random_integers(clt_scope *s, uint64_t seed, uint64_t draw, clt_dtype dtype, clt_dims shape,
                                int64_t low, int64_t high)
{
    return CREATION(
        s, integers(s, fixed(s, seed, draw), dtype, shape, signed_bound(low), signed_bound(high), false));
}

static struct bound weak_bound(clt_scope *s, const clt_tensor *x)
{
    if (x->weak && has_kind(x->dtype, KIND_INTEGER))
        return (struct bound){x->dtype == CLT_I64 && x->exact.i64 < 0, x->exact.u64};
    clt__fail(s, CLT_TYPE_ERROR, "the ends of the range are weak integers, from clt_int or clt_uint");
    return signed_bound(0);
}

clt_tensor *clt_random_integers_at(clt_scope *s, uint64_t seed, clt_tensor *draw, clt_dtype dtype,
                                   clt_dims shape, clt_tensor *low, clt_tensor *high, bool endpoint)
{
    return OPERATION(
        s,
        integers(s, variable(s, seed, draw), dtype, shape, weak_bound(s, low), weak_bound(s, high), endpoint),
        draw, low, high);
}

/* Ties among 64-bit keys are too rare to bias the order. */
static clt_tensor *permutation(clt_scope *s, struct stream stream, int64_t count)
{
    return clt_argsort(s, bits(s, stream, CLT_U64, CLT_DIMS(count)), 0, false);
}

clt_tensor *clt_random_permutation(clt_scope *s, uint64_t seed, uint64_t draw, int64_t count)
{
    return CREATION(s, permutation(s, fixed(s, seed, draw), count));
}

clt_tensor *clt_random_permutation_at(clt_scope *s, uint64_t seed, clt_tensor *draw, int64_t count)
{
    return OPERATION(s, permutation(s, variable(s, seed, draw), count), draw);
}
