/* What the operations that are built on transforms share with them. */
#ifndef CLT_FFT_TRANSFORMS_H
#define CLT_FFT_TRANSFORMS_H

#include "scope/call.h"

/* Whether a transform can have `n` points along an axis. If not, fails the scope. */
bool clt__check_points(clt_scope *s, int64_t n);

#endif
