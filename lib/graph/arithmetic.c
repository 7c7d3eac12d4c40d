/* The exact functions of kernels/ again, for one element on the host. tests/exact_elements.c compares the
 * two. */
#include "graph/arithmetic.h"

#include <float.h>
#include <math.h>
#include <string.h>

#ifdef __SSE2_MATH__
#include <xmmintrin.h>
#endif

/* ---- Integers and bools, extended to 64 bits */

struct integers {
    bool is_signed;
    int bits;
    uint64_t a, b;
};

static bool is_below(const struct integers *n, uint64_t a, uint64_t b)
{
    return n->is_signed ? (int64_t)a < (int64_t)b : a < b;
}

/* Dividing by 0 gives 0 for both results. With `floors`, the remainder has the sign of the divisor. */
static uint64_t divide(const struct integers *n, bool floors, uint64_t *rest)
{
    *rest = 0;
    if (n->b == 0 || (n->is_signed && n->b == UINT64_MAX))
        return n->b ? -n->a : 0;
    uint64_t quotient = n->is_signed ? (uint64_t)((int64_t)n->a / (int64_t)n->b) : n->a / n->b;
    *rest = n->a - quotient * n->b;
    bool overshoots = floors && *rest && is_below(n, *rest ^ n->b, 0);
    *rest += overshoots ? n->b : 0;
    return quotient - overshoots;
}

/* The negative powers of 1 and -1 follow the exponent's last bit, and all others truncate to 0. */
static uint64_t power(const struct integers *n)
{
    if (is_below(n, n->b, 0))
        return n->a != 1 && n->a != UINT64_MAX ? 0 : n->b & 1 ? n->a : 1;
    uint64_t result = 1;
    for (uint64_t base = n->a, rest = n->b; rest; rest >>= 1, base *= base)
        result *= rest & 1 ? base : 1;
    return result;
}

static uint64_t shift_right(const struct integers *n)
{
    uint64_t sign = is_below(n, n->a, 0) ? UINT64_MAX : 0;
    return n->b < (uint64_t)n->bits ? ((n->a ^ sign) >> n->b) ^ sign : sign;
}

/* The caller cuts the result down to its type. */
static bool of_integers(enum operation op, const struct integers *n, uint64_t *out)
{
    uint64_t a = n->a, b = n->b, rest;
    bool negative = is_below(n, a, 0);
    /* clang-format off */
    switch (op) {
    case OP_ADD:                 *out = n->bits == 1 ? a | b : a + b; break;
    case OP_SUBTRACT:            *out = a - b; break;
    case OP_MULTIPLY:            *out = a * b; break;
    case OP_NEGATIVE:            *out = -a; break;
    case OP_SQUARE:              *out = a * a; break;
    case OP_FLOOR_DIVIDE:        *out = divide(n, true, &rest); break;
    case OP_REMAINDER:
    case OP_FMOD:                divide(n, op == OP_REMAINDER, out); break;
    case OP_POW:                 *out = power(n); break;
    case OP_ABS:                 *out = negative ? -a : a; break;
    case OP_SIGN:                *out = negative ? UINT64_MAX : a != 0; break;
    case OP_MAXIMUM:             *out = is_below(n, a, b) ? b : a; break;
    case OP_MINIMUM:             *out = is_below(n, a, b) ? a : b; break;
    case OP_RELU:                *out = negative ? 0 : a; break;
    case OP_CEIL:
    case OP_FLOOR:
    case OP_TRUNC:
    case OP_ROUND:
    case OP_REAL:
    case OP_CONJ:                *out = a; break;
    case OP_IMAG:
    case OP_ISINF:
    case OP_ISNAN:               *out = 0; break;
    case OP_ISFINITE:            *out = 1; break;
    case OP_SIGNBIT:             *out = negative; break;
    case OP_EQUAL:               *out = a == b; break;
    case OP_NOT_EQUAL:           *out = a != b; break;
    case OP_LESS:                *out = is_below(n, a, b); break;
    case OP_LESS_EQUAL:          *out = !is_below(n, b, a); break;
    case OP_GREATER:             *out = is_below(n, b, a); break;
    case OP_GREATER_EQUAL:       *out = !is_below(n, a, b); break;
    case OP_BITWISE_AND:         *out = a & b; break;
    case OP_BITWISE_OR:          *out = a | b; break;
    case OP_BITWISE_XOR:         *out = a ^ b; break;
    case OP_BITWISE_INVERT:      *out = ~a; break;
    case OP_BITWISE_LEFT_SHIFT:  *out = b < (uint64_t)n->bits ? a << b : 0; break;
    case OP_BITWISE_RIGHT_SHIFT: *out = shift_right(n); break;
    default:                     return false;
    }
    /* clang-format on */
    return true;
}

