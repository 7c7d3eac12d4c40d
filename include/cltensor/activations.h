/* Activation functions of real floats. Bools and integers become f32, except in clt_relu.
 * None overflows on the way to its result, NaN propagates, and half types round once. */
#ifndef CLTENSOR_ACTIVATIONS_H
#define CLTENSOR_ACTIVATIONS_H

#include <cltensor/types.h>

/* The usual parameters. */
#define CLT_LEAKY_RELU_SLOPE 0.01
#define CLT_ELU_ALPHA 1.0
#define CLT_SELU_ALPHA 1.6732632423543772
#define CLT_SELU_SCALE 1.0507009873554805

/* max(x, 0) */
CLT_API clt_tensor *clt_relu(clt_scope *s, clt_tensor *x);

/* x where it is positive, else slope * x. In clt_prelu `slope` broadcasts and promotes with `x`. */
CLT_API clt_tensor *clt_leaky_relu(clt_scope *s, clt_tensor *x, double slope);
CLT_API clt_tensor *clt_prelu(clt_scope *s, clt_tensor *x, clt_tensor *slope);

/* x where it is positive, else alpha * (exp(x) - 1). */
CLT_API clt_tensor *clt_elu(clt_scope *s, clt_tensor *x, double alpha);

/* CLT_SELU_SCALE * elu(x, CLT_SELU_ALPHA) */
CLT_API clt_tensor *clt_selu(clt_scope *s, clt_tensor *x);

/* 1 / (1 + exp(-x)) */
CLT_API clt_tensor *clt_sigmoid(clt_scope *s, clt_tensor *x);

/* x * sigmoid(x) */
CLT_API clt_tensor *clt_silu(clt_scope *s, clt_tensor *x);

/* log(1 + exp(x)) */
CLT_API clt_tensor *clt_softplus(clt_scope *s, clt_tensor *x);

/* x * (1 + erf(x / sqrt(2))) / 2 */
CLT_API clt_tensor *clt_gelu(clt_scope *s, clt_tensor *x);

/* x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3))) / 2 */
CLT_API clt_tensor *clt_gelu_tanh(clt_scope *s, clt_tensor *x);

/* x * sigmoid(1.702 * x) */
CLT_API clt_tensor *clt_gelu_sigmoid(clt_scope *s, clt_tensor *x);

#endif
