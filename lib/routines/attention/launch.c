/* Launching a kernel of attention: its operands' layouts, the order of its tasks, and splitting the keys. */
#include <stdio.h>

#include "routines/attention/attention.h"

/* The keys and values that a GPU's second cache level can be trusted to hold. */
#define BAND_BYTES ((int64_t)16 << 20)

/* The merge adds a row's shares one after another. */
#define MOST_SHARES 64

/* Its features must be adjacent. On a GPU its lines must also start on a multiple of the kernel's width, if
 * their size is one. */
struct head_layout clt__arrange_lines(struct job *job, struct job_array *x,
                                      const struct attention_kernel *kernel)
{
    const struct axis *axes = x->view.axes;
    int width = kernel->group == 1 || axes[3].size % kernel->width ? 1 : kernel->width;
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

struct attention_geometry clt__attention_geometry(struct attention *attention,
                                                  const struct attention_kernel *kernel, int64_t matrices,
                                                  int64_t rows, int64_t columns)
{
    const struct attention_parameters *parameters = attention->parameters;
    const struct axis *k = attention->k.view.axes;
    int64_t keys = k[2].size;
    int64_t bytes = columns * (attention->size + attention->value_size) * clt__dtypes[attention->dtype].size;
    struct attention_geometry g = {.queries = (int32_t)attention->q.view.axes[2].size,
                                   .keys = (int32_t)keys,
                                   .key_heads = (int32_t)k[1].size,
                                   .sharing = attention->sharing,
                                   .causal = parameters->causal,
                                   .window = (int32_t)(parameters->window ? parameters->window : keys),
                                   .matrices = (uint32_t)matrices,
                                   .band = (uint32_t)smaller(divide_up(BAND_BYTES, bytes), matrices),
                                   .tiles = (uint32_t)divide_up(rows, kernel->rows),
                                   .shares = 1};
    g.q = clt__arrange_lines(attention->job, &attention->q, kernel);
    g.k = clt__arrange_lines(attention->job, &attention->k, kernel);
    g.v = clt__arrange_lines(attention->job, &attention->v, kernel);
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
    const struct axis *k = attention->k.view.axes;
    struct attention_geometry g =
        clt__attention_geometry(attention, kernel, k[0].size * k[1].size, attention->rows, k[2].size);
    g.shares = (uint32_t)count_shares(attention, kernel, &g);
    int64_t groups = groups_for(job, kernel, &g);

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

bool clt__prepare_attention(struct attention_program *program, const struct attention *attention,
                            const struct attention_kernel *kernel)
{
    *program = (struct attention_program){.attention = attention,
                                          .kernel = kernel,
                                          .request = {.file = kernel->file,
                                                      .entry = kernel->gives ? "differentiate" : "attend",
                                                      .dtype = attention->dtype,
                                                      .width = kernel->width,
                                                      .group = kernel->group,
                                                      .defines = program->defines,
                                                      .rewrite = kernel->rewrite,
                                                      .candidate = program}};
    (void)snprintf(program->defines, sizeof program->defines,
                   "#define SIZE %d\n#define VALUE_SIZE %d\n#define MASK %d\n#define ROWS %d\n#define "
                   "COLUMNS %d\n#define GIVES %d\n%s",
                   attention->size, attention->value_size, attention->mask_kind, kernel->rows,
                   kernel->columns, kernel->gives, kernel->defines);
    if (!kernel->on_tensor_cores)
        return true;
    program->request.trial = kernel->gives ? clt__try_attention_gradient : clt__try_attention;
    return clt__job_builds(attention->job, &program->request);
}

bool clt__launch_attention(struct attention *attention, const struct attention_kernel *kernel)
{
    struct attention_program program;
    if (!clt__prepare_attention(&program, attention, kernel))
        return false;
    launch(attention, kernel, &program.request);
    return true;
}
