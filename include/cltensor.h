/* cltensor: NumPy's arrays on any OpenCL device.
 *
 * Unless its own comment says otherwise, a call that takes a scope
 *  - returns a tensor that the scope holds, and keeps no pointer to its other arguments;
 *  - on failure returns NULL or a status, and records the scope's first error;
 *  - does nothing and fails while the scope has an error;
 *  - only records its work: kernels run when a result is needed.
 * Negative axes and indices count from the end. */
#ifndef CLTENSOR_H
#define CLTENSOR_H

#include <cltensor/activations.h>
#include <cltensor/device.h>
#include <cltensor/dtypes.h>
#include <cltensor/elementwise.h>
#include <cltensor/memory.h>
#include <cltensor/random.h>
#include <cltensor/scope.h>
#include <cltensor/tensor.h>
#include <cltensor/types.h>

#endif
