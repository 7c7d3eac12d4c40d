/* Every failure in turn, while generic kernels run and while programs are built together or in the
 * background. */
#include "trial.h"

#include "scope/scope.h"

#define NO_CACHE "cache_dir="

/* The write takes launches of two programs, and must not happen by halves. */
WORKLOAD(generic_maps_reductions_and_writes, NO_CACHE, "compile=never")
{
    clt_tensor *x = RAMP(s, CLT_DIMS(2, 17)), *row;
    EXPECT(s, clt_subtract(s, x, clt_sum(s, clt_abs(s, x), CLT_DIMS(1), true)), ramp(i) - 136);
    STEP(s, row = clt_select(s, x, 0, 1));
    STEP(s, clt_assign(s, row, clt_abs(s, clt_add(s, row, clt_exp(s, clt_subtract(s, row, row))))));
    EXPECT(s, x, ramp(i) + (i >= 17));
}

WORKLOAD(a_generic_epilogue, NO_CACHE, "compile=never", "matmul=cpu")
{
    clt_tensor *a = RAMP(s, CLT_DIMS(17, 17)), *ones, *product;
    STEP(s, clt_eval(s, ones = clt_ones(s, CLT_F32, CLT_DIMS(17, 17))));
    STEP(s, product = clt_add(s, clt_matmul(s, a, ones), a));
    EXPECT(s, product, 136 + ramp(i));
}

WORKLOAD(a_bundle_of_programs, NO_CACHE, "compile=always")
{
    clt_tensor *x = RAMP(s, CLT_DIMS(2, 17)), *results[2];
    STEP(s, results[0] = clt_negative(s, x));
    STEP(s, results[1] = clt_sum(s, x, CLT_DIMS(1), false));
    STEP(s, clt_eval_many(s, 2, results));
    EXPECT(s, results[0], -ramp(i));
    EXPECT(s, results[1], 136);
}

/* Every account is on the verge of an order, so the first run makes one, and the close waits for it. */
WORKLOAD(a_build_in_the_background, NO_CACHE, "compile=auto")
{
    struct context *context = context_of(s);
    if (!context)
        return; /* the device was lost as it opened */
    context->needless_builds = 100;
    for (int i = 0; i < ACCOUNTS; i++)
        context->programs.accounts[i] = (float)clt__compile_time(&context->programs) / 2;
    clt_tensor *x = RAMP(s, CLT_DIMS(5));
    EXPECT(s, clt_negative(s, x), -ramp(i));
    lock_context(context);
    while (context->programs.is_working)
        pthread_cond_wait(&context->programs.built, &context->lock);
    unlock_context(context);
    EXPECT(s, clt_negative(s, x), -ramp(i));
}
