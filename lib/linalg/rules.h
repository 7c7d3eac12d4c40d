/* The gradients of linear algebra. Each rule is around the choice among a small routine, a blocked one and
 * LAPACK, so it serves all three. Its tensors are stacks: (count, ...). */
#ifndef CLT_LINALG_RULES_H
#define CLT_LINALG_RULES_H

#include "linalg/factors.h"
#include "scope/rule.h"

/* ---- factor_rules.c */

/* Each of these has A as its input. The first three save their outputs. */
extern const struct rule clt__inverse_rule, clt__cholesky_rule, clt__qr_rule;

/* Saves A and its output. */
extern const struct rule clt__pseudo_inverse_rule;

/* ---- lu_rules.c */

/* Both have A as their input, and save what clt__lu gives. That is also the first one's outputs. */
extern const struct rule clt__lu_rule, clt__determinant_rule;

/* ---- spectra_rules.c */

/* Each has A as its input, and saves its outputs: the values and the vectors; U, the values and V*. */
extern const struct rule clt__eigh_rule, clt__eig_rule, clt__svd_rule;

/* ---- What they share */

/* Ends a rule whose input is the stack, and which saves its `count` outputs. */
static inline void end_factoring(clt_scope *s, const struct rule *rule, const struct stack *stack, int count,
                                 clt_tensor **outputs)
{
    clt__end_rule(s, &(struct rule_use){.rule = rule,
                                        .inputs = tensors_of(1, &stack->matrices),
                                        .outputs = {count, outputs},
                                        .saved = {count, outputs}});
}

/* The seed of a saved output, or zeros. */
static inline clt_tensor *seed_or_zeros(clt_scope *s, const struct pullback *p, int output)
{
    return p->seeds[output] ? p->seeds[output] : clt_zeros_like(s, p->saved[output]);
}

static inline clt_tensor *after_first(clt_scope *s, clt_tensor *x, int axis, int64_t length)
{
    return clt_slice(s, x, axis, length, CLT_NONE, 1);
}

static inline clt_tensor *joined(clt_scope *s, clt_tensor *a, clt_tensor *b, int axis)
{
    return clt_concat(s, 2, (clt_tensor *[]){a, b}, axis);
}

/* x times the inverse of the adjoint of the upper triangle of `u`. */
static inline clt_tensor *over_adjoint(clt_scope *s, clt_tensor *x, clt_tensor *u)
{
    return adjoint_of(s, clt_solve_triangular(s, u, adjoint_of(s, x), true, false));
}

/* a b c, in the order that takes less work. */
clt_tensor *clt__product_of_three(clt_scope *s, clt_tensor *a, clt_tensor *b, clt_tensor *c);

/* The seed of the first `k` of some orthonormal columns, from that of all. The others only complete a basis,
 * so they turn just as far as they must to stay orthogonal to those. */
clt_tensor *clt__seed_of_leading(clt_scope *s, clt_tensor *columns, clt_tensor *seed, int64_t k);

#endif
