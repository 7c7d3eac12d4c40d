/* Any function of the library as a Python function, whose arguments are converted as its header's types
 * say. */
#ifndef CLT_EXTENSION_BINDING_H
#define CLT_EXTENSION_BINDING_H

#include "indexing.h"

/* The types of parameters and results that are told apart. */
enum form {
    FORM_VOID,
    FORM_STATUS,
    FORM_BOOL,
    FORM_INT, /* or an enum */
    FORM_UNSIGNED,
    FORM_INT64,
    FORM_UINT64,
    FORM_DOUBLE,
    FORM_DTYPE,
    FORM_DIMS,
    FORM_TEXT,
    FORM_SCOPE,
    FORM_TENSOR,
    FORM_TENSORS,
    FORM_RESULTS, /* room for further tensors */
    FORM_SUBSCRIPTS,
    FORM_POINTER,
    FORM_STRUCT
};

struct parameter {
    enum form form;
    bool optional;
    PyObject *conversion; /* NULL, or a Python function that the argument passes through first */
};

/* A call in the making. */
struct invocation {
    PyObject *const *objects; /* the arguments from Python */
    int count;
    struct loan loan; /* zero if the function takes no scope */
    PyObject *held;   /* NULL, or a list of what the converted arguments point into */
    struct subscripts subscripts;
};

/* arguments.c. For FORM_RESULTS, the pointer leads to a list of NULLs that ends with END_OF_RESULTS. */
bool convert_argument(struct invocation *invocation, const struct parameter *parameter, PyObject *object,
                      union datum *datum);

#define END_OF_RESULTS ((clt_tensor *)&library)

PyObject *bind_call(PyObject *module, PyObject *arguments, PyObject *options);

#endif
