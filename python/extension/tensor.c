/* The types Tensor and Container: their life, their attributes and their tables of methods. */
#include "tensor.h"

#include <string.h>
#include <structmember.h>

#include "indexing.h"
#include "numbers.h"
#include "operators.h"

static PyObject *new_tensor(PyTypeObject *type, struct dialect *dialect, struct lender *device,
                            clt_tensor *handle)
{
    struct tensor *x = (struct tensor *)PyType_GenericAlloc(type, 0);
    if (!x) {
        dispose((any_function *)library.clt_release, handle);
        return NULL;
    }
    x->handle = handle;
    x->device = (struct lender *)Py_NewRef(&device->ob_base);
    x->dialect = dialect;
    x->writeable = true;
    return &x->ob_base;
}

PyObject *new_array(struct dialect *dialect, struct lender *device, clt_tensor *handle)
{
    return new_tensor(dialect->array, dialect, device, handle);
}

PyObject *new_result(struct dialect *dialect, struct lender *device, clt_tensor *handle)
{
    if (!dialect->scalars || library.clt_rank_of(handle))
        return new_array(dialect, device, handle);
    PyObject *scalar = PyTuple_GetItem(dialect->scalars, library.clt_dtype_of(handle));
    return new_tensor((PyTypeObject *)scalar, dialect, device, handle);
}

PyObject *wrap(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    static PyObject *attribute;
    struct tensor *x = count == 2 ? as_tensor(arguments[1]) : NULL;
    PyTypeObject *type = x && PyType_Check(arguments[0]) ? (PyTypeObject *)arguments[0] : NULL;
    if (!type || !PyType_IsSubtype(type, tensor_type))
        return PyErr_Format(PyExc_TypeError, "wrap takes a subclass of Tensor and a tensor");
    if (!attribute)
        attribute = PyUnicode_InternFromString("_dialect");
    PyObject *dialect = attribute ? PyObject_GetAttr(arguments[0], attribute) : NULL, *result = NULL;
    if (dialect && is_instance(dialect, dialect_type))
        result = new_tensor(type, (struct dialect *)dialect, x->device, library.clt_retain(x->handle));
    else if (dialect)
        PyErr_SetString(PyExc_TypeError, "the class has no dialect");
    Py_XDECREF(dialect);
    return result;
}

static void tensor_dealloc(PyObject *self)
{
    struct tensor *x = (struct tensor *)self;
    dispose((any_function *)library.clt_release, x->handle);
    Py_XDECREF(x->shape);
    Py_XDECREF(x->base);
    Py_DECREF(&x->device->ob_base);
    free_object(self);
}

PyObject *call_general(PyObject *self, struct general *method, PyObject *first, PyObject *second)
{
    if (!method->string)
        method->string = PyUnicode_InternFromString(method->name);
    PyObject *function = method->string ? PyObject_GetAttr((PyObject *)Py_TYPE(self), method->string) : NULL;
    if (!function) {
        if (!PyErr_ExceptionMatches(PyExc_AttributeError))
            return NULL;
        PyErr_Clear();
        return Py_NewRef(Py_NotImplemented);
    }
    PyObject *result = PyObject_CallFunctionObjArgs(function, self, first, second, NULL);
    Py_DECREF(function);
    return result;
}

PyObject *require_general(PyObject *self, struct general *method, PyObject *first, PyObject *second)
{
    PyObject *result = call_general(self, method, first, second);
    if (result != Py_NotImplemented)
        return result;
    Py_DECREF(result);
    return PyErr_Format(PyExc_TypeError, "%R has no %s", Py_TYPE(self), method->name + strlen("_general"));
}

/* ---- Attributes */

