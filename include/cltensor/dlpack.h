/* Sharing host memory with other array libraries through DLPack.
 *
 * The structures are those of <dlpack/dlpack.h>, which this header does not need. While memory is shared,
 * call clt_sync before the other library touches it. */
#ifndef CLTENSOR_DLPACK_H
#define CLTENSOR_DLPACK_H

#include <cltensor/types.h>

struct DLManagedTensorVersioned;
struct DLManagedTensor;

/* Computes `x`, waits, and maps it, or with `copy` a copy of it, as a DLPack 1.0 tensor on the CPU; NULL on
 * failure. It is marked read-only if `x` cannot be written. The receiver calls its deleter, once, on any
 * thread; until then it holds the tensor and its context. */
CLT_API struct DLManagedTensorVersioned *clt_to_dlpack(clt_scope *s, clt_tensor *x, bool copy);

/* A tensor over the memory of a DLPack 1.x tensor, as from clt_wrap_host. On success the library owns
 * `managed` and calls its deleter; on failure the caller still does. Memory that the host cannot address, a
 * type that the library lacks and another major version are unsupported errors. */
CLT_API clt_tensor *clt_from_dlpack(clt_scope *s, struct DLManagedTensorVersioned *managed);

/* The same for the structure of DLPack 0.x. It cannot say read-only, so such an `x` is unsupported. */
CLT_API struct DLManagedTensor *clt_to_dlpack_unversioned(clt_scope *s, clt_tensor *x, bool copy);
CLT_API clt_tensor *clt_from_dlpack_unversioned(clt_scope *s, struct DLManagedTensor *managed);

#endif
