/* Comparing and subtracting operands of different types without rounding their integers. */
#include "ops/exact.h"

#include <math.h>

#include "ops/promote.h"

static bool is_integer(const clt_tensor *x)
{
    return has_kind(x->dtype, KIND_BITS);
}

/* Whether a type that floats compute in holds every value of `dtype`, given that it is as wide if that is a
 * float too. An integer of half its size fits its significand. */
static bool holds(clt_dtype inexact, clt_dtype dtype)
{
    return has_kind(dtype, KIND_INEXACT) ||
           2 * clt__dtypes[dtype].size <= clt__dtypes[clt__dtypes[inexact].real].size;
}

clt_dtype clt__exact_type(clt_dtype a, clt_dtype b)
{
    clt_dtype common = clt_promote_types(a, b);
    if (common == CLT_AUTO || has_kind(common, KIND_BITS))
        return common;
    common = clt__dtypes[common].computed;
    return holds(common, a) && holds(common, b) ? common : CLT_AUTO;
}

clt_tensor *clt__firm_integer(clt_scope *s, clt_tensor *x)
{
    return x && is_integer(x) ? clt__convert(s, x, x->dtype) : x;
}

/* ---- A weak scalar among the values of an integer type */

/* The scalar is `value` + `rest`, and no other value of the type lies between the two. */
struct neighbour {
    struct scalar value;
    double rest;
};

/* Of a complex scalar's real part. Beside an integer that is out of range, only the rest's sign is right. */
static struct neighbour neighbour_in(clt_dtype dtype, struct scalar exact)
{
    clt_integer_info range = clt_iinfo(dtype);
    struct scalar value = clt__scalar_convert(exact, dtype);
    if (has_kind(exact.dtype, KIND_INEXACT)) {
        double rest = exact.f64 - clt__scalar_convert(value, CLT_F64).f64;
        /* As a double, the largest value of a 64-bit type is the power of two above it. */
        bool beyond = exact.f64 >= (double)range.max + 1;
        return (struct neighbour){value, beyond ? fmax(rest, 1) : rest};
    }
    bool negative = exact.dtype == CLT_I64 && exact.i64 < 0;
    if (negative ? exact.i64 >= range.min : exact.u64 <= range.max)
        return (struct neighbour){value, 0};
    return (struct neighbour){scalar_of(dtype, negative ? -INFINITY : INFINITY), negative ? -1 : 1};
}

static double imaginary_part(struct scalar exact)
{
    return exact.dtype == CLT_C128 ? exact.c128[1] : 0;
}

/* ---- Differences */

static clt_dtype with_kind(clt_dtype integer, enum kind kind)
{
    if (has_kind(integer, kind))
        return integer;
    return kind == KIND_UNSIGNED ? integer + (CLT_U8 - CLT_I8) : integer - (CLT_U8 - CLT_I8);
}

static clt_tensor *rounded_difference(clt_scope *s, clt_tensor *a, clt_tensor *b, clt_dtype dtype)
{
    return clt_subtract(s, clt__convert(s, a, dtype), clt__convert(s, b, dtype));
}

/* The distance between two integers always fits the unsigned type of their size. */
static clt_tensor *integer_difference(clt_scope *s, clt_tensor *a, clt_tensor *b, clt_dtype common,
                                      clt_dtype dtype)
{
    a = clt__convert(s, a, common);
    b = clt__convert(s, b, common);
    clt_tensor *wrapped = clt_subtract(s, clt_maximum(s, a, b), clt_minimum(s, a, b));
    clt_tensor *distance = clt__convert(s, clt__convert(s, wrapped, with_kind(common, KIND_UNSIGNED)), dtype);
    return clt_where(s, clt_less(s, a, b), clt_negative(s, distance), distance);
}

/* What `rounded`, the nearest real float, lacks of the integers `x`. */
static clt_tensor *rounding_error(clt_scope *s, clt_tensor *x, clt_tensor *rounded)
{
    /* The largest integers round to the power of two above them, which converts back to one less. */
    clt_tensor *saturates = clt_equal(s, rounded, clt_uint(s, clt_iinfo(x->dtype).max));
    clt_tensor *back = clt_add(s, clt__convert(s, rounded, x->dtype), saturates);
    return clt__convert(s, clt_subtract(s, x, back), with_kind(x->dtype, KIND_SIGNED));
}

/* Integers `x` less floats `y`. Where the first subtraction cancels it is exact, and elsewhere it outweighs
 * the rounding error, so the sign is always right. */
static clt_tensor *mixed_difference(clt_scope *s, clt_tensor *x, clt_tensor *y, clt_dtype dtype)
{
    if (y->weak) {
        struct neighbour near = neighbour_in(x->dtype, y->exact);
        clt_tensor *whole = clt__constant(s, near.value, CLT_NO_DIMS);
        struct scalar rest = {.dtype = CLT_C128, .c128 = {near.rest, imaginary_part(y->exact)}};
        return clt_subtract(s, integer_difference(s, x, whole, x->dtype, dtype),
                            clt__constant(s, clt__scalar_convert(rest, dtype), CLT_NO_DIMS));
    }
    if (holds(dtype, x->dtype))
        return rounded_difference(s, x, y, dtype);
    clt_tensor *rounded = clt__convert(s, x, clt__dtypes[dtype].real);
    return clt_add(s, rounded_difference(s, rounded, y, dtype), rounding_error(s, x, rounded));
}

