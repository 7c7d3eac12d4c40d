/* Cutting a pending graph that grows without being evaluated, as a loop's does. */
#ifndef CLT_PLAN_BACKLOG_H
#define CLT_PLAN_BACKLOG_H

#include "plan/draft.h"

/* Room for 64 turns of two operations, and for what comes before and after them. */
#define DEEPEST_BACKLOG 144

/* A quick test on an estimate. */
static inline bool may_need_cut(const struct value *value)
{
    return !value->buffer && value->depth >= DEEPEST_BACKLOG;
}

/* Appends the groups to store now, as clt__cut_draft does, so that what is pending behind `top` stays
 * bounded. There are none if the estimate was stale. Uses the draft for its own ends. */
bool clt__cut_backlog(struct draft *draft, struct value *top, struct origin origin, struct value_list *groups,
                      struct error *error);

#endif
