/* The gradients of sparse products and of conjugate gradients. */
#include "sparse/rules.h"

#include "ops/compose.h"
#include "ops/reductions/reductions.h"
#include "scope/irregular.h"

static struct pattern *pattern_in(const void *parameters)
{
    return *(struct pattern *const *)parameters;
}

static void retain_pattern(const void *parameters)
{
    pattern_in(parameters)->references++;
}

static void release_pattern(const void *parameters)
{
    clt__release_pattern(pattern_in(parameters));
}

/* The elements of `left` times the adjoint of `right` that lie at the pattern's entries. The gathers run in
 * the kernel of the sum, so only those elements take memory. */
static clt_tensor *sampled_product(clt_scope *s, const struct pattern *pattern, clt_tensor *left,
                                   clt_tensor *right)
{
    if (!clt__use_pattern(s, pattern))
        return NULL;
    left = clt__widen(s, clt_take(s, left, clt__rows_of_entries(s, pattern), 0));
    clt_tensor *terms = clt_multiply(s, left, clt__conjugate(s, clt_take(s, right, pattern->indices, 0)));
    return clt_rank_of(terms) == 2 ? clt_sum(s, terms, CLT_DIMS(1), false) : terms;
}

static void pull_back_product(clt_scope *s, const struct pullback *p)
{
    struct pattern *pattern = pattern_in(p->parameters);
    if (p->wanted[0])
        p->gradients[0] = sampled_product(s, pattern, p->seeds[0], p->saved[1]);
    struct pattern *transpose = p->wanted[1] ? clt__transposed_pattern(s, pattern) : NULL;
    if (transpose)
        p->gradients[1] = clt__sparse_product(
            s, transpose, clt__conjugate(s, clt__permute(s, p->saved[0], transpose->order)), p->seeds[0]);
}

/* The iteration is not followed. The gradient of b solves the same system for the seed, as the matrix is its
 * own adjoint. */
static void pull_back_cg(clt_scope *s, const struct pullback *p)
{
    const struct adjoint_solve *solve = p->parameters;
    clt_cg_options options = {.rtol = solve->rtol,
                              .max_iterations = solve->max_iterations,
                              .check_every = solve->check_every,
                              .diagonal = p->saved[2]};
    clt_cg_report report;
    p->gradients[1] = clt_cg(s, &(clt_csr){solve->pattern, p->saved[0]}, p->seeds[0], &options,
                             solve->must_converge ? NULL : &report);
    if (p->wanted[0])
        p->gradients[0] = clt_negative(s, sampled_product(s, solve->pattern, p->gradients[1], p->saved[1]));
}

const struct rule clt__sparse_product_rule = {pull_back_product, true, retain_pattern, release_pattern};
const struct rule clt__cg_rule = {pull_back_cg, true, retain_pattern, release_pattern};
