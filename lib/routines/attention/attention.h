/* What the back ends of attention share. kernels/attention/task.cl explains rows, tasks and shares, and
 * gradient.cl beside it the passes of the gradient. */
#ifndef CLT_ROUTINES_ATTENTION_ATTENTION_H
#define CLT_ROUTINES_ATTENTION_ATTENTION_H

#include "routines/attention.h"
#include "routines/shapes.h"

/* A row's query and sums must fit in registers. */
#define MOST_FEATURES 256

/* kernels/attention/operands.cl mirrors these two. */
enum mask_kind {
    NO_MASK,
    BOOL_MASK,
    STORED_MASK,
    COMPUTED_MASK
};

struct attention_geometry {
    struct head_layout q, k, v, mask;
    int64_t mask_key, length_offset, length_stride;
    int32_t queries, keys, key_heads, sharing; /* so many heads of queries have the same keys */
    int32_t causal, window;
    uint32_t matrices, band, tiles, shares;
};

/* kernels/attention/gradient.cl mirrors these three. */
enum gradients {
    GIVES_DQ = 1,
    GIVES_DK = 2,
    GIVES_DV = 4
};

struct gradient_layouts {
    struct head_layout result, seed, logsumexp, gradients[3];
    int64_t logsumexp_seed;
};

enum statistic {
    SHIFTS,
    MEAN_SLOPES,
    RECIPROCALS,
    STATISTICS
};

struct attention {
    struct job *job;
    const struct attention_parameters *parameters;
    struct job_array q, k, v;
    const struct job_array *mask, *lengths; /* or NULL */
    enum mask_kind mask_kind;
    clt_dtype dtype;
    int size, value_size, sharing;
    int64_t rows; /* of each matrix */
};

/* One of the kernels, and how it cuts up the work. */
struct attention_kernel {
    const char *file;
    int width, group;
    int rows, columns;     /* of a task, and of each of its steps */
    int gives;             /* of a pass of the gradient; else 0 */
    int resident;          /* the tasks that keep a compute unit busy */
    int least_share;       /* the keys that take a task as long as the launch that merges shares */
    int64_t scratch_bytes; /* for each work-group */
    char defines[64];
    bool on_tensor_cores;
    rewriter *rewrite;
};

/* Copies an operand unless the kernel can read its lines where they lie. */
struct head_layout clt__arrange_lines(struct job *job, struct job_array *x,
                                      const struct attention_kernel *kernel);

/* For `matrices` of `rows`, in one share, whose tasks each go through up to `columns`. Arranges q, k and v.
 */
struct attention_geometry clt__attention_geometry(struct attention *attention,
                                                  const struct attention_kernel *kernel, int64_t matrices,
                                                  int64_t rows, int64_t columns);

/* A kernel as the job takes it. That points into this struct, which must stay where it is. */
struct attention_program {
    const struct attention *attention;
    const struct attention_kernel *kernel;
    struct job_kernel request;
    char defines[256];
};

/* False if the kernel is for tensor cores, and the driver or its trial refuse it. */
bool clt__prepare_attention(struct attention_program *program, const struct attention *attention,
                            const struct attention_kernel *kernel);

static inline int64_t groups_for(struct job *job, const struct attention_kernel *kernel,
                                 const struct attention_geometry *g)
{
    int64_t tasks = (int64_t)g->matrices * g->tiles * g->shares;
    int64_t groups = kernel->group == 1 ? smaller(tasks, cpu_workers(job)) : tasks;
    return kernel->scratch_bytes ? items_with_scratch(job, groups, kernel->scratch_bytes) : groups;
}

/* Each returns false, with nothing launched, if a kernel is refused. */
bool clt__launch_attention(struct attention *attention, const struct attention_kernel *kernel);

/* `shape` gives the kernel of a pass. With `apart`, dk and dv take a pass each. */
bool clt__launch_attention_gradient(struct attention *attention, bool apart,
                                    struct attention_kernel (*shape)(const struct attention *attention,
                                                                     int gives));

/* Returns false if it cannot serve. */
typedef bool attention_backend(struct attention *attention);

attention_backend clt__attend_with_wgmma, clt__attend_with_mma, clt__attend_on_gpu, clt__attend_on_cpu;
attention_backend clt__attention_gradient_with_wgmma, clt__attention_gradient_with_mma,
    clt__attention_gradient_on_gpu, clt__attention_gradient_on_cpu;

/* The `trial` of a job_kernel, whose candidate is its attention_program. */
cl_int clt__try_attention(const void *candidate, const struct command *real, bool *passed);
cl_int clt__try_attention_gradient(const void *candidate, const struct command *real, bool *passed);

#endif
