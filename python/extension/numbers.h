/* Python's numbers as operands, and single elements as Python's numbers. */
#ifndef CLT_EXTENSION_NUMBERS_H
#define CLT_EXTENSION_NUMBERS_H

#include "tensor.h"

/* A tensor, or a number that is to become a weak scalar once the GIL is released. */
struct operand {
    int kind;              /* as in dialect.h. Another library's scalar has a type, as a tensor has */
    struct tensor *tensor; /* NULL for a number */
    clt_dtype held;        /* how a number is held: as CLT_BOOL, CLT_I64, CLT_U64, CLT_F64 or CLT_C128 */
    union {
        int64_t integer;
        uint64_t natural;
        double parts[2];
    };
};

/* Takes an instance of bool, int, float or complex, or of a subclass, unless it is an int of over 64 bits. */
enum outcome read_number(PyObject *object, struct operand *operand);

/* Takes a tensor of the dialect, one of its `numbers`, or a number of just one of those four classes. */
enum outcome read_operand(const struct dialect *dialect, PyObject *object, struct operand *operand);

/* Without the GIL. A number becomes a weak scalar that the scope holds. */
clt_tensor *handle_of(clt_scope *s, const struct operand *operand);

/* Orders bools, integers, floats and complex numbers, for the kind of an operand. */
int category_of(int kind);

PyObject *tensor_item(PyObject *self, PyObject *unused);
int tensor_bool(PyObject *self);
PyObject *tensor_int(PyObject *self);
PyObject *tensor_float(PyObject *self);
PyObject *tensor_index(PyObject *self);

#endif
