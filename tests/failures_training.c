/* Failures in turn, around the loss and an optimizer's step. */
#include <string.h>

#include "trial.h"

__attribute__((constructor)) static void take_a_sample(void)
{
    trial_stride = 5;
}

/* Only the label is left in each row, so its loss is 0. */
WORKLOAD(a_loss_after_dropout, "cache_dir=", "compile=never", "small_work=host")
{
    clt_tensor *logits = RAMP(s, CLT_DIMS(4, 1)), *labels;
    STEP(s, labels = clt_zeros(s, CLT_I32, CLT_DIMS(4)));
    EXPECT(s, clt_cross_entropy(s, clt_dropout(s, logits, 0.5, 1, 2), labels, NULL), 0);
}

/* These take two launches, and a failure between them cannot undo the first. */
#define PARAMETERS 9

WORKLOAD(a_step_is_taken_wholly_or_says_so, "cache_dir=", "compile=never", "small_work=host")
{
    shim_spare(true);
    clt_tensor *parameters[PARAMETERS], *gradients[PARAMETERS];
    for (int i = 0; i < PARAMETERS; i++) {
        parameters[i] = RAMP(s, CLT_DIMS(3));
        gradients[i] = RAMP(s, CLT_DIMS(3));
    }
    shim_spare(false);
    clt_optimizer *optimizer;
    STEP(s, optimizer = clt_sgd(s, PARAMETERS, parameters, &(clt_sgd_options){.max_grad_norm = 1000}));
    bool torn;
    STEP(s, {
        clt_optimizer_step(s, optimizer, PARAMETERS, gradients, clt_int(s, 3));
        torn = strstr(clt_error_message(s), "failed part of the way");
        if (torn)
            clt_clear_error(s);
    });
    clt_optimizer_release(optimizer);
    EXPECT(s, parameters[0], -2 * ramp(i));
    EXPECT(s, parameters[PARAMETERS - 1], (torn ? 1 : -2) * ramp(i));
}
