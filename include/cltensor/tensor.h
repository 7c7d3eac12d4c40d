/* What a tensor is, and how to compute, read and write it. */
#ifndef CLTENSOR_TENSOR_H
#define CLTENSOR_TENSOR_H

#include <cltensor/types.h>

/* Accessors. NULL has type CLT_AUTO, rank 0 and size 0. */
CLT_API clt_dtype clt_dtype_of(const clt_tensor *x);
CLT_API int clt_rank_of(const clt_tensor *x);
CLT_API clt_dims clt_shape_of(const clt_tensor *x);
CLT_API clt_dims clt_strides_of(const clt_tensor *x);         /* in elements */
CLT_API int64_t clt_size_of(const clt_tensor *x);             /* the number of elements */
CLT_API int64_t clt_length_of(const clt_tensor *x, int axis); /* 0 if there is no such axis */

/* Starts computing `x` and does not wait. Loops need no such call: it only decides what is stored. */
CLT_API clt_status clt_eval(clt_scope *s, clt_tensor *x);

/* The same for `count` tensors. Those of one size share kernels, as far as that pays. */
CLT_API clt_status clt_eval_many(clt_scope *s, int count, clt_tensor *const *tensors);

/* Builds the programs that clt_eval_many would need for these tensors now, and computes nothing: they stay
 * pending. Waits for the compiler, and until the programs are in the disk cache. */
CLT_API clt_status clt_precompile(clt_scope *s, int count, clt_tensor *const *tensors);

/* Waits for the work that has started on the scope's queue. */
CLT_API clt_status clt_wait(clt_scope *s);

/* Copies the elements of `x` to `out` in row-major order. `bytes` must be their exact size.
 * A failure zeroes `out`. */
CLT_API clt_status clt_read(clt_scope *s, clt_tensor *x, void *out, size_t bytes);

/* The one element of `x`, which is not complex; NaN on failure. */
CLT_API double clt_item(clt_scope *s, clt_tensor *x);

/* Writes `value`, broadcast and converted, to the elements of `target`. The write shows through every view
 * of the storage; operations called earlier still see the old elements, and so does `value` itself.
 * A write to part of a storage starts at the call. Refuses a target that is read-only or repeats elements, a
 * complex value for a real target, and a weak integer that does not fit. */
CLT_API clt_status clt_assign(clt_scope *s, clt_tensor *target, clt_tensor *value);

/* The reverse of clt_read: writes row-major `data`, whose exact size is `bytes`, to `x` as clt_assign would.
 * Copies `data`. A tensor that is all of its storage takes no kernel, only the upload. */
CLT_API clt_status clt_write(clt_scope *s, clt_tensor *x, const void *data, size_t bytes);

/* Describes the kernels that clt_eval would launch for `x` now, with what each stores and why, and runs none.
 * Like snprintf, writes at most `capacity` bytes to `text` and returns the whole length; 0 on failure. */
CLT_API size_t clt_explain(clt_scope *s, clt_tensor *x, char *text, size_t capacity);

#endif
