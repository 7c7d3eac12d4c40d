/* Python's functions as the library's callbacks: linear operators, rules and checkpoints.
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

static PyObject *list_of_arrays(struct lender *device, int count, clt_tensor *const *tensors)
{
    PyObject *list = PyList_New(count);
    for (int i = 0; list && i < count; i++) {
        PyObject *array = tensors[i] ? new_array(native_dialect, device, library.clt_retain(tensors[i]))
                                     : Py_NewRef(Py_None);
        if (!array || PyList_SetItem(list, i, array) < 0)
            Py_CLEAR(list);
    }
    return list;
}

/* An exception stays set while the library fails, and is then the one that the call raises. */
static void call_function(clt_scope *s, int input_count, clt_tensor *const *inputs, int output_count,
                          clt_tensor **outputs, void *user)
{
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *list = list_of_arrays((struct lender *)PyTuple_GetItem(user, 1), input_count, inputs);
    PyObject *results = list ? PyObject_CallFunctionObjArgs(PyTuple_GetItem(user, 0), list, NULL) : NULL;
    Py_ssize_t count = results ? PyList_Size(results) : -1;
    if (count > output_count)
        PyErr_Format(PyExc_ValueError, "the function returns %zd arrays, and the limit is %d", count,
                     output_count);
    for (int i = 0; count <= output_count && i < count; i++) {
        struct tensor *y = as_tensor(PyList_GetItem(results, i));
        outputs[i] = y ? library.clt_retain(y->handle) : NULL;
    }
    bool has_failed = PyErr_Occurred();
    Py_XDECREF(list);
    Py_XDECREF(results);
    PyGILState_Release(state);
    for (int i = 0; i < output_count; i++) {
        clt_tensor *y = outputs[i];
        outputs[i] = y ? library.clt_keep(s, y) : NULL;
        library.clt_release(y);
    }
    if (has_failed)
        library.clt_fail(s, CLT_VALUE_ERROR, "the function has raised an exception");
}

static void release_function(void *user)
{
    PyGILState_STATE state = PyGILState_Ensure();
    Py_DECREF((PyObject *)user);
    PyGILState_Release(state);
}

PyObject *lend_function(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *function, *device;
    if (!PyArg_ParseTuple(arguments, "OO!", &function, lender_type, &device))
        return NULL;
    PyObject *lent =
        Py_BuildValue("KKK", (unsigned long long)(size_t)call_function,
                      (unsigned long long)(size_t)release_function, (unsigned long long)(size_t)arguments);
    if (lent)
        Py_INCREF(arguments);
    return lent;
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
