/* The operators of a tensor. */
#ifndef CLT_EXTENSION_OPERATORS_H
#define CLT_EXTENSION_OPERATORS_H

#include "tensor.h"

/* The fast path of an operation on one or two objects. Sets `*result` if it is DONE. */
enum outcome operate(struct operation *operation, int count, PyObject *const *objects, PyObject **result);

/* NOLINTBEGIN(bugprone-macro-parentheses): it takes these pointers for products. */
#define DECLARE_ARITHMETIC(slot, method, function)       \
    PyObject *tensor_##method(PyObject *a, PyObject *b); \
    PyObject *tensor_i##method(PyObject *a, PyObject *b);
#define DECLARE_UNARY(slot, method, function) PyObject *tensor_##method(PyObject *x);
/* NOLINTEND(bugprone-macro-parentheses) */
ARITHMETIC(DECLARE_ARITHMETIC)
UNARY(DECLARE_UNARY)

PyObject *tensor_pow(PyObject *a, PyObject *b, PyObject *modulus);
PyObject *tensor_ipow(PyObject *a, PyObject *b, PyObject *modulus);
PyObject *tensor_compare(PyObject *a, PyObject *b, int comparison);

#endif