static bool compute_integers(enum operation op, const struct scalar *inputs, struct scalar *result)
{
    clt_dtype dtype = inputs[0].dtype;
    struct integers n = {has_kind(dtype, KIND_SIGNED), dtype == CLT_BOOL ? 1 : 8 * clt__dtypes[dtype].size,
                         integer_bits(inputs[0]), integer_bits(inputs[clt__operations[op].arity - 1])};
    uint64_t out;
    if (!of_integers(op, &n, &out))
        return false;
    result->u64 = out & (UINT64_MAX >> (64 - n.bits));
    return true;
}

/* As in kernels/index.cl, the length is negated for an unsigned index. */
static bool index_offset(const struct scalar *inputs, struct scalar *result)
{
    int64_t index = inputs[0].i64, length = inputs[1].i64;
    if (index < (length > 0 ? -length : 0) || index >= (length > 0 ? length : -length))
        return false;
    result->i64 = (index < 0 ? index + length : index) * inputs[2].i64;
    return true;
}

/* ---- Floats. A double has more than twice the digits of an f32, so a sum, product, quotient or root that is
 * rounded to the one and then to the other is what f32 arithmetic gives. */

struct floats {
    bool single;  /* computed in f32 */
    bool flushes; /* the device may take a subnormal for 0 */
    bool exact_division;
    bool orders_zeros; /* -0 is below +0 in a maximum or minimum. Otherwise a tie gives the second operand */
    bool exact;        /* so far */
};

/* The calling program may have changed the rounding mode, or flush subnormals, or trap on a division by 0. */
static bool has_default_arithmetic(void)
{
#ifdef __SSE2_MATH__
    return (_mm_getcsr() & ~(unsigned)_MM_EXCEPT_MASK) == _MM_MASK_MASK;
#else
    volatile double one = 1, least = DBL_MIN;
    return FLT_EVAL_METHOD == 0 && one + DBL_EPSILON / 4 == 1 && one + 3 * DBL_EPSILON / 4 > 1 &&
           1.5 * least - least > 0;
#endif
}

static double rounded(struct floats *f, double x)
{
    f->exact &= !(f->flushes && x != 0 && fabs(x) <= FLT_MIN);
    return f->single ? (float)x : x;
}

/* Of a division or a square root. */
static double divided(struct floats *f, double x)
{
    f->exact &= f->exact_division;
    return rounded(f, x);
}

static double rest_after(const struct floats *f, double quotient, double b, double a)
{
    return f->single ? fmaf((float)-quotient, (float)b, (float)a) : fma(-quotient, b, a);
}

static double floor_divide(struct floats *f, double a, double b)
{
    f->exact &= !f->flushes;
    double quotient = floor(divided(f, a / b)), next = rounded(f, quotient + 1);
    double rest = rest_after(f, quotient, b, a), less = rest_after(f, next, b, a);
    if (b < 0 ? rest > 0 : rest < 0)
        return quotient - 1;
    return (b < 0 ? less <= 0 : less >= 0) ? next : quotient;
}

