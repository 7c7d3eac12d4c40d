/* A growing list of values. It holds no references. Start from {0}. */
#ifndef CLT_GRAPH_LIST_H
#define CLT_GRAPH_LIST_H

#include <stdlib.h>

#include "graph/value.h"

struct value_list {
    struct value **at;
    size_t count, capacity;
};

static inline bool list_push(struct value_list *list, struct value *value, struct error *error)
{
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->capacity + 64;
        struct value **grown = realloc(list->at, capacity * sizeof(struct value *));
        if (!grown) {
            clt__out_of_host_memory(error);
            return false;
        }
        list->at = grown;
        list->capacity = capacity;
    }
    list->at[list->count++] = value;
    return true;
}

#endif
