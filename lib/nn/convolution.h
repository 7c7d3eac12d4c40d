/* Convolutions on checked operands, as nn/dense.h describes them. */
#ifndef CLT_NN_CONVOLUTION_H
#define CLT_NN_CONVOLUTION_H

#include "nn/windows.h"

/* Any convolution: depthwise or dense. And likewise its weights' gradient. */
clt_tensor *clt__convolve(clt_scope *s, clt_tensor *x, clt_tensor *w, const struct convolution *geometry);
clt_tensor *clt__correlate(clt_scope *s, clt_tensor *x, clt_tensor *y, const struct convolution *geometry);

/* Here `w` has the shape (C, O / groups, ...), and tap j of input i adds to the output
 * i * stride + j * dilation - before. */
clt_tensor *clt__convolve_transposed(clt_scope *s, clt_tensor *x, clt_tensor *w,
                                     const struct convolution *geometry);

/* A convolution or its transpose, with its rule for gradients. */
clt_tensor *clt__convolve_on_tape(clt_scope *s, clt_tensor *x, clt_tensor *w,
                                  const struct convolution *geometry, bool transposed);

#endif
