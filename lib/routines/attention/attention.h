/* What the back ends of attention share. kernels/attention/task.cl explains rows, tasks and shares. */
#ifndef CLT_ROUTINES_ATTENTION_ATTENTION_H
#define CLT_ROUTINES_ATTENTION_ATTENTION_H

#include "routines/attention.h"
#include "routines/shapes.h"

/* A row's query and sums must fit in registers. */
#define MOST_FEATURES 256

/* kernels/attention/task.cl mirrors these three. */
enum mask_kind {
    NO_MASK,
    BOOL_MASK,
    STORED_MASK,
    COMPUTED_MASK
};

struct head_layout {
    int64_t offset, batch, head, line;
};

struct attention_geometry {
    struct head_layout q, k, v, mask;
    int64_t mask_key, length_offset, length_stride;
    int32_t queries, keys, key_heads, sharing; /* so many heads of queries have the same keys */
    int32_t causal, window;
    uint32_t matrices, band, tiles, shares;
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
    int rows, keys;        /* of a task, and of each of its steps */
    int resident;          /* the tasks that keep a compute unit busy */
    int least_share;       /* the keys that take a task as long as the launch that merges shares */
    int64_t scratch_bytes; /* for each work-group */
    char defines[64];
    bool on_tensor_cores;
    rewriter *rewrite;
};

/* False, with nothing launched, if the kernel is for tensor cores and the driver or its trial refuse it. */
bool clt__launch_attention(struct attention *attention, const struct attention_kernel *kernel);

/* The back ends. Each returns false if it cannot serve. */
bool clt__attend_with_wgmma(struct attention *attention);
bool clt__attend_with_mma(struct attention *attention);
bool clt__attend_on_gpu(struct attention *attention);
bool clt__attend_on_cpu(struct attention *attention);

struct attention_candidate {
    const struct attention *attention;
    const struct attention_kernel *kernel;
};

/* The `trial` of a job_kernel, for such a candidate. */
cl_int clt__try_attention(const void *candidate, const struct command *real, bool *passed);

#endif
