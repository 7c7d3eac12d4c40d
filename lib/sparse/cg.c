/* Preconditioned conjugate gradients.
 *
 * Every scalar of the iteration stays on the device, and so does the decision to stop: once `going` is false,
 * further iterations change nothing. The host only looks now and then, to learn when to stop recording them.
 */
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "base/numbers.h"
#include "ops/axes.h"
#include "ops/compose.h"
#include "ops/promote.h"
#include "ops/reductions/reductions.h"
#include "sparse/checks.h"
#include "sparse/rules.h"

#define DEFAULT_RTOL 1e-5
#define ITERATIONS_PER_UNKNOWN 10

/* By default the host looks after this many iterations, or after this share of those so far if that is more.
 * So it waits rarely, and few iterations are made in vain. */
#define SHORTEST_STRETCH 8
#define STRETCH_SHARE 8

struct solver {
    clt_operator_callback *apply;
    void *user;
    clt_cg_options options;
    clt_dtype dtype;
    clt_tensor *scale; /* the system is divided by this, so that no sum of squares leaves its type's range */
    clt_tensor *goal;  /* for the square of the scaled residual's norm */
    clt_tensor *weights; /* Jacobi's, or NULL */
};

enum variable {
    SOLUTION,
    RESIDUAL,
    DIRECTION,
    WEIGHTED_SQUARE, /* the residual times the preconditioned residual */
    SQUARE,          /* of the residual's norm */
    GOING,
    ITERATIONS,
    VARIABLE_COUNT
};

/* ---- An iteration */

/* The real part of the inner product, which for a Hermitian operator is all of it. */
static clt_tensor *inner(clt_scope *s, clt_tensor *a, clt_tensor *b)
{
    bool is_complex = a && has_kind(a->dtype, KIND_COMPLEX);
    clt_tensor *terms = is_complex ? clt_real(s, clt_multiply(s, clt_conj(s, a), b)) : clt_multiply(s, a, b);
    return clt_sum(s, terms, CLT_ALL_AXES, false);
}

/* A callback gets a scope of its own, which it may clear. */
static clt_tensor *call(clt_scope *s, clt_operator_callback *callback, void *user, clt_tensor *x,
                        const char *name)
{
    clt_scope *nested = clt_nest(s);
    clt_tensor *y = clt_error(s) == CLT_OK ? callback(nested, x, user) : NULL;
    if (!y)
        clt__fail(s, CLT_VALUE_ERROR, "the %s returned NULL", name);
    y = clt__check_operands(s, 1, &y) ? clt_keep(s, y) : NULL;
    clt_close(nested);
    if (!y)
        return NULL;
    if (!clt__sizes_agree(x, y, -1))
        return clt__fail(s, CLT_SHAPE_ERROR, "the %s returned shape %s for shape %s", name, SHAPE_TEXT(y),
                         SHAPE_TEXT(x));
    return clt__assignable(s, y, x->dtype);
}

/* The backward pass would have to apply the operator again, when the caller's may be gone. And the
 * iteration's own derivative need not have converged when the iteration has. */
static clt_tensor *unwatched(clt_scope *s, clt_tensor *x)
{
    if (!clt__is_taped(s, 1, &x))
        return x;
    return clt__fail(s, CLT_UNSUPPORTED_ERROR,
                     "this has no gradient, since an operator cannot be kept for the backward pass; use a "
                     "sparse matrix, or custom_vjp");
}

static clt_tensor *apply(clt_scope *s, const struct solver *solver, clt_tensor *x)
{
    return unwatched(s, call(s, solver->apply, solver->user, x, "operator"));
}

static clt_tensor *precondition(clt_scope *s, const struct solver *solver, clt_tensor *r)
{
    if (solver->options.precondition)
        return clt__untaped(
            s, call(s, solver->options.precondition, solver->options.precondition_user, r, "preconditioner"));
    return solver->weights ? clt_multiply(s, solver->weights, r) : r;
}