clt_tensor *clt__difference(clt_scope *s, clt_tensor *a, clt_tensor *b, clt_dtype dtype)
{
    a = clt__firm_integer(s, a && a->dtype == CLT_BOOL ? clt__convert(s, a, CLT_U8) : a);
    b = clt__firm_integer(s, b && b->dtype == CLT_BOOL ? clt__convert(s, b, CLT_U8) : b);
    if (!a || !b)
        return NULL;
    if (is_integer(a) != is_integer(b))
        return is_integer(a) ? mixed_difference(s, a, b, dtype)
                             : clt_negative(s, mixed_difference(s, b, a, dtype));
    if (holds(dtype, a->dtype) && holds(dtype, b->dtype))
        return rounded_difference(s, a, b, dtype);
    clt_dtype common = clt_promote_types(a->dtype, b->dtype);
    if (common != CLT_AUTO)
        return integer_difference(s, a, b, common, dtype);
    /* One is a u64. If the other is negative nothing cancels, and otherwise it is a u64 too. */
    return clt_where(s, clt_signbit(s, a->dtype == CLT_U64 ? b : a), rounded_difference(s, a, b, dtype),
                     integer_difference(s, a, b, CLT_U64, dtype));
}

/* ---- Comparisons */

static clt_tensor *compare_plainly(clt_scope *s, enum operation op, clt_tensor *a, clt_tensor *b)
{
    return clt__apply(s, op, (clt_tensor *[]){a, b});
}

static bool asks_less(enum operation op)
{
    return op == OP_LESS || op == OP_LESS_EQUAL;
}

static bool asks_order(enum operation op)
{
    return op != OP_EQUAL && op != OP_NOT_EQUAL;
}

/* The same question with the operands exchanged. */
static enum operation mirrored(enum operation op)
{
    if (asks_less(op))
        return op == OP_LESS ? OP_GREATER : OP_GREATER_EQUAL;
    return !asks_order(op) ? op : op == OP_GREATER ? OP_LESS : OP_LESS_EQUAL;
}

/* Integers against a weak scalar take one comparison in their own type, whatever the scalar is. */
static clt_tensor *compare_with_scalar(clt_scope *s, enum operation op, clt_tensor *x, struct scalar exact)
{
    clt_dtype dtype = x->dtype == CLT_BOOL ? CLT_U8 : x->dtype;
    struct neighbour near = neighbour_in(dtype, exact);
    if (isnan(near.rest) || (!asks_order(op) && (near.rest != 0 || imaginary_part(exact) != 0))) {
        /* The answer is the same for all. It still comes from `x`, whose bad indices must be reported. */
        near.value = scalar_of(dtype, -INFINITY);
        op = op == OP_NOT_EQUAL ? OP_GREATER_EQUAL : OP_LESS;
    } else if (near.rest > 0) {
        op = asks_less(op) ? OP_LESS_EQUAL : OP_GREATER;
    } else if (near.rest < 0) {
        op = asks_less(op) ? OP_LESS : OP_GREATER_EQUAL;
    }
    clt_tensor *operands[] = {clt__convert(s, x, dtype), clt__constant(s, near.value, CLT_NO_DIMS)};
    return clt__elementwise(s, op, CLT_BOOL, operands);
}

static clt_tensor *compare_signed_with_u64(clt_scope *s, enum operation op, clt_tensor *a, clt_tensor *b)
{
    return clt_where(s, clt_signbit(s, a), clt_bool(s, asks_less(op) || op == OP_NOT_EQUAL),
                     compare_plainly(s, op, clt__convert(s, a, CLT_U64), b));
}

clt_tensor *clt__compare(clt_scope *s, enum operation op, clt_tensor *const *operands)
{
    clt_tensor *a = operands[0], *b = operands[1];
    if (clt_error(s) != CLT_OK)
        return NULL;
    /* A weak scalar takes the type of a float tensor, so that x == 0.1 holds where x was set to 0.1. */
    bool rounds_a = a->weak && !b->weak && !is_integer(b), rounds_b = b->weak && !a->weak && !is_integer(a);
    if (a->dtype == b->dtype || (!is_integer(a) && !is_integer(b)) || rounds_a || rounds_b)
        return clt__apply(s, op, operands);
    if (!clt__require_kind(s, is_integer(a) ? b->dtype : a->dtype, clt__operations[op].kinds))
        return NULL;

    if (b->weak && is_integer(a))
        return compare_with_scalar(s, op, a, b->exact);
    if (a->weak)
        return compare_with_scalar(s, mirrored(op), b, a->exact);
    clt_dtype exact = clt__exact_type(a->dtype, b->dtype);
    if (exact != CLT_AUTO)
        return compare_plainly(s, op, clt__convert(s, a, exact), clt__convert(s, b, exact));
    if (is_integer(a) && is_integer(b))
        return b->dtype == CLT_U64 ? compare_signed_with_u64(s, op, a, b)
                                   : compare_signed_with_u64(s, mirrored(op), b, a);
    clt_dtype computed = clt__dtypes[is_integer(a) ? b->dtype : a->dtype].computed;
    return compare_plainly(s, op, clt__difference(s, a, b, computed), clt_int(s, 0));
}
