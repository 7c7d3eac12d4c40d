/* Softmax and the normalizations of neural networks.
 *
 * They take real types. Bools and integers give f32; half types compute in f32 and round once, at the end. */
#ifndef CLTENSOR_NORMALIZATION_H
#define CLTENSOR_NORMALIZATION_H

#include <cltensor/types.h>

/* log(sum(exp(x))), without overflow. No elements give -infinity. */
CLT_API clt_tensor *clt_logsumexp(clt_scope *s, clt_tensor *x, clt_dims axes, bool keepdims);

/* exp(x) / sum(exp(x)) along an axis, and its logarithm, without overflow. A row is all NaN if it holds NaN
 * or +infinity, or only -infinity. */
CLT_API clt_tensor *clt_softmax(clt_scope *s, clt_tensor *x, int axis);
CLT_API clt_tensor *clt_log_softmax(clt_scope *s, clt_tensor *x, int axis);

/* (x - mean(x)) / sqrt(var(x) + epsilon) * weight + bias, with the mean and the population variance taken
 * over `axes`. `weight` and `bias` are NULL, or broadcast to the shape of `x` and take part in promotion.
 * `epsilon` is 0 or more. */
CLT_API clt_tensor *clt_layer_norm(clt_scope *s, clt_tensor *x, clt_dims axes, clt_tensor *weight,
                                   clt_tensor *bias, double epsilon);

/* x / sqrt(mean(x * x) + epsilon) * weight, likewise. */
CLT_API clt_tensor *clt_rms_norm(clt_scope *s, clt_tensor *x, clt_dims axes, clt_tensor *weight,
                                 double epsilon);

#endif