/* Sets all that follows from a new residual, and returns the preconditioned one. */
static clt_tensor *take_residual(clt_scope *s, const struct solver *solver, clt_tensor **state, clt_tensor *r)
{
    clt_tensor *z = precondition(s, solver, r);
    state[RESIDUAL] = r;
    state[WEIGHTED_SQUARE] = inner(s, r, z);
    state[SQUARE] = inner(s, r, r);
    state[GOING] = clt_logical_and(s, state[GOING], clt_greater(s, state[SQUARE], solver->goal));
    return z;
}

static clt_tensor *step_along(clt_scope *s, clt_tensor *going, clt_tensor *from, clt_tensor *length,
                              clt_tensor *direction)
{
    return clt_where(s, going, clt_add(s, from, clt_multiply(s, length, direction)), from);
}

static void iterate(clt_scope *s, const struct solver *solver, clt_tensor **state)
{
    clt_tensor *p = state[DIRECTION], *before = state[WEIGHTED_SQUARE];
    clt_tensor *q = apply(s, solver, p);
    clt_tensor *alpha = clt_divide(s, before, inner(s, p, q));
    clt_tensor *going = state[GOING] = clt_logical_and(s, state[GOING], clt_isfinite(s, alpha));
    state[ITERATIONS] = clt_add(s, state[ITERATIONS], going);
    state[SOLUTION] = step_along(s, going, state[SOLUTION], alpha, p);
    clt_tensor *r = step_along(s, going, state[RESIDUAL], clt_negative(s, alpha), q);
    clt_tensor *z = take_residual(s, solver, state, r);
    state[DIRECTION] = step_along(s, state[GOING], z, clt_divide(s, state[WEIGHTED_SQUARE], before), p);
}

/* ---- The loop */

static clt_tensor *in_units(clt_scope *s, const struct solver *solver, clt_tensor *x)
{
    return clt_divide(s, clt__convert(s, x, solver->dtype), solver->scale);
}

static void set_goal(clt_scope *s, struct solver *solver, clt_tensor *b)
{
    clt_dtype real = clt__dtypes[solver->dtype].real;
    clt_tensor *one = clt__number(s, real, 1), *magnitudes = clt_abs(s, clt__convert(s, b, solver->dtype));
    clt_tensor *largest = b->size ? clt_max(s, magnitudes, CLT_ALL_AXES, false) : one;
    solver->scale = clt_where(s, clt_greater(s, largest, clt_int(s, 0)), largest, one);
    b = in_units(s, solver, b);
    clt_tensor *relative = clt_multiply(s, clt_sqrt(s, inner(s, b, b)), clt_float(s, solver->options.rtol));
    clt_tensor *absolute = clt_divide(s, clt_float(s, solver->options.atol), solver->scale);
    solver->goal = clt_square(s, clt_maximum(s, relative, absolute));
}

static void start(clt_scope *s, const struct solver *solver, clt_tensor **state, clt_tensor *b)
{
    clt_tensor *r = in_units(s, solver, b), *x = clt_zeros_like(s, r);
    if (solver->options.x0) {
        /* No iteration could reach a goal of 0, so for a `b` of zeros the guess is dropped. */
        clt_tensor *guess = clt_broadcast_to(s, solver->options.x0, clt_shape_of(b));
        x = clt_where(s, clt_any(s, b, CLT_ALL_AXES, false), in_units(s, solver, guess), x);
        r = clt_subtract(s, r, apply(s, solver, x));
    }
    state[SOLUTION] = x;
    state[GOING] = clt__number(s, CLT_BOOL, 1);
    state[ITERATIONS] = clt__number(s, CLT_I64, 0);
    /* A callback may return the same tensor each time, with other elements. */
    state[DIRECTION] = clt_copy(s, take_residual(s, solver, state, r));
}

/* Starts the work that leads to the state. With the temporaries gone, the planner stores nothing else. */
static void advance(clt_scope *loop, clt_tensor **state)
{
    if (clt_error(loop) != CLT_OK)
        return;
    clt_clear_except(loop, VARIABLE_COUNT, state);
    clt_eval_many(loop, VARIABLE_COUNT, state);
}

