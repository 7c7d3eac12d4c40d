/* Reading and writing through subscripts. */
#ifndef CLT_EXTENSION_INDEXING_H
#define CLT_EXTENSION_INDEXING_H

#include "tensor.h"

/* Each axis may have a subscript and a new axis beside it, and there may be one ellipsis. */
#define MOST_SUBSCRIPTS (2 * CLT_MAX_RANK + 1)

struct subscripts {
    int count;
    bool has_ellipsis, has_tensor;
    clt_subscript at[MOST_SUBSCRIPTS];
};

/* Takes a key whose items are ints, slices, None, an ellipsis, or tensors of integers or bools. With a
 * dialect, the tensors are its own arrays, and its integer `numbers` count too. With NULL, an item may also
 * be the pair of a window's start and length. The caller has borrowed its scope, and holds the key until the
 * call has ended. */
enum outcome read_subscripts(const struct dialect *dialect, PyObject *key, struct subscripts *subscripts);

PyObject *tensor_getitem(PyObject *self, PyObject *key);
int tensor_setitem(PyObject *self, PyObject *key, PyObject *value);

#endif
