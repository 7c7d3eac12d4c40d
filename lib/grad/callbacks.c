/* Keeping callers' functions, and calling them. */
#include "grad/callbacks.h"

#include <stdlib.h>

clt_tensor **clt__new_list(clt_scope *s, size_t count)
{
    clt_tensor **list = has_failed(s) ? NULL : calloc(count + 1, sizeof(clt_tensor *));
    return list ? list : clt__fail_to_allocate(s);
}

struct closure *clt__new_closure(clt_scope *s, clt_tensors_callback *call, clt_release_callback *release,
                                 void *user, int count)
{
    struct closure *closure = calloc(1, sizeof *closure + (size_t)count * sizeof(clt_tensor *));
    if (!closure)
        return clt__fail_to_allocate(s);
    *closure = (struct closure){1, call, release, user, count};
    return closure;
}

void clt__retain_closure(const void *parameters)
{
    (*(struct closure *const *)parameters)->references++;
}

void clt__release_closure(const void *parameters)
{
    struct closure *closure = *(struct closure *const *)parameters;
    if (--closure->references)
        return;
    for (int i = 0; i < closure->count; i++)
        clt_release(closure->tensors[i]);
    if (closure->release)
        closure->release(closure->user);
    free(closure);
}

void clt__end_lending(struct closure *closure, const struct closure *given)
{
    if (closure)
        clt__release_closure(&closure);
    else if (given->release)
        given->release(given->user);
}

bool clt__call_back(clt_scope *s, clt_tensors_callback *call, void *user, struct tensors inputs,
                    struct tensors outputs)
{
    clt_scope *inner = has_failed(s) ? NULL : clt_nest(s);
    struct family *family = s->family;
    int frames = family->frames;
    size_t frame_start = family->frame_start;
    const char *name = family->worker.error.call, *pulled_back = family->pulled_back;
    family->frames = 0;
    family->pulled_back = NULL;
    if (!has_failed(s))
        call(inner, inputs.count, inputs.at, outputs.count, outputs.at, user);
    family->frames = frames;
    family->frame_start = frame_start;
    family->worker.error.call = name;
    family->pulled_back = pulled_back;
    for (int i = 0; i < outputs.count; i++) {
        clt_tensor **y = &outputs.at[i];
        *y = *y && !has_failed(s) && clt__check_operands(s, 1, y) ? clt_keep(s, *y) : NULL;
    }
    clt_close(inner);
    return !has_failed(s);
}