static void run(clt_scope *loop, const struct solver *solver, clt_tensor **state)
{
    const clt_cg_options *options = &solver->options;
    advance(loop, state);
    for (int64_t done = 0; done < options->max_iterations && clt_item(loop, state[GOING]) == 1;) {
        int64_t stretch =
            options->check_every ? options->check_every : larger(SHORTEST_STRETCH, done / STRETCH_SHARE);
        int64_t end = done + smaller(stretch, options->max_iterations - done);
        for (; done < end && clt_error(loop) == CLT_OK; done++) {
            iterate(loop, solver, state);
            advance(loop, state);
        }
    }
}

static clt_cg_report read_report(clt_scope *s, const struct solver *solver, clt_tensor **state)
{
    double square = clt_item(s, state[SQUARE]), goal = clt_item(s, solver->goal);
    double scale = clt_item(s, solver->scale), iterations = clt_item(s, state[ITERATIONS]);
    if (clt_error(s) != CLT_OK)
        return (clt_cg_report){0};
    clt_cg_report report = {
        .converged = square <= goal, .iterations = (int64_t)iterations, .residual = sqrt(square) * scale};
    report.broke_down = !report.converged && report.iterations < solver->options.max_iterations;
    return report;
}

/* ---- Setting up */

static bool take_options(clt_scope *s, struct solver *solver, const clt_cg_options *given,
                         const clt_tensor *b)
{
    clt_cg_options *options = &solver->options;
    *options = given ? *given : (clt_cg_options){0};
    if (!(options->rtol >= 0 && options->atol >= 0))
        return clt__fail(s, CLT_VALUE_ERROR, "rtol and atol must be at least 0, not %g and %g", options->rtol,
                         options->atol);
    if (options->max_iterations < 0 || options->check_every < 0)
        return clt__fail(s, CLT_VALUE_ERROR, "max_iterations and check_every must not be negative");
    if (!clt__check_reserved(s, options->reserved, COUNT_OF(options->reserved)))
        return false;
    if (options->rtol == 0 && options->atol == 0)
        options->rtol = DEFAULT_RTOL;
    if (options->max_iterations == 0)
        options->max_iterations =
            ITERATIONS_PER_UNKNOWN * smaller(b->size, INT64_MAX / ITERATIONS_PER_UNKNOWN);
    return clt__check_may_read(s) && clt__check_operands(s, options->x0 != NULL, &options->x0) &&
           clt__check_operands(s, options->diagonal != NULL, &options->diagonal);
}

/* A row of zeros, which a semidefinite matrix may have, gets the weight 1. */
static clt_tensor *jacobi_weights(clt_scope *s, const struct solver *solver, clt_tensor *diagonal,
                                  clt_dims shape)
{
    diagonal = clt__convert(s, diagonal, clt__dtypes[solver->dtype].real);
    diagonal = clt_where(s, clt_equal(s, diagonal, clt_int(s, 0)), clt_int(s, 1), diagonal);
    return clt_broadcast_to(s, clt_reciprocal(s, diagonal), shape);
}

static clt_tensor *solve(clt_scope *s, struct solver *solver, clt_tensor *b, clt_cg_report *report)
{
    /* The solution does not depend on the guess, nor on the preconditioner. */
    if (solver->options.x0)
        solver->options.x0 = clt__untaped(s, clt__assignable(s, solver->options.x0, solver->dtype));
    set_goal(s, solver, b);
    if (solver->options.diagonal)
        solver->weights =
            jacobi_weights(s, solver, clt__untaped(s, solver->options.diagonal), clt_shape_of(b));
    clt_eval_many(s, solver->weights ? 3 : 2, (clt_tensor *[]){solver->scale, solver->goal, solver->weights});

    clt_scope *loop = clt_nest(s);
    clt_tensor *state[VARIABLE_COUNT];
    start(loop, solver, state, b);
    run(loop, solver, state);
    clt_cg_report outcome = read_report(loop, solver, state);
    clt_tensor *x = clt_multiply(s, state[SOLUTION], solver->scale);
    clt_close(loop);
    if (report)
        *report = outcome;
    else if (x && !outcome.converged)
        clt__fail(s, CLT_VALUE_ERROR, "%s after %" PRId64 " iterations, with a residual of %g",
                  outcome.broke_down ? "broke down" : "has not converged", outcome.iterations,
                  outcome.residual);
    return x;
}

