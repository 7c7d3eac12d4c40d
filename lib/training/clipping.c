/* The norm of a list of tensors, and clipping them by it. */
#include <math.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "ops/compose.h"
#include "ops/promote.h"
#include "routines/squares.h"
#include "scope/retyped.h"
#include "scope/rule.h"

/* Vectors of one type, which are joined to give the norm. */
struct parts {
    clt_dtype dtype;
    int count;
    clt_tensor **at;
};

/* Gives the tensors of one type to the routine, as many at a time as it takes. Those must be on the device
 * together, so near the memory limit they are fewer. */
static void add_squares(clt_scope *s, struct parts *parts, int count, clt_tensor *const *tensors,
                        clt_dtype dtype)
{
    clt_tensor *inputs[MAX_ROUTINE_INPUTS];
    for (int i = 0; i < count;) {
        int taken = 0;
        int64_t size = 0;
        uint64_t bytes = 0;
        for (; i < count && taken < MAX_ROUTINE_INPUTS; i++) {
            if (tensors[i]->dtype != dtype || !tensors[i]->size)
                continue;
            bytes += (uint64_t)capacity_of(tensors[i]) * clt__dtypes[dtype].size;
            if (taken && bytes > context_of(s)->target.memory_limit / 2)
                break;
            inputs[taken++] = tensors[i];
            size += divide_up(tensors[i]->size, SQUARES_PER_SUM);
        }
        if (taken)
            parts->at[parts->count++] =
                clt__convert(s,
                             clt__routine(s, &clt__squares_routine, clt__dtypes[dtype].computed,
                                          CLT_DIMS(size), taken, inputs, NULL, 0),
                             parts->dtype);
    }
}

static clt_tensor *joined(clt_scope *s, const struct parts *parts)
{
    return parts->count ? clt_concat(s, parts->count, parts->at, 0) : clt_zeros(s, parts->dtype, CLT_DIMS(1));
}

static clt_tensor *euclidean_norm(clt_scope *s, struct parts *parts, int count, clt_tensor *const *tensors)
{
    for (clt_dtype dtype = CLT_F16; dtype <= CLT_F64; dtype++)
        add_squares(s, parts, count, tensors, dtype);
    return clt_sqrt(s, clt_sum(s, joined(s, parts), CLT_ALL_AXES, false));
}

/* Unlike the routine, this serves every order and has a gradient. The order 0 counts elements, so those
 * counts add up. */
static clt_tensor *norm_of_norms(clt_scope *s, struct parts *parts, int count, clt_tensor *const *tensors,
                                 double order)
{
    for (int i = 0; i < count; i++)
        if (tensors[i]->size)
            parts->at[parts->count++] = clt_ravel(
                s, clt_vector_norm(s, clt__convert(s, tensors[i], parts->dtype), CLT_ALL_AXES, order, false));
    return clt_vector_norm(s, joined(s, parts), CLT_ALL_AXES, order == 0 ? 1 : order, false);
}

static clt_tensor *total_norm(clt_scope *s, int count, clt_tensor *const *tensors, double order)
{
    struct parts parts = {.dtype = CLT_F32};
    for (int i = 0; i < count; i++) {
        if (!clt__require_kind(s, tensors[i]->dtype, KIND_FLOAT))
            return NULL;
        parts.dtype = tensors[i]->dtype == CLT_F64 ? CLT_F64 : parts.dtype;
    }
    parts.at = calloc((size_t)count + 1, sizeof(clt_tensor *));
    if (!parts.at)
        return clt__fail_to_allocate(s);
    clt_tensor *norm = order == 2 && !clt__is_taped(s, count, tensors)
                           ? euclidean_norm(s, &parts, count, tensors)
                           : norm_of_norms(s, &parts, count, tensors, order);
    free(parts.at);
    return norm;
}

clt_tensor *clt_total_norm(clt_scope *s, int count, clt_tensor *const *tensors, double order)
{
    return clt__enter(s, __func__, count, tensors) ? clt__leave(s, total_norm(s, count, tensors, order))
                                                   : NULL;
}

/* All are read before any is written, so that a tensor which is listed twice is scaled once. */
static clt_tensor *clip(clt_scope *s, int count, clt_tensor *const *gradients, double most, double order)
{
    if (!(most >= 0))
        return clt__fail(s, CLT_VALUE_ERROR, "max_norm is %g, not 0 or more", most);
    clt_tensor **scaled = calloc((size_t)count + 1, sizeof(clt_tensor *));
    if (!scaled)
        return clt__fail_to_allocate(s);
    clt_tensor *norm = total_norm(s, count, gradients, order);
    clt_tensor *factor = clt_minimum(
        s, clt_divide(s, clt_float(s, most), clt_add(s, norm, clt_float(s, 1e-6))), clt_int(s, 1));
    for (int i = 0; i < count; i++)
        scaled[i] =
            clt_multiply(s, gradients[i], clt__convert(s, factor, clt__dtypes[gradients[i]->dtype].computed));
    for (int i = 0; i < count; i++)
        clt_assign(s, gradients[i], scaled[i]);
    free(scaled);
    return norm;
}

clt_tensor *clt_clip_grad_norm(clt_scope *s, int count, clt_tensor *const *gradients, double max_norm,
                               double order)
{
    return clt__enter(s, __func__, count, gradients)
               ? clt__leave(s, clip(s, count, gradients, max_norm, order))
               : NULL;
}
