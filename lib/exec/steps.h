/* The commands that a routine has asked for, and that wait until all of its programs are known to be there.
 */
#ifndef CLT_EXEC_STEPS_H
#define CLT_EXEC_STEPS_H

#include "exec/launch.h"

/* Carries a command out. */
typedef enum run performer(void *owner, const struct command *command);

/* Adds a copy of the command, its data and its arguments, which holds references to their buffers. */
bool clt__add_step(struct worker *worker, performer *perform, const struct command *command);

/* Whether each of the worker's steps will find room for its buffers. It performs none. */
bool clt__steps_fit(struct worker *worker);

/* Performs the worker's steps in order for as long as `so_far` and they are RUN_DONE, and drops all. Each
 * lets go of its buffers before the next starts, so that scratch memory is free after its last use. */
enum run clt__take_steps(struct worker *worker, void *owner, enum run so_far);

#endif
