/* Failures in turn, around tapes. A step is a whole gradient, since a failure ends its tape. */
#include "trial.h"

#define SETTINGS "cache_dir=", "compile=never"
#define TOTAL(x) clt_sum(s, x, CLT_ALL_AXES, false)

__attribute__((constructor)) static void take_a_sample(void)
{
    trial_stride = 7;
}

/* The sum of x[1:] * x[:-1] and x[0], by a write. */
static clt_tensor *gradient_of_neighbours(clt_scope *s, clt_tensor *x)
{
    clt_tape *tape = clt_begin_tape(s, 1, &x);
    clt_tensor *u = clt_copy(s, x), *tail = clt_slice(s, u, 0, 1, CLT_NONE, 1), *gradient = NULL;
    clt_assign(s, tail, clt_multiply(s, tail, clt_slice(s, u, 0, 0, -1, 1)));
    clt_gradients(s, tape, TOTAL(u), NULL, &gradient);
    return gradient;
}

WORKLOAD(a_gradient_through_a_write, SETTINGS)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(5)), *gradient;
    STEP(s, gradient = gradient_of_neighbours(s, x));
    EXPECT(s, gradient, (i ? ramp(i - 1) : 1) + (i < 4 ? ramp(i + 1) : 0));
}

static clt_tensor *second_gradient(clt_scope *s, clt_tensor *x)
{
    clt_tape *tape = clt_begin_tape(s, 1, &x);
    clt_tensor *gradient = NULL;
    clt_gradients(s, tape, TOTAL(gradient_of_neighbours(s, x)), NULL, &gradient);
    return gradient;
}

HOST_WORKLOAD(a_gradient_of_a_gradient, SETTINGS)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(5)), *gradient;
    STEP(s, gradient = second_gradient(s, x));
    EXPECT(s, gradient, 1 + (i > 0 && i < 4));
}

static int lent;

static void give_back(void *user UNUSED)
{
    lent--;
}

static void multiply_both(clt_scope *s, int input_count UNUSED, clt_tensor *const *inputs,
                          int output_count UNUSED, clt_tensor **outputs, void *user)
{
    outputs[0] = clt_multiply(s, inputs[0], user ? user : inputs[1]);
}

/* x * x under a checkpoint, and then a rule that multiplies the seed by x. */
static clt_tensor *gradient_by_callbacks(clt_scope *s, clt_tensor *x)
{
    clt_tape *tape = clt_begin_tape(s, 1, &x);
    clt_tensor *square, *y, *gradient = NULL;
    lent += 2;
    clt_checkpoint(s, 1, &x, 1, &square, multiply_both, give_back, x);
    clt_custom_vjp(s, 1, &square, 1, &x, 1, &square, &y, multiply_both, give_back, NULL);
    clt_gradients(s, tape, TOTAL(y), NULL, &gradient);
    return gradient;
}

HOST_WORKLOAD(a_checkpoint_and_a_callers_rule, SETTINGS)
{
    clt_tensor *x = RAMP(s, CLT_DIMS(3)), *gradient;
    STEP(s, gradient = gradient_by_callbacks(s, x));
    EXPECT(s, gradient, 2 * ramp(i) * ramp(i));
    REQUIRE(lent == 0);
}
