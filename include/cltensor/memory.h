/* Where a tensor's elements are, and sharing them with the caller. */
#ifndef CLTENSOR_MEMORY_H
#define CLTENSOR_MEMORY_H

#include <cltensor/types.h>

enum {
    CLT_ON_HOST = 1,
    CLT_ON_DEVICE = 2
};

/* Which copies of the tensor's storage are current: CLT_ON_HOST | CLT_ON_DEVICE, or 0 while pending. */
CLT_API unsigned clt_residency(const clt_tensor *x);

/* Copies row-major elements from `data`. Nothing is uploaded until a kernel needs it. */
CLT_API clt_tensor *clt_from_host(clt_scope *s, clt_dtype dtype, clt_dims shape, const void *data);

/* Computes `x`, waits, and keeps a host copy of its storage. Exactly rounded operations on single elements of
 * such a copy run on the host, with no kernel. */
CLT_API clt_status clt_to_host(clt_scope *s, clt_tensor *x);

/* Starts computing or uploading `x`, so that its storage is on the device. */
CLT_API clt_status clt_prefetch(clt_scope *s, clt_tensor *x);

/* A copy of `x`, which may belong to any context, in the context of `s`. */
CLT_API clt_tensor *clt_to_device(clt_scope *s, clt_tensor *x);

typedef enum clt_access {
    CLT_READ = 1,
    CLT_READ_WRITE = 3
} clt_access;

typedef void clt_release_callback(void *user);

/* A tensor over the caller's memory, with no copy. `data` is the element at index (0, ..., 0), aligned to
 * its type. `strides` counts elements; CLT_NO_DIMS means row-major. With CLT_READ, writes to the tensor are
 * refused. Call clt_sync before touching the memory; while two tensors wrap overlapping memory, write
 * through neither. `release`, unless NULL, is called once the library has finished with the memory, on the
 * thread that drops the last use; after a failure it is not called. */
CLT_API clt_tensor *clt_wrap_host(clt_scope *s, clt_dtype dtype, clt_dims shape, clt_dims strides, void *data,
                                  clt_access access, clt_release_callback *release, void *user);

/* Host memory that the device reads and writes directly, aligned to a page; NULL on failure. Wrap it, or read
 * into it: such transfers run at the speed of the bus, and need no thread to copy. Pinning is slow, so keep
 * the memory for many transfers. It holds the context until clt_free_pinned. */
CLT_API void *clt_allocate_pinned(clt_scope *s, size_t bytes);

/* No tensor may still wrap the memory, and no read be filling it; this function can be clt_wrap_host's
 * `release`. NULL is ignored. Safe on any thread. */
CLT_API void clt_free_pinned(void *memory);

/* Hands wrapped, mapped or exported memory back to the caller: it then holds every write so far, and
 * operations recorded so far no longer depend on it. For other tensors, computes `x` and waits. */
CLT_API clt_status clt_sync(clt_scope *s, clt_tensor *x);

/* The address of element (0, ..., 0) of `x` on the host, laid out as clt_strides_of says; NULL on failure.
 * It stays valid until the matching clt_unmap, which must come before `x` is released. Until then the
 * storage acts like wrapped memory: after using it in operations, call clt_sync before touching it again. */
CLT_API void *clt_map(clt_scope *s, clt_tensor *x, clt_access access);

/* Ends one clt_map. Works even while the scope has an error. */
CLT_API clt_status clt_unmap(clt_scope *s, clt_tensor *x);

#endif
