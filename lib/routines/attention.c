/* Chooses the back end for attention and its gradient. The setting `matmul` steers this as it does products.
 */
#include "routines/attention/attention.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "graph/value.h"

/* The kernels count keys, rows and tasks in 32 bits. */
#define MOST_LINES ((int64_t)1 << 29)

static bool is_forced(const struct settings *settings, const char *name)
{
    return settings->matmul && strcmp(settings->matmul, name) == 0;
}

bool clt__attention_suits(const struct settings *settings, const struct attention_sizes *sizes)
{
    const int64_t factors[] = {sizes->batch, sizes->heads, sizes->queries};
    int64_t rows = 1;
    for (int i = 0; i < COUNT_OF(factors); i++)
        if (__builtin_mul_overflow(rows, factors[i], &rows))
            return false;
    return smaller(rows, sizes->keys) > 0 && larger(rows, sizes->keys) <= MOST_LINES &&
           smaller(sizes->size, sizes->value_size) > 0 &&
           larger(sizes->size, sizes->value_size) <= MOST_FEATURES && !is_forced(settings, "reduction");
}

static struct attention attention_of(struct job *job, const struct attention_parameters *parameters)
{
    const struct job_array *inputs = job->inputs;
    const struct axis *q = inputs[0].view.axes, *v = inputs[2].view.axes;
    struct attention attention = {.job = job,
                                  .parameters = parameters,
                                  .q = inputs[0],
                                  .k = inputs[1],
                                  .v = inputs[2],
                                  .mask = parameters->has_mask ? &inputs[3] : NULL,
                                  .lengths =
                                      parameters->has_lengths ? &inputs[3 + parameters->has_mask] : NULL,
                                  .dtype = inputs[0].dtype,
                                  .size = (int)q[3].size,
                                  .value_size = (int)v[3].size,
                                  .sharing = (int)(q[1].size / v[1].size),
                                  .rows = q[1].size / v[1].size * q[2].size};
    if (attention.mask)
        attention.mask_kind = attention.mask->dtype == CLT_BOOL ? BOOL_MASK
                              : is_half(attention.mask->dtype)  ? STORED_MASK
                                                                : COMPUTED_MASK;
    return attention;
}

struct backends {
    attention_backend *wgmma, *mma, *gpu, *cpu;
};

static void run_first_that_serves(struct attention *attention, struct backends on)
{
    const struct target *target = attention->job->target;
    const struct settings *settings = attention->job->settings;
    if (target->gpu_schedule && !is_forced(settings, "cpu")) {
        bool tensor_cores = has_ampere_instructions(&target->device) && !is_forced(settings, "gpu");
        if (tensor_cores && target->device.nvidia == 90 && !is_forced(settings, "mma") && on.wgmma(attention))
            return;
        if ((tensor_cores && on.mma(attention)) || on.gpu(attention))
            return;
    }
    on.cpu(attention);
}

static void attend(struct job *job)
{
    struct attention attention = attention_of(job, job->parameters);
    run_first_that_serves(&attention, (struct backends){clt__attend_with_wgmma, clt__attend_with_mma,
                                                        clt__attend_on_gpu, clt__attend_on_cpu});
}

static void differentiate(struct job *job)
{
    const struct attention_gradient_parameters *parameters = job->parameters;
    struct attention attention = attention_of(job, &parameters->forward);
    run_first_that_serves(
        &attention, (struct backends){clt__attention_gradient_with_wgmma, clt__attention_gradient_with_mma,
                                      clt__attention_gradient_on_gpu, clt__attention_gradient_on_cpu});
}

static void describe(const struct routine_call *call, struct text *text)
{
    const struct axis *q = call->inputs[0].axes, *k = call->inputs[1].axes;
    clt__append(text, " of %" PRId64 " queries to %" PRId64 " keys, in %" PRId64 " heads", q[2].size,
                k[2].size, q[0].size * q[1].size);
}

const struct routine clt__attention_routine = {.name = "attention", .run = attend, .describe = describe};

const struct routine clt__attention_gradient_routine = {
    .name = "gradient of attention", .run = differentiate, .describe = describe};
