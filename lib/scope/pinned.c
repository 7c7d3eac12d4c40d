/* Pinned memory for the caller. */
#include "device/pinned.h"

#include <utlist.h>

#include "scope/scope.h"

/* Lies just before the caller's first page. */
struct header {
    struct pinned memory;
    struct context *context;
};

static void *allocate(clt_scope *s, size_t bytes)
{
    struct context *context = context_of(s);
    size_t margin = sizeof(struct header) + PAGE,
           most = (size_t)context->target.device.largest_buffer - margin;
    if (bytes > most)
        return clt__fail(s, CLT_MEMORY_ERROR, "the device pins at most %zu bytes at once, not %zu", most,
                         bytes);
    struct pinned memory;
    cl_int status = clt__pin(&context->driver, &memory, bytes + margin);
    if (is_out_of_memory(status))
        return clt__fail(s, CLT_MEMORY_ERROR, "the host has no room to pin %zu bytes", bytes);
    if (!clt__check_status(status, "pin memory", &worker_of(s)->error))
        return NULL;

    char *start = memory.host + margin - (uintptr_t)(memory.host + margin) % PAGE;
    struct header *header = (struct header *)start - 1;
    *header = (struct header){memory, context};
    lock_context(context);
    DL_APPEND(context->driver.pinned, &header->memory);
    context->references++;
    unlock_context(context);
    return start;
}

void *clt_allocate_pinned(clt_scope *s, size_t bytes)
{
    void *memory = NULL;
    BARE_COMMAND(s, memory = allocate(s, bytes));
    return memory;
}

void clt_free_pinned(void *memory)
{
    if (!memory || clt__forked)
        return;
    struct header *header = (struct header *)memory - 1;
    struct context *context = header->context;
    lock_context(context);
    DL_DELETE(context->driver.pinned, &header->memory);
    struct pinned pinned = header->memory;
    unlock_context(context);
    clt__unpin(&context->driver, &pinned);
    lock_context(context);
    clt__context_leave(context);
}
