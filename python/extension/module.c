/* The module cltensor._core: the array's type, its fast paths, and all calls of the library. */
#include "module.h"

#include "binding.h"
#include "tensor.h"

PyTypeObject *container_type, *dialect_type, *handle_type, *lender_type, *tensor_type;
PyObject *dtypes;

clt_dtype code_of(PyObject *dtype)
{
    for (int code = (int)PyList_Size(dtypes) - 1; code >= 0; code--)
        if (PyList_GetItem(dtypes, code) == dtype)
            return code;
    return CLT_AUTO;
}

PyObject *call_helper(const char *name, PyObject *first, PyObject *second, PyObject *third)
{
    static PyObject *helpers;
    if (!helpers)
        helpers = PyImport_ImportModule("cltensor._arguments");
    /* The interpreter's cache of attributes would keep each new copy of a name that is not interned. */
    PyObject *key = helpers ? PyUnicode_InternFromString(name) : NULL;
    PyObject *helper = key ? PyObject_GetAttr(helpers, key) : NULL;
    Py_XDECREF(key);
    PyObject *result = helper ? PyObject_CallFunctionObjArgs(helper, first, second, third, NULL) : NULL;
    Py_XDECREF(helper);
    return result;
}

PyObject *new_function(PyMethodDef *definition, void *data)
{
    PyObject *capsule = PyCapsule_New(data, NULL, NULL);
    PyObject *function = capsule ? PyCFunction_NewEx(definition, capsule, NULL) : NULL;
    Py_XDECREF(capsule);
    return function;
}

void free_object(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

static PyMethodDef functions[] = {
    {"address_of", address_of, METH_O, NULL},
    {"bind", (PyCFunction)(any_function *)bind_call, METH_VARARGS | METH_KEYWORDS, NULL},
    {"dlpack_capsule", new_dlpack_capsule, METH_VARARGS, NULL},
    {"enumerators", enumerators, METH_VARARGS, NULL},
    {"lend_function", lend_function, METH_VARARGS, NULL},
    {"load", load, METH_VARARGS, NULL},
    {"operator_callback", operator_callback, METH_NOARGS, NULL},
    {"wrap", (PyCFunction)(any_function *)wrap, METH_FASTCALL, NULL},
    {0},
};

static bool add_type(PyObject *module, PyTypeObject **type, PyType_Spec *spec, PyTypeObject *base)
{
    *type = (PyTypeObject *)PyType_FromSpecWithBases(spec, (PyObject *)base);
    return *type && PyModule_AddType(module, *type) == 0;
}

PyMODINIT_FUNC PyInit__core(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "cltensor._core", .m_size = -1,
                                     .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);
    dtypes = module ? PyList_New(0) : NULL;
    if (dtypes && PyModule_AddObjectRef(module, "dtypes", dtypes) == 0 &&
        add_type(module, &handle_type, &handle_spec, NULL) &&
        add_type(module, &lender_type, &lender_spec, NULL) &&
        add_type(module, &dialect_type, &dialect_spec, NULL) &&
        add_type(module, &tensor_type, &tensor_spec, NULL) &&
        add_type(module, &container_type, &container_spec, tensor_type))
        return module;
    Py_XDECREF(module);
    return NULL;
}
