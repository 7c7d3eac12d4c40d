/* A convolution as the back ends see it: its weights, times windows that their kernels read where they lie.
 */
#include "routines/convolution.h"

#include <inttypes.h>

#include "base/text.h"
#include "graph/value.h"
#include "routines/matmul/product.h"

/* The axes of both inputs. */
enum {
    CHANNELS = 2,
    SPACE = 3,
    RANK = 6
};

static struct job_array with_channels_last(struct job_array x)
{
    struct axis channels = x.view.axes[CHANNELS];
    for (int i = CHANNELS; i + 1 < RANK; i++)
        x.view.axes[i] = x.view.axes[i + 1];
    x.view.axes[RANK - 1] = channels;
    return x;
}

/* The array as a batch of matrices, with the axes from `first` to below `split` as their outer one. It is
 * copied if strides cannot describe that. */
static struct factor as_factor(struct job *job, struct job_array x, int first, int split)
{
    struct axis outer, inner;
    if (!clt__merge_axes(&x.view, first, split, &outer) || !clt__merge_axes(&x.view, split, RANK, &inner)) {
        x = clt__job_copy(job, &x, x.dtype);
        clt__merge_axes(&x.view, first, split, &outer);
        clt__merge_axes(&x.view, split, RANK, &inner);
    }
    struct axis batch[] = {x.view.axes[0], first > 1 ? x.view.axes[1] : (struct axis){1, 0}};
    x.view = (struct view){.rank = 4, .offset = x.view.offset, .axes = {batch[0], batch[1], outer, inner}};
    return clt__factor_of(&x);
}

/* For an array with its channels last: a dense copy, in which zeros fill each run of channels to 16 bytes. */
static struct job_array with_whole_chunks(struct job *job, struct job_array x)
{
    int64_t chunk = 16 / clt__dtypes[x.dtype].size, channels = x.view.axes[RANK - 1].size;
    if (channels % chunk == 0)
        return clt__job_copy(job, &x, x.dtype);
    struct product lines = {.job = job, .dtype = x.dtype, .k = (int)channels};
    struct factor factor = as_factor(job, x, CHANNELS, RANK - 1);
    for (int i = 0; i < 2; i++)
        lines.batch_sizes[i] = factor.at.batch_strides[i] ? x.view.axes[i].size : 1;
    clt__align_factor(&lines, &factor, true);
    clt_dims shape = clt__view_shape(&x.view);
    shape.at[RANK - 1] = divide_up(channels, chunk) * chunk;
    x.buffer = factor.buffer;
    clt__row_major(&x.view, RANK, shape.at);
    for (int i = 0; i < 2; i++)
        x.view.axes[i].stride = factor.at.batch_strides[i];
    return x;
}

static uint32_t stride_of(struct axis axis)
{
    return axis.size > 1 ? (uint32_t)axis.stride : 0;
}

/* `x` has its channels last if those are inner. */
static struct factor windows_of(const struct job_array *x, const struct convolution_steps *steps,
                                struct windows *windows)
{
    const struct axis *axes = x->view.axes;
    int space = windows->channels_inner ? CHANNELS : SPACE;
    struct axis channels = axes[windows->channels_inner ? RANK - 1 : CHANNELS];
    struct window *at = &windows->at;
    *at = (struct window){.channels = clt__divisor(channels.size),
                          .image_stride = stride_of(axes[0]),
                          .channel_stride = channels.size > 1 ? (uint32_t)channels.stride : 1};
    int64_t pixels = 1;
    for (int i = 0; i < 3; i++) {
        at->outputs[i] = clt__divisor(steps->axes[i].outputs);
        at->kernel_sizes[i] = clt__divisor(steps->axes[i].kernel);
        at->sizes[i] = (int32_t)axes[space + i].size;
        at->steps[i] = steps->axes[i].stride;
        at->dilations[i] = steps->axes[i].dilation;
        at->before[i] = steps->axes[i].before;
        at->strides[i] = stride_of(axes[space + i]);
        pixels *= steps->axes[i].outputs;
    }
    bool is_flat = at->outputs[0].value == 1 && at->kernel_sizes[0].value == 1 && at->before[0] == 0;
    windows->rank = is_flat ? 2 : 3;
    int64_t group_stride = axes[1].size > 1 ? axes[1].stride : 0,
            image_stride = axes[0].size > 1 ? axes[0].stride : 0;
    return (struct factor){.buffer = x->buffer,
                           .dtype = x->dtype,
                           .outer = (int)(pixels * (steps->channels_last ? axes[0].size : 1)),
                           .at = {.offset = x->view.offset,
                                  .batch_strides = {steps->channels_last ? 0 : image_stride, group_stride}},
                           .windows = windows};
}

/* Tensor cores copy a chunk of 16 bytes of channels at a time, and an input that lacks those gets a copy.
 * This is the length of a chunk, or 0 if other back ends will read the input, of `size` elements. */
