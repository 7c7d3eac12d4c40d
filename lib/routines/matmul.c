/* Chooses the back end for a batch of matrix products. */
#include "routines/matmul.h"

#include <inttypes.h>
#include <string.h>

#include "base/numbers.h"
#include "base/text.h"
#include "graph/value.h"
#include "plan/cost.h"
#include "routines/matmul/product.h"

#define REDUCTION "reduction"

/* The kernels count rows, columns and pieces in 32 bits. A complex product doubles two lengths. */
#define LONGEST_AXIS ((int64_t)1 << 29)
#define MOST_TILES ((int64_t)1 << 30)

/* Tensor cores are over ten times as fast as the loaders that convert. So they make up for a converted copy
 * of an operand, once each of its elements is used about this often. */
#define WORTHWHILE_USES 64

static bool anywhere(const struct properties *device)
{
    (void)device;
    return true;
}

static bool has_wgmma(const struct properties *device)
{
    return device->nvidia == 90;
}

/* CLBlast's parameters for a device that it does not know take this much for granted. With less, it would
 * compile for seconds, and then print an error. */
static bool suits_clblast(const struct properties *device)
{
    return device->prefers_clblast && device->largest_group >= 256 && device->local_memory >= 32 << 10;
}

/* In order of preference. The last serves every product. */
static const struct backend {
    const char *name;
    bool (*exists)(const struct properties *device);
    bool (*is_default)(const struct properties *device);
    bool gpu_schedule;
    bool (*multiply)(struct product *product);
} backends[] = {
    {"wgmma", has_wgmma, has_wgmma, true, clt__multiply_with_wgmma},
    {"mma", has_ampere_instructions, has_ampere_instructions, true, clt__multiply_with_mma},
    {"clblast", anywhere, suits_clblast, true, clt__multiply_with_clblast},
    {"gpu", anywhere, anywhere, true, clt__multiply_on_gpu},
    {"cpu", anywhere, anywhere, false, clt__multiply_on_cpu},
};

static const struct backend *backend_named(const char *name)
{
    for (int i = 0; name && i < COUNT_OF(backends); i++)
        if (strcmp(name, backends[i].name) == 0)
            return &backends[i];
    return NULL;
}

static const struct backend *forced_backend(const struct settings *settings)
{
    return backend_named(settings->matmul);
}

/* The tuner has timed large products of f32 and f64, without tf32. */
static const struct backend *tuned_backend(const struct product *product)
{
    const struct job *job = product->job;
    enum tunable_id id = needs_fp64(product->dtype) ? TUNE_F64_BACKEND : TUNE_F32_BACKEND;
    int choice = tuned(&job->target->tuning, id);
    double work = (double)batches_of(product) * product->a.outer * product->b.outer * product->k;
    if (!choice || job->settings->matmul || !has_kind(product->dtype, KIND_INEXACT) ||
        is_half(product->dtype) ||
        (id == TUNE_F32_BACKEND && clt__takes_tensor_cores(job->target, job->settings, product->dtype)) ||
        clt__arithmetic_time(job->target, work) < clt__launch_time(job->target))
        return NULL;
    return backend_named(clt__choice_text(id, choice).text);
}

bool clt__check_matmul_name(const struct settings *settings, struct error *error)
{
    return !settings->matmul || strcmp(settings->matmul, REDUCTION) == 0 || forced_backend(settings) ||
           clt__error(error, CLT_VALUE_ERROR,
                      "the setting matmul takes reduction, cpu, gpu, clblast, mma or wgmma, not \"%.100s\"",
                      settings->matmul);
}

bool clt__check_matmul_setting(const struct settings *settings, const struct properties *device,
                               struct error *error)
{
    const struct backend *backend = forced_backend(settings);
    return !backend || backend->exists(device) ||
           clt__error(error, CLT_UNSUPPORTED_ERROR, "matmul=%s needs tensor cores that %s", backend->name,
                      settings->portable ? "portable=1 turns off" : "the device lacks");
}

