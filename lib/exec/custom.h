/* The programs of callers' functions and kernels. Text that does not compile leaves the whole build log in
 * the worker's `long_message`. */
#ifndef CLT_EXEC_CUSTOM_H
#define CLT_EXEC_CUSTOM_H

#include "codegen/definition.h"
#include "exec/context.h"

/* The context's function for a definition, with `generic` for T; NULL on failure. A new one is compiled by
 * itself first, so that code with an error never joins a kernel that other values need. */
const struct function *clt__function_for(struct worker *worker, const struct clt_function *definition,
                                         clt_dtype generic);

/* Valid while the lock is held; NULL on failure. Sets `*waited` if it has released the lock. */
const struct entry *clt__entry_for(struct worker *worker, const struct clt_kernel *kernel, bool *waited);

#endif
