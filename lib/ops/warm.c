/* clt_warm: builds the generic programs step by step, and stores each step's before the next. */
#include "scope/warm.h"
#include "ops/warm_routines.h"
#include "scope/irregular.h"

static void take_step(clt_scope *s, int step)
{
    if (step < clt__interpreter_steps()) {
        clt__warm_interpreter(s, step);
        return;
    }
    size_t mark = clt__mark_temporaries(s);
    clt__set_warming(s, true);
    clt__warm_routines(s, step - clt__interpreter_steps());
    clt__set_warming(s, false);
    clt_wait(s);
    clt__release_temporaries(s, mark, NULL);
}

static void warm(clt_scope *s, clt_progress_callback *progress, void *user)
{
    if (!clt__check_may_warm(s))
        return;
    int total = clt__interpreter_steps() + clt__routine_steps();
    for (int done = 0; clt_error(s) == CLT_OK; done++) {
        if ((progress && !progress(user, done, total)) || done == total)
            break;
        take_step(s, done);
        /* A cache that takes nothing shows after the first step, and one that is too small after the last. */
        clt__store_programs(s, done == 0 || done + 1 == total);
    }
}

clt_status clt_warm(clt_scope *s, clt_progress_callback *progress, void *user)
{
    return BARE_COMMAND(s, warm(s, progress, user));
}
