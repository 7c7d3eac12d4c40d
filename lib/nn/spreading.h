/* What the gradients of the pools are made of. */
#ifndef CLT_NN_SPREADING_H
#define CLT_NN_SPREADING_H

#include "nn/windows.h"

/* The narrowest type that has the row-major number of each of a window's taps, and one more. */
clt_dtype clt__tap_type(const struct convolution *geometry);

/* For each input of a pool, the sum of `y` over the windows that it lies in. If `chosen` is not NULL, it has
 * the number of one tap for each window, and only that one counts. */
clt_tensor *clt__spread_windows(clt_scope *s, clt_tensor *y, clt_tensor *chosen,
                                const struct convolution *geometry);

#endif
