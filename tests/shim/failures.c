/* Deciding which call fails. */
#include <stdatomic.h>

#include "parts.h"

_Thread_local struct thread shim_thread;

static _Atomic(enum failure) chosen;
static atomic_long to_spare;
static const char *_Atomic victim;

void shim_fail(enum failure failure, long spared)
{
    shim_thread.counting = true;
    victim = NULL;
    to_spare = spared;
    chosen = failure;
}

const char *shim_victim(void)
{
    return victim;
}

void shim_spare(bool on)
{
    shim_thread.depth = on;
}

void shim_relent(void)
{
    chosen = FAIL_NOTHING;
}

bool shim_strikes(enum failure failure, const char *name)
{
    if (!shim_thread.counting || shim_thread.depth > 1 || chosen != failure)
        return false;
    long left = to_spare--;
    if (left == 0)
        victim = name;
    return left == 0 || (left < 0 && (failure == FAIL_ALLOCATIONS || failure == FAIL_ROOM));
}

cl_int shim_enter(const char *name, void *subject)
{
    if (shim_thread.depth++)
        return CL_SUCCESS;
    if (subject && shim_strikes(FAIL_DEVICE, name))
        shim_harm(subject, LOST);
    if (shim_health(subject) == LOST || shim_strikes(FAIL_FOR_RESOURCE, name))
        return CL_OUT_OF_RESOURCES;
    return shim_strikes(FAIL_FOR_MEMORY, name) ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
}

cl_int shim_leave(cl_int status)
{
    shim_thread.depth--;
    return status;
}

void *shim_made(void *handle, void *parent, cl_int status, cl_int *out)
{
    if (handle)
        shim_add_object(handle, parent);
    if (out)
        *out = status;
    shim_leave(status);
    return handle;
}