bool clt__matmul_suits(const struct settings *settings, clt_dtype dtype, struct matmul_sizes sizes)
{
    if ((!has_kind(dtype, KIND_INEXACT) && dtype != CLT_U32) ||
        larger(larger(sizes.m, sizes.n), sizes.k) > LONGEST_AXIS ||
        sizes.batches * divide_up(sizes.m, 4) * divide_up(sizes.n, 4) > MOST_TILES)
        return false;
    if (settings->matmul)
        return forced_backend(settings);

    /* Tiles pay when they reuse what they load, and are not mostly padding. */
    int64_t side = smaller(sizes.m, sizes.n);
    return side > 1 && sizes.m * sizes.n > 64 && (sizes.k > 4 || side >= 16);
}

bool clt__loads_as(clt_dtype stored, clt_dtype dtype)
{
    bool is_narrow = has_kind(stored, KIND_REAL) && clt__dtypes[stored].size <= 2;
    if (dtype == CLT_U32)
        return is_narrow && has_kind(stored, KIND_INTEGER);
    return stored == dtype || (is_narrow && clt__dtypes[dtype].computed == CLT_F32);
}

bool clt__converts_as_it_loads(const struct target *target, clt_dtype dtype, int64_t uses)
{
    return !is_half(dtype) || !has_ampere_instructions(&target->device) || uses < WORTHWHILE_USES;
}

static struct product product_of(struct job *job)
{
    const struct job_array *inputs = job->inputs;
    const struct axis *a = inputs[0].view.axes, *b = inputs[1].view.axes;
    bool is_plain = inputs[0].dtype == inputs[1].dtype && job->input_count == 2;
    bool widens = is_plain && is_half(inputs[0].dtype) && job->output.dtype == CLT_F32;
    struct product product = {.job = job,
                              .result_dtype = job->output.dtype,
                              .dtype = widens ? inputs[0].dtype : job->output.dtype,
                              .a = clt__factor_of(&inputs[0]),
                              .b = clt__factor_of(&inputs[1]),
                              .k = (int)a[3].size,
                              .batch_sizes = {larger(a[0].size, b[0].size), larger(a[1].size, b[1].size)}};
    if (job->input_count > 2) {
        const struct view *view = &inputs[2].view;
        product.scales.buffer = inputs[2].buffer;
        product.scales.at = (struct scaling){view->offset, view->axes[0].stride, view->axes[1].stride,
                                             clt__divisor(product.k / view->axes[1].size), 0};
    }
    return product;
}

void clt__multiply(struct product *product)
{
    const struct job *job = product->job;
    const struct backend *forced = forced_backend(job->settings);
    if (forced && forced->multiply(product))
        return;
    /* The other back ends of a GPU add in orders of their own, so the sizes alone must choose. */
    if (job->target->gpu_schedule && clt__is_brief_on_gpu(product) && clt__multiply_on_gpu(product))
        return;
    const struct backend *winner = tuned_backend(product);
    if (winner && winner->multiply(product))
        return;
    for (const struct backend *backend = backends;; backend++)
        if (backend != forced && backend != winner && backend->is_default(&job->target->device) &&
            (job->target->gpu_schedule || !backend->gpu_schedule) && backend->multiply(product))
            return;
}

static void multiply(struct job *job)
{
    struct product product = product_of(job);
    clt__multiply(&product);
}

static void multiply_by_each_stand_in(struct job *job)
{
    struct product on_tensor_cores = product_of(job), product = product_of(job);
    bool gpu = job->target->gpu_schedule;
    if (gpu && needs_fp64(product.dtype) && has_ampere_instructions(&job->target->device))
        clt__multiply_with_mma(&on_tensor_cores);
    if (!gpu || !clt__multiply_on_gpu(&product))
        clt__multiply_on_cpu(&product);
}

static void describe(const struct routine_call *call, struct text *text)
{
    const struct axis *a = call->inputs[0].axes, *b = call->inputs[1].axes;
    clt__append(text, " with m %" PRId64 ", k %" PRId64 ", n %" PRId64, a[2].size, a[3].size, b[2].size);
    int64_t batch = larger(a[0].size, b[0].size) * larger(a[1].size, b[1].size);
    if (batch > 1)
        clt__append(text, ", %" PRId64 " times", batch);
}

const struct routine clt__matmul_routine = {
    .name = "matmul", .run = multiply, .takes_epilogue = true, .describe = describe};
const struct routine clt__warming_matmul_routine = {.name = "matmul", .run = multiply_by_each_stand_in};
