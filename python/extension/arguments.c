/* Python's values as the arguments of a C function. The common ones are converted here, and the rest by
 * cltensor._arguments. */
#include <limits.h>

#include "binding.h"
#include "numbers.h"

/* Takes a new reference, which may be NULL after an exception, and keeps the object until the call has
 * ended. */
static PyObject *hold(struct invocation *invocation, PyObject *object)
{
    if (object && !invocation->held)
        invocation->held = PyList_New(0);
    bool held = object && invocation->held && PyList_Append(invocation->held, object) == 0;
    Py_XDECREF(object);
    return held ? object : NULL;
}

static PyObject *helped(struct invocation *invocation, const char *helper, PyObject *object)
{
    return hold(invocation, call_helper(helper, object, NULL, NULL));
}

static bool refuse(PyObject *object, const char *wanted)
{
    PyErr_Format(PyExc_TypeError, "this call needs %s, not %R", wanted, Py_TYPE(object));
    return false;
}

/* The helper sees all of the call's arguments, since a float among them lets an integer be of any size. */
static PyObject *as_operand(struct invocation *invocation, PyObject *object)
{
    PyObject *all = hold(invocation, PyTuple_New(invocation->count));
    for (int i = 0; all && i < invocation->count; i++)
        PyTuple_SetItem(all, i, Py_NewRef(invocation->objects[i]));
    return all ? hold(invocation, call_helper("operand", object, &invocation->loan.lender->ob_base, all))
               : NULL;
}

static enum outcome read_any_operand(PyObject *object, struct operand *operand)
{
    operand->tensor = as_tensor(object);
    return operand->tensor ? DONE : read_number(object, operand);
}

/* A weak scalar that cannot be made is NULL, and leaves its error in the scope. */
static bool convert_tensor(struct invocation *invocation, PyObject *object, clt_tensor **handle)
{
    if (!invocation->loan.scope && !as_tensor(object))
        return refuse(object, "a cltensor array");
    struct operand operand;
    enum outcome outcome = read_any_operand(object, &operand);
    if (outcome == DECLINED) {
        object = as_operand(invocation, object);
        outcome = object ? read_any_operand(object, &operand) : FAILED;
    }
    if (outcome != DONE)
        return outcome == DECLINED && refuse(object, "an array or a number");
    if (operand.tensor)
        *handle = operand.tensor->handle;
    else
        WITHOUT_GIL(*handle = handle_of(invocation->loan.scope, &operand));
    return true;
}

static clt_tensor **room_for_handles(struct invocation *invocation, Py_ssize_t count)
{
    if (count < 0 || count >= INT_MAX) {
        PyErr_Format(PyExc_OverflowError, "a call cannot have %zd arrays", count);
        return NULL;
    }
    PyObject *room = hold(invocation, PyBytes_FromStringAndSize(NULL, (count + 1) * sizeof(clt_tensor *)));
    return room ? (clt_tensor **)PyBytes_AsString(room) : NULL;
}

static bool convert_tensors(struct invocation *invocation, PyObject *object, void **pointer)
{
    /* A copy, since another thread could change a list. */
    PyObject *items = hold(invocation, PySequence_Tuple(object));
    Py_ssize_t count = items ? PyTuple_Size(items) : 0;
    clt_tensor **handles = *pointer = items ? room_for_handles(invocation, count) : NULL;
    for (Py_ssize_t i = 0; handles && i < count; i++)
        if (!convert_tensor(invocation, PyTuple_GetItem(items, i), &handles[i]))
            return false;
    return handles;
}

static bool convert_results(struct invocation *invocation, PyObject *object, void **pointer)
{
    Py_ssize_t count = PyLong_AsSsize_t(object);
    clt_tensor **handles = *pointer = PyErr_Occurred() || !count ? NULL : room_for_handles(invocation, count);
    for (Py_ssize_t i = 0; handles && i <= count; i++)
        handles[i] = i < count ? NULL : END_OF_RESULTS;
    return !PyErr_Occurred();
}

static bool convert_integer(PyObject *object, int64_t low, uint64_t high, uint64_t *bits)
{
    struct operand number;
    PyObject *integer = PyNumber_Index(object);
    if (!integer)
        return false;
    bool fits =
        read_number(integer, &number) == DONE &&
        (number.held == CLT_I64 && number.integer < 0 ? number.integer >= low : number.natural <= high);
    if (fits)
        *bits = number.natural;
    else
        PyErr_Format(PyExc_OverflowError, "%S is not between %lld and %llu", integer, (long long)low,
                     (unsigned long long)high);
    Py_DECREF(integer);
    return fits;
}

