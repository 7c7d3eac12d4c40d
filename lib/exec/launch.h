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

/* Plans a draft that has no needs and no product, and launches it. With no `outputs`, only builds it. */
enum run clt__run_draft(struct worker *worker, const struct draft *draft, struct buffer *const *outputs);

/* exec/job.c: runs the draft's product, whose inputs are stored, with the draft as its epilogue. Unless it
 * `launches`, only builds its programs. */
enum run clt__run_routine(struct worker *worker, const struct draft *epilogue, struct buffer *const *outputs,
                          bool launches);

#endif
