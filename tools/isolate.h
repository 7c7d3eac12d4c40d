/* Work in a process of its own, so that a driver that crashes or hangs ends only that.
 *
 * The child is a fork, and drivers do not survive one. So a command that uses this must itself never call
 * OpenCL. */
#ifndef CLT_TOOLS_ISOLATE_H
#define CLT_TOOLS_ISOLATE_H

#include "tool.h"

enum ending {
    ENDING_PASSED,
    ENDING_SKIPPED,
    ENDING_WRONG,
    ENDING_ERROR,
    ENDING_CRASH,
    ENDING_HANG
};

struct outcome {
    enum ending ending;
    char step[96];     /* the last that was begun */
    char detail[1024]; /* unless it passed */
    char output[1024]; /* the end of what it wrote to stdout and stderr */
    double seconds;
};

/* In seconds. */
struct limits {
    double step, total;
};

/* Runs `work` on a copy of `data`, and copies that back however the work ends. */
struct outcome isolate(void (*work)(void *data), void *data, size_t size, struct limits limits);

/* Such as "WRONG". */
const char *ending_name(enum ending ending);

/* ---- For the child */

void begin_step(const char *format, ...) PRINTF_LIKE(1);

/* Drops what it has written so far. */
void forget_output(void);

_Noreturn void give_up(enum ending ending, const char *format, ...) PRINTF_LIKE(2);

/* Gives up if the scope has an error. What the device does not support counts as skipped. */
void require_success(clt_scope *s);

/* Gives up unless element `index` is within `tolerance` times the larger of 1 and its expected size. */
void require_close(int64_t index, double actual, double expected, double tolerance);

/* Zeros, or gives up. */
void *allocate(size_t bytes);

#endif
