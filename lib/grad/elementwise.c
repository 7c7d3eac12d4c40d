/* The rule of the elementwise operations, and the words in which graph/elementwise.def spells their slopes.
 */
#include "grad/backward.h"
#include "ops/compose.h"
#include "ops/promote.h"
#include "ops/reductions/reductions.h"

#define LOG2_E 1.4426950408889634
#define LOG10_E 0.43429448190325182
#define TWO_OVER_ROOT_PI 1.1283791670955126
#define OVER_ROOT_TWO 0.70710678118654752
#define OVER_ROOT_TWO_PI 0.39894228040143268
#define GELU_SCALE 1.5957691216057307
#define GELU_CUBIC 0.044715

static clt_tensor *itself(clt_scope *s, clt_tensor *x)
{
    (void)s;
    return x;
}

/* An operand of a word is a tensor or a number. */
#define TERM(x) _Generic((x), clt_tensor * : itself, default : clt_float)(s, x)
#define UNARY(function, p) function(s, TERM(p))
#define BINARY(function, p, q) function(s, TERM(p), TERM(q))

#define add(p, q) BINARY(clt_add, p, q)
#define minus(p, q) BINARY(clt_subtract, p, q)
#define times(p, q) BINARY(clt_multiply, p, q)
#define over(p, q) BINARY(clt_divide, p, q)
#define chain(p, q) BINARY(clt__chain, p, q)
#define power(p, q) BINARY(clt_pow, p, q)
#define above(p, q) BINARY(clt_greater, p, q)
#define negate(p) UNARY(clt_negative, p)
#define invert(p) UNARY(clt_logical_not, p)
#define squared(p) UNARY(clt_square, p)
#define over_root(p) UNARY(clt_rsqrt, p)
#define nearest(p) UNARY(clt_round, p)
#define signum(p) UNARY(clt_sign, p)
#define modulus(p) UNARY(clt_abs, p)
#define conjugate(p) UNARY(clt__conjugate, p)
#define exponential(p) UNARY(clt_exp, p)
#define ln(p) UNARY(clt_log, p)
#define sine(p) UNARY(clt_sin, p)
#define cosine(p) UNARY(clt_cos, p)
#define sine_h(p) UNARY(clt_sinh, p)
#define cosine_h(p) UNARY(clt_cosh, p)
#define logistic(p) UNARY(clt_sigmoid, p)

/* As a product, which does not cancel near 1. */
#define one_less_square(p) times(minus(1, p), add(1, p))

/* 1 if p is the greater or NaN, a half in a tie, and else 0. */
#define lead(p, q) \
    clt_where(s, clt_equal(s, p, q), TERM(0.5), clt__convert(s, invert(above(q, p)), clt_dtype_of(p)))

/* p / (p^2 + q^2), without overflow. */
static clt_tensor *turn_of(clt_scope *s, clt_tensor *p, clt_tensor *q)
{
    clt_tensor *inverse = over(1, clt_hypot(s, p, q));
    return chain(chain(p, inverse), inverse);
}
#define turn(p, q) turn_of(s, p, q)

/* The slope of x * logistic(scale * (x + cubic * x^3)). */
static clt_tensor *gated_slope(clt_scope *s, clt_tensor *x, double scale, double cubic)
{
    clt_tensor *linear = scale == 1 ? x : times(x, scale), *argument = linear, *growth = linear;
    if (cubic != 0) {
        clt_tensor *cube = times(times(squared(x), cubic), linear);
        argument = add(linear, cube);
        growth = add(linear, times(cube, 3));
    }
    clt_tensor *gate = logistic(argument);
    return add(gate, chain(times(gate, minus(1, gate)), growth));
}
#define gated(x, scale, cubic) gated_slope(s, x, scale, cubic)

/* The slope of x times the normal distribution function. */
static clt_tensor *gaussian_gated_slope(clt_scope *s, clt_tensor *x)
{
    clt_tensor *below = add(times(clt_erf(s, times(x, OVER_ROOT_TWO)), 0.5), 0.5);
    clt_tensor *density = times(exponential(times(squared(x), -0.5)), OVER_ROOT_TWO_PI);
    return add(below, chain(x, density));
}
#define gaussian_gated(x) gaussian_gated_slope(s, x)

static clt_tensor *slope_of(clt_scope *s, enum operation op, int operand, clt_tensor *const *saved)
{
    clt_tensor *a = saved[0], *b = saved[1], *y = saved[2];
    switch (op) {
#define CHOOSE(first, second, third, ...) \
    (operand == 0 ? TERM(first) : operand == 1 ? TERM(second) : TERM(third))
#define INTERNAL(NAME, name, arity, kinds, rule, cost, ...) \
    case OP_##NAME:                                         \
        return CHOOSE(__VA_ARGS__, 0, 0, 0);
#define ELEMENTWISE INTERNAL
#include "graph/elementwise.def"
    default:
        return TERM(1);
    }
}

/* These three have no complex derivative. Their slope applies to what this makes of the seed. */
static clt_tensor *turned_seed(clt_scope *s, enum operation op, clt_tensor *seed, clt_tensor *a,
                               bool is_complex)
{
    if (op == OP_CONJ)
        return conjugate(seed);
    if (op == OP_IMAG)
        return is_complex ? times(seed, clt_complex(s, 0, 1)) : NULL;
    if (op != OP_SIGN)
        return seed;
    /* Only the part of the seed that is across the direction of `a` counts. */
    clt_tensor *direction = signum(a);
    return times(times(clt_imag(s, times(seed, conjugate(direction))), direction), clt_complex(s, 0, 1));
}

static clt_tensor *times_slope(clt_scope *s, clt_tensor *seed, clt_tensor *slope)
{
    if (!seed || !slope)
        return NULL;
    if (slope->weak)
        return slope->exact.f64 < 0 ? negate(seed) : seed;
    if (slope->dtype == CLT_BOOL)
        return clt_where(s, slope, seed, TERM(0));
    return chain(seed, conjugate(slope));
}

void clt__pull_back_elementwise(struct pass *pass, clt_tensor *seed)
{
    clt_scope *s = pass->s;
    const struct tape_entry *entry = pass->entry;
    clt_tensor *saved[3];
    for (int i = 0; i < COUNT_OF(saved); i++) {
        saved[i] = entry->saved[i];
        if (saved[i] && is_half(saved[i]->dtype))
            saved[i] = clt__widen(s, saved[i]);
    }
    seed = turned_seed(s, entry->op, seed, saved[0], has_kind(entry->inputs[0].dtype, KIND_COMPLEX));
    for (int i = 0; i < entry->input_count; i++)
        if (entry->inputs[i].version)
            clt__add_gradient(pass, &entry->inputs[i],
                              times_slope(s, seed, slope_of(s, entry->op, i, saved)));
}
