/* libcltensor as the extension sees it: a table of its functions, which are looked up at run time. */
#ifndef CLT_EXTENSION_LIBRARY_H
#define CLT_EXTENSION_LIBRARY_H

/* Py_RETURN_NONE and its kin are not used: in the headers of Python 3.12 they count no reference, as 3.10
 * needs. */
#define Py_LIMITED_API 0x030A0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <cltensor/opencl.h>
#include <stdio.h>

#define MOST_PARAMETERS 12
#define DTYPE_COUNT (CLT_C128 + 1)

/* `library.clt_add` is the library's clt_add. */
extern struct library {
#define CALL(name, ...) __typeof__(name) *(name);
#include "calls.def"
} library;

/* An argument or a result. */
union datum {
    void *pointer;
    bool truth;
    int integer;
    unsigned natural;
    int64_t wide;
    uint64_t wide_natural;
    double real;
    clt_dims dims;
};

/* A function as its header declares it. */
struct call {
    const char *name, *result;
    size_t result_bytes;
    void *address; /* of its member of `library` */
    void (*invoke)(union datum *arguments, union datum *result);
    int count;
    struct {
        const char *type, *name;
    } parameters[MOST_PARAMETERS];
};

/* NULL, with an exception, if the headers have no such function. */
const struct call *find_call(const char *name);

/* Its address in the library, to be cast to its own type. */
typedef void any_function(void);
any_function *function_of(const struct call *call);

bool is_enum(const char *type);

/* The clt_kind of each type. */
extern unsigned kinds[DTYPE_COUNT];

/* Functions of the module. */
PyObject *load(PyObject *module, PyObject *arguments);
PyObject *enumerators(PyObject *module, PyObject *arguments);

/* Runs the statements with the GIL released. Any call of the library that takes its lock needs this: it may
 * wait for the device, for the compiler, or for a thread whose callback wants the GIL. */
#define WITHOUT_GIL(...)                             \
    do {                                             \
        PyThreadState *thread = PyEval_SaveThread(); \
        __VA_ARGS__;                                 \
        PyEval_RestoreThread(thread);                \
    } while (0)

/* Calls a function such as clt_release, which may run Python's callbacks, even while an exception is set. */
void dispose(any_function *release, void *handle);

#endif
