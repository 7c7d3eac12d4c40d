/* Aliases: stored values that show the bytes of another in their own type. */
#include "graph/alias.h"

struct value *clt__value_on_buffer(struct graph *graph, struct buffer *buffer, clt_dtype dtype,
                                   struct error *error)
{
    buffer->references++;
    return clt__value_stored(graph, dtype, (int64_t)buffer->bytes / clt__dtypes[dtype].size, buffer, error);
}

struct value *clt__alias(struct graph *graph, struct value *original, clt_dtype dtype, struct error *error)
{
    for (struct value *alias = original->next_alias; alias; alias = alias->next_alias)
        if (alias->dtype == dtype)
            return value_retain(alias);
    struct value *alias = clt__value_on_buffer(graph, original->buffer, dtype, error);
    if (alias) {
        alias->original = value_retain(original);
        alias->next_alias = original->next_alias;
        original->next_alias = alias;
    }
    return alias;
}

struct value *clt__unlink_alias(struct value *alias)
{
    struct value *before = alias->original;
    while (before->next_alias != alias)
        before = before->next_alias;
    before->next_alias = alias->next_alias;
    return alias->original;
}

void clt__move_aliases(struct graph *graph, struct value *original)
{
    for (struct value *alias = original->next_alias; alias; alias = alias->next_alias) {
        original->buffer->references++;
        clt__buffer_release(graph->driver, alias->buffer);
        alias->buffer = original->buffer;
    }
}

struct value *clt__copy_bits(struct graph *graph, struct value *original, struct error *error)
{
    bool may_change = original->next_alias && (original->dtype == CLT_BOOL || is_half(original->dtype));
    struct value *source =
        may_change ? clt__alias(graph, original, original->dtype == CLT_BOOL ? CLT_U8 : CLT_U16, error)
                   : value_retain(original);
    if (!source)
        return NULL;
    struct operand whole;
    clt__whole_operand(source, &whole);
    struct value *copy = clt__value_copy(graph, &whole, error);
    clt__value_release(graph, source);
    return copy;
}
