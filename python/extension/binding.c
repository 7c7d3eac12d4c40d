/* Binding a function of the table, and calling it.
 *
 * A call borrows a scope from its device, converts the arguments, and lets go of the GIL. It calls the
 * function, and detaches the results, which also drops any temporaries. */
#include "binding.h"

#include <string.h>

/* Never freed. */
struct binding {
    PyMethodDef definition;
    const struct call *call;
    bool takes_scope, has_results;
    enum form result;
    any_function *release; /* for a result that becomes a handle */
    struct parameter parameters[MOST_PARAMETERS];
};

static enum form form_of(const char *type)
{
    static const struct {
        const char *type;
        enum form form;
    } forms[] = {
        {"void", FORM_VOID},
        {"clt_status", FORM_STATUS},
        {"bool", FORM_BOOL},
        {"int", FORM_INT},
        {"unsigned", FORM_UNSIGNED},
        {"int64_t", FORM_INT64},
        {"uint64_t", FORM_UINT64},
        {"size_t", sizeof(size_t) == sizeof(uint64_t) ? FORM_UINT64 : FORM_UNSIGNED},
        {"double", FORM_DOUBLE},
        {"clt_dtype", FORM_DTYPE},
        {"clt_dims", FORM_DIMS},
        {"const char *", FORM_TEXT},
        {"clt_scope *", FORM_SCOPE},
        {"const clt_scope *", FORM_SCOPE},
        {"clt_tensor *", FORM_TENSOR},
        {"const clt_tensor *", FORM_TENSOR},
        {"clt_tensor *const *", FORM_TENSORS},
        {"clt_tensor **", FORM_RESULTS},
        {"const clt_subscript *", FORM_SUBSCRIPTS},
    };
    for (int i = 0; i < COUNT_OF(forms); i++)
        if (strcmp(forms[i].type, type) == 0)
            return forms[i].form;
    /* OpenCL's handles are pointers too. */
    if (strchr(type, '*') || strncmp(type, "cl_", strlen("cl_")) == 0)
        return FORM_POINTER;
    return is_enum(type) ? FORM_INT : FORM_STRUCT;
}

/* ---- Calling */

static struct tensor *first_tensor(const struct invocation *invocation)
{
    struct tensor *x = NULL;
    for (int i = 0; !x && i < invocation->count; i++) {
        PyObject *object = invocation->objects[i];
        x = as_tensor(object);
        for (Py_ssize_t at = 0; !x && PyList_CheckExact(object) && at < PyList_Size(object); at++)
            x = as_tensor(PyList_GetItem(object, at));
    }
    return x;
}

/* A new reference to the device that was given, or that of the first array, or the default one. */
static PyObject *choose_device(const struct invocation *invocation, PyObject *given)
{
    if (is_instance(given, lender_type))
        return Py_NewRef(given);
    struct tensor *x = given == Py_None ? first_tensor(invocation) : NULL;
    return x ? Py_NewRef(&x->device->ob_base) : call_helper("as_device", given, NULL, NULL);
}

/* Without the GIL. Afterwards the caller holds the tensors among the results. */
static void invoke(const struct binding *binding, clt_scope *s, union datum *arguments, union datum *result)
{
    binding->call->invoke(arguments, result);
    for (int i = 0; binding->has_results && i < binding->call->count; i++)
        if (binding->parameters[i].form == FORM_RESULTS)
            for (clt_tensor **each = arguments[i].pointer; each && *each != END_OF_RESULTS; each++)
                library.clt_retain(*each);
    if (s)
        library.clt_detach(s, binding->result == FORM_TENSOR ? result->pointer : NULL);
}

/* Takes over the handle. After a failure `*list` is NULL, and further handles are only released. */
static void append_array(PyObject **list, struct lender *device, clt_tensor *handle)
{
    if (!*list) {
        dispose((any_function *)library.clt_release, handle);
        return;
    }
    PyObject *array = handle ? new_array(native_dialect, device, handle) : Py_NewRef(Py_None);
    if (!array || PyList_Append(*list, array) < 0)
        Py_CLEAR(*list);
    Py_XDECREF(array);
}

/* A tuple of the tensor that the function returns, if any, and then of the further ones. */
static PyObject *several_results(const struct binding *binding, struct lender *device,
                                 const union datum *arguments, const union datum *result)
{
    PyObject *list = PyList_New(0);
    if (binding->result == FORM_TENSOR)
        append_array(&list, device, result->pointer);
    for (int i = 0; i < binding->call->count; i++)
        if (binding->parameters[i].form == FORM_RESULTS)
            for (clt_tensor **each = arguments[i].pointer; each && *each != END_OF_RESULTS; each++)
                append_array(&list, device, *each);
    PyObject *tuple = list ? PyList_AsTuple(list) : NULL;
    Py_XDECREF(list);
    return tuple;
}

static PyObject *scope_result(clt_scope *scope)
{
    if (library.clt_error(scope) == CLT_OK)
        return new_handle(scope, (any_function *)library.clt_close);
    raise_error(scope);
    dispose((any_function *)library.clt_close, scope);
    return NULL;
}

