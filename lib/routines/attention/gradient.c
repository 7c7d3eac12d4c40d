/* Launching the passes of attention's gradient. */
#include <string.h>

#include "routines/attention/attention.h"

#define MOST_PASSES 3

/* What all passes take beside the operands of attention itself. */
struct gradient {
    struct job_array result, seed, logsumexp;
    struct gradient_layouts layouts;
    struct buffer *statistics;
};

static struct gradient gradient_of(const struct attention *attention, const struct attention_kernel *kernel)
{
    struct job *job = attention->job;
    const struct attention_gradient_parameters *parameters = job->parameters;
    const struct job_array *last = &job->inputs[job->input_count - 1];
    struct gradient gradient = {.result = last[-2], .seed = last[-1], .logsumexp = *last};
    struct gradient_layouts *layouts = &gradient.layouts;
    layouts->result = clt__arrange_lines(job, &gradient.result, kernel);
    layouts->seed = clt__arrange_lines(job, &gradient.seed, kernel);

    const struct axis *axes = last->view.axes;
    layouts->logsumexp =
        (struct head_layout){last->view.offset, axes[0].stride, axes[1].stride, axes[2].stride};
    layouts->logsumexp_seed = axes[3].size > 1 ? axes[3].stride : 0;
    memcpy(layouts->gradients, parameters->layouts, sizeof layouts->gradients);
    int64_t queries = axes[0].size * axes[1].size * axes[2].size;
    gradient.statistics = clt__job_scratch(job, STATISTICS * queries * clt__dtypes[last->dtype].size);
    return gradient;
}

static struct argument output_for(struct job *job, const struct attention_kernel *kernel, int index)
{
    const struct attention_gradient_parameters *parameters = job->parameters;
    return WRITES(kernel->gives & 1 << index ? job->outputs[parameters->is_packed ? 0 : index].buffer : NULL);
}

static void launch_pass(struct attention *attention, const struct gradient *gradient,
                        const struct attention_program *program)
{
    struct job *job = attention->job;
    const struct attention_kernel *kernel = program->kernel;
    bool is_first = kernel->gives == GIVES_DQ;
    const struct axis *rows = (is_first ? &attention->q : &attention->k)->view.axes;
    int64_t columns = is_first ? attention->k.view.axes[2].size : attention->rows;
    struct attention_geometry g =
        clt__attention_geometry(attention, kernel, rows[0].size * rows[1].size, rows[2].size, columns);
    int64_t groups = groups_for(job, kernel, &g);
    struct scalar scale = scalar_of(gradient->logsumexp.dtype, attention->parameters->scale);
    struct buffer *scratch =
        kernel->scratch_bytes ? clt__job_scratch(job, groups * kernel->scratch_bytes) : NULL;
    LAUNCH(job, &program->request, groups, PASSES(struct attention_geometry, g), scalar_argument(&scale),
           READS(attention->q.buffer), READS(attention->k.buffer), READS(attention->v.buffer),
           READS(attention->mask ? attention->mask->buffer : NULL),
           READS(attention->lengths ? attention->lengths->buffer : NULL),
           PASSES(struct gradient_layouts, gradient->layouts), READS(gradient->result.buffer),
           READS(gradient->seed.buffer), READS(gradient->logsumexp.buffer),
           is_first ? WRITES(gradient->statistics) : READS(gradient->statistics), output_for(job, kernel, 0),
           output_for(job, kernel, 1), output_for(job, kernel, 2), WRITES(scratch));
}

/* The statistics are in a back end's own units, so one back end makes all passes or none. */
bool clt__launch_attention_gradient(struct attention *attention, bool apart,
                                    struct attention_kernel (*shape)(const struct attention *attention,
                                                                     int gives))
{
    const struct attention_gradient_parameters *parameters = attention->job->parameters;
    const int gives[MOST_PASSES] = {GIVES_DQ, apart ? GIVES_DK : GIVES_DK | GIVES_DV, GIVES_DV};
    int count = parameters->gives_all ? 2 + apart : 1;
    struct attention_kernel kernels[MOST_PASSES];
    struct attention_program programs[MOST_PASSES];
    for (int i = 0; i < count; i++) {
        kernels[i] = shape(attention, gives[i]);
        kernels[i].gives = gives[i];
        if (!clt__prepare_attention(&programs[i], attention, &kernels[i]))
            return false;
    }
    struct gradient gradient = gradient_of(attention, &kernels[0]);
    for (int i = 0; i < count; i++)
        launch_pass(attention, &gradient, &programs[i]);
    return true;
}
