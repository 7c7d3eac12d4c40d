/* Batch and group normalization, whose weights and statistics belong to channels. */
#include <inttypes.h>

#include "nn/windows.h"
#include "ops/axes.h"
#include "ops/promote.h"
#include "ops/reductions/reductions.h"
#include "scope/rule.h"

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

static clt_tensor *inverse_deviation(clt_scope *s, const struct norm *norm, clt_tensor *variance)
{
    return clt_rsqrt(s, clt_add(s, clt__convert(s, variance, widened_type(s, norm->x->dtype)),
                                clt_float(s, norm->epsilon)));
}

static clt_tensor *centre(clt_scope *s, const struct norm *norm, clt_tensor *mean)
{
    return clt_subtract(s, clt__widen(s, norm->x), per_channel(s, norm, mean));
}

/* `vector` times the weight, if there is one. */
static clt_tensor *weighted(clt_scope *s, const struct norm *norm, clt_tensor *vector)
{
    return norm->weight
               ? clt_multiply(s, vector, clt__convert(s, norm->weight, widened_type(s, norm->x->dtype)))
               : vector;
}

/* Apart from the scale, which has one element for each channel, this is three cheap operations. So it fits
 * the epilogue of the kernel that makes `x`. */
static clt_tensor *scale_and_shift(clt_scope *s, const struct norm *norm, clt_tensor *centred,
                                   clt_tensor *scale)
{
    clt_tensor *result = clt_multiply(s, centred, per_channel(s, norm, scale));
    if (norm->bias)
        result = clt_add(s, result, per_channel(s, norm, norm->bias));
    return clt__convert(s, result, norm->x->dtype);
}

static clt_tensor *batch_norm(clt_scope *s, const struct norm *norm, clt_tensor *mean, clt_tensor *variance)
{
    if (!check_norm(s, norm) || !check_vector(s, norm, mean, "the mean") ||
        !check_vector(s, norm, variance, "the variance"))
        return NULL;
    clt_tensor *centred = centre(s, norm, mean);
    return scale_and_shift(s, norm, centred, weighted(s, norm, inverse_deviation(s, norm, variance)));
}

clt_tensor *clt_batch_norm(clt_scope *s, clt_tensor *x, clt_tensor *mean, clt_tensor *variance,
                           clt_tensor *weight, clt_tensor *bias, double epsilon, bool channels_last)
{
    struct norm norm = {x, weight, bias, epsilon, channels_last};
    return OPERATION(s, batch_norm(s, &norm, mean, variance), x, mean, variance);
}

/* ---- Training */

/* The statistics are outputs of the rule, since its gradients depend on `x` through them too. */
enum {
    X,
    WEIGHT,
    BIAS,
    INPUTS
};
enum {
    RESULT,
    MEAN,
    INVERSE_DEVIATION,
    OUTPUTS
};
enum {
    SAVED_MEAN = BIAS,
    SAVED_INVERSE,
    SAVED
};

static uint32_t all_but_channels(const struct norm *norm)
{
    return (UINT32_MAX >> (32 - norm->x->rank)) & ~axis_bit(channel_axis(norm->x, norm->channels_last));
}

/* Starts those of the vectors that are not NULL. They then end one kernel, which makes all the sums that they
 * need. Left to their readers, each would take a kernel of its own, or even a pass over `x`. */
static void start_together(clt_scope *s, int count, clt_tensor **vectors)
{
    int kept = 0;
    for (int i = 0; i < count; i++)
        if (vectors[i])
            vectors[kept++] = vectors[i];
    clt_eval_many(s, kept, vectors);
}

static clt_tensor *plus_seed(clt_scope *s, clt_tensor *gradient, clt_tensor *seed)
{
    return seed ? clt_add(s, gradient, seed) : gradient;
}

/* One pass over `x` and the seed makes two sums for each channel. With factors made of those, a second gives
 * the gradient of `x`. */
