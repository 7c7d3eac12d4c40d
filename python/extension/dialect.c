/* Making dialects, and learning their plans. */
#include "dialect.h"

#include <string.h>

#include "operators.h"

struct dialect *native_dialect;

static PyObject *kind_object(int kind)
{
    PyTypeObject *weak[] = {&PyBool_Type, &PyLong_Type, &PyFloat_Type, &PyComplex_Type};
    return kind < DTYPE_COUNT ? PyList_GetItem(dtypes, kind) : (PyObject *)weak[kind - DTYPE_COUNT];
}

static any_function *function_of_tensors(const char *name, int count)
{
    char full_name[64];
    snprintf(full_name, sizeof full_name, "clt_%s", name);
    const struct call *call = find_call(full_name);
    if (!call)
        return NULL;
    bool fits = call->count == 1 + count && strcmp(call->result, "clt_tensor *") == 0;
    for (int i = 0; fits && i <= count; i++)
        fits = strcmp(call->parameters[i].type, i ? "clt_tensor *" : "clt_scope *") == 0;
    if (!fits)
        PyErr_Format(PyExc_TypeError, "%s is no function of %d tensors", full_name, count);
    return fits ? function_of(call) : NULL;
}

static bool learn(const struct operation *operation, int count, const int *operand_kinds, struct plan *plan)
{
    PyObject *answer =
        PyObject_CallFunction(operation->dialect->plan, count == 1 ? "sO" : "sOO", operation->name,
                              kind_object(operand_kinds[0]), kind_object(operand_kinds[count - 1]));
    const char *name;
    PyObject *casts[2] = {Py_None, Py_None};
    if (answer == Py_None) {
        plan->known = true;
    } else if (answer && PyArg_ParseTuple(answer, "sO|O", &name, &casts[0], &casts[1])) {
        any_function *function = function_of_tensors(name, count);
        *plan = (struct plan){function, {code_of(casts[0]), code_of(casts[1])}, function != NULL};
    }
    Py_XDECREF(answer);
    return !PyErr_Occurred();
}

const struct plan *find_plan(struct operation *operation, int count, const int *operand_kinds)
{
    struct plan **plans = &operation->plans[count - 1];
    if (!*plans)
        *plans = PyMem_Calloc(count == 1 ? KIND_COUNT : KIND_COUNT * KIND_COUNT, sizeof **plans);
    if (!*plans) {
        PyErr_NoMemory();
        return NULL;
    }
    struct plan *plan = &(*plans)[operand_kinds[0] + (count == 1 ? 0 : KIND_COUNT * operand_kinds[1])];
    return plan->known || learn(operation, count, operand_kinds, plan) ? plan : NULL;
}

clt_dtype number_dtype(const struct dialect *dialect, PyObject *object)
{
    PyObject *dtype = PyDict_GetItem(dialect->numbers, (PyObject *)Py_TYPE(object));
    return dtype ? code_of(dtype) : CLT_AUTO;
}

static bool is_tensor_class(PyObject *object)
{
    return PyType_Check(object) && PyType_IsSubtype((PyTypeObject *)object, tensor_type);
}

static PyObject *dialect_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(options))
{
    PyObject *array, *scalars, *own_dtypes, *numbers, *plan;
    if (!PyArg_ParseTuple(arguments, "OO!O!O!O", &array, &PyTuple_Type, &scalars, &PyTuple_Type, &own_dtypes,
                          &PyDict_Type, &numbers, &plan))
        return NULL;
    bool has_scalars = PyTuple_Size(scalars);
    bool sound = is_tensor_class(array) && PyTuple_Size(own_dtypes) == DTYPE_COUNT &&
                 (!has_scalars || PyTuple_Size(scalars) == DTYPE_COUNT);
    for (int i = 0; sound && has_scalars && i < DTYPE_COUNT; i++)
        sound = is_tensor_class(PyTuple_GetItem(scalars, i));
    if (!sound)
        return PyErr_Format(PyExc_TypeError, "a dialect needs subclasses of Tensor, and %d types",
                            DTYPE_COUNT);

    struct dialect *dialect = (struct dialect *)PyType_GenericAlloc(type, 0);
    if (!dialect)
        return NULL;
    dialect->array = (PyTypeObject *)Py_NewRef(array);
    dialect->scalars = has_scalars ? Py_NewRef(scalars) : NULL;
    dialect->dtypes = Py_NewRef(own_dtypes);
    dialect->numbers = Py_NewRef(numbers);
    dialect->plan = Py_NewRef(plan);
#define FUNCTION_NAME(slot, method, function) #function,
    static const char *const names[] = {OPERATORS(FUNCTION_NAME)};
    for (int i = 0; i < OPERATOR_COUNT; i++)
        dialect->operators[i] = (struct operation){.dialect = dialect, .name = names[i]};
    if (!native_dialect)
        native_dialect = dialect;
    /* Tensors point to their dialect without holding it, so one reference is never dropped. */
    return Py_NewRef(&dialect->ob_base);
}

static PyObject *call_elementwise(PyObject *capsule, PyObject *const *operands, Py_ssize_t count)
{
    PyObject *result = NULL;
    if (count < 1 || count > 2 ||
        operate(PyCapsule_GetPointer(capsule, NULL), (int)count, operands, &result) == DECLINED)
        return Py_NewRef(Py_NotImplemented);
    return result;
}

static PyObject *dialect_elementwise(PyObject *self, PyObject *arguments)
{
    static PyMethodDef definition = {"elementwise", (PyCFunction)(any_function *)call_elementwise,
                                     METH_FASTCALL, NULL};
    const char *name;
    if (!PyArg_ParseTuple(arguments, "s", &name))
        return NULL;
    size_t bytes = strlen(name) + 1;
    struct operation *operation = PyMem_Malloc(sizeof *operation + bytes);
    if (!operation)
        return PyErr_NoMemory();
    *operation =
        (struct operation){.dialect = (struct dialect *)self, .name = memcpy(operation + 1, name, bytes)};
    return new_function(&definition, operation);
}

PyType_Spec dialect_spec = {
    .name = "cltensor._core.Dialect",
    .basicsize = sizeof(struct dialect),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots =
        (PyType_Slot[]){
            {Py_tp_new, dialect_new},
            {Py_tp_methods, (PyMethodDef[]){{"elementwise", dialect_elementwise, METH_VARARGS, NULL}, {0}}},
            {0},
        },
};
