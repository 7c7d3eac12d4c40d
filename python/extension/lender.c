/* Lending scopes to calls, and turning their errors into exceptions. */
#include "lender.h"

#include <structmember.h>

int open_calls;

static clt_scope *scope_in(PyObject *handle)
{
    if (handle && is_instance(handle, handle_type))
        return ((struct handle *)handle)->pointer;
    PyErr_SetString(PyExc_TypeError, "the device has no scope");
    return NULL;
}

/* What a signal handler raised in the middle of a call, until that call has ended. Python runs handlers on
 * its main thread alone. */
static struct {
    const clt_scope *scope;
    PyObject *type, *value, *traceback;
} interruption;

/* The library calls this without the GIL, while a call on the scope waits. */
static void handle_signals(void *scope)
{
    PyGILState_STATE state = PyGILState_Ensure();
    if (!interruption.scope && PyErr_CheckSignals() < 0) {
        interruption.scope = scope;
        PyErr_Fetch(&interruption.type, &interruption.value, &interruption.traceback);
    }
    if (interruption.scope == scope)
        library.clt_fail(scope, CLT_DEVICE_ERROR, "the call was interrupted");
    PyGILState_Release(state);
}

static clt_scope *new_scope(struct lender *lender)
{
    if (!lender->root) {
        PyObject *opened = PyObject_CallMethod(&lender->ob_base, "_open", NULL);
        if (!opened)
            return NULL;
        Py_DECREF(opened);
    }
    clt_scope *scope = scope_in(lender->root);
    if (!scope)
        return NULL;
    WITHOUT_GIL(scope = library.clt_branch(scope));
    library.clt_while_waiting(scope, handle_signals, scope);
    return scope;
}

static enum outcome borrow_nested(struct lender *lender, struct loan *loan)
{
    PyObject *thread = PyLong_FromUnsignedLong(PyThread_get_thread_ident());
    if (!thread)
        return FAILED;
    PyObject *handle = PyDict_GetItem(lender->current, thread);
    Py_DECREF(thread);
    if (!handle)
        return DECLINED;
    clt_scope *current = scope_in(handle);
    if (!current)
        return FAILED;
    loan->scope = library.clt_nest(current);
    loan->nested = true;
    return DONE;
}

bool borrow(struct lender *lender, struct loan *loan)
{
    *loan = (struct loan){.lender = lender};
    if (!lender->current || PyDict_Size(lender->current) == 0 || borrow_nested(lender, loan) == DECLINED)
        loan->scope = lender->idle_count ? lender->idle[--lender->idle_count] : new_scope(lender);
    open_calls += loan->scope != NULL;
    return loan->scope;
}

static bool keep_idle(struct lender *lender, clt_scope *scope)
{
    if (lender->idle_count == lender->capacity) {
        int capacity = 2 * lender->capacity + 4;
        clt_scope **grown = PyMem_Realloc(lender->idle, (size_t)capacity * sizeof *grown);
        if (!grown)
            return false;
        lender->idle = grown;
        lender->capacity = capacity;
    }
    lender->idle[lender->idle_count++] = scope;
    return true;
}

void raise_error(const clt_scope *scope)
{
    PyObject *status = PyLong_FromLong(library.clt_error(scope));
    PyObject *message = status ? PyBytes_FromString(library.clt_error_message(scope)) : NULL;
    PyObject *exception = message ? call_helper("exception", status, message, NULL) : NULL;
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    Py_XDECREF(message);
    Py_XDECREF(status);
}

static bool is_refusal(clt_status status)
{
    return status <= CLT_VALUE_ERROR || status == CLT_UNSUPPORTED_ERROR;
}

static enum outcome end_loan(const struct loan *loan, bool may_decline)
{
    enum outcome outcome = DONE;
    clt_status status = library.clt_error(loan->scope);
    open_calls--;
    bool interrupted = interruption.scope == loan->scope;
    if (interrupted) {
        interruption.scope = NULL;
        PyErr_Restore(interruption.type, interruption.value, interruption.traceback);
    }
    if (status != CLT_OK || interrupted) {
        outcome = may_decline && !interrupted && is_refusal(status) ? DECLINED : FAILED;
        if (outcome == FAILED && !PyErr_Occurred())
            raise_error(loan->scope);
        /* The error of a scope that could not be made stays. */
        library.clt_clear_error(loan->scope);
        status = library.clt_error(loan->scope);
    }
    if (status != CLT_OK || loan->nested || !keep_idle(loan->lender, loan->scope))
        dispose((any_function *)library.clt_close, loan->scope);
    return outcome;
}

enum outcome give_back(const struct loan *loan)
{
    return end_loan(loan, false);
}

enum outcome give_back_or_decline(const struct loan *loan)
{
    return end_loan(loan, true);
}

static void lender_dealloc(PyObject *self)
{
    struct lender *lender = (struct lender *)self;
    while (lender->idle_count)
        dispose((any_function *)library.clt_close, lender->idle[--lender->idle_count]);
    PyMem_Free(lender->idle);
    Py_XDECREF(lender->current);
    Py_XDECREF(lender->root);
    free_object(self);
}

static PyObject *lender_current(PyObject *self, void *Py_UNUSED(closure))
{
    struct lender *lender = (struct lender *)self;
    if (!lender->current)
        lender->current = PyDict_New();
    return Py_XNewRef(lender->current);
}

PyType_Spec lender_spec = {
    .name = "cltensor._core.Lender",
    .basicsize = sizeof(struct lender),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .slots =
        (PyType_Slot[]){
            {Py_tp_dealloc, lender_dealloc},
            {Py_tp_getset, (PyGetSetDef[]){{.name = "_current", .get = lender_current}, {0}}},
            {Py_tp_members,
             (PyMemberDef[]){{"_root", T_OBJECT, offsetof(struct lender, root), 0, NULL},
                             {"_idle_scopes", T_INT, offsetof(struct lender, idle_count), READONLY, NULL},
                             {0}}},
            {0},
        },
};
