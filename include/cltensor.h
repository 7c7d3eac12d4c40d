/* cltensor: NumPy's arrays on any OpenCL device.
 *
 * Unless its own comment says otherwise, a call that takes a scope
 *  - returns a tensor that the scope holds, and keeps no pointer to its other arguments;
 *  - on failure returns NULL or a status, and records the scope's first error;
 *  - does nothing and fails while the scope has an error;
 *  - only records its work: kernels run when a result is needed.
 * Negative axes and indices count from the end.
 *
 * Start a struct of options from zeros: {0} in C, and {} in C++. Later releases put new options in its
 * `reserved` member, so anything but zeros there is a value error. */
#ifndef CLTENSOR_H
#define CLTENSOR_H

#include <cltensor/activations.h>
#include <cltensor/attention.h>
#include <cltensor/creation.h>
#include <cltensor/cumulative.h>
#include <cltensor/custom.h>
#include <cltensor/device.h>
#include <cltensor/dlpack.h>
#include <cltensor/dtypes.h>
#include <cltensor/elementwise.h>
#include <cltensor/events.h>
#include <cltensor/fft.h>
#include <cltensor/files.h>
#include <cltensor/gradients.h>
#include <cltensor/graph.h>
#include <cltensor/indexing.h>
#include <cltensor/io.h>
#include <cltensor/layers.h>
#include <cltensor/linalg.h>
#include <cltensor/manipulation.h>
#include <cltensor/memory.h>
#include <cltensor/normalization.h>
#include <cltensor/products.h>
#include <cltensor/random.h>
#include <cltensor/reductions.h>
#include <cltensor/scope.h>
#include <cltensor/searching.h>
#include <cltensor/selection.h>
#include <cltensor/sets.h>
#include <cltensor/sorting.h>
#include <cltensor/sparse.h>
#include <cltensor/statistics.h>
#include <cltensor/tensor.h>
#include <cltensor/training.h>
#include <cltensor/types.h>
#include <cltensor/views.h>

#endif
