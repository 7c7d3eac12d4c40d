/* The frame of a public call that takes a list of tensors or gives one. */
#ifndef CLT_OPS_LISTS_H
#define CLT_OPS_LISTS_H

#include "ops/axes.h"

/* Like clt__enter, for a list that the caller supplied. */
static inline bool enter_list(clt_scope *s, const char *name, int count, clt_tensor *const *tensors)
{
    if (!clt__enter(s, name, 0, NULL))
        return false;
    if (clt__check_list(s, count, tensors, "tensors") && clt__check_operands(s, count, tensors))
        return true;
    clt__leave(s, NULL);
    return false;
}

/* Closes the frame, if it was `entered`. After any failure the results are NULL. */
static inline clt_status leave_list(clt_scope *s, bool entered, int count, clt_tensor **results)
{
    if (!results || count < 0)
        count = 0;
    if (clt_error(s) != CLT_OK)
        for (int i = 0; i < count; i++)
            results[i] = NULL;
    return entered ? clt__leave_many(s, count, results) : clt_error(s);
}

/* The body of a public function whose `action` sets `count` entries of `results`. */
#define SEVERAL(s, action, count, results, operand_count, operands)            \
    (enter_list(s, __func__, operand_count, operands)                          \
         ? (clt__check_list(s, count, results, #results) ? (action) : (void)0, \
            leave_list(s, true, count, results))                               \
         : leave_list(s, false, count, results))

#endif
