/* The public elementwise functions: those of the table, and the few that treat their operands differently. */
#include <math.h>
#include <stdlib.h>

#include "ops/exact.h"
#include "ops/promote.h"

#define APPLY(s, op, ...) clt__apply(s, op, (clt_tensor *[]){__VA_ARGS__})

#define PUBLIC_1(op, function, rule)                  \
    clt_tensor *function(clt_scope *s, clt_tensor *x) \
    {                                                 \
        return OPERATION(s, APPLY(s, op, x), x);      \
    }
#define PUBLIC_2(op, function, rule)                                                                   \
    clt_tensor *function(clt_scope *s, clt_tensor *a, clt_tensor *b)                                   \
    {                                                                                                  \
        clt_tensor *operands[] = {a, b};                                                               \
        return OPERATION(s, ((rule) == RULE_BOOL ? clt__compare : clt__apply)(s, op, operands), a, b); \
    }
#define ELEMENTWISE(NAME, name, arity, kinds, rule, cost, ...) PUBLIC_##arity(OP_##NAME, clt_##name, rule)
#define INTERNAL(NAME, name, arity, kinds, rule, cost, ...)
#include "graph/elementwise.def"

static clt_tensor *truth(clt_scope *s, clt_tensor *x)
{
    return clt__convert(s, x, CLT_BOOL);
}

clt_tensor *clt_logical_and(clt_scope *s, clt_tensor *a, clt_tensor *b)
{
    return OPERATION(s, APPLY(s, OP_BITWISE_AND, truth(s, a), truth(s, b)), a, b);
}

clt_tensor *clt_logical_or(clt_scope *s, clt_tensor *a, clt_tensor *b)
{
    return OPERATION(s, APPLY(s, OP_BITWISE_OR, truth(s, a), truth(s, b)), a, b);
}

clt_tensor *clt_logical_xor(clt_scope *s, clt_tensor *a, clt_tensor *b)
{
    return OPERATION(s, APPLY(s, OP_BITWISE_XOR, truth(s, a), truth(s, b)), a, b);
}

clt_tensor *clt_logical_not(clt_scope *s, clt_tensor *x)
{
    return OPERATION(s, APPLY(s, OP_BITWISE_INVERT, truth(s, x)), x);
}

static clt_tensor *where(clt_scope *s, clt_tensor *condition, clt_tensor *a, clt_tensor *b)
{
    clt_dtype dtype = clt__common_type(s, 2, (clt_tensor *[]){a, b});
    if (dtype == CLT_AUTO)
        return NULL;
    clt_tensor *operands[] = {truth(s, condition), clt__convert(s, a, dtype), clt__convert(s, b, dtype)};
    return clt__elementwise(s, OP_WHERE, dtype, operands);
}

clt_tensor *clt_where(clt_scope *s, clt_tensor *condition, clt_tensor *a, clt_tensor *b)
{
    return OPERATION(s, where(s, condition, a, b), condition, a, b);
}

/* An integer bound, moved into the range of an integer type. */
static clt_tensor *within_range(clt_scope *s, clt_tensor *bound, clt_dtype dtype)
{
    clt_integer_info range = clt_iinfo(dtype), own = clt_iinfo(bound->dtype);
    if (bound->weak) {
        if (own.min < 0 && bound->exact.i64 < 0)
            return bound->exact.i64 < range.min ? clt_int(s, range.min) : bound;
        return bound->exact.u64 > range.max ? clt_uint(s, range.max) : bound;
    }
    if (own.min < range.min)
        bound = clt_maximum(s, bound, clt_int(s, range.min));
    return own.max > range.max ? clt_minimum(s, bound, clt_uint(s, range.max)) : bound;
}

/* `x` under one bound, by OP_MAXIMUM or OP_MINIMUM. */
static clt_tensor *limit(clt_scope *s, enum operation op, clt_tensor *x, clt_tensor *bound)
{
    if (!x || !bound)
        return x;
    bool floats = has_kind(x->dtype, KIND_FLOAT);
    if (!clt__check_operands(s, 1, &bound))
        return NULL;
    if (!has_kind(bound->dtype, floats ? KIND_ORDERED : KIND_BITS))
        return clt__fail(s, CLT_TYPE_ERROR, "a bound of type %s cannot limit %s",
                         clt_dtype_name(bound->dtype), clt_dtype_name(x->dtype));
    if (!floats && bound->dtype != CLT_BOOL)
        bound = within_range(s, bound, x->dtype);
    return APPLY(s, op, x, clt__convert(s, bound, x->dtype));
}

static clt_tensor *clip(clt_scope *s, clt_tensor *x, clt_tensor *min, clt_tensor *max)
{
    if (!clt__require_kind(s, x->dtype, KIND_REAL))
        return NULL;
    if (!min && !max)
        return clt_copy(s, x);
    return limit(s, OP_MINIMUM, limit(s, OP_MAXIMUM, x, min), max);
}

clt_tensor *clt_clip(clt_scope *s, clt_tensor *x, clt_tensor *min, clt_tensor *max)
{
    return OPERATION(s, clip(s, x, min, max), x);
}

/* Twice a weak exponent, if a root or a reciprocal and at most two products can stand in for the power and
 * stay within its error bound; otherwise 0. */
static int cheap_halves(const clt_tensor *exponent, clt_dtype dtype)
{
    if (!exponent->weak || has_kind(exponent->dtype, KIND_COMPLEX))
        return 0;
    double halves = 2 * clt__scalar_convert(exponent->exact, CLT_F64).f64;
    if (fabs(halves) > 8 || halves != floor(halves))
        return 0;
    if ((int)halves % 2)
        return has_kind(dtype, KIND_FLOAT) && fabs(halves) <= 3 ? (int)halves : 0;
    return halves > 0 || has_kind(dtype, KIND_INEXACT) ? (int)halves : 0;
}

static clt_tensor *power(clt_scope *s, clt_tensor *a, clt_tensor *b)
{
    clt_dtype dtype = clt__common_type(s, 2, (clt_tensor *[]){a, b});
    if (!clt__require_kind(s, dtype, clt__operations[OP_POW].kinds))
        return NULL;
    int halves = cheap_halves(b, dtype);
    if (!halves)
        return APPLY(s, OP_POW, a, b);

    /* Half types round once, at the end. */
    clt_tensor *base = clt__convert(s, clt__convert(s, a, dtype), clt__dtypes[dtype].computed);
    int count = abs(halves % 2 ? halves : halves / 2);
    if (halves % 2)
        base = APPLY(s, halves < 0 ? OP_RSQRT : OP_SQRT, APPLY(s, OP_ROOT_BASE, base));
    else if (halves < 0)
        base = APPLY(s, OP_RECIPROCAL, base);
    clt_tensor *result = APPLY(s, count == 1 ? OP_POSITIVE : OP_SQUARE, base);
    if (count > 2)
        result = APPLY(s, OP_MULTIPLY, result, count == 3 ? base : result);
    return clt__convert(s, result, dtype);
}

clt_tensor *clt_pow(clt_scope *s, clt_tensor *a, clt_tensor *b)
{
    return OPERATION(s, power(s, a, b), a, b);
}
