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

static inline int newer_first(const void *a, const void *b)
{
    uint64_t left = (*(struct value *const *)a)->serial, right = (*(struct value *const *)b)->serial;
    return (left < right) - (left > right);
}

/* Sorts the entries from `first` on, so that every value comes before its pending inputs. */
static inline void sort_newest_first(struct value_list *list, size_t first)
{
    if (list->count > first + 1)
        qsort(list->at + first, list->count - first, sizeof(struct value *), newer_first);
}

#endif
