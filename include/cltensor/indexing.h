/* Reading and writing through subscripts and index tensors, by NumPy's rules.
 *
 *     x[1, ..., ::2]    clt_index(s, x, CLT_SUBSCRIPTS(CLT_AT(1), CLT_ELLIPSIS, CLT_EVERY(2)))
 *     x[:, rows] = y    clt_index_put(s, x, CLT_SUBSCRIPTS(CLT_ALL, CLT_BY(rows)), y)
 *
 * An index tensor has any integer type, and is checked on the device: an index out of range touches no
 * memory, and reading a result that depends on it gives an error that names it. A write waits for that check,
 * so it fails at the call and changes nothing. Where a write names an element several times, the last in
 * row-major order wins. Writes refuse the targets and values that clt_assign refuses. */
#ifndef CLTENSOR_INDEXING_H
#define CLTENSOR_INDEXING_H

#include <cltensor/types.h>

typedef enum clt_subscript_kind {
    CLT_SUBSCRIPT_INTEGER = 0, /* `start` */
    CLT_SUBSCRIPT_SLICE = 1,   /* `start`, `stop` and `step`, as for clt_slice */
    CLT_SUBSCRIPT_ELLIPSIS = 2,
    CLT_SUBSCRIPT_NEWAXIS = 3,
    CLT_SUBSCRIPT_TENSOR = 4, /* `tensor`: integers for one axis, or a bool mask for as many as it has */
    CLT_SUBSCRIPT_WINDOW = 5  /* `stop` neighbours, from the position that `tensor` holds */
} clt_subscript_kind;

/* One of the things between NumPy's square brackets. */
typedef struct clt_subscript {
    clt_subscript_kind kind;
    int64_t start, stop, step;
    clt_tensor *tensor;
} clt_subscript;

static inline clt_subscript clt_make_subscript(clt_subscript_kind kind, int64_t start, int64_t stop,
                                               int64_t step, clt_tensor *tensor)
{
    clt_subscript subscript = {kind, start, stop, step, tensor};
    return subscript;
}

#define CLT_AT(index) clt_make_subscript(CLT_SUBSCRIPT_INTEGER, index, 0, 0, NULL)
#define CLT_SLICE(start, stop, step) clt_make_subscript(CLT_SUBSCRIPT_SLICE, start, stop, step, NULL)
#define CLT_RANGE(start, stop) CLT_SLICE(start, stop, 1)
#define CLT_EVERY(step) CLT_SLICE(CLT_NONE, CLT_NONE, step)
#define CLT_ALL CLT_EVERY(1)
#define CLT_ELLIPSIS clt_make_subscript(CLT_SUBSCRIPT_ELLIPSIS, 0, 0, 0, NULL)
#define CLT_NEWAXIS clt_make_subscript(CLT_SUBSCRIPT_NEWAXIS, 0, 0, 0, NULL)
#define CLT_BY(tensor) clt_make_subscript(CLT_SUBSCRIPT_TENSOR, 0, 0, 0, tensor)

/* The slice start:start + length, where `start` is an integer tensor of rank 0, so that the device may
 * compute it and a replay may change it. It counts the axis's windows of that length, so -1 is the last. */
#define CLT_WINDOW(start, length) clt_make_subscript(CLT_SUBSCRIPT_WINDOW, 0, length, 0, start)

/* CLT_SUBSCRIPTS(...) stands for two arguments: a count and an array. */
#ifdef __cplusplus
template <int count> struct clt_subscript_list {
    clt_subscript at[count];
};
template <typename... Items> inline clt_subscript_list<sizeof...(Items)> clt_make_subscripts(Items... items)
{
    return clt_subscript_list<sizeof...(Items)>{{items...}};
}
#define CLT_SUBSCRIPT_ARRAY(...) (clt_make_subscripts(__VA_ARGS__).at)
#else
#define CLT_SUBSCRIPT_ARRAY(...) ((clt_subscript[]){__VA_ARGS__})
#endif
#define CLT_SUBSCRIPTS(...) \
    (int)(sizeof CLT_SUBSCRIPT_ARRAY(__VA_ARGS__) / sizeof(clt_subscript)), CLT_SUBSCRIPT_ARRAY(__VA_ARGS__)

/* x[subscripts]: a view if no subscript has a tensor, else a copy. Waits for any mask, since it decides the
 * shape. */
CLT_API clt_tensor *clt_index(clt_scope *s, clt_tensor *x, int count, const clt_subscript *subscripts);

/* x[subscripts] = value, which is converted and broadcast as by clt_assign. Does not wait for a mask if that
 * is the only tensor subscript and all of its positions get the same value. */
CLT_API clt_status clt_index_put(clt_scope *s, clt_tensor *x, int count, const clt_subscript *subscripts,
                                 clt_tensor *value);

/* Adds `value`, converted and broadcast likewise, to x[subscripts]. An element that is named several times
 * gets every term, and the same bits on every run. */
CLT_API clt_status clt_add_at(clt_scope *s, clt_tensor *x, int count, const clt_subscript *subscripts,
                              clt_tensor *value);

/* The positions `indices` of an axis, which gives way to their axes. With the axis CLT_NONE, flattens `x`
 * first. */
CLT_API clt_tensor *clt_take(clt_scope *s, clt_tensor *x, clt_tensor *indices, int64_t axis);

/* For axis 1 of a matrix, x[i, indices[i, j]]. `indices` has the rank of `x`, and on the other axes the two
 * broadcast together. With the axis CLT_NONE, flattens `x` first. */
CLT_API clt_tensor *clt_take_along_axis(clt_scope *s, clt_tensor *x, clt_tensor *indices, int64_t axis);

/* Write and add `value` where clt_take_along_axis would read. They refuse the axis CLT_NONE. */
CLT_API clt_status clt_put_along_axis(clt_scope *s, clt_tensor *x, clt_tensor *indices, clt_tensor *value,
                                      int64_t axis);
CLT_API clt_status clt_scatter_add(clt_scope *s, clt_tensor *x, clt_tensor *indices, clt_tensor *value,
                                   int64_t axis);

#endif
