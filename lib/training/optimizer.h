/* What an optimizer holds. */
#ifndef CLT_TRAINING_OPTIMIZER_H
#define CLT_TRAINING_OPTIMIZER_H

#include "routines/optimizers.h"
#include "scope/call.h"

struct optimized {
    clt_tensor
        *tensors[ROLES]; /* with references. NULL for the gradient, and for state that it does not have */
    double weight_decay;
};

struct state_entry {
    clt_tensor *tensor;
    char name[32];
};

struct clt_optimizer {
    struct method method;
    clt_tensor *steps; /* with a reference */
    int count, state_count;
    struct optimized *parameters;
    struct state_entry *state;
};

/* Fails unless the optimizer is one of the scope's context. */
bool clt__check_optimizer(clt_scope *s, const clt_optimizer *optimizer);

#endif