static double floored_remainder(struct floats *f, double a, double b)
{
    double rest = rounded(f, fmod(a, b));
    return rest == 0 ? copysign(rest, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

static bool precedes(const struct floats *f, double a, double b)
{
    return a < b || (f->orders_zeros && a == b && signbit(a) && !signbit(b));
}

/* The caller rounds the result to its type. */
static bool of_reals(enum operation op, struct floats *f, double a, double b, double *out)
{
    /* clang-format off */
    switch (op) {
    case OP_ADD:           *out = a + b; break;
    case OP_SUBTRACT:      *out = a - b; break;
    case OP_MULTIPLY:      *out = a * b; break;
    case OP_CHAIN:         *out = a == 0 || b == 0 ? 0 : a * b; break;
    case OP_NEGATIVE:      *out = -a; break;
    case OP_SQUARE:        *out = a * a; break;
    case OP_DIVIDE:        *out = divided(f, a / b); break;
    case OP_RECIPROCAL:    *out = divided(f, 1 / a); break;
    case OP_SQRT:          *out = a < 0 ? NAN : divided(f, sqrt(a)); break;
    case OP_ROOT_BASE:     *out = a == -INFINITY ? INFINITY : a + 0; break;
    case OP_FLOOR_DIVIDE:  *out = floor_divide(f, a, b); break;
    case OP_REMAINDER:     *out = floored_remainder(f, a, b); break;
    case OP_FMOD:          *out = fmod(a, b); break;
    case OP_ABS:           *out = fabs(a); break;
    case OP_SIGN:          *out = a > 0 ? 1 : a < 0 ? -1 : fabs(a); break;
    case OP_COPYSIGN:      *out = isnan(b) ? b : copysign(a, b); break;
    case OP_MAXIMUM:       *out = isnan(a) || precedes(f, b, a) ? a : b; break;
    case OP_MINIMUM:       *out = isnan(a) || precedes(f, a, b) ? a : b; break;
    case OP_RELU:          *out = a <= 0 ? 0 : a; break;
    case OP_CEIL:          *out = ceil(a); break;
    case OP_FLOOR:         *out = floor(a); break;
    case OP_TRUNC:         *out = trunc(a); break;
    case OP_ROUND:         *out = rint(a); break;
    case OP_REAL:
    case OP_CONJ:          *out = a; break;
    case OP_IMAG:          *out = 0; break;
    case OP_EQUAL:         *out = a == b; break;
    case OP_NOT_EQUAL:     *out = a != b; break;
    case OP_LESS:          *out = a < b; break;
    case OP_LESS_EQUAL:    *out = a <= b; break;
    case OP_GREATER:       *out = a > b; break;
    case OP_GREATER_EQUAL: *out = a >= b; break;
    case OP_ISFINITE:      *out = isfinite(a) != 0; break;
    case OP_ISINF:         *out = isinf(a) != 0; break;
    case OP_ISNAN:         *out = isnan(a) != 0; break;
    case OP_SIGNBIT:       *out = isnan(a) ? a : signbit(a) != 0; break;
    default:               return false;
    }
    /* clang-format on */
    return true;
}

/* Each number is its real and its imaginary part. */
static bool of_complex(enum operation op, struct floats *f, const double *a, const double *b, double *out)
{
    double real, imaginary;
    switch (op) {
    case OP_MULTIPLY:
    case OP_SQUARE:
        out[0] = rounded(f, a[0] * b[0]) - rounded(f, a[1] * b[1]);
        out[1] = rounded(f, a[0] * b[1]) + rounded(f, a[1] * b[0]);
        return true;
    case OP_CONJ:
        out[1] = -a[1];
        /* fall through */
    case OP_REAL:
    case OP_IMAG:
        out[0] = a[op == OP_IMAG];
        return true;
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_NEGATIVE:
    case OP_ROUND:
        return of_reals(op, f, a[0], b[0], &out[0]) && of_reals(op, f, a[1], b[1], &out[1]);
    default:
        if (clt__operations[op].rule != RULE_BOOL || !of_reals(op, f, a[0], b[0], &real) ||
            !of_reals(op, f, a[1], b[1], &imaginary))
            return false;
        out[0] = op == OP_EQUAL || op == OP_ISFINITE ? fmin(real, imaginary) : fmax(real, imaginary);
        return true;
    }
}

static struct floats floats_of(const struct properties *device, clt_dtype dtype)
{
    bool single = has_kind(dtype, KIND_INEXACT) && !needs_fp64(dtype);
    return (struct floats){.single = single,
                           .flushes = single && !device->subnormals,
                           .exact_division = !single || device->exact_division,
                           .orders_zeros = single && has_ampere_instructions(device),
                           .exact = true};
}

bool clt__rounds_as_device(const struct properties *device, clt_dtype dtype)
{
    struct floats f = floats_of(device, dtype);
    return !has_kind(dtype, KIND_INEXACT) || (!f.flushes && f.exact_division && has_default_arithmetic());
}

/* The parts of an element. It counts as rounded, since the device may flush an operand too. */
static struct scalar widened(struct floats *f, struct scalar x)
{
    if (x.dtype == CLT_F32 || x.dtype == CLT_F64)
        x = (struct scalar){.dtype = CLT_C128, .c128 = {x.dtype == CLT_F32 ? x.f32 : x.f64, 0}};
    else
        x = clt__scalar_convert(x, CLT_C128);
    rounded(f, x.c128[0]);
    rounded(f, x.c128[1]);
    return x;
}

/* Devices differ in the sign and the payload of a NaN that they make or pass on. */
static bool has_nan(struct scalar parts)
{
    return isnan(parts.c128[0]) || isnan(parts.c128[1]);
}

static bool compute_floats(const struct properties *device, enum operation op, const struct scalar *inputs,
                           struct scalar *result)
{
    struct floats f = floats_of(device, inputs[0].dtype);
    struct scalar a = widened(&f, inputs[0]), b = clt__operations[op].arity > 1 ? widened(&f, inputs[1]) : a;
    struct scalar out = {.dtype = CLT_C128, .c128 = {0, 0}};
    if (!(has_kind(inputs[0].dtype, KIND_COMPLEX) ? of_complex(op, &f, a.c128, b.c128, out.c128)
                                                  : of_reals(op, &f, a.c128[0], b.c128[0], out.c128)))
        return false;
    for (int part = 0; part < 2; part++)
        out.c128[part] = rounded(&f, out.c128[part]);
    if (result->dtype == CLT_BOOL)
        result->u64 = out.c128[0] != 0;
    else if (result->dtype == CLT_F32)
        result->f32 = (float)out.c128[0];
    else if (result->dtype == CLT_F64)
        result->f64 = out.c128[0];
    else
        *result = clt__scalar_convert(out, result->dtype);
    return f.exact && !has_nan(out);
}

static bool cast(const struct properties *device, struct scalar x, struct scalar *result)
{
    struct floats from = floats_of(device, x.dtype), to = floats_of(device, result->dtype);
    *result = clt__scalar_convert(x, result->dtype);
    if (!has_kind(x.dtype, KIND_INEXACT))
        return true;
    struct scalar parts = widened(&to, widened(&from, x));
    return from.exact && to.exact && !(has_kind(result->dtype, KIND_INEXACT) && has_nan(parts));
}

/* Moving an element keeps its bits, except that a half type passes through f32. */
static bool copy(const struct properties *device, struct scalar x, struct scalar *result)
{
    *result = x;
    return !is_half(x.dtype) || (has_default_arithmetic() && cast(device, x, result));
}

bool clt__compute_exactly(const struct properties *device, enum operation op, const struct scalar *inputs,
                          struct scalar *result)
{
    memset(result->bytes, 0, sizeof result->bytes);
    clt_dtype dtype = inputs[0].dtype;
    if (op == OP_WHERE)
        return copy(device, inputs[inputs[0].u64 ? 1 : 2], result);
    if (op == OP_POSITIVE || (op == OP_CAST && dtype == result->dtype))
        return copy(device, inputs[0], result);
    if (op == OP_INDEX_OFFSET)
        return index_offset(inputs, result);
    if (op != OP_CAST && has_kind(dtype, KIND_BITS))
        return compute_integers(op, inputs, result);
    return has_default_arithmetic() &&
           (op == OP_CAST ? cast(device, inputs[0], result) : compute_floats(device, op, inputs, result));
}
