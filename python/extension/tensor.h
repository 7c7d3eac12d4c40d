/* The object that holds a clt_tensor: the base of cltensor.Array, and of cltensor.numpy's arrays and scalars.
 *
 * Each special method tries a fast path first. If that declines, it calls the *general* method: the one that
 * the subclass has in Python, which cltensor._dialect has renamed from __add__ to _general__add__, and so
 * on. */
#ifndef CLT_EXTENSION_TENSOR_H
#define CLT_EXTENSION_TENSOR_H

#include "dialect.h"
#include "lender.h"

struct tensor {
    PyObject ob_base;
    clt_tensor *handle; /* `_rebind` changes it, so a call reads it only after it has borrowed its scope */
    struct lender *device;
    struct dialect *dialect;
    PyObject *shape; /* NULL until it is asked for */
    PyObject *base;  /* NULL, or the array that this is a view of; set only in a dialect with scalars */
    char writeable;
};

/* NULL if the object is no tensor. */
static inline struct tensor *as_tensor(PyObject *object)
{
    return is_instance(object, tensor_type) ? (struct tensor *)object : NULL;
}

/* Each takes over `handle`, also when it fails. A result of rank 0 is a scalar, if the dialect has those. */
PyObject *new_array(struct dialect *dialect, struct lender *device, clt_tensor *handle);
PyObject *new_result(struct dialect *dialect, struct lender *device, clt_tensor *handle);

/* A tuple of the integers. */
PyObject *tuple_of(const clt_dims *dims);

/* The name of a general method, and its string once that is made. */
struct general {
    const char *name;
    PyObject *string;
};
#define GENERAL(method)                 \
    {                                   \
        "_general__" #method "__", NULL \
    }

/* Calls it with the arguments that are not NULL. Gives NotImplemented if the class has no such method. */
PyObject *call_general(PyObject *self, struct general *method, PyObject *first, PyObject *second);

/* The same, but a missing method is a TypeError. */
PyObject *require_general(PyObject *self, struct general *method, PyObject *first, PyObject *second);

PyObject *wrap(PyObject *module, PyObject *const *arguments, Py_ssize_t count);

#endif
