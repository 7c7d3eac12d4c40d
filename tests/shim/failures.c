/* Deciding which call fails. */
#include "parts.h"

_Thread_local struct thread shim_thread;

void shim_fail(enum failure failure, long spared)
{
    shim_thread = (struct thread){.counting = true, .failure = failure, .spared = spared};
}

const char *shim_victim(void)
{
    return shim_thread.victim;
}

void shim_relent(void)
{
    shim_thread.failure = FAIL_NOTHING;
}

bool shim_strikes(enum failure failure, const char *name)
{
    struct thread *thread = &shim_thread;
    if (thread->failure != failure || thread->spared-- > 0)
        return false;
    if (!thread->victim)
        thread->victim = name;
    if (failure != FAIL_ALLOCATIONS && failure != FAIL_ROOM)
        shim_relent();
    return true;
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