static int chunk_for(const struct target *target, const struct settings *settings, clt_dtype dtype,
                     int64_t size)
{
    int chunk = 16 / clt__dtypes[dtype].size;
    return clt__takes_tensor_cores(target, settings, dtype) && size < INT32_MAX / chunk ? chunk : 0;
}

/* The other operand, whose first two axes are the groups and the outputs. */
static struct factor by_group(struct job *job, struct job_array x)
{
    struct factor factor = as_factor(job, x, 1, CHANNELS);
    factor.at.batch_strides[1] = factor.at.batch_strides[0];
    factor.at.batch_strides[0] = 0;
    return factor;
}

static void convolve(struct job *job)
{
    const struct convolution_steps *steps = job->parameters;
    struct job_array x = job->inputs[0], w = job->inputs[1];
    struct product product = {
        .job = job,
        .result_dtype = x.dtype,
        .dtype = x.dtype,
        .batch_sizes = {steps->channels_last ? 1 : x.view.axes[0].size, x.view.axes[1].size}};
    int chunk = chunk_for(job->target, job->settings, x.dtype, clt__view_size(&x.view));
    struct windows windows = {.channels_inner = steps->channels_last || chunk};
    if (windows.channels_inner) {
        x = with_channels_last(x);
        w = with_channels_last(w);
    }
    struct factor input = windows_of(&x, steps, &windows);
    if (chunk && !clt__lines_aligned(&input, chunk)) {
        w = w.view.axes[RANK - 1].size % chunk ? with_whole_chunks(job, w) : w;
        x = with_whole_chunks(job, x);
        input = windows_of(&x, steps, &windows);
    }
    struct factor weights = by_group(job, w);
    product.k = (int)(clt__view_size(&w.view) / w.view.axes[0].size / w.view.axes[1].size);
    product.a = steps->channels_last ? input : weights;
    product.b = steps->channels_last ? weights : input;
    clt__multiply(&product);
}

static void describe(const struct routine_call *call, struct text *text)
{
    const struct axis *w = call->inputs[1].axes;
    clt__append(text, " of %" PRId64 " channels to %" PRId64 ", with %" PRId64 " taps",
                w[0].size * w[CHANNELS].size, w[0].size * w[1].size,
                w[SPACE].size * w[SPACE + 1].size * w[SPACE + 2].size);
}

const struct routine clt__convolution_routine = {
    .name = "convolution", .run = convolve, .takes_epilogue = true, .describe = describe};

/* ---- The weights' gradient */

int64_t clt__correlated_channels(const struct target *target, const struct settings *settings,
                                 clt_dtype dtype, int64_t channels, int64_t size)
{
    int chunk = chunk_for(target, settings, dtype, size);
    return chunk ? divide_up(channels, chunk) * chunk : channels;
}

/* Every back end reads the windows along their channels. A copy that makes those adjacent is of the input's
 * size, where the product reads each element once for every tap. */
static void correlate(struct job *job)
{
    struct convolution_steps steps = *(const struct convolution_steps *)job->parameters;
    struct job_array x = with_channels_last(job->inputs[0]);
    struct axis channels = x.view.axes[RANK - 1];
    int chunk = chunk_for(job->target, job->settings, x.dtype, clt__view_size(&x.view));
    struct windows windows = {.channels_inner = true, .sums_pixels = true};
    steps.channels_last = true;
    struct factor input = windows_of(&x, &steps, &windows);
    if (chunk && !clt__lines_aligned(&input, chunk))
        x = with_whole_chunks(job, x);
    else if (channels.size > 1 && channels.stride != 1 && clt__view_size(&x.view) < INT32_MAX)
        x = clt__job_copy(job, &x, x.dtype);
    input = windows_of(&x, &steps, &windows);

    struct product product = {.job = job,
                              .result_dtype = x.dtype,
                              .dtype = x.dtype,
                              .a = by_group(job, job->inputs[1]),
                              .b = input,
                              .k = input.outer,
                              .batch_sizes = {1, x.view.axes[1].size}};
    product.b.outer = (int)(clt__view_size(&job->output.view) / batches_of(&product) / product.a.outer);
    clt__multiply(&product);
}

static void describe_correlation(const struct routine_call *call, struct text *text)
{
    const struct axis *x = call->inputs[0].axes, *y = call->inputs[1].axes;
    clt__append(text, " of %" PRId64 " channels with %" PRId64 ", over %" PRId64 " pixels",
                x[1].size * x[CHANNELS].size, y[0].size * y[1].size,
                x[0].size * y[SPACE].size * y[SPACE + 1].size * y[SPACE + 2].size);
}

const struct routine clt__correlation_routine = {
    .name = "correlation", .run = correlate, .takes_epilogue = true, .describe = describe_correlation};
