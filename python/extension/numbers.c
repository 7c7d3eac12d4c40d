/* Python's numbers as operands, and single elements as Python's numbers. */
#include "numbers.h"

static enum outcome read_integer(PyObject *object, struct operand *operand)
{
    int overflow;
    operand->held = CLT_I64;
    operand->integer = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (overflow <= 0)
        return overflow ? DECLINED : operand->integer == -1 && PyErr_Occurred() ? FAILED : DONE;
    PyObject *integer = PyNumber_Index(object);
    if (!integer)
        return FAILED;
    operand->held = CLT_U64;
    operand->natural = PyLong_AsUnsignedLongLong(integer);
    Py_DECREF(integer);
    if (!PyErr_Occurred())
        return DONE;
    PyErr_Clear();
    return DECLINED;
}

/* Reads a number of the category that `operand->kind` has. */
static enum outcome read_value(PyObject *object, struct operand *operand)
{
    operand->tensor = NULL;
    switch (category_of(operand->kind)) {
    case WEAK_BOOL:
        operand->held = CLT_BOOL;
        operand->integer = PyObject_IsTrue(object);
        return operand->integer < 0 ? FAILED : DONE;
    case WEAK_INT:
        return read_integer(object, operand);
    case WEAK_FLOAT:
        operand->held = CLT_F64;
        operand->parts[0] = PyFloat_AsDouble(object);
        return operand->parts[0] == -1 && PyErr_Occurred() ? FAILED : DONE;
    default:
        if (!PyComplex_Check(object))
            return DECLINED;
        operand->held = CLT_C128;
        operand->parts[0] = PyComplex_RealAsDouble(object);
        operand->parts[1] = PyComplex_ImagAsDouble(object);
        return DONE;
    }
}

int category_of(int kind)
{
    if (kind >= DTYPE_COUNT)
        return kind;
    if (kinds[kind] & CLT_KIND_INTEGRAL)
        return WEAK_INT;
    return kind == CLT_BOOL ? WEAK_BOOL : kinds[kind] == CLT_KIND_REAL_FLOATING ? WEAK_FLOAT : WEAK_COMPLEX;
}

enum outcome read_number(PyObject *object, struct operand *operand)
{
    if (PyLong_Check(object))
        operand->kind = PyBool_Check(object) ? WEAK_BOOL : WEAK_INT;
    else
        operand->kind = PyFloat_Check(object) ? WEAK_FLOAT : WEAK_COMPLEX;
    return read_value(object, operand);
}

enum outcome read_operand(const struct dialect *dialect, PyObject *object, struct operand *operand)
{
    if (PyFloat_CheckExact(object) || PyLong_CheckExact(object) || PyBool_Check(object) ||
        PyComplex_CheckExact(object))
        return read_number(object, operand);
    operand->tensor = as_tensor(object);
    if (operand->tensor) {
        operand->kind = library.clt_dtype_of(operand->tensor->handle);
        return operand->tensor->dialect == dialect ? DONE : DECLINED;
    }
    operand->kind = number_dtype(dialect, object);
    return operand->kind == CLT_AUTO ? DECLINED : read_value(object, operand);
}

clt_tensor *handle_of(clt_scope *s, const struct operand *operand)
{
    if (operand->tensor)
        return operand->tensor->handle;
    switch (operand->held) {
    case CLT_BOOL:
        return library.clt_bool(s, operand->integer);
    case CLT_I64:
        return library.clt_int(s, operand->integer);
    case CLT_U64:
        return library.clt_uint(s, operand->natural);
    case CLT_F64:
        return library.clt_float(s, operand->parts[0]);
    default:
        return library.clt_complex(s, operand->parts[0], operand->parts[1]);
    }
}

/* ---- Elements */

/* One element as it lies in memory, which is little-endian; or in `parts[0]` if it is a real float. */
union element {
    uint64_t bits;
    float narrow_parts[2];
    double parts[2];
};

static PyObject *number_of(const union element *element, clt_dtype dtype)
{
    int unused_bits = 64 - 8 * (int)library.clt_dtype_size(dtype);
    switch (kinds[dtype]) {
    case CLT_KIND_BOOL:
        return PyBool_FromLong(element->bits != 0);
    case CLT_KIND_SIGNED_INTEGER:
        return PyLong_FromLongLong((int64_t)(element->bits << unused_bits) >> unused_bits);
    case CLT_KIND_UNSIGNED_INTEGER:
        return PyLong_FromUnsignedLongLong(element->bits);
    case CLT_KIND_REAL_FLOATING:
        return PyFloat_FromDouble(element->parts[0]);
    default:
        if (dtype == CLT_C64)
            return PyComplex_FromDoubles(element->narrow_parts[0], element->narrow_parts[1]);
        return PyComplex_FromDoubles(element->parts[0], element->parts[1]);
    }
}

PyObject *tensor_item(PyObject *self, PyObject *Py_UNUSED(unused))
{
    struct tensor *x = (struct tensor *)self;
    struct loan loan;
    if (!borrow(x->device, &loan))
        return NULL;
    clt_tensor *handle = x->handle;
    clt_dtype dtype = library.clt_dtype_of(handle);
    union element element = {0};
    if (kinds[dtype] == CLT_KIND_REAL_FLOATING)
        WITHOUT_GIL(element.parts[0] = library.clt_item(loan.scope, handle));
    else
        WITHOUT_GIL(library.clt_read(loan.scope, handle, &element, library.clt_dtype_size(dtype)));
    return give_back(&loan) == DONE ? number_of(&element, dtype) : NULL;
}

/* Converts the element of a tensor of rank 0 and of one of the kinds. The general method takes the others. */
static PyObject *convert(PyObject *self, unsigned fast_kinds, unaryfunc conversion, struct general *general)
{
    const clt_tensor *handle = ((struct tensor *)self)->handle;
    if (library.clt_rank_of(handle) || !(kinds[library.clt_dtype_of(handle)] & fast_kinds))
        return require_general(self, general, NULL, NULL);
    PyObject *item = tensor_item(self, NULL);
    PyObject *result = item ? conversion(item) : NULL;
    Py_XDECREF(item);
    return result;
}

#define REAL_KINDS (CLT_KIND_BOOL | CLT_KIND_INTEGRAL | CLT_KIND_REAL_FLOATING)

int tensor_bool(PyObject *self)
{
    static struct general general = GENERAL(bool);
    PyObject *number = convert(self, REAL_KINDS, Py_NewRef, &general);
    int truth = number ? PyObject_IsTrue(number) : -1;
    Py_XDECREF(number);
    return truth;
}

PyObject *tensor_int(PyObject *self)
{
    static struct general general = GENERAL(int);
    return convert(self, REAL_KINDS, PyNumber_Long, &general);
}

PyObject *tensor_float(PyObject *self)
{
    static struct general general = GENERAL(float);
    if (library.clt_is_watched(((struct tensor *)self)->handle))
        return require_general(self, &general, NULL, NULL);
    return convert(self, REAL_KINDS, PyNumber_Float, &general);
}

PyObject *tensor_index(PyObject *self)
{
    static struct general general = GENERAL(index);
    return convert(self, CLT_KIND_INTEGRAL, Py_NewRef, &general);
}
