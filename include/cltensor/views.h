/* Views: other ways to index a tensor's storage. They copy nothing, and a write shows through all of them.
 *
 * A call with several results sets them to NULL when it fails. */
#ifndef CLTENSOR_VIEWS_H
#define CLTENSOR_VIEWS_H

#include <cltensor/types.h>

/* The same elements, in row-major order, in another shape. One size may be -1, for whatever fits. A view if
 * the strides allow, else a copy. */
CLT_API clt_tensor *clt_reshape(clt_scope *s, clt_tensor *x, clt_dims shape);

typedef enum clt_copy_mode {
    CLT_COPY_IF_NEEDED = 0,
    CLT_COPY_ALWAYS = 1,
    CLT_COPY_NEVER = 2 /* needing a copy is a value error */
} clt_copy_mode;

CLT_API clt_tensor *clt_reshape_with(clt_scope *s, clt_tensor *x, clt_dims shape, clt_copy_mode copy);

/* Reshapes to one axis. */
CLT_API clt_tensor *clt_ravel(clt_scope *s, clt_tensor *x);

/* Axis i of the result is axis `axes.at[i]` of `x`. CLT_ALL_AXES reverses their order. */
CLT_API clt_tensor *clt_permute_dims(clt_scope *s, clt_tensor *x, clt_dims axes);

/* Exchanges the last two axes. */
CLT_API clt_tensor *clt_matrix_transpose(clt_scope *s, clt_tensor *x);

CLT_API clt_tensor *clt_swapaxes(clt_scope *s, clt_tensor *x, int first, int second);

/* Moves each `source` axis to its `destination`. The other axes keep their order. */
CLT_API clt_tensor *clt_moveaxis(clt_scope *s, clt_tensor *x, clt_dims source, clt_dims destination);

/* Python's start:stop:step on one axis. CLT_NONE omits any of the three. Refuses a step of 0. */
CLT_API clt_tensor *clt_slice(clt_scope *s, clt_tensor *x, int axis, int64_t start, int64_t stop,
                              int64_t step);

/* One position of an axis, without that axis: clt_select(s, x, 0, i) is x[i]. */
CLT_API clt_tensor *clt_select(clt_scope *s, clt_tensor *x, int axis, int64_t index);

/* Reverses the order of the elements along `axes`. */
CLT_API clt_tensor *clt_flip(clt_scope *s, clt_tensor *x, clt_dims axes);

/* Rotates by `turns` quarter turns, from axis `first` towards axis `second`. */
CLT_API clt_tensor *clt_rot90(clt_scope *s, clt_tensor *x, int turns, int first, int second);

/* Inserts axes of size 1, which are `axes` of the result. */
CLT_API clt_tensor *clt_expand_dims(clt_scope *s, clt_tensor *x, clt_dims axes);

/* Removes `axes`, which have size 1. CLT_ALL_AXES removes every such axis. */
CLT_API clt_tensor *clt_squeeze(clt_scope *s, clt_tensor *x, clt_dims axes);

/* Repeats `x` along new leading axes and axes of size 1. A view that repeats elements cannot be written. */
CLT_API clt_tensor *clt_broadcast_to(clt_scope *s, clt_tensor *x, clt_dims shape);

/* Sets `count` entries of `results` to the `tensors` in their common shape. */
CLT_API clt_status clt_broadcast_arrays(clt_scope *s, int count, clt_tensor *const *tensors,
                                        clt_tensor **results);

/* Sets `*result` to the shape that `count` shapes broadcast to; to rank 0 on failure. */
CLT_API clt_status clt_broadcast_shapes(clt_scope *s, int count, const clt_dims *shapes, clt_dims *result);

/* Sets `results[i]` to clt_select(s, x, axis, i). `count` must be the size of the axis. */
CLT_API clt_status clt_unstack(clt_scope *s, clt_tensor *x, int axis, int count, clt_tensor **results);

/* Cuts an axis into `count` consecutive `results`. Their `sizes` add up to that of the axis; NULL asks for
 * equal sizes. */
CLT_API clt_status clt_split(clt_scope *s, clt_tensor *x, int axis, int count, const int64_t *sizes,
                             clt_tensor **results);

/* Any view of the storage of `x`. `strides` and `offset` count elements, and `offset` starts at element
 * (0, ..., 0) of `x`. A view that leaves the storage is an error. */
CLT_API clt_tensor *clt_as_strided(clt_scope *s, clt_tensor *x, clt_dims shape, clt_dims strides,
                                   int64_t offset);

/* The bytes of `x` as elements of another type, as NumPy's ndarray.view shows them. If the sizes of the types
 * differ, the last axis must be contiguous, and its length changes to keep its bytes. For a wider type, that
 * length, the offset and the other strides must each be a whole number of the new elements. Any byte but 0 is
 * a true bool.
 *
 * The parts of complex numbers, seen in their own real type, fuse as any view does. Any other such view
 * evaluates its storage when it is read. A write through either evaluates it too, and first copies it if
 * pending work still reads it. */
CLT_API clt_tensor *clt_view(clt_scope *s, clt_tensor *x, clt_dtype dtype);

/* The real and the imaginary parts of a complex `x`, along a new last axis of size 2. It is such a view, but
 * `x` may have any strides. */
CLT_API clt_tensor *clt_view_as_real(clt_scope *s, clt_tensor *x);

/* The elements at position i of axis `first` and i + k of axis `second`. Both axes give way to a new last
 * one. */
CLT_API clt_tensor *clt_diagonal(clt_scope *s, clt_tensor *x, int64_t k, int first, int second);

/* Every window along `axes`, which may be CLT_ALL_AXES. `window` has one size for each axis, or one for all.
 * Those axes then count the windows, and one new last axis for each of them runs within a window. */
CLT_API clt_tensor *clt_sliding_window_view(clt_scope *s, clt_tensor *x, clt_dims window, clt_dims axes);

/* The same with the windows `step` apart, from the first on. `step` is a list like `window`, of 1 or more. */
CLT_API clt_tensor *clt_sliding_window_view_with(clt_scope *s, clt_tensor *x, clt_dims window, clt_dims axes,
                                                 clt_dims step);

#endif
