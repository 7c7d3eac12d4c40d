/* Launches kernels/compact.cl and kernels/histogram.cl. */
#include "routines/count.h"

#include "routines/shapes.h"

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

static void run_histogram(struct job *job)
{
    struct job_array input = contiguous_input(job, 0);
    int64_t size = clt__view_size(&input.view);
    int64_t parts = job->output.view.axes[0].size, bins = job->output.view.axes[1].size, groups = parts;
    struct job_kernel kernel = {.file = "histogram.cl",
                                .entry = "count_alone",
                                .dtype = bits_of(input.dtype),
                                .width = 1,
                                .group = group_size(job),
                                .defines = DEFINE_AS(LOCAL_BINS, LOCAL_BINS)};

    if (kernel.group > 1 && bins <= LOCAL_BINS) {
        kernel.entry = "count_in_group";
    } else if (kernel.group > 1) {
        kernel.entry = "clear_counts";
        LAUNCH(job, &kernel, divide_up(parts * bins, kernel.group), WRITES(job->output.buffer),
               PASSES(int64_t, parts * bins));
        kernel.entry = "count_everywhere";
        groups = divide_up(size, kernel.group);
    }
    LAUNCH(job, &kernel, groups, READS(input.buffer), PASSES(int64_t, input.view.offset),
           WRITES(job->output.buffer), PASSES(int64_t, size), PASSES(int64_t, divide_up(size, parts)),
           PASSES(int64_t, bins));
}

const struct routine clt__count_true_routine = {.name = "count true", .run = run_count_true};
const struct routine clt__list_true_routine = {.name = "list true", .run = run_list_true};
const struct routine clt__histogram_routine = {.name = "histogram", .run = run_histogram};
