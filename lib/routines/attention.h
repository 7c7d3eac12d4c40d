/* Attention with an online softmax, and its gradient, as routines. */
#ifndef CLT_ROUTINES_ATTENTION_H
#define CLT_ROUTINES_ATTENTION_H

#include "base/settings.h"
#include "graph/routine.h"

/* The first three inputs are q (batch, heads, queries, size), k (batch, key heads, keys, size) and v (batch,
 * key heads, keys, value size), of one real float type. A mask may follow, as (batch, heads, queries, keys)
 * of bools, of that type or of the one that it computes in; and then i64 lengths, as (batch).
 *
 * The first output is (batch, heads, queries, value size). A second may have each query's log-sum-exp, in the
 * type that the first computes in. */
extern const struct routine clt__attention_routine;

struct attention_parameters {
    double scale;
    int64_t window; /* 0 for none; else at most the keys, and with `causal` */
    bool causal, has_mask, has_lengths, gives_logsumexp;
};

/* Takes the same inputs, and three more: the result; its seed; and the log-sum-exp, with a last axis on which
 * its own seed may follow it. The outputs are flat: the gradient of q, and perhaps those of k and v. */
extern const struct routine clt__attention_gradient_routine;

/* In elements. kernels/attention/operands.cl mirrors it. */
struct head_layout {
    int64_t offset, batch, head, line;
};

struct attention_gradient_parameters {
    struct attention_parameters forward;
    bool gives_all;
    bool is_packed; /* all three gradients share the first output */
    struct head_layout
        layouts[3]; /* of the gradients, which leave no gaps, and whose features are adjacent */
};

struct attention_sizes {
    int64_t batch, heads, queries, keys, size, value_size;
};

/* Whether the routines take these sizes, and are not turned off. */
bool clt__attention_suits(const struct settings *settings, const struct attention_sizes *sizes);

#endif
