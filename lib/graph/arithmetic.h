/* Elementwise operations on single elements of the host, with the very bits that a kernel would give. */
#ifndef CLT_GRAPH_ARITHMETIC_H
#define CLT_GRAPH_ARITHMETIC_H

#include "base/properties.h"
#include "graph/operation.h"

/* Gives `*result`, whose `dtype` is set, the value of an elementwise operation, a cast or a checked index.
 * False where only the device can tell the bits: the operation is not exactly rounded there, or makes a NaN,
 * or meets a subnormal that the device may flush, or the index is bad. */
bool clt__compute_exactly(const struct properties *device, enum operation op, const struct scalar *inputs,
                          struct scalar *result);

/* Whether this thread's + - * / give the device's bits for all numbers of the type, subnormals too. */
bool clt__rounds_as_device(const struct properties *device, clt_dtype dtype);

#endif