/* Takes an int or a tuple of ints, if they fit. */
static bool read_dims(PyObject *object, clt_dims *dims)
{
    bool several = PyTuple_CheckExact(object);
    Py_ssize_t count = several ? PyTuple_Size(object) : 1;
    int overflow = count > CLT_MAX_RANK;
    dims->count = (int)count;
    for (int i = 0; !overflow && i < count; i++) {
        PyObject *item = several ? PyTuple_GetItem(object, i) : object;
        if (!PyLong_CheckExact(item))
            return false;
        dims->at[i] = PyLong_AsLongLongAndOverflow(item, &overflow);
    }
    return !overflow;
}

static bool convert_dims(struct invocation *invocation, PyObject *object, clt_dims *dims)
{
    if (read_dims(object, dims))
        return true;
    object = helped(invocation, "dims", object);
    return object && (read_dims(object, dims) || refuse(object, "integers"));
}

static bool convert_dtype(struct invocation *invocation, PyObject *object, int *dtype)
{
    *dtype = object == Py_None ? CLT_AUTO : code_of(object);
    if (object == Py_None || *dtype != CLT_AUTO)
        return true;
    object = helped(invocation, "as_dtype", object);
    *dtype = code_of(object);
    return object;
}

static bool convert_pointer(struct invocation *invocation, PyObject *object, void **pointer)
{
    if (object == Py_None)
        *pointer = NULL;
    else if (PyBytes_Check(object))
        *pointer = PyBytes_AsString(object);
    else if (is_instance(object, handle_type))
        *pointer = ((struct handle *)object)->pointer;
    else if (PyLong_Check(object) || (object = helped(invocation, "address", object)))
        *pointer = PyLong_AsVoidPtr(object);
    return !PyErr_Occurred();
}

static bool convert_absent(enum form form, union datum *datum)
{
    if (form == FORM_DIMS)
        datum->dims.count = CLT_ALL_AXES.count;
    else if (form == FORM_INT64)
        datum->wide = CLT_NONE;
    else
        datum->pointer = NULL;
    return true;
}

bool convert_argument(struct invocation *invocation, const struct parameter *parameter, PyObject *object,
                      union datum *datum)
{
    if (parameter->optional && object == Py_None)
        return convert_absent(parameter->form, datum);
    if (parameter->conversion)
        object = hold(invocation, PyObject_CallFunctionObjArgs(parameter->conversion, object, NULL));
    if (!object)
        return false;
    /* The library runs only on little-endian machines, so a narrower integer is the start of
     * `wide_natural`. */
    switch (parameter->form) {
    case FORM_BOOL: {
        int truth = PyObject_IsTrue(object);
        datum->truth = truth;
        return truth >= 0;
    }
    case FORM_INT:
        return convert_integer(object, INT_MIN, INT_MAX, &datum->wide_natural);
    case FORM_UNSIGNED:
        return convert_integer(object, 0, UINT_MAX, &datum->wide_natural);
    case FORM_INT64:
        return convert_integer(object, INT64_MIN + parameter->optional, INT64_MAX, &datum->wide_natural);
    case FORM_UINT64:
        return convert_integer(object, 0, UINT64_MAX, &datum->wide_natural);
    case FORM_DOUBLE:
        if (!PyFloat_CheckExact(object) && !PyLong_CheckExact(object) &&
            !(object = helped(invocation, "constant", object)))
            return false;
        datum->real = PyFloat_AsDouble(object);
        return datum->real != -1 || !PyErr_Occurred();
    case FORM_DTYPE:
        return convert_dtype(invocation, object, &datum->integer);
    case FORM_DIMS:
        return convert_dims(invocation, object, &datum->dims);
    case FORM_TEXT:
        object = helped(invocation, "text", object);
        return object && convert_pointer(invocation, object, &datum->pointer);
    case FORM_TENSOR:
        return convert_tensor(invocation, object, (clt_tensor **)&datum->pointer);
    case FORM_TENSORS:
        return convert_tensors(invocation, object, &datum->pointer);
    case FORM_RESULTS:
        return convert_results(invocation, object, &datum->pointer);
    case FORM_SUBSCRIPTS: {
        enum outcome outcome = read_subscripts(NULL, object, &invocation->subscripts);
        datum->pointer = invocation->subscripts.at;
        return outcome == DONE || (outcome == DECLINED && refuse(object, "subscripts"));
    }
    case FORM_POINTER:
        return convert_pointer(invocation, object, &datum->pointer);
    default:
        PyErr_SetString(PyExc_TypeError, "the extension cannot convert an argument of this type");
        return false;
    }
}
