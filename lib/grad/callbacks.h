/* Callers' functions that a tape keeps. */
#ifndef CLT_GRAD_CALLBACKS_H
#define CLT_GRAD_CALLBACKS_H

#include "scope/tape.h"

/* A rule's parameters start with a pointer to this, and several tapes may share it. */
struct closure {
    atomic_int references;
    clt_tensors_callback *call;
    clt_release_callback *release;
    void *user;
    int count;
    clt_tensor *tensors[]; /* further ones that it holds, with references */
};

/* Never calls `release`, which is the closure's to call once this has succeeded. */
struct closure *clt__new_closure(clt_scope *s, clt_tensors_callback *call, clt_release_callback *release,
                                 void *user, int count);

void clt__retain_closure(const void *parameters);
void clt__release_closure(const void *parameters);

/* At the end of a public call: drops its closure, or releases what it was `given` if it has made none. */
void clt__end_lending(struct closure *closure, const struct closure *given);

/* Inside a frame: calls the function as if no frame were open, and holds its outputs in the scope. */
bool clt__call_back(clt_scope *s, clt_tensors_callback *call, void *user, struct tensors inputs,
                    struct tensors outputs);

/* A zeroed list for the caller to free, or NULL after failing the scope. */
clt_tensor **clt__new_list(clt_scope *s, size_t count);

/* grad/dependence.c: fails if a value depends on a watched tensor other than by way of the inputs. */
bool clt__check_dependence(clt_scope *s, struct tensors inputs, struct tensors values);

#endif
