/* Objects that release something of the library's when they are dropped.
 *
 * A finalizer in Python could do that too, but it would swallow any KeyboardInterrupt that arrives
 * meanwhile. */
#include "module.h"

#include <string.h>
#include <structmember.h>

PyObject *new_handle(void *pointer, any_function *release)
{
    struct handle *handle = (struct handle *)PyType_GenericAlloc(handle_type, 0);
    if (!handle) {
        dispose(release, pointer);
        return NULL;
    }
    handle->pointer = pointer;
    handle->release = release;
    return &handle->ob_base;
}

static void handle_dealloc(PyObject *self)
{
    struct handle *handle = (struct handle *)self;
    if (handle->weak_references)
        PyObject_ClearWeakRefs(self);
    dispose(handle->release, handle->pointer);
    free_object(self);
}

static PyObject *handle_address(PyObject *self, void *Py_UNUSED(closure))
{
    return PyLong_FromVoidPtr(((struct handle *)self)->pointer);
}

PyType_Spec handle_spec = {
    .name = "cltensor._core.Handle",
    .basicsize = sizeof(struct handle),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots =
        (PyType_Slot[]){
            {Py_tp_dealloc, handle_dealloc},
            {Py_tp_getset, (PyGetSetDef[]){{.name = "address", .get = handle_address}, {0}}},
            {Py_tp_members, (PyMemberDef[]){{"__weaklistoffset__", T_PYSSIZET,
                                             offsetof(struct handle, weak_references), READONLY, NULL},
                                            {0}}},
            {0},
        },
};

/* A consumer that takes the tensor puts "used_" before the capsule's name, and calls the deleter itself. */
static void drop_dlpack_capsule(PyObject *capsule)
{
    const char *name = PyCapsule_GetName(capsule);
    if (name && strncmp(name, "dltensor", strlen("dltensor")) == 0)
        dispose((any_function *)PyCapsule_GetContext(capsule), PyCapsule_GetPointer(capsule, name));
}

PyObject *new_dlpack_capsule(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *managed, *deleter;
    int versioned;
    if (!PyArg_ParseTuple(arguments, "O!O!p", &PyLong_Type, &managed, &PyLong_Type, &deleter, &versioned))
        return NULL;
    PyObject *capsule = PyCapsule_New(PyLong_AsVoidPtr(managed),
                                      versioned ? "dltensor_versioned" : "dltensor", drop_dlpack_capsule);
    if (capsule)
        PyCapsule_SetContext(capsule, PyLong_AsVoidPtr(deleter));
    return capsule;
}
