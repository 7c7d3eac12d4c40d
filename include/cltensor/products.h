/* Sums of products: matrix products and their generalisations.
 *
 * Operands are promoted to one type, which is also the result's. One of 8 or 16 bits becomes f32 as it is
 * loaded, and is never widened in memory. Integers wrap, bools give the "or" of "ands", and half types
 * accumulate in f32. A sum over no elements is 0. Products may use fused multiply-add and add in any order,
 * but give the same bits on every run of a program on one device. */
#ifndef CLTENSOR_PRODUCTS_H
#define CLTENSOR_PRODUCTS_H

#include <cltensor/types.h>

/* (..., m, k) times (..., k, n) gives (..., m, n), and the leading axes broadcast. An `a` of rank 1 acts as
 * a row and a `b` of rank 1 as a column, and the result lacks that axis. Refuses rank 0. */
CLT_API clt_tensor *clt_matmul(clt_scope *s, clt_tensor *a, clt_tensor *b);

/* The same with both operands converted to `dtype`, unless that is CLT_AUTO. So int8 can add in i32, and f16
 * give f32, still on tensor cores. */
CLT_API clt_tensor *clt_matmul_as(clt_scope *s, clt_tensor *a, clt_tensor *b, clt_dtype dtype);

/* x w' + bias, for `x` of (..., inputs) and `w` of (outputs, inputs). `bias` is NULL, or is (outputs) and
 * takes part in promotion. */
CLT_API clt_tensor *clt_linear(clt_scope *s, clt_tensor *x, clt_tensor *w, clt_tensor *bias);

/* The same with quantized weights, of any real type. `scales` is (outputs), or (outputs, blocks) for equal
 * blocks of each row. A weight times its scale is rounded to the type of `x`, a float, which the result has
 * too, and to which `bias` is converted. */
CLT_API clt_tensor *clt_scaled_linear(clt_scope *s, clt_tensor *x, clt_tensor *w, clt_tensor *scales,
                                      clt_tensor *bias);

/* Sums over pairs of axes of equal length, one from each list. The result has the other axes of `a`, then
 * those of `b`. CLT_NO_DIMS twice gives the outer product. */
CLT_API clt_tensor *clt_tensordot(clt_scope *s, clt_tensor *a, clt_tensor *b, clt_dims a_axes,
                                  clt_dims b_axes);

/* The sum of conj(a) * b along `axis`, which each operand counts among its own axes and which has one length
 * in both. The other axes broadcast. */
CLT_API clt_tensor *clt_vecdot(clt_scope *s, clt_tensor *a, clt_tensor *b, int axis);

/* Einstein summation of 1 to 32 operands, in NumPy's notation: "bij,bjk->bik".
 *
 * Letters name axes, and "..." stands for further axes, which broadcast, as does any axis of length 1.
 * A letter repeated in one operand takes a diagonal. Letters that the result lacks are summed over. Without
 * "->" the result has the "..." axes, then the letters that occur once, in ASCII order.
 *
 * Operands are multiplied two at a time, the cheapest pair first. Half types keep the steps in f32, and round
 * once, at the end. The result need not be row-major. With one operand and no sum it is a view. */
CLT_API clt_tensor *clt_einsum(clt_scope *s, const char *subscripts, int count, clt_tensor *const *operands);

#endif