PyObject *tuple_of(const clt_dims *dims)
{
    PyObject *tuple = PyTuple_New(dims->count);
    for (int i = 0; tuple && i < dims->count; i++) {
        PyObject *size = PyLong_FromLongLong(dims->at[i]);
        if (!size || PyTuple_SetItem(tuple, i, size) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *get_shape(PyObject *self, void *Py_UNUSED(closure))
{
    struct tensor *x = (struct tensor *)self;
    if (!x->shape) {
        clt_dims shape = library.clt_shape_of(x->handle);
        x->shape = tuple_of(&shape);
    }
    return Py_XNewRef(x->shape);
}

static int set_shape(PyObject *self, PyObject *shape, void *Py_UNUSED(closure))
{
    if (!shape || !PyObject_HasAttrString(self, "_set_shape")) {
        PyErr_SetString(PyExc_AttributeError, "the shape cannot be changed in place: use reshape");
        return -1;
    }
    PyObject *result = PyObject_CallMethod(self, "_set_shape", "(O)", shape);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

static PyObject *get_ndim(PyObject *self, void *Py_UNUSED(closure))
{
    return PyLong_FromLong(library.clt_rank_of(((struct tensor *)self)->handle));
}

static PyObject *get_size(PyObject *self, void *Py_UNUSED(closure))
{
    return PyLong_FromLongLong(library.clt_size_of(((struct tensor *)self)->handle));
}

static PyObject *get_dtype(PyObject *self, void *Py_UNUSED(closure))
{
    struct tensor *x = (struct tensor *)self;
    return Py_XNewRef(PyTuple_GetItem(x->dialect->dtypes, library.clt_dtype_of(x->handle)));
}

static PyObject *get_array(PyObject *self, void *Py_UNUSED(closure))
{
    struct tensor *x = (struct tensor *)self;
    if (x->dialect == native_dialect)
        return Py_NewRef(self);
    return new_array(native_dialect, x->device, library.clt_retain(x->handle));
}

static Py_ssize_t length(PyObject *self)
{
    static struct general general = GENERAL(len);
    const clt_tensor *handle = ((struct tensor *)self)->handle;
    if (library.clt_rank_of(handle))
        return (Py_ssize_t)library.clt_length_of(handle, 0);
    PyObject *result = require_general(self, &general, NULL, NULL);
    Py_ssize_t size = result ? PyLong_AsSsize_t(result) : -1;
    Py_XDECREF(result);
    return size;
}

/* A call on another thread may be using the former handle. If any is in progress, the handle lives on until a
 * later rebinding finds none. */
static PyObject *rebind(PyObject *self, PyObject *other)
{
    static PyObject *formers;
    struct tensor *x = (struct tensor *)self, *source = as_tensor(other);
    if (!source || source->device != x->device)
        return PyErr_Format(PyExc_TypeError, "an array can only take over another of its device");
    PyObject *former = new_array(native_dialect, x->device, library.clt_retain(source->handle));
    if (!former)
        return NULL;
    if (!formers)
        formers = PyList_New(0);
    if (!formers || PyList_Append(formers, former) < 0) {
        Py_DECREF(former);
        return NULL;
    }
    clt_tensor *handle = ((struct tensor *)former)->handle;
    ((struct tensor *)former)->handle = x->handle;
    x->handle = handle;
    Py_CLEAR(x->shape);
    Py_DECREF(former);
    if (!open_calls)
        Py_CLEAR(formers);
    return Py_NewRef(Py_None);
}

static PyGetSetDef attributes[] = {
    {"shape", get_shape, set_shape, "The size of each axis.", NULL},
    {"ndim", get_ndim, NULL, "The number of axes.", NULL},
    {"size", get_size, NULL, "The number of elements.", NULL},
    {"dtype", get_dtype, NULL, "The type of the elements.", NULL},
    {"_array", get_array, NULL, NULL, NULL},
    {0},
};

static PyMemberDef members[] = {
    {"device", T_OBJECT, offsetof(struct tensor, device), READONLY, "The device that computes the elements."},
    {"_device", T_OBJECT, offsetof(struct tensor, device), READONLY, NULL},
    {"_base", T_OBJECT, offsetof(struct tensor, base), 0, NULL},
    {"_writeable", T_BOOL, offsetof(struct tensor, writeable), 0, NULL},
    {0},
};

static PyMethodDef methods[] = {
    {"_item", tensor_item, METH_NOARGS, NULL},
    {"_rebind", rebind, METH_O, NULL},
    {0},
};

#define SLOT(slot, method, function) {Py_nb_##slot, tensor_##method},
#define IN_PLACE_SLOT(slot, method, function) {Py_nb_inplace_##slot, tensor_i##method},
#define FLAGS (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION)

/* clang-format off */
static PyType_Slot tensor_slots[] = {
    {Py_tp_dealloc, tensor_dealloc},
    {Py_tp_getset, attributes},
    {Py_tp_members, members},
    {Py_tp_methods, methods},
    {Py_tp_richcompare, tensor_compare},
    {Py_nb_bool, tensor_bool},
    {Py_nb_int, tensor_int},
    {Py_nb_float, tensor_float},
    {Py_nb_index, tensor_index},
    {Py_nb_power, tensor_pow},
    ARITHMETIC(SLOT)
    UNARY(SLOT)
    {0},
};

static PyType_Slot container_slots[] = {
    {Py_tp_dealloc, tensor_dealloc},
    {Py_mp_length, length},
    {Py_mp_subscript, tensor_getitem},
    {Py_mp_ass_subscript, tensor_setitem},
    {Py_nb_inplace_power, tensor_ipow},
    ARITHMETIC(IN_PLACE_SLOT)
    {0},
};
/* clang-format on */

PyType_Spec tensor_spec = {"cltensor._core.Tensor", sizeof(struct tensor), 0, FLAGS, tensor_slots};
PyType_Spec container_spec = {"cltensor._core.Container", sizeof(struct tensor), 0, FLAGS, container_slots};
