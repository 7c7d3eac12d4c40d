/* Cutting a pending graph that grows without being evaluated, as a loop's does. */
#ifndef CLT_PLAN_BACKLOG_H
#define CLT_PLAN_BACKLOG_H

#include "graph/list.h"

#define DEEPEST_BACKLOG 128

/* A quick test on estimates. A pending value may keep stored ones alive up to a quarter of the memory. */
static inline bool may_need_cut(const struct value *value, uint64_t memory_limit)
{
    return value->depth >= DEEPEST_BACKLOG ||
           ((uint64_t)value->held_bytes > memory_limit / 4 && value->held_bytes / 4 > value_bytes(value) &&
            !is_expanded(value));
}

/* Lists in `cut` the values to store now so that what is pending behind `top` stays bounded; often none. */
bool clt__choose_cut(struct graph *graph, struct value *top, struct value_list *cut, struct error *error);

#endif
