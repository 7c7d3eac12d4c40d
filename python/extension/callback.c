/* Python's functions as the library's linear operators.
 *
 * A callback of ctypes would not do. A KeyboardInterrupt may come before its first statement, and then it
 * returns an undefined pointer. */
#include "module.h"

#include "tensor.h"

/* An exception cannot pass through the library, so it waits in the list. */
static void keep_exception(PyObject *failures)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    if (traceback)
        PyException_SetTraceback(value, traceback);
    if (PyList_Append(failures, value) < 0)
        PyErr_Clear();
    Py_XDECREF(type);
    Py_XDECREF(value);
    Py_XDECREF(traceback);
}

static clt_tensor *apply_operator(clt_scope *s, clt_tensor *x, void *user)
{
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *function = PyTuple_GetItem(user, 0), *device = PyTuple_GetItem(user, 1);
    PyObject *argument = new_array(native_dialect, (struct lender *)device, library.clt_retain(x));
    PyObject *result = argument ? PyObject_CallFunctionObjArgs(function, argument, NULL) : NULL;
    if (!result)
        keep_exception(PyTuple_GetItem(user, 2));
    clt_tensor *y = result && as_tensor(result) ? library.clt_retain(as_tensor(result)->handle) : NULL;
    Py_XDECREF(argument);
    Py_XDECREF(result);
    PyGILState_Release(state);
    clt_tensor *held = y ? library.clt_keep(s, y) : NULL;
    library.clt_release(y);
    return held;
}

PyObject *address_of(PyObject *Py_UNUSED(module), PyObject *x)
{
    return as_tensor(x) ? PyLong_FromVoidPtr(as_tensor(x)->handle)
                        : PyErr_Format(PyExc_TypeError, "address_of takes a tensor");
}

PyObject *operator_callback(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    return PyLong_FromSize_t((size_t)apply_operator);
}
