/* Random loops of `n` steps, as scripts. */
#ifndef CLT_TESTS_SCRIPTS_GENERATOR_H
#define CLT_TESTS_SCRIPTS_GENERATOR_H

#include "script.h"

/* What a loop may do, besides integer arithmetic, views, joins, reductions, products and writes. */
enum loop_feature {
    FLOATS = 1,       /* f32 and its functions, in place of i64 */
    NEW_TENSORS = 2,  /* results that are not written in place, reads, and a fresh input in each step */
    HOST_SQUARES = 4, /* those inputs may be whole matrices */
    BAD_INDICES = 8,  /* values that must fail, beside those that must not */
    CAPTURED = 16     /* the step is a graph, and copies of its inputs are pending when it starts */
};

/* A loop over matrices of `side` by `side`, vectors and scalars, which ends by reading all that it has made.
 * The caller frees it. */
char *random_loop(uint64_t seed, int side, unsigned features);

/* Deletes statements and simplifies operands for as long as the script `fails`. Frees `text`, and returns
 * what is left of it. */
char *shrink_loop(char *text, bool (*fails)(const char *text, void *user), void *user);

#endif
