/* Rotary position embeddings, as elementwise work on views. */
#include <inttypes.h>
#include <math.h>

#include "ops/compose.h"
#include "ops/promote.h"
#include "ops/reductions/reductions.h"

static clt_tensor *rotate(clt_scope *s, clt_tensor *x, clt_tensor *cos, clt_tensor *sin, bool interleaved)
{
    if (!clt__require_kind(s, x->dtype, KIND_ORDERED) || !clt__require_kind(s, cos->dtype, KIND_ORDERED) ||
        !clt__require_kind(s, sin->dtype, KIND_ORDERED))
        return NULL;
    int64_t pairs = cos->rank ? clt_length_of(cos, -1) : 0, size = x->rank ? clt_length_of(x, -1) : 0;
    if (!x->rank || !cos->rank || !sin->rank || clt_length_of(sin, -1) != pairs || pairs > size / 2)
        return clt__fail(s, CLT_SHAPE_ERROR,
                         "x is %s, cos is %s and sin is %s: the last two need equally many angles, at most "
                         "one for each two features",
                         SHAPE_TEXT(x), SHAPE_TEXT(cos), SHAPE_TEXT(sin));
    if (x->rank == CLT_MAX_RANK)
        return clt__fail(s, CLT_SHAPE_ERROR, "x has %d axes, which leaves none for its pairs", x->rank);

    /* The two features of a pair lie along an axis of their own, and flipping that swaps them. */
    clt_dtype wide = widened_type(s, x->dtype);
    int axis = interleaved ? -1 : -2;
    clt_dims angles = clt_shape_of(x), turned = angles, split = angles;
    angles.at[x->rank - 1] = pairs;
    turned.at[x->rank - 1] = 2 * pairs;
    split.count++;
    split.at[x->rank - 1] = split.at[x->rank] = pairs;
    split.at[split.count + axis] = 2;
    cos = clt_expand_dims(s, clt_broadcast_to(s, clt__convert(s, cos, wide), angles), CLT_DIMS(axis));
    sin = clt_expand_dims(s, clt_broadcast_to(s, clt__convert(s, sin, wide), angles), CLT_DIMS(axis));
    clt_tensor *is_second = clt_greater(s, clt__positions(s, 2, !interleaved), clt_int(s, 0));
    clt_tensor *own = clt_reshape(s, clt_slice(s, x, -1, 0, 2 * pairs, 1), split);
    clt_tensor *other = clt_multiply(s, clt__convert(s, clt_flip(s, own, CLT_DIMS(axis)), wide), sin);
    clt_tensor *sum = clt_add(s, clt_multiply(s, clt__convert(s, own, wide), cos),
                              clt_where(s, is_second, other, clt_negative(s, other)));

    clt_dtype dtype = inexact_type(s, x->dtype);
    clt_tensor *result = clt_reshape(s, clt__convert(s, sum, dtype), turned);
    if (2 * pairs == size)
        return result;
    clt_tensor *rest = clt__convert(s, clt_slice(s, x, -1, 2 * pairs, size, 1), dtype);
    return clt_concat(s, 2, (clt_tensor *[]){result, rest}, -1);
}

clt_tensor *clt_rotary_embedding(clt_scope *s, clt_tensor *x, clt_tensor *cos, clt_tensor *sin,
                                 bool interleaved)
{
    return OPERATION(s, rotate(s, x, cos, sin, interleaved), x, cos, sin);
}

static clt_tensor *angles(clt_scope *s, clt_tensor *positions, int64_t size, double base)
{
    if (!clt__require_kind(s, positions->dtype, KIND_ORDERED))
        return NULL;
    if (size < 0 || size % 2)
        return clt__fail(s, CLT_VALUE_ERROR, "the size is %" PRId64 ", not an even number from 0 on", size);
    if (!(base > 0 && isfinite(base)))
        return clt__fail(s, CLT_VALUE_ERROR, "the base is %g, not a positive number", base);
    clt_dtype wide = widened_type(s, positions->dtype);
    clt_tensor *exponents =
        clt_divide(s, clt__convert(s, clt__positions(s, size / 2, 0), wide), clt_float(s, (double)size / -2));
    return clt_multiply(s, clt_expand_dims(s, clt__convert(s, positions, wide), CLT_DIMS(-1)),
                        clt_pow(s, clt_float(s, base), exponents));
}

clt_tensor *clt_rotary_angles(clt_scope *s, clt_tensor *positions, int64_t size, double base)
{
    return OPERATION(s, angles(s, positions, size, base), positions);
}
