/* Running a planned kernel on generic kernels, while it has no program of its own. */
#ifndef CLT_EXEC_GENERIC_H
#define CLT_EXEC_GENERIC_H

#include "exec/launch.h"

/* Whether every kernel must have its own program now: by the setting, or since a graph will keep it. */
bool clt__must_compile(const struct worker *worker);

/* Chooses a form for the worker's plan, whose own program is `own`. PROGRAM_ABSENT says that the generic form
 * is ready, in the worker's sequence. PROGRAM_DUE says to wait for the program. */
enum lookup clt__choose_form(struct worker *worker, const struct program_request *own,
                             struct program **program);

/* Whether clt__choose_form is likely to choose the generic form. It loads nothing. */
bool clt__expects_generic(struct worker *worker);

/* Notes that the sequence is about to run for want of `own`, which may then be built in the background. */
void clt__charge_sequence(struct worker *worker, const struct program_request *own);

/* Launches the sequence of the worker's plan. `product` has the results of an epilogue's routine, or is NULL.
 */
enum run clt__run_sequence(struct worker *worker, struct buffer *const *outputs, struct buffer *product,
                           const char *name);

/* The generic programs are numbered from 0 to this. Some may not exist for the device. */
int clt__generic_count(void);

/* Loads or builds one, if the device has it. clt__flush_programs then saves it. */
bool clt__warm_generic(struct worker *worker, int index);

#endif
