/* Running the worker's draft, or a routine. */
#ifndef CLT_EXEC_LAUNCH_H
#define CLT_EXEC_LAUNCH_H

#include "device/command.h"
#include "exec/context.h"

enum run {
    RUN_DONE,
    RUN_FAILED,
    RUN_STALE /* the lock was released, and nothing was written: plan again */
};

/* Every command that computes goes through one of these, so that a capture sees it. */
bool clt__worker_submit(struct worker *worker, const struct command *command);
bool clt__launch(struct worker *worker, const struct entry *entry, const char *name, int64_t groups,
                 int group, int count, const struct argument *arguments);

/* A planned kernel's arguments, with the temporary buffers among them. */
struct binding {
    int count, report;
    struct argument arguments[MAX_BUFFERS + 4];
    struct buffer *partials, *parameters;
};

/* `outputs` has a buffer for each of the draft's stores. Unbind also after a failure. */
bool clt__bind(struct worker *worker, struct plan *plan, struct buffer *const *outputs,
               struct binding *binding);
void clt__unbind(struct worker *worker, struct binding *binding);

/* The first of those arguments: one for each of the plan's buffers. */
void clt__list_buffers(const struct plan *plan, struct buffer *const *outputs, struct argument *arguments);

/* Appends the parameters that a binding supplies. */
void clt__prime_parameters(struct primer *primer, const struct description *description);

/* Plans a draft that has no needs and no product, and launches it. With no `outputs`, only gets its programs
 * ready. If it has to wait for the compiler and `looks_ahead`, the later kernels of the walk under way are
 * built in the same piece. That overwrites the worker's drafts, and the run is stale. */
enum run clt__run_draft(struct worker *worker, const struct draft *draft, struct buffer *const *outputs,
                        bool looks_ahead);

/* Plans it, and notes its program as foreseen unless the generic form is likely to serve. */
void clt__foresee_draft(struct worker *worker, const struct draft *draft);

/* exec/explain.c: does that for the kernels that the worker's stack leads to, until a bundle is full. */
void clt__look_ahead(struct worker *worker);

/* exec/routine.c: runs the draft's product, whose inputs are stored, with the draft as its epilogue. Unless
 * it `launches`, only builds its programs. Siblings follow the product among the `outputs`, as NULL if they
 * have ended. */
enum run clt__run_routine(struct worker *worker, const struct draft *epilogue, struct buffer *const *outputs,
                          bool launches);

/* The same for a routine that computes no value, and finds its buffers in its parameters. */
enum run clt__run_bare_routine(struct worker *worker, const struct routine *routine, const void *parameters);

#endif
