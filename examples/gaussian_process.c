/* Fits a Gaussian process to noisy samples of a curve. The length scales that it tries are one stack of
 * matrices, and the one under which the samples are likeliest predicts the curve between them.
 *
 *     cc gaussian_process.c -o gaussian_process $(pkg-config --cflags --libs cltensor) */
#include <cltensor.h>
#include <stdio.h>

enum {
    SAMPLES = 400,
    SCALES = 16,
    QUERIES = 1000
};

#define NOISE 0.1

static clt_tensor *curve(clt_scope *s, clt_tensor *x)
{
    return clt_sin(s, clt_multiply(s, x, clt_int(s, 3)));
}

/* exp(-((a - b) / scale)^2 / 2), for a column `a` and a row `b`. */
static clt_tensor *covariance(clt_scope *s, clt_tensor *a, clt_tensor *b, clt_tensor *scale)
{
    clt_tensor *distances = clt_divide(s, clt_subtract(s, a, b), scale);
    return clt_exp(s, clt_multiply(s, clt_square(s, distances), clt_float(s, -0.5)));
}

int main(void)
{
    clt_scope *s = clt_open(NULL);
    clt_tensor *x = clt_random_uniform(s, 1, 0, CLT_F32, CLT_DIMS(SAMPLES), 0, 5);
    clt_tensor *y = clt_add(s, curve(s, x), clt_random_normal(s, 2, 0, CLT_F32, CLT_DIMS(SAMPLES), 0, NOISE));
    clt_tensor *scales = clt_exp(s, clt_linspace(s, CLT_F32, -3, 1, SCALES, true));

    clt_tensor *noise =
        clt_multiply(s, clt_eye(s, CLT_F32, SAMPLES, SAMPLES, 0), clt_float(s, NOISE * NOISE));
    clt_tensor *priors =
        covariance(s, clt_expand_dims(s, x, CLT_DIMS(1)), x, clt_expand_dims(s, scales, CLT_DIMS(1, 2)));
    clt_tensor *factors = clt_cholesky(s, clt_add(s, priors, noise), false);
    clt_tensor *weights = clt_cholesky_solve(s, y, factors, false);

    /* Twice the negative log-likelihood, but for a constant: the misfit plus the log-determinant. */
    clt_tensor *volumes = clt_log(s, clt_square(s, clt_diagonal(s, factors, 0, 1, 2)));
    clt_tensor *costs = clt_sum(s, clt_add(s, clt_multiply(s, weights, y), volumes), CLT_DIMS(1), false);
    int64_t best = (int64_t)clt_item(s, clt_argmin(s, costs, CLT_ALL_AXES, false));

    clt_tensor *scale = clt_select(s, scales, 0, best),
               *queries = clt_linspace(s, CLT_F32, 0, 5, QUERIES, true);
    clt_tensor *between = covariance(s, clt_expand_dims(s, queries, CLT_DIMS(1)), x, scale);
    clt_tensor *misses =
        clt_subtract(s, clt_matmul(s, between, clt_select(s, weights, 0, best)), curve(s, queries));
    printf("length scale %.2f, mean error %.3f\n", clt_item(s, scale),
           clt_item(s, clt_mean(s, clt_abs(s, misses), CLT_ALL_AXES, false)));

    clt_status status = clt_error(s);
    if (status != CLT_OK)
        fprintf(stderr, "%s\n", clt_error_message(s));
    clt_close(s);
    return status != CLT_OK;
}
