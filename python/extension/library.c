/* The table of the library's functions, from the list that build-aux/list-calls makes of the headers. */
#include "library.h"

#include <dlfcn.h>
#include <string.h>

struct library library;
unsigned kinds[DTYPE_COUNT];
static bool loaded;

#define ARGUMENT(position, type) *(type *)&in[position]
#define RETURNS(type) *(type *)out =
#define RETURNS_NOTHING

#define CALL(name, result, returns, arguments, ...)              \
    static void invoke_##name(union datum *in, union datum *out) \
    {                                                            \
        (void)in, (void)out;                                     \
        returns library.name arguments;                          \
    }
#include "calls.def"

#undef RETURNS
#undef RETURNS_NOTHING
#define RETURNS(type) sizeof(type)
#define RETURNS_NOTHING 0

static const struct call calls[] = {
#define CALL(name, result, returns, arguments, count, ...) \
    {#name, result, returns, &library.name, invoke_##name, count, {__VA_ARGS__}},
#include "calls.def"
    {0}};

static const struct enumerator {
    const char *type, *name;
    int value;
} values[] = {
#define CALL(...)
#define ENUMERATOR(type, name) {type, #name, name},
#include "calls.def"
    {0}};

const struct call *find_call(const char *name)
{
    if (!loaded) {
        PyErr_SetString(PyExc_ImportError, "cltensor has not loaded its C library");
        return NULL;
    }
    for (const struct call *call = calls; call->name; call++)
        if (strcmp(call->name, name) == 0)
            return call;
    PyErr_Format(PyExc_ImportError, "cltensor's extension was built with headers that have no %s", name);
    return NULL;
}

any_function *function_of(const struct call *call)
{
    any_function *function;
    memcpy(&function, call->address, sizeof function);
    return function;
}

bool is_enum(const char *type)
{
    for (const struct enumerator *each = values; each->name; each++)
        if (strcmp(each->type, type) == 0)
            return true;
    return false;
}

PyObject *load(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *handle;
    const char *path;
    if (!PyArg_ParseTuple(arguments, "O!s", &PyLong_Type, &handle, &path))
        return NULL;
    const char *missing = NULL;
    for (const struct call *call = calls; call->name; call++) {
        void *function = dlsym(PyLong_AsVoidPtr(handle), call->name);
        memcpy(call->address, &function, sizeof function);
        if (!function)
            missing = call->name;
    }
    if (missing)
        return PyErr_Format(PyExc_ImportError,
                            "%s has no %s: install the C library of this package's version or a later one",
                            path, library.clt_version ? missing : "clt_version");
    for (int dtype = 0; dtype < DTYPE_COUNT; dtype++)
        for (unsigned kind = 1; kind <= CLT_KIND_COMPLEX_FLOATING; kind *= 2)
            kinds[dtype] |= library.clt_isdtype(dtype, kind) ? kind : 0;
    loaded = true;
    return Py_NewRef(Py_None);
}

PyObject *enumerators(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *type;
    PyObject *found = PyArg_ParseTuple(arguments, "s", &type) ? PyDict_New() : NULL;
    for (const struct enumerator *each = values; found && each->name; each++) {
        if (strcmp(each->type, type) != 0)
            continue;
        PyObject *value = PyLong_FromLong(each->value);
        if (!value || PyDict_SetItemString(found, each->name, value) < 0)
            Py_CLEAR(found);
        Py_XDECREF(value);
    }
    return found;
}

void dispose(any_function *release, void *handle)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    WITHOUT_GIL(((void (*)(void *))release)(handle));
    if (type)
        PyErr_Restore(type, value, traceback);
}
