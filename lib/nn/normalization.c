/* Batch and group normalization, whose weights and statistics belong to channels. */
#include <inttypes.h>

#include "nn/windows.h"
#include "ops/axes.h"
#include "ops/promote.h"
#include "ops/reductions.h"

/* What every call here is given. The weight and the bias may be NULL. */
struct norm {
    clt_tensor *x, *weight, *bias;
    double epsilon;
    bool channels_last;
};

static int64_t channels_of(const struct norm *norm)
{
    return norm->x->axes[channel_axis(norm->x, norm->channels_last)].size;
}

static bool check_vector(clt_scope *s, const struct norm *norm, clt_tensor *vector, const char *name)
{
    return clt__check_per_channel(s, vector, name, channels_of(norm)) &&
           (!vector || clt__require_kind(s, vector->dtype, KIND_FLOAT));
}

static bool check_norm(clt_scope *s, const struct norm *norm)
{
    if (!(norm->epsilon >= 0))
        return clt__fail(s, CLT_VALUE_ERROR, "epsilon is %g, not 0 or more", norm->epsilon);
    return clt__require_rank(s, norm->x, 2) && clt__require_kind(s, norm->x->dtype, KIND_FLOAT) &&
           check_vector(s, norm, norm->weight, "the weight") && check_vector(s, norm, norm->bias, "the bias");
}

/* A vector in the type that `x` is computed in, shaped to broadcast along its channels. */
static clt_tensor *per_channel(clt_scope *s, const struct norm *norm, clt_tensor *vector)
{
    return clt__along_channels(s, clt__convert(s, vector, widened_type(s, norm->x->dtype)), norm->x,
                               norm->channels_last);
}

/* Apart from the scale, which has one element for each channel, this is three cheap operations. So it fits
 * the epilogue of the kernel that makes `x`. */
static clt_tensor *scale_and_shift(clt_scope *s, const struct norm *norm, clt_tensor *centred,
                                   clt_tensor *variance)
{
    clt_tensor *scale = clt_rsqrt(s, clt_add(s, per_channel(s, norm, variance), clt_float(s, norm->epsilon)));
    if (norm->weight)
        scale = clt_multiply(s, scale, per_channel(s, norm, norm->weight));
    clt_tensor *result = clt_multiply(s, centred, scale);
    if (norm->bias)
        result = clt_add(s, result, per_channel(s, norm, norm->bias));
    return clt__convert(s, result, norm->x->dtype);
}

static clt_tensor *batch_norm(clt_scope *s, const struct norm *norm, clt_tensor *mean, clt_tensor *variance)
{
    if (!check_norm(s, norm) || !check_vector(s, norm, mean, "the mean") ||
        !check_vector(s, norm, variance, "the variance"))
        return NULL;
    return scale_and_shift(s, norm, clt_subtract(s, clt__widen(s, norm->x), per_channel(s, norm, mean)),
                           variance);
}

clt_tensor *clt_batch_norm(clt_scope *s, clt_tensor *x, clt_tensor *mean, clt_tensor *variance,
                           clt_tensor *weight, clt_tensor *bias, double epsilon, bool channels_last)
{
    struct norm norm = {x, weight, bias, epsilon, channels_last};
    return OPERATION(s, batch_norm(s, &norm, mean, variance), x, mean, variance);
}

/* Moves a running statistic, if there is one, towards `factor` times the batch's. */
static void update(clt_scope *s, clt_tensor *running, clt_tensor *observed, double factor, double momentum)
{
    if (!running)
        return;
    clt_tensor *kept = clt_multiply(s, clt__widen(s, running), clt_float(s, 1 - momentum));
    clt_assign(s, running, clt_add(s, kept, clt_multiply(s, observed, clt_float(s, factor * momentum))));
}

static clt_tensor *train(clt_scope *s, const struct norm *norm, clt_tensor *running_mean,
                         clt_tensor *running_variance, double momentum)
{
    clt_tensor *x = norm->x;
    if (!check_norm(s, norm) || !check_vector(s, norm, running_mean, "the running mean") ||
        !check_vector(s, norm, running_variance, "the running variance"))
        return NULL;
    if (!(momentum >= 0 && momentum <= 1))
        return clt__fail(s, CLT_VALUE_ERROR, "the momentum is %g, not 0 to 1", momentum);
    if (!x->size)
        return clt_zeros_like(s, x);
    int64_t count = x->size / channels_of(norm);
    if (count == 1)
        return clt__fail(s, CLT_SHAPE_ERROR,
                         "x of shape %s has one element for each channel, and no variance", SHAPE_TEXT(x));

    uint32_t others = (UINT32_MAX >> (32 - x->rank)) & ~axis_bit(channel_axis(x, norm->channels_last));
    clt_tensor *wide = clt__widen(s, x), *mean = clt__average(s, wide, others, 0, false);
    clt_tensor *centred = clt_subtract(s, wide, per_channel(s, norm, mean));
    clt_tensor *variance = clt__average(s, clt_square(s, centred), others, 0, false);
    clt_tensor *result = scale_and_shift(s, norm, centred, variance);
    update(s, running_mean, mean, 1, momentum);
    update(s, running_variance, variance, (double)count / (double)(count - 1), momentum);
    return result;
}

clt_tensor *clt_batch_norm_training(clt_scope *s, clt_tensor *x, clt_tensor *running_mean,
                                    clt_tensor *running_variance, clt_tensor *weight, clt_tensor *bias,
                                    double momentum, double epsilon, bool channels_last)
{
    struct norm norm = {x, weight, bias, epsilon, channels_last};
    return OPERATION(s, train(s, &norm, running_mean, running_variance, momentum), x);
}

/* A layer norm, of `x` as (N, groups, channels of a group, positions) or with the positions second. */
static clt_tensor *group_norm(clt_scope *s, const struct norm *norm, int64_t groups)
{
    clt_tensor *x = norm->x;
    if (!check_norm(s, norm))
        return NULL;
    if (groups < 1 || channels_of(norm) % groups)
        return clt__fail(s, CLT_VALUE_ERROR, "%" PRId64 " channels do not divide into %" PRId64 " groups",
                         channels_of(norm), groups);
    if (!x->size)
        return clt_zeros_like(s, x);

    bool last = norm->channels_last;
    int64_t batch = x->axes[0].size;
    int64_t own = channels_of(norm) / groups;
    clt_dims grouped = last ? CLT_DIMS(batch, -1, groups, own) : CLT_DIMS(batch, groups, own, -1);
    clt_dims of_vector = last ? CLT_DIMS(groups, own) : CLT_DIMS(groups, own, 1);
    clt_tensor *vectors[] = {norm->weight, norm->bias};
    for (int i = 0; i < COUNT_OF(vectors); i++)
        if (vectors[i])
            vectors[i] = clt_reshape(s, vectors[i], of_vector);
    clt_tensor *result = clt_layer_norm(s, clt_reshape(s, x, grouped), CLT_DIMS(last ? 1 : 2, 3), vectors[0],
                                        vectors[1], norm->epsilon);
    return clt_reshape(s, clt__convert(s, result, x->dtype), clt_shape_of(x));
}

clt_tensor *clt_group_norm(clt_scope *s, clt_tensor *x, int64_t groups, clt_tensor *weight, clt_tensor *bias,
                           double epsilon, bool channels_last)
{
    struct norm norm = {x, weight, bias, epsilon, channels_last};
    return OPERATION(s, group_norm(s, &norm, groups), x);
}
