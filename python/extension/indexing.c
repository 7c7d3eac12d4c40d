/* Reading and writing through subscripts. */
#include "indexing.h"

#include "numbers.h"

static enum outcome read_position(PyObject *item, clt_subscript *subscript)
{
    int overflow;
    *subscript = CLT_AT(PyLong_AsLongLongAndOverflow(item, &overflow));
    return overflow ? DECLINED : subscript->start == -1 && PyErr_Occurred() ? FAILED : DONE;
}

/* Python clamps the bounds, and fills in those that are omitted. The lowest would be taken for CLT_NONE. */
static enum outcome read_slice(PyObject *item, clt_subscript *subscript)
{
    Py_ssize_t start, stop, step;
    if (PySlice_Unpack(item, &start, &stop, &step) < 0)
        return FAILED;
    *subscript = CLT_SLICE(start + (start == PY_SSIZE_T_MIN), stop + (stop == PY_SSIZE_T_MIN), step);
    return DONE;
}

static enum outcome read_window(PyObject *item, clt_subscript *subscript)
{
    struct tensor *start;
    long long length;
    if (!PyArg_ParseTuple(item, "O!L", tensor_type, &start, &length))
        return FAILED;
    *subscript = CLT_WINDOW(start->handle, length);
    return DONE;
}

static enum outcome read_subscript(const struct dialect *dialect, PyObject *item, clt_subscript *subscript)
{
    if (PyLong_CheckExact(item))
        return read_position(item, subscript);
    if (PySlice_Check(item))
        return read_slice(item, subscript);
    if (item == Py_None || item == Py_Ellipsis) {
        *subscript = item == Py_None ? CLT_NEWAXIS : CLT_ELLIPSIS;
        return DONE;
    }
    struct tensor *x = as_tensor(item);
    if (x) {
        *subscript = CLT_BY(x->handle);
        /* A scalar gives a view where a tensor of the library gives a copy. */
        bool own =
            !dialect || (x->dialect == dialect && (!dialect->scalars || library.clt_rank_of(x->handle)));
        return own && category_of(library.clt_dtype_of(x->handle)) <= WEAK_INT ? DONE : DECLINED;
    }
    if (!dialect)
        return PyTuple_Check(item) ? read_window(item, subscript) : DECLINED;
    clt_dtype dtype = number_dtype(dialect, item);
    return dtype != CLT_AUTO && category_of(dtype) == WEAK_INT ? read_position(item, subscript) : DECLINED;
}

enum outcome read_subscripts(const struct dialect *dialect, PyObject *key, struct subscripts *subscripts)
{
    bool several = PyTuple_CheckExact(key);
    Py_ssize_t count = several ? PyTuple_Size(key) : 1;
    if (count > MOST_SUBSCRIPTS)
        return DECLINED;
    subscripts->count = (int)count;
    subscripts->has_ellipsis = subscripts->has_tensor = false;
    for (int i = 0; i < count; i++) {
        enum outcome outcome =
            read_subscript(dialect, several ? PyTuple_GetItem(key, i) : key, &subscripts->at[i]);
        if (outcome != DONE)
            return outcome;
        subscripts->has_ellipsis |= subscripts->at[i].kind == CLT_SUBSCRIPT_ELLIPSIS;
        subscripts->has_tensor |= subscripts->at[i].tensor != NULL;
    }
    return DONE;
}

/* Borrows a scope and reads the key. If it is DONE, the caller gives the loan back. */
static enum outcome prepare(struct tensor *x, PyObject *key, struct loan *loan, struct subscripts *subscripts)
{
    if (!borrow(x->device, loan))
        return FAILED;
    enum outcome outcome = read_subscripts(x->dialect, key, subscripts);
    return outcome == DONE || give_back(loan) == DONE ? outcome : FAILED;
}

static enum outcome get(struct tensor *x, PyObject *key, PyObject **result)
{
    struct loan loan;
    struct subscripts subscripts;
    enum outcome outcome = prepare(x, key, &loan, &subscripts);
    if (outcome != DONE)
        return outcome;
    clt_tensor *handle = x->handle;
    bool is_scalar;
    WITHOUT_GIL({
        handle = library.clt_index(loan.scope, handle, subscripts.count, subscripts.at);
        /* A scalar keeps its value, whatever is written to the array later. */
        is_scalar = x->dialect->scalars && !subscripts.has_ellipsis && library.clt_rank_of(handle) == 0;
        handle = library.clt_detach(loan.scope, is_scalar ? library.clt_copy(loan.scope, handle) : handle);
    });
    outcome = give_back_or_decline(&loan);
    if (outcome != DONE)
        return outcome;
    *result = (is_scalar ? new_result : new_array)(x->dialect, x->device, handle);
    if (*result && x->dialect->scalars && !is_scalar && !subscripts.has_tensor) {
        struct tensor *view = (struct tensor *)*result;
        view->base = Py_NewRef(x->base && x->base != Py_None ? x->base : &x->ob_base);
        view->writeable = x->writeable;
    }
    return *result ? DONE : FAILED;
}

PyObject *tensor_getitem(PyObject *self, PyObject *key)
{
    static struct general general = GENERAL(getitem);
    PyObject *result = NULL;
    return get((struct tensor *)self, key, &result) == DECLINED ? require_general(self, &general, key, NULL)
                                                                : result;
}

static enum outcome set(struct tensor *x, PyObject *key, PyObject *value)
{
    struct operand operand;
    enum outcome outcome = x->writeable ? read_operand(x->dialect, value, &operand) : DECLINED;
    if (outcome != DONE)
        return outcome;
    /* The dialects differ on what becomes of a float in an array of integers, and the like. */
    if (category_of(operand.kind) > category_of(library.clt_dtype_of(x->handle)))
        return DECLINED;
    struct loan loan;
    struct subscripts subscripts;
    outcome = prepare(x, key, &loan, &subscripts);
    if (outcome != DONE)
        return outcome;
    clt_tensor *target = x->handle;
    WITHOUT_GIL({
        library.clt_index_put(loan.scope, target, subscripts.count, subscripts.at,
                              handle_of(loan.scope, &operand));
        library.clt_detach(loan.scope, NULL);
    });
    return give_back_or_decline(&loan);
}

int tensor_setitem(PyObject *self, PyObject *key, PyObject *value)
{
    static struct general general = GENERAL(setitem), deletion = GENERAL(delitem);
    enum outcome outcome = value ? set((struct tensor *)self, key, value) : DECLINED;
    if (outcome != DECLINED)
        return outcome == DONE ? 0 : -1;
    PyObject *result = require_general(self, value ? &general : &deletion, key, value);
    Py_XDECREF(result);
    return result ? 0 : -1;
}
