/* Gradients, losses and optimizers. */
#include "../expect.h"

static int releases;

static void count_release(void *user)
{
    ++*(int *)user;
}

/* As a rule, it multiplies a saved tensor and a gradient. */
static void product(clt_scope *scope, int input_count, clt_tensor *const *inputs, int output_count,
                    clt_tensor **outputs, void *user)
{
    HOLDS(input_count == 2 && output_count == 1 && user == &releases);
    outputs[0] = clt_multiply(scope, inputs[0], inputs[1]);
}

static void tapes(void)
{
    clt_tensor *x = FLOATS(2, 3), *y, *gradient;
    clt_tape *tape = clt_begin_tape(s, 1, &x);
    y = clt_multiply(s, x, clt_stop_gradient(s, x));
    HOLDS(clt_is_watched(y));
    clt_gradients(s, tape, y, FLOATS(1, 10), &gradient);
    IS(gradient, "float32 2", 2, 30);

    tape = clt_begin_tape(s, 1, &x);
    clt_checkpoint(s, TENSORS(x, x), 1, &y, product, count_release, &releases);
    clt_end_tape(s, tape, 1, &y);
    clt_pull_back(s, tape, TENSORS(FLOATS(1, 10)), true, &gradient);
    clt_tape_release(tape);
    IS(gradient, "float32 2", 4, 60);

    tape = clt_begin_tape(s, 1, &x);
    clt_custom_vjp(s, 1, &x, TENSORS(FLOATS(5, 7)), TENSORS(FLOATS(1, 1)), &y, product, count_release,
                   &releases);
    clt_gradients(s, tape, clt_sum(s, y, CLT_ALL_AXES, false), NULL, &gradient);
    IS(gradient, "float32 2", 5, 7);
    HOLDS(releases == 2);
}

static void losses(void)
{
    clt_cross_entropy_options options = {.weight = FLOATS(2, 1),
                                         .ignore_index = clt_int(s, 1),
                                         .reduction = CLT_REDUCTION_SUM,
                                         .channels_last = true};
    IS(clt_cross_entropy(s, MATRIX(2, 1, 1, 0, 9), INTS(0, 1), &options), "float32", 2 * log(2));
    clt_tensor *gradient = FLOATS(3, 4);
    IS(clt_total_norm(s, TENSORS(gradient, FLOATS(12)), 2), "float32", 13);
    IS(clt_clip_grad_norm(s, 1, &gradient, 1, 2), "float32", 5);
    IS(gradient, "float32 2", 0.6, 0.8);
}

/* The names of the state are stored in users' files. */
static void optimizers(void)
{
    clt_tensor *x = FLOATS(1), *half = clt_astype(s, x, CLT_BF16), *gradient = FLOATS(2);
    clt_optimizer *sgd = clt_sgd(
        s, 1, &x,
        &(clt_sgd_options){.momentum = 0.5, .weight_decay = 1, .max_grad_norm = 10, .nesterov = true});
    clt_optimizer_step(s, sgd, 1, &gradient, clt_float(s, 2));
    IS(x, "float32 1", -8);
    HOLDS(clt_optimizer_state_count(sgd) == 2);
    SAME(clt_optimizer_state_name(sgd, 0), "step");
    SAME(clt_optimizer_state_name(sgd, 1), "0.momentum_buffer");
    IS(clt_optimizer_state(s, sgd, 0), "int64", 1);
    clt_optimizer_release(sgd);

    clt_optimizer *adamw = clt_adamw(
        s, 1, &half, &(clt_adamw_options){.betas = {0.5, 0.75}, .eps = 2, .weight_decay = CLT_ZERO});
    clt_optimizer_step(s, adamw, 1, &gradient, clt_float(s, 0.5));
    const char *names[] = {"0.master", "0.exp_avg", "0.exp_avg_sq"};
    const double values[] = {0.75, 1, 1};
    for (int i = 0; i < 3; i++) {
        SAME(clt_optimizer_state_name(adamw, 1 + i), names[i]);
        IS(clt_optimizer_state(s, adamw, 1 + i), "float32 1", values[i]);
    }
    clt_optimizer_release(adamw);
}

int main(void)
{
    s = clt_open(NULL);
    tapes();
    losses();
    optimizers();
    return finish();
}