static void pull_back(clt_scope *s, const struct pullback *p)
{
    struct norm norm = {p->saved[X], p->saved[WEIGHT], NULL, 0, *(const bool *)p->parameters};
    clt_tensor *inverse = p->saved[SAVED_INVERSE], *centred = centre(s, &norm, p->saved[SAVED_MEAN]);
    clt_tensor *seed = clt__widen(s, p->seeds[RESULT] ? p->seeds[RESULT] : clt_zeros_like(s, norm.x));
    clt_tensor *total = clt__reduce(s, OP_SUM, seed, all_but_channels(&norm), false);
    clt_tensor *moment =
        clt__reduce(s, OP_SUM, clt_multiply(s, seed, centred), all_but_channels(&norm), false);
    if (p->wanted[BIAS])
        p->gradients[BIAS] = total;
    if (p->wanted[WEIGHT])
        p->gradients[WEIGHT] = clt_multiply(s, moment, inverse);
    if (!p->wanted[X])
        return;

    clt_tensor *scale = weighted(s, &norm, inverse), *count = clt_int(s, norm.x->size / channels_of(&norm));
    clt_tensor *of_mean = plus_seed(s, clt_negative(s, clt_multiply(s, scale, total)), p->seeds[MEAN]);
    clt_tensor *of_inverse = plus_seed(s, weighted(s, &norm, moment), p->seeds[INVERSE_DEVIATION]);
    clt_tensor *shift = clt_divide(s, of_mean, count);
    clt_tensor *slope =
        clt_multiply(s, clt_divide(s, clt_multiply(s, of_inverse, inverse), count), clt_square(s, inverse));
    start_together(s, 5, (clt_tensor *[]){scale, shift, slope, p->gradients[WEIGHT], p->gradients[BIAS]});
    clt_tensor *gradient =
        clt_add(s, clt_multiply(s, seed, per_channel(s, &norm, scale)), per_channel(s, &norm, shift));
    p->gradients[X] = clt_subtract(s, gradient, clt_multiply(s, centred, per_channel(s, &norm, slope)));
}

/* Moves a running statistic, if there is one, towards `factor` times the batch's. */
static void update(clt_scope *s, clt_tensor *running, clt_tensor *observed, double factor, double momentum)
{
    if (!running)
        return;
    observed = clt_stop_gradient(s, observed);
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

    static const struct rule rule = {.pull_back = pull_back};
    clt_tensor *inputs[INPUTS] = {x, norm->weight, norm->bias};
    bool taped = clt__begin_rule(s, INPUTS, inputs);
    clt_tensor *mean = clt__average(s, clt__widen(s, x), all_but_channels(norm), 0, false);
    clt_tensor *centred = centre(s, norm, mean);
    clt_tensor *variance = clt__average(s, clt_square(s, centred), all_but_channels(norm), 0, false);
    clt_tensor *inverse = inverse_deviation(s, norm, variance), *scale = weighted(s, norm, inverse);
    clt_tensor *outputs[OUTPUTS] = {scale_and_shift(s, norm, centred, scale), mean, inverse};
    if (taped)
        clt__end_rule(s, &(struct rule_use){&rule,
                                            {INPUTS, inputs},
                                            {OUTPUTS, outputs},
                                            {SAVED, (clt_tensor *[]){x, norm->weight, mean, inverse}},
                                            &norm->channels_last,
                                            sizeof norm->channels_last});
    update(s, running_mean, mean, 1, momentum);
    update(s, running_variance, variance, (double)count / (double)(count - 1), momentum);
    if (taped)
        start_together(s, 4, (clt_tensor *[]){scale, inverse, running_mean, running_variance});
    return outputs[RESULT];
}

clt_tensor *clt_batch_norm_training(clt_scope *s, clt_tensor *x, clt_tensor *running_mean,
                                    clt_tensor *running_variance, clt_tensor *weight, clt_tensor *bias,
                                    double momentum, double epsilon, bool channels_last)
{
    struct norm norm = {x, weight, bias, epsilon, channels_last};
    return OPERATION(s, train(s, &norm, running_mean, running_variance, momentum), x);
}

/* ---- Groups */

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