static PyObject *one_result(const struct binding *binding, struct lender *device, const union datum *result)
{
    switch (binding->result) {
    case FORM_TENSOR:
        return new_array(native_dialect, device, result->pointer);
    case FORM_BOOL:
        return PyBool_FromLong(result->truth);
    case FORM_INT:
        return PyLong_FromLong(result->integer);
    case FORM_UNSIGNED:
        return PyLong_FromUnsignedLong(result->natural);
    case FORM_INT64:
        return PyLong_FromLongLong(result->wide);
    case FORM_UINT64:
        return PyLong_FromUnsignedLongLong(result->wide_natural);
    case FORM_DOUBLE:
        return PyFloat_FromDouble(result->real);
    case FORM_DTYPE:
        return Py_XNewRef(result->integer == CLT_AUTO ? Py_None : PyList_GetItem(dtypes, result->integer));
    case FORM_DIMS:
        return tuple_of(&result->dims);
    case FORM_TEXT:
        return result->pointer ? PyBytes_FromString(result->pointer) : Py_NewRef(Py_None);
    case FORM_SCOPE:
        return scope_result(result->pointer);
    case FORM_POINTER:
        return binding->release ? new_handle(result->pointer, binding->release)
                                : PyLong_FromVoidPtr(result->pointer);
    case FORM_STRUCT:
        return PyBytes_FromStringAndSize((const char *)result, (Py_ssize_t)binding->call->result_bytes);
    default:
        return Py_NewRef(Py_None);
    }
}

static PyObject *run(const struct binding *binding, struct invocation *invocation, struct lender *device)
{
    if (device && !borrow(device, &invocation->loan))
        return NULL;
    clt_scope *s = invocation->loan.scope;
    union datum arguments[MOST_PARAMETERS], result;
    arguments[0].pointer = s;
    open_calls++;
    bool sound = true;
    for (int i = 0, at = binding->takes_scope; sound && i < invocation->count; i++, at++)
        sound =
            convert_argument(invocation, &binding->parameters[at], invocation->objects[i], &arguments[at]);
    if (sound)
        WITHOUT_GIL(invoke(binding, s, arguments, &result));
    else if (s)
        dispose((any_function *)library.clt_clear, s);
    open_calls--;
    if ((s && give_back(&invocation->loan) != DONE) || !sound)
        return NULL;
    return binding->has_results ? several_results(binding, device, arguments, &result)
                                : one_result(binding, device, &result);
}

/* The only keyword is `device`. */
static PyObject *call_bound(PyObject *capsule, PyObject *const *objects, Py_ssize_t count, PyObject *keywords)
{
    const struct binding *binding = PyCapsule_GetPointer(capsule, NULL);
    int wanted = binding->call->count - binding->takes_scope;
    if (count != wanted || (keywords && PyTuple_Size(keywords) != 1))
        return PyErr_Format(PyExc_TypeError, "%s takes %d arguments and a device", binding->call->name,
                            wanted);
    /* Not initialized as a whole, since the subscripts are large. */
    struct invocation invocation;
    invocation.objects = objects;
    invocation.count = wanted;
    invocation.loan = (struct loan){0};
    invocation.held = NULL;
    PyObject *device = NULL;
    if (binding->takes_scope && !(device = choose_device(&invocation, keywords ? objects[count] : Py_None)))
        return NULL;
    PyObject *result = run(binding, &invocation, (struct lender *)device);
    Py_XDECREF(invocation.held);
    Py_XDECREF(device);
    return result;
}

/* ---- Binding */

static struct parameter *parameter_named(struct binding *binding, PyObject *name)
{
    for (int i = 0; PyUnicode_Check(name) && i < binding->call->count; i++)
        if (PyUnicode_CompareWithASCIIString(name, binding->call->parameters[i].name) == 0)
            return &binding->parameters[i];
    PyErr_Format(PyExc_ImportError, "%s has no parameter %R", binding->call->name, name);
    return NULL;
}

static bool set_option(struct binding *binding, PyObject *name, PyObject *value)
{
    if (PyUnicode_CompareWithASCIIString(name, "released_by") == 0) {
        const char *text = PyUnicode_AsUTF8AndSize(value, NULL);
        const struct call *release = text ? find_call(text) : NULL;
        binding->release = release ? function_of(release) : NULL;
        return release;
    }
    struct parameter *parameter = parameter_named(binding, name);
    if (parameter && value == Py_None)
        parameter->optional = true;
    else if (parameter)
        parameter->conversion = Py_NewRef(value);
    return parameter;
}

PyObject *bind_call(PyObject *Py_UNUSED(module), PyObject *arguments, PyObject *options)
{
    const char *name;
    const struct call *call = PyArg_ParseTuple(arguments, "s", &name) ? find_call(name) : NULL;
    if (!call)
        return NULL;
    struct binding *binding = PyMem_Calloc(1, sizeof *binding);
    if (!binding)
        return PyErr_NoMemory();
    binding->definition = (PyMethodDef){call->name, (PyCFunction)(any_function *)call_bound,
                                        METH_FASTCALL | METH_KEYWORDS, NULL};
    binding->call = call;
    binding->result = form_of(call->result);
    for (int i = 0; i < call->count; i++) {
        binding->parameters[i].form = form_of(call->parameters[i].type);
        binding->has_results |= binding->parameters[i].form == FORM_RESULTS;
    }
    binding->takes_scope = binding->parameters[0].form == FORM_SCOPE;
    PyObject *key, *value;
    for (Py_ssize_t at = 0; options && PyDict_Next(options, &at, &key, &value);) {
        if (!set_option(binding, key, value)) {
            PyMem_Free(binding);
            return NULL;
        }
    }
    return new_function(&binding->definition, binding);
}
