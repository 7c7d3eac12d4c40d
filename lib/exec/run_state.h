/* What lies behind a job while its routine runs. */
#ifndef CLT_EXEC_RUN_STATE_H
#define CLT_EXEC_RUN_STATE_H

#include "exec/job.h"
#include "exec/steps.h"

struct run_state {
    struct job job;
    struct worker *worker;
    const struct routine *routine;
    const struct draft *epilogue;
    struct buffer *const *outputs;
    enum run outcome;
    bool launches;  /* or else programs are only built */
    bool streams;   /* steps are taken while the routine goes on */
    bool repeats;   /* the routine runs again at once: with smaller groups, or for want of memory */
    bool may_defer; /* the epilogue may run apart, on generic kernels, while its fused program is missing */
    bool defers;    /* it should, so this run launches nothing */
    uint64_t asked; /* launches */
    int report;     /* the one that its kernels share, or -1 */
    int planned_group, planned_width; /* of the epilogue in the worker's plan; 0 if that has another kernel */
    struct value_list scratch;

    double scratch_bytes; /* all that this run has asked for */
    bool has_stand_in;    /* this run has been told to launch one */
    bool must_compile;    /* memory is too short for stand-ins */
};

static inline struct run_state *state_of(struct job *job)
{
    return (struct run_state *)job;
}

/* Whether what the routine asks for will happen, and not only have its programs built. */
static inline bool will_launch(const struct run_state *state)
{
    return state->launches && !state->defers;
}

static inline void note(struct run_state *state, bool done)
{
    if (!done)
        state->outcome = RUN_FAILED;
}

/* Queues a command that makes `launches` launches. `perform` is given the state. */
void clt__queue_step(struct run_state *state, performer *perform, const struct command *command,
                     int launches);

/* Puts the epilogue into the worker's plan for such a kernel, unless it is there. */
void clt__plan_epilogue(struct run_state *state, int group, int width);

/* NULL if the program is not ready, if the run cannot go on, or if it defers its epilogue. */
struct program *clt__program_for_launch(struct run_state *state, const struct job_kernel *kernel, int count,
                                        const struct argument *arguments);

/* The kernel, for a trial that takes several. NULL if the driver refuses it or its groups, which is no
 * failure, or if the run cannot go on. It lasts while the lock is held. */
cl_kernel clt__kernel_for_trial(struct run_state *state, const struct job_kernel *kernel);

/* Runs the kernel's `trial`. UNTRIED comes with an error. */
enum verdict clt__hold_trial(struct worker *worker, const struct job_kernel *kernel,
                             const struct command *launch);

#endif
