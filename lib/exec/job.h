/* What a routine, a primitive with hand-written kernels, is given to compute its values.
 *
 * A routine's `run` asks for scratch memory and launches, and checks nothing: after a failure the remaining
 * calls do nothing. What it asks for is copied, and happens after it has returned. If a program had to be
 * built meanwhile, that is dropped and it runs again, so it has no other effects. */
#ifndef CLT_EXEC_JOB_H
#define CLT_EXEC_JOB_H

#include "base/log.h"
#include "base/properties.h"
#include "base/settings.h"
#include "base/view.h"
#include "cache/programs.h"
#include "device/command.h"
#include "graph/operation.h"

/* The buffer may be the caller's, so ask buffer_alignment before reading vectors from it. */
struct job_array {
    struct buffer *buffer;
    clt_dtype dtype;
    struct view view;
};

struct job {
    const struct target *target;
    const struct settings *settings;
    int largest_group; /* when a kernel cannot run groups as large as it asked for, this drops for a rerun */
    const void *parameters;
    int input_count;
    struct job_array inputs[MAX_ROUTINE_INPUTS];

    /* Row-major and never empty; the routine writes all of it. If the routine takes an epilogue and there is
     * work to fuse, the buffer is NULL, and the results must go through a kernel's epilogue. */
    union {
        struct job_array output;
        struct job_array outputs[MAX_ROUTINE_OUTPUTS]; /* those after the first have flat views */
    };
};

/* One entry point of a file in kernels/, which clt__library_file instantiates. Requests that differ only in
 * `entry` share a program. */
struct job_kernel {
    const char *file, *entry;
    clt_dtype dtype;
    int width;
    int group;           /* work-items per group, which the file sees as GROUP */
    const char *defines; /* lines of source before the file, with no number of the user's; or NULL */
    const char *preface; /* a file that comes before `file`, or NULL. The defines must tell whether it does */

    /* Of another library's kernel, or NULL: its text, which `file` and `defines` only name, and the
     * work-items of its launch, which then ignores `groups`. */
    const char *source;
    const struct range *range;

    /* The kernel's parameters end with EPILOGUE_PARAMETERS, which the launch supplies. It hands each result
     * over once, unrounded, by its row-major index in the output: with EPILOGUE(index, values) for `width`
     * results from a multiple of `width`, or with EPILOGUE_ONE(index, value). */
    bool epilogue;

    /* Its parameters end with REPORT_PARAMETERS of kernels/report.cl, which the launch supplies. What it
     * reports fails a read of any of the routine's outputs. */
    bool reports;

    bool generic; /* it is one of the few that serve all small work, and that clt_warm builds */

    /* A group of it touches no memory, and ends, if all of its arguments are zeros and null pointers. So a
     * build can make its first launch, in which PoCL compiles. Such a program has no other entry. */
    bool idles_on_zeros;

    /* If not NULL, edits the compiler's binary before it is loaded and cached. */
    rewriter *rewrite;

    /* If not NULL, this is given `candidate` and the kernel's first launch in a context, before that is made.
     * It runs the kernel on memory of its own. Unless that passes, the routine runs again, and from then on
     * clt__job_builds says no. */
    cl_int (*trial)(const void *candidate, const struct command *launch, bool *passed);
    const void *candidate;
};

/* Uninitialised device memory, which is taken at its first use and free after its last. */
struct buffer *clt__job_scratch(struct job *job, int64_t bytes);

/* For a routine that streams: says that the scratch memory made since a mark will not be used again. */
size_t clt__job_mark(struct job *job);
void clt__job_free_since(struct job *job, size_t mark);

/* A row-major copy of an array, made by a generated kernel: in scratch memory, or at the start of `target`.
 */
struct job_array clt__job_copy(struct job *job, const struct job_array *array, clt_dtype dtype);
void clt__job_copy_to(struct job *job, const struct job_array *array, clt_dtype dtype, struct buffer *target);

/* Launches `groups` work-groups, in one dimension. */
void clt__job_launch(struct job *job, const struct job_kernel *kernel, int64_t groups, int count,
                     const struct argument *arguments);

#define LAUNCH(job, kernel, groups, ...)                                               \
    clt__job_launch(job, kernel, groups, COUNT_OF(((struct argument[]){__VA_ARGS__})), \
                    (struct argument[]){__VA_ARGS__})

/* A number as a kernel's argument of its own type. */
static inline struct argument scalar_argument(const struct scalar *scalar)
{
    return (struct argument){.data = &scalar->u64, .size = clt__dtypes[scalar->dtype].size};
}

/* Whether to launch this kernel, and not a generic one that gives the same bits and takes `lost` seconds
 * more. Once enough has been lost, its program is built in the background. */
bool clt__job_has_own(struct job *job, const struct job_kernel *kernel, double lost);

/* Submits a command that is no kernel of ours, such as a call of a library. Its `data_bytes` are copied, and
 * its name must last. */
void clt__job_enqueue(struct job *job, const struct command *command);

const struct log *clt__job_log(struct job *job);
struct driver *clt__job_driver(struct job *job);

/* Whether the driver builds the kernel, and it has failed no trial. A refusal is logged and remembered, and
 * is no failure. */
bool clt__job_builds(struct job *job, const struct job_kernel *kernel);

#endif
