/* Recording tensors that are made of pieces. */
#include "scope/record.h"
#include "scope/result.h"

clt_tensor *clt__assemble(clt_scope *s, clt_dtype dtype, clt_dims shape, int count,
                          const struct view *regions, clt_tensor *const *pieces)
{
    struct result result;
    if (!clt__begin_result(s, &result, dtype, &shape))
        return NULL;
    if (result.size == 0)
        return clt__result_on_host(s, &result, NULL);
    struct graph *graph = &context_of(s)->graph;
    struct value *value = NULL;
    lock_context(context_of(s));
    for (int i = 0; i < count && !has_failed(s); i++) {
        if (pieces[i]->size == 0)
            continue;
        struct operand operands[2] = {{value, regions[i]}, {.value = pieces[i]->storage->value}};
        clt__view_of(pieces[i], &operands[1].view);
        value = clt__value_new(graph, OP_PATCH, dtype, result.size, 2, operands, &worker_of(s)->error);
        clt__value_release(graph, operands[0].value);
    }
    return clt__tensor_of(s, value, &result.view);
}
