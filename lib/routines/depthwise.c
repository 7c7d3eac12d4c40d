/* Launches kernels/depthwise.cl. */
#include "routines/depthwise.h"

#include "routines/matmul/product.h"

#define ROWS 4

/* A task of the weights' gradient sums at most this many strips, which bounds its rounding error and keeps
 * what its neighbours read again in the cache. It takes fewer while a compute unit has fewer channels of
 * tasks than this. */
#define MOST_STRIPS 32
#define LEAST_STRIPS 4
#define LANES_PER_UNIT 8192

/* The axes of the operands. */
enum {
    IMAGES,
    HEIGHT,
    WIDTH,
    CHANNELS
};

/* kernels/depthwise.cl mirrors these two. */
struct pictures {
    int64_t offset, image_stride, channel_stride, row_stride, column_stride;
};

struct depthwise {
    struct pictures x, other;
    struct divisor vectors, columns, bands, taps_across;
    int32_t height, width, rows, step_across, dilation_across, top, left;
    uint32_t strips, strips_per_part;
    uint32_t tasks, run;
    int32_t unused;
};

static int64_t count_strips(const struct depthwise_steps *steps, int64_t images)
{
    return images * divide_up(steps->down.outputs, ROWS) * steps->across.outputs;
}

int64_t clt__depthwise_parts(const struct target *target, const struct depthwise_steps *steps, int64_t images,
                             int64_t channels)
{
    int64_t strips = count_strips(steps, images);
    int64_t each = strips * channels / LANES_PER_UNIT * steps->across.kernel / target->device.compute_units;
    return divide_up(strips, smaller(larger(each, LEAST_STRIPS), MOST_STRIPS));
}

/* A cache line on a CPU, and 16 bytes on a GPU; or the most that divides the channels. */
static int lanes_for(const struct job *job)
{
    const struct job_array *x = &job->inputs[0];
    const struct dtype_info *type = &clt__dtypes[x->dtype];
    int lanes = job->target->gpu_schedule || !job->target->device.cpu ? 16 / type->size
                                                                      : 64 / clt__dtypes[type->computed].size;
    while (x->view.axes[CHANNELS].size % lanes)
        lanes /= 2;
    return lanes;
}

/* An input whose channels can be read that many at a time: itself, or a copy. */
static struct job_array in_vectors(struct job *job, int index, int lanes, struct pictures *at)
{
    struct job_array x = job->inputs[index];
    int64_t starts = x.view.offset;
    for (int i = 0; i < CHANNELS; i++)
        starts |= x.view.axes[i].size > 1 ? x.view.axes[i].stride : 0;
    bool is_aligned =
        starts % lanes == 0 && buffer_alignment(x.buffer) >= (int64_t)lanes * clt__dtypes[x.dtype].size;
    if (lanes > 1 && (x.view.axes[CHANNELS].stride != 1 || !(is_aligned || job->target->device.cpu)))
        x = clt__job_copy(job, &x, x.dtype);
    int64_t strides[CHANNELS + 1];
    for (int i = 0; i <= CHANNELS; i++)
        strides[i] = x.view.axes[i].size > 1 ? x.view.axes[i].stride : 0;
    *at =
        (struct pictures){x.view.offset, strides[IMAGES], strides[CHANNELS], strides[HEIGHT], strides[WIDTH]};
    return x;
}

static void launch(struct job *job, bool correlates)
{
    const struct depthwise_steps *steps = job->parameters;
    const struct axis *axes = job->inputs[0].view.axes;
    bool channels_last = correlates || steps->channels_last;
    int lanes = channels_last ? lanes_for(job) : 1;
    int64_t vectors = axes[CHANNELS].size / lanes, strips = count_strips(steps, axes[IMAGES].size);
    int64_t parts = clt__depthwise_parts(job->target, steps, axes[IMAGES].size, axes[CHANNELS].size);
    int64_t tasks = vectors * (correlates ? parts * steps->across.kernel : strips);
    struct spread spread = spread_of(job, tasks);
    if (!job->target->gpu_schedule) {
        spread.run = divide_up(tasks, cpu_workers(job));
        spread.groups = divide_up(tasks, spread.run);
    }
    struct depthwise d = {.vectors = clt__divisor(vectors),
                          .columns = clt__divisor(steps->across.outputs),
                          .bands = clt__divisor(divide_up(steps->down.outputs, ROWS)),
                          .taps_across = clt__divisor(steps->across.kernel),
                          .height = (int32_t)axes[HEIGHT].size,
                          .width = (int32_t)axes[WIDTH].size,
                          .rows = steps->down.outputs,
                          .step_across = steps->across.stride,
                          .dilation_across = steps->across.dilation,
                          .top = steps->down.before,
                          .left = steps->across.before,
                          .strips = (uint32_t)strips,
                          .strips_per_part = (uint32_t)divide_up(strips, parts),
                          .tasks = (uint32_t)tasks,
                          .run = (uint32_t)spread.run};
    struct job_array x = in_vectors(job, 0, lanes, &d.x), other = in_vectors(job, 1, lanes, &d.other);

    struct defines defines;
    start_defines(&defines, DEFINE_AS(ROWS, ROWS));
    define_digit(&defines, "TAPS", steps->down.kernel);
    define_digit(&defines, "STEP", steps->down.stride);
    define_digit(&defines, "CHANNELS_LAST", channels_last);
    define_digit(&defines, "HALF", is_half(x.dtype));
    define_digit(&defines, "CORRELATES", correlates);
    struct job_kernel kernel = {.file = "depthwise.cl",
                                .entry = correlates ? "correlate" : "convolve",
                                .dtype = x.dtype,
                                .width = lanes,
                                .group = spread.group,
                                .defines = defines.text,
                                .epilogue = !correlates,
                                .idles_on_zeros = true};
    struct argument arguments[] = {READS(x.buffer), READS(other.buffer), PASSES(struct depthwise, d),
                                   WRITES(job->output.buffer)};
    clt__job_launch(job, &kernel, spread.groups, COUNT_OF(arguments) - kernel.epilogue, arguments);
}

static void convolve(struct job *job)
{
    launch(job, false);
}

static void correlate(struct job *job)
{
    launch(job, true);
}

const struct routine clt__depthwise_routine = {
    .name = "depthwise convolution", .run = convolve, .takes_epilogue = true};
const struct routine clt__depthwise_correlation_routine = {.name = "depthwise correlation", .run = correlate};
