/* Launches kernels/compact.cl and kernels/histogram.cl. A histogram's stand-in for integers counts their u64
 * keys. */
#include "routines/count.h"

#include "routines/stand_in.h"

#define LOCAL_BINS 4000
#define LONGEST_PART ((int64_t)1 << 31)
#define SHORTEST_PART 4096
#define GPU_PARTS_PER_UNIT 16

static struct job_array aligned_mask(struct job *job)
{
    const struct job_array *mask = &job->inputs[0];
    bool ready = buffer_alignment(mask->buffer) >= 16 && mask->view.offset % 16 == 0 &&
                 clt__is_contiguous(&mask->view);
    return ready ? *mask : clt__job_copy(job, mask, CLT_BOOL);
}

static struct job_kernel compaction(const struct job *job, const char *entry)
{
    return (struct job_kernel){.file = "compact.cl",
                               .entry = entry,
                               .dtype = CLT_U8,
                               .width = 1,
                               .group = group_size(job),
                               .defines = DEFINE_AS(CHUNK, MASK_CHUNK)};
}

static void run_count_true(struct job *job)
{
    struct job_array mask = aligned_mask(job);
    struct job_kernel kernel = compaction(job, "count_true");
    int64_t size = clt__view_size(&mask.view);
    LAUNCH(job, &kernel, divide_up(size, MASK_CHUNK), READS(mask.buffer), PASSES(int64_t, mask.view.offset),
           WRITES(job->output.buffer), PASSES(int64_t, size));
}

static void run_list_true(struct job *job)
{
    struct job_array mask = aligned_mask(job);
    struct job_kernel kernel = compaction(job, "list_true");
    int64_t size = clt__view_size(&mask.view);
    LAUNCH(job, &kernel, divide_up(size, MASK_CHUNK), READS(mask.buffer), PASSES(int64_t, mask.view.offset),
           READS(job->inputs[1].buffer), WRITES(job->output.buffer), PASSES(int64_t, size));
}

/* A part pays for a table of its own only if it has more elements than there are bins. */
int64_t clt__histogram_parts(const struct target *target, int64_t size, int64_t bins)
{
    int64_t per_unit = !target->gpu_schedule ? 1 : bins <= LOCAL_BINS ? GPU_PARTS_PER_UNIT : 0;
    int64_t parts = smaller(per_unit * target->device.compute_units, size / larger(4 * bins, SHORTEST_PART));
    return larger(parts, divide_up(size, LONGEST_PART));
}

struct histogram {
    struct job_kernel kernel;
    struct job_array input, edges; /* without edges, their buffer is NULL */
    int64_t size, bins;
};

#define INPUTS(histogram)                                                            \
    READS((histogram).input.buffer), PASSES(int64_t, (histogram).input.view.offset), \
        PASSES(int64_t, (histogram).size), READS((histogram).edges.buffer),          \
        PASSES(int64_t, (histogram).edges.view.offset), PASSES(int64_t, (histogram).bins)

#define HISTOGRAM_DEFINES(by_edges, floating) \
    DEFINE_AS(LOCAL_BINS, LOCAL_BINS) DEFINE_AS(BY_EDGES, by_edges) DEFINE_AS(FLOATING, floating)

static struct histogram histogram_of(struct job *job, int64_t bins)
{
    struct histogram histogram = {.input = contiguous_input(job, 0), .bins = bins};
    clt_dtype dtype = histogram.input.dtype;
    histogram.size = clt__view_size(&histogram.input.view);
    histogram.kernel = (struct job_kernel){.file = "histogram.cl",
                                           .dtype = bits_of(dtype),
                                           .width = 1,
                                           .group = group_size(job),
                                           .defines = HISTOGRAM_DEFINES(0, 0)};
    if (job->input_count > 1) {
        histogram.edges = contiguous_input(job, 1);
        histogram.kernel.dtype = dtype;
        histogram.kernel.defines =
            has_kind(dtype, KIND_FLOAT) ? HISTOGRAM_DEFINES(1, 1) : HISTOGRAM_DEFINES(1, 0);
        clt__compare_by_keys(job, &histogram.kernel, &histogram.input, &histogram.edges);
        return histogram;
    }
    struct price price = {
        .launches = 1, .steps = (double)histogram.size, .scratch_bytes = histogram.size * 8};
    if (histogram.kernel.dtype != CLT_U64 && clt__stands_in(job, &histogram.kernel, price)) {
        histogram.input = clt__make_keys(job, &histogram.input, 0);
        histogram.kernel.dtype = CLT_U64;
        histogram.kernel.generic = true;
    }
    return histogram;
}

static void run_histogram(struct job *job)
{
    int64_t parts = job->output.view.axes[0].size, bins = job->output.view.axes[1].size, groups = parts;
    struct histogram histogram = histogram_of(job, bins);
    struct job_kernel *kernel = &histogram.kernel;
    kernel->entry = kernel->group == 1 ? "count_alone" : "count_in_group";
    if (kernel->group > 1 && bins > LOCAL_BINS) {
        kernel->entry = "clear_counts";
        LAUNCH(job, kernel, divide_up(parts * bins, kernel->group), WRITES(job->output.buffer),
               PASSES(int64_t, parts * bins));
        kernel->entry = "count_everywhere";
        groups = divide_up(histogram.size, kernel->group);
    }
    LAUNCH(job, kernel, groups, INPUTS(histogram), WRITES(job->output.buffer),
           PASSES(int64_t, divide_up(histogram.size, parts)));
}

static void run_bins(struct job *job)
{
    struct histogram histogram = histogram_of(job, clt__view_size(&job->inputs[1].view) - 1);
    histogram.kernel.entry = "list_bins";
    LAUNCH(job, &histogram.kernel, divide_up(histogram.size, SHORTEST_PART), INPUTS(histogram),
           WRITES(job->output.buffer), PASSES(int64_t, SHORTEST_PART));
}

const struct routine clt__count_true_routine = {.name = "count true", .run = run_count_true};
const struct routine clt__list_true_routine = {.name = "list true", .run = run_list_true};
const struct routine clt__histogram_routine = {.name = "histogram", .run = run_histogram};
const struct routine clt__bins_routine = {.name = "bins", .run = run_bins};
