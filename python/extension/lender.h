/* The base of cltensor.Device, which lends a scope to each call in progress.
 *
 * A call takes an idle scope and gives it back cleared. So no other thread can meet that scope, nor can a
 * signal handler or a finalizer that runs in the middle of the call. A thread that has a current scope, as it
 * has during a capture, gets one that is nested in that. */
#ifndef CLT_EXTENSION_LENDER_H
#define CLT_EXTENSION_LENDER_H

#include "module.h"

struct lender {
    PyObject ob_base;
    PyObject *root;    /* a handle of the scope that the others branch from; NULL until the first use */
    PyObject *current; /* NULL, or a dict of handles of scopes by thread */
    clt_scope **idle;
    int idle_count, capacity;
};

struct loan {
    struct lender *lender;
    clt_scope *scope;
    bool nested;
};

/* How many calls of the library are in progress, on all threads. */
extern int open_calls;

/* The caller keeps the lender alive until it gives the scope back. */
bool borrow(struct lender *lender, struct loan *loan);

/* Takes a scope that holds no tensors. If it has an error, that is raised. */
enum outcome give_back(const struct loan *loan);

/* The same, but DECLINED if the library has refused the arguments, so that the general path may word the
 * error. */
enum outcome give_back_or_decline(const struct loan *loan);

/* Raises the error of a scope. */
void raise_error(const clt_scope *scope);

#endif
