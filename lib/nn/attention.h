/* What attention, its composition and its gradient share. */
#ifndef CLT_NN_ATTENTION_H
#define CLT_NN_ATTENTION_H

#include "routines/attention.h"
#include "scope/record.h"

/* Operands in the shapes of routines/attention.h, but for the mask, which only broadcasts to its own. */
struct problem {
    clt_tensor *q, *k, *v, *mask, *lengths;
    struct attention_sizes sizes;
    struct attention_parameters parameters;
    int64_t key_heads;
    clt_dims batch; /* the caller's axes */
};

/* Lists the inputs that both routines start with, and returns the end of the list. */
clt_tensor **clt__attention_inputs(clt_scope *s, const struct problem *p, clt_tensor **inputs);

/* Ends the rule of the routine that has given these two: the result and the log-sum-exp. */
void clt__end_attention_rule(clt_scope *s, const struct problem *p, clt_tensor **results);

/* The definition, which stores the scores. Sets the same two. */
void clt__compose_attention(clt_scope *s, const struct problem *p, clt_tensor **results);

/* Sets the gradients of q, k, v and the scores likewise, from the seeds of those two. The second may be NULL.
 */
void clt__compose_attention_gradient(clt_scope *s, const struct problem *p, clt_tensor *const *seeds,
                                     clt_tensor **gradients);

#endif