static clt_tensor *apply_matrix(clt_scope *s, clt_tensor *x, void *a)
{
    return clt_csr_matmul(s, a, x);
}

/* `atol` is in the units of `b`, which the seed does not share, so it becomes a relative one. Another right
 * side may need more iterations, and more so as the caller's preconditioner is not kept. */
static struct adjoint_solve plan_adjoint(clt_scope *s, const struct solver *solver, const clt_csr *a,
                                         clt_tensor *b, const clt_cg_report *report)
{
    const clt_cg_options *options = &solver->options;
    double rtol = fmax(options->rtol, DBL_MIN);
    if (options->atol > 0) {
        double size = clt_item(s, clt_vector_norm(s, b, CLT_ALL_AXES, 2, false));
        rtol = fmax(rtol, fmin(options->atol / size, DEFAULT_RTOL));
    }
    bool has_converged = !report || report->converged;
    int64_t most = options->max_iterations;
    return (struct adjoint_solve){a->pattern, rtol,
                                  has_converged ? larger(most, ITERATIONS_PER_UNKNOWN * b->size) : most,
                                  options->check_every, has_converged};
}

static clt_tensor *solve_matrix(clt_scope *s, const clt_csr *a, clt_tensor *b, const clt_cg_options *options,
                                clt_cg_report *report)
{
    if (a->pattern->rows != a->pattern->columns)
        return clt__fail(s, CLT_SHAPE_ERROR, "the matrix has shape %s, and is not square",
                         clt__shape_text(clt_csr_shape_of(a)).text);
    clt_csr converted = *a;
    struct solver solver = {.apply = apply_matrix, .user = &converted};
    if (!clt__check_vector(s, b, "b", a->pattern->rows, "row") || !take_options(s, &solver, options, b))
        return NULL;
    clt_dtype dtype = clt__common_type(s, 2, (clt_tensor *[]){a->data, b});
    if (dtype == CLT_AUTO)
        return NULL;
    solver.dtype = widened_type(s, dtype);
    /* Once, and not in each product. */
    converted.data = clt__convert(s, a->data, solver.dtype);
    clt_tensor *inputs[] = {converted.data, b}, *diagonal = solver.options.diagonal;
    bool taped = clt__begin_rule(s, 2, inputs);
    if (converted.data && !diagonal && !solver.options.precondition)
        solver.options.diagonal = clt_csr_diagonal(s, &converted, 0);
    clt_tensor *x = solve(s, &solver, b, report);
    if (taped) {
        struct adjoint_solve adjoint = plan_adjoint(s, &solver, a, b, report);
        clt_tensor *saved[] = {converted.data, x, diagonal};
        clt__end_rule(
            s, &(struct rule_use){&clt__cg_rule, {2, inputs}, {1, &x}, {3, saved}, &adjoint, sizeof adjoint});
    }
    return x;
}

clt_tensor *clt_cg(clt_scope *s, const clt_csr *a, clt_tensor *b, const clt_cg_options *options,
                   clt_cg_report *report)
{
    if (report)
        *report = (clt_cg_report){0};
    return ENTER_WITH_BOTH(s, a, b) ? clt__leave(s, solve_matrix(s, a, b, options, report)) : NULL;
}

static clt_tensor *solve_operator(clt_scope *s, struct solver *solver, clt_tensor *b,
                                  const clt_cg_options *options, clt_cg_report *report)
{
    if (!solver->apply)
        return clt__fail(s, CLT_VALUE_ERROR, "the operator is NULL");
    solver->dtype = widened_type(s, b->dtype);
    return unwatched(s, b) && take_options(s, solver, options, b) ? solve(s, solver, b, report) : NULL;
}

clt_tensor *clt_cg_operator(clt_scope *s, clt_operator_callback *apply, void *user, clt_tensor *b,
                            const clt_cg_options *options, clt_cg_report *report)
{
    if (report)
        *report = (clt_cg_report){0};
    struct solver solver = {.apply = apply, .user = user};
    return OPERATION(s, solve_operator(s, &solver, b, options, report), b);
}
