/* The sum of products of two tensors, which every call of <cltensor/products.h> comes down to. */
#ifndef CLT_OPS_CONTRACTION_H
#define CLT_OPS_CONTRACTION_H

#include "scope/call.h"

/* An axis as both operands walk it. The stride is 0 in an operand that lacks it. */
struct joint_axis {
    int64_t size, strides[2];
};

struct joint_axes {
    int count;
    struct joint_axis at[CLT_MAX_RANK];
};

/* The operands are from clt__as_operand. Their storage and offset matter here, and their own axes do not. */
struct contraction {
    clt_dtype dtype; /* of the result */
    clt_tensor *operands[2];
    struct joint_axes kept, summed;
};

/* `x` for a product in `dtype`: itself if the kernels can convert it as they load it, or else converted. */
clt_tensor *clt__as_operand(clt_scope *s, clt_tensor *x, clt_dtype dtype);

/* Fails the scope if the list is full. */
bool clt__add_joint_axis(clt_scope *s, struct joint_axes *axes, struct joint_axis axis);

/* A row-major tensor with the kept axes. It is fastest with those of both operands first, then those of the
 * first alone, then those of the second alone. Merges and reorders the axes in their lists. */
clt_tensor *clt__contract(clt_scope *s, struct contraction *contraction);

/* ops/products/contraction_rule.c: the same for operands that a tape follows, and axes that are not empty. */
clt_tensor *clt__contract_with_rule(clt_scope *s, struct contraction *contraction);

#endif
