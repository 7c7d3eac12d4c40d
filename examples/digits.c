/* A convolutional network learns to read handwritten digits of 8 by 8 pixels, which scikit-learn has:
 *
 *     python -c 'import numpy, sklearn.datasets as d; numpy.savez("digits", **d.load_digits())'
 *     cc digits.c -o digits $(pkg-config --cflags --libs cltensor) -lm
 *     ./digits digits.npz */
#include <cltensor.h>
#include <math.h>

#define EPOCHS 10
#define BATCH 50
#define LEARNED 1500 /* so many digits, and the others test the result */

/* Each layer has weights, and a bias after those. */
enum {
    FIRST = 0,
    SECOND = 2,
    LAST = 4,
    PARAMETERS = 6
};

static void draw_layer(clt_scope *s, clt_tensor **p, int layer, clt_dims shape, double inputs)
{
    p[layer] = clt_random_normal(s, 1, (uint64_t)layer, CLT_F32, shape, 0, sqrt(2 / inputs));
    p[layer + 1] = clt_zeros(s, CLT_F32, CLT_DIMS(shape.at[0]));
}

/* From pictures of the shape (n, 8, 8, 1) to a score for each digit. */
static clt_tensor *forward(clt_scope *s, clt_tensor **p, clt_tensor *x)
{
    const clt_conv_options padded = {.padding = CLT_DIMS(1), .channels_last = true};
    x = clt_relu(s, clt_conv(s, x, p[FIRST], p[FIRST + 1], &padded));
    x = clt_relu(s, clt_conv(s, x, p[SECOND], p[SECOND + 1], &padded));
    x = clt_max_pool(s, x, CLT_DIMS(2), &(clt_pool_options){.channels_last = true});
    return clt_linear(s, clt_reshape(s, x, CLT_DIMS(-1, 512)), p[LAST], p[LAST + 1]);
}

/* Returns the loss before the step. */
static clt_tensor *learn(clt_scope *s, clt_tensor **p, clt_optimizer *sgd, clt_tensor *x, clt_tensor *labels)
{
    clt_tape *tape = clt_begin_tape(s, PARAMETERS, p);
    clt_tensor *loss = clt_cross_entropy(s, forward(s, p, x), labels, NULL), *gradients[PARAMETERS] = {0};
    clt_gradients(s, tape, loss, NULL, gradients);
    clt_optimizer_step(s, sgd, PARAMETERS, gradients, clt_float(s, 0.03));
    return loss;
}

static double accuracy(clt_scope *s, clt_tensor **p, clt_tensor *x, clt_tensor *labels)
{
    clt_tensor *guesses = clt_argmax(s, forward(s, p, x), CLT_DIMS(1), false);
    return clt_item(s, clt_mean(s, clt_equal(s, guesses, labels), CLT_ALL_AXES, false));
}

int main(int argc, char **argv)
{
    clt_scope *s = clt_open(NULL);
    clt_file *file = clt_file_open(s, argc > 1 ? argv[1] : "digits.npz");
    clt_tensor *pixels = clt_astype(s, clt_file_load(s, file, "images"), CLT_F32);
    clt_tensor *x = clt_reshape(s, clt_divide(s, pixels, clt_int(s, 16)), CLT_DIMS(-1, 8, 8, 1));
    clt_tensor *labels = clt_file_load(s, file, "target"), *p[PARAMETERS];
    clt_file_close(file);

    draw_layer(s, p, FIRST, CLT_DIMS(16, 1, 3, 3), 9);
    draw_layer(s, p, SECOND, CLT_DIMS(32, 16, 3, 3), 144);
    draw_layer(s, p, LAST, CLT_DIMS(10, 512), 512);
    clt_optimizer *sgd = clt_sgd(s, PARAMETERS, p, &(clt_sgd_options){.momentum = 0.9});

    clt_scope *step = clt_nest(s);
    for (int epoch = 1; epoch <= EPOCHS && clt_error(s) == CLT_OK; epoch++) {
        clt_tensor *order = clt_random_permutation(s, 2, (uint64_t)epoch, LEARNED), *loss = NULL;
        for (int first = 0; first < LEARNED; first += BATCH) {
            clt_clear(step);
            clt_tensor *batch = clt_slice(step, order, 0, first, first + BATCH, 1);
            loss = learn(step, p, sgd, clt_take(step, x, batch, 0), clt_take(step, labels, batch, 0));
        }
        double right = accuracy(step, p, clt_slice(step, x, 0, LEARNED, INT64_MAX, 1),
                                clt_slice(step, labels, 0, LEARNED, INT64_MAX, 1));
        double last = clt_item(step, loss);
        if (clt_error(s) == CLT_OK)
            printf("epoch %2d: loss %.4f, %.1f%% of unseen digits right\n", epoch, last, 100 * right);
    }

    clt_status status = clt_error(s);
    if (status != CLT_OK)
        fprintf(stderr, "%s\n", clt_error_message(s));
    clt_optimizer_release(sgd);
    clt_close(step);
    clt_close(s);
    return status != CLT_OK;
}
