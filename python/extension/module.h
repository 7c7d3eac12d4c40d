/* What the parts of cltensor._core share. _core.pyi describes it as Python sees it.
 *
 * All of it is used with the GIL held, unless its comment says otherwise. */
#ifndef CLT_EXTENSION_MODULE_H
#define CLT_EXTENSION_MODULE_H

#include "library.h"

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

/* What an attempt at a fast path comes to. Only FAILED has an exception. */
enum outcome {
    FAILED = -1,
    DECLINED,
    DONE
};

extern PyTypeObject *container_type, *dialect_type, *handle_type, *lender_type, *tensor_type;
extern PyType_Spec container_spec, dialect_spec, handle_spec, lender_spec, tensor_spec;

/* The list of cltensor's types, by clt_dtype. */
extern PyObject *dtypes;

/* The clt_dtype of one of those; CLT_AUTO for any other object. */
clt_dtype code_of(PyObject *dtype);

/* Calls a function of cltensor._arguments, which converts what is not worth converting in C. */
PyObject *call_helper(const char *name, PyObject *first, PyObject *second, PyObject *third);

/* A builtin function whose `self` is a capsule of `data`, which is never freed. */
PyObject *new_function(PyMethodDef *definition, void *data);

/* The end of a tp_dealloc. */
void free_object(PyObject *self);

static inline bool is_instance(PyObject *object, PyTypeObject *type)
{
    return PyObject_TypeCheck(object, type);
}

/* callback.c */

PyObject *address_of(PyObject *module, PyObject *x);
PyObject *lend_function(PyObject *module, PyObject *arguments);
PyObject *operator_callback(PyObject *module, PyObject *nothing);

/* handle.c */

struct handle {
    PyObject ob_base;
    void *pointer;
    any_function *release;
    PyObject *weak_references;
};

/* Takes over `pointer`, also when it fails. */
PyObject *new_handle(void *pointer, any_function *release);

PyObject *new_dlpack_capsule(PyObject *module, PyObject *arguments);

#endif
