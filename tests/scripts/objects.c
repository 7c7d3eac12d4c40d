/* The numbers, tensors and lists of a script, and who holds them. */
#include <stdlib.h>

#include "parts.h"

struct object integer(int64_t value)
{
    return (struct object){INTEGER, .integer = value};
}

struct object hold(struct interpreter *in, clt_tensor *result)
{
    bool detaches = in->script->holding == AS_IN_PYTHON;
    return (struct object){ARRAY, .tensor = detaches ? clt_detach(in->s, result) : clt_retain(result)};
}

struct object share(struct object object)
{
    if (object.kind == ARRAY)
        clt_retain(object.tensor);
    if (object.kind == LIST)
        object.list->references++;
    return object;
}

void drop(struct object object)
{
    if (object.kind == ARRAY)
        clt_release(object.tensor);
    if (object.kind != LIST || --object.list->references)
        return;
    for (int i = 0; i < object.list->count; i++)
        clt_release(object.list->at[i]);
    free(object.list->at);
    free(object.list);
}

struct object new_list(void)
{
    struct list *list = calloc(1, sizeof *list);
    list->references = 1;
    return (struct object){LIST, .list = list};
}

void append(struct list *list, clt_tensor *x)
{
    list->at = reallocarray(list->at, (size_t)list->count + 1, sizeof *list->at);
    list->at[list->count++] = clt_retain(x);
}

clt_tensor *as_tensor(struct interpreter *in, struct object object)
{
    if (object.kind == INTEGER)
        return clt_int(in->s, object.integer);
    if (object.kind == REAL)
        return clt_float(in->s, object.real);
    if (object.kind != ARRAY)
        reject(in, "not a tensor");
    return object.tensor;
}
