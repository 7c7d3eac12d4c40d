/* Launching a kernel of attention: its operands' layouts, the order of its tasks, and splitting the keys. */
#include <stdio.h>

#include "routines/attention/attention.h"

/* The keys and values that a GPU's second cache level can be trusted to hold. */
#define BAND_BYTES ((int64_t)16 << 20)

/* The merge adds a row's shares one after another. */
#define MOST_SHARES 64

/* Copies an operand unless its features are adjacent, and its lines start on a multiple of `width` wherever
 * their size is one. */
static struct head_layout arrange(struct job *job, struct job_array *x, int width)
{
    const struct axis *axes = x->view.axes;
    width = axes[3].size % width ? 1 : width;
    bool ready = (axes[3].stride == 1 || axes[3].size == 1) && x->view.offset % width == 0 &&
                 buffer_alignment(x->buffer) >= (int64_t)width * clt__dtypes[x->dtype].size;
    for (int i = 0; i < 3; i++)
        ready = ready && (axes[i].size == 1 || axes[i].stride % width == 0);
    if (!ready)
        *x = clt__job_copy(job, x, x->dtype);
    return (struct head_layout){x->view.offset, axes[0].stride, axes[1].stride, axes[2].stride};
}

/* Tasks that leave compute units idle split their keys. The sizes alone decide, not the lengths. */
static int64_t count_shares(const struct attention *attention, const struct attention_kernel *kernel,
                            const struct attention_geometry *g)
{
    int64_t room = (int64_t)attention->job->target->device.compute_units * kernel->resident;
    int64_t keys = smaller(g->keys, (int64_t)g->window + kernel->rows);
    int64_t useful = smaller(keys / kernel->least_share, MOST_SHARES);
    return larger(smaller(room / ((int64_t)g->matrices * g->tiles), useful), 1);
}

static struct attention_geometry geometry_of(struct attention *attention,
                                             const struct attention_kernel *kernel)
{
    const struct attention_parameters *parameters = attention->parameters;
    const struct axis *k = attention->k.view.axes;
    int64_t keys = k[2].size, matrices = k[0].size * k[1].size;
    int64_t bytes = keys * (attention->size + attention->value_size) * clt__dtypes[attention->dtype].size;
    struct attention_geometry g = {.queries = (int32_t)attention->q.view.axes[2].size,
                                   .keys = (int32_t)keys,
                                   .key_heads = (int32_t)k[1].size,
                                   .sharing = attention->sharing,
                                   .causal = parameters->causal,
                                   .window = (int32_t)(parameters->window ? parameters->window : keys),
                                   .matrices = (uint32_t)matrices,
                                   .band = (uint32_t)smaller(divide_up(BAND_BYTES, bytes), matrices),
                                   .tiles = (uint32_t)divide_up(attention->rows, kernel->rows)};
    g.shares = (uint32_t)count_shares(attention, kernel, &g);
    int width = kernel->group == 1 ? 1 : kernel->width;
    g.q = arrange(attention->job, &attention->q, width);
    g.k = arrange(attention->job, &attention->k, width);
    g.v = arrange(attention->job, &attention->v, width);
    if (attention->mask) {
        const struct view *mask = &attention->mask->view;
        g.mask = (struct head_layout){mask->offset, mask->axes[0].stride, mask->axes[1].stride,
                                      mask->axes[2].stride};
        g.mask_key = mask->axes[3].stride;
    }
    if (attention->lengths) {
        g.length_offset = attention->lengths->view.offset;
        g.length_stride = attention->lengths->view.axes[0].stride;
    }
    return g;
}

static void merge(const struct attention *attention, struct buffer *partials, struct buffer *logsumexp,
                  int shares)
{
    struct job *job = attention->job;
    int64_t count = clt__view_size(&job->output.view);
    struct spread spread = spread_of(job, count);
    struct job_kernel kernel = {.file = "attention/merge.cl",
                                .entry = "merge",
                                .dtype = attention->dtype,
                                .width = 1,
                                .group = spread.group,
                                .idles_on_zeros = true};
    LAUNCH(job, &kernel, spread.groups, READS(partials), WRITES(job->output.buffer), WRITES(logsumexp),
           PASSES(int64_t, count), PASSES(int64_t, spread.run), PASSES(int, attention->value_size),
           PASSES(int, shares));
}

static void launch(struct attention *attention, const struct attention_kernel *kernel,
                   const struct job_kernel *program)
{
    struct job *job = attention->job;
    struct attention_geometry g = geometry_of(attention, kernel);
    int64_t groups = (int64_t)g.matrices * g.tiles * g.shares;
    if (kernel->group == 1)
        groups = smaller(groups, cpu_workers(job));

    struct scalar scale = scalar_of(clt__dtypes[attention->dtype].computed, attention->parameters->scale);
    int64_t partial_bytes = (int64_t)(attention->value_size + 2) * clt__dtypes[scale.dtype].size;
    struct buffer *logsumexp = attention->parameters->gives_logsumexp ? job->outputs[1].buffer : NULL;
    struct buffer *partials =
        g.shares > 1 ? clt__job_scratch(job, attention->rows * g.matrices * g.shares * partial_bytes) : NULL;
    struct buffer *scratch =
        kernel->scratch_bytes ? clt__job_scratch(job, groups * kernel->scratch_bytes) : NULL;
    LAUNCH(job, program, groups, PASSES(struct attention_geometry, g), scalar_argument(&scale),
           READS(attention->q.buffer), READS(attention->k.buffer), READS(attention->v.buffer),
           READS(attention->mask ? attention->mask->buffer : NULL),
           READS(attention->lengths ? attention->lengths->buffer : NULL), WRITES(job->output.buffer),
           WRITES(logsumexp), WRITES(partials), WRITES(scratch));
    if (g.shares > 1)
        merge(attention, partials, logsumexp, (int)g.shares);
}

bool clt__launch_attention(struct attention *attention, const struct attention_kernel *kernel)
{
    char defines[256];
    (void)snprintf(
        defines, sizeof defines,
        "#define SIZE %d\n#define VALUE_SIZE %d\n#define MASK %d\n#define ROWS %d\n#define KEYS %d\n%s",
        attention->size, attention->value_size, attention->mask_kind, kernel->rows, kernel->keys,
        kernel->defines);
    struct job_kernel program = {.file = kernel->file,
                                 .entry = "attend",
                                 .dtype = attention->dtype,
                                 .width = kernel->width,
                                 .group = kernel->group,
                                 .defines = defines,
                                 .rewrite = kernel->rewrite,
                                 .trial = kernel->on_tensor_cores ? clt__try_attention : NULL,
                                 .candidate = &(struct attention_candidate){attention, kernel}};
    if (kernel->on_tensor_cores && !clt__job_builds(attention->job, &program))
        return false;
    launch(attention, kernel, &program);
    return true;
}
