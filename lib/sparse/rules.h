/* The gradients of sparse products and of conjugate gradients. Both rules have a matrix's values and a dense
 * tensor as their inputs. Their parameters start with the pattern, which they keep alive. */
#ifndef CLT_SPARSE_RULES_H
#define CLT_SPARSE_RULES_H

#include "scope/rule.h"
#include "sparse/matrix.h"

/* Saves each input that the other's gradient needs. */
extern const struct rule clt__sparse_product_rule;

/* How the backward pass solves its own system. */
struct adjoint_solve {
    struct pattern *pattern;
    double rtol;
    int64_t max_iterations, check_every;
    bool must_converge;
};

/* Saves the values, the solution, and Jacobi's divisors or NULL. */
extern const struct rule clt__cg_rule;

#endif
