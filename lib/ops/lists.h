/* The frame of a public call that gives a list of tensors. */
#ifndef CLT_OPS_LISTS_H
#define CLT_OPS_LISTS_H

#include "ops/axes.h"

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
    (clt__enter(s, __func__, operand_count, operands)                          \
         ? (clt__check_list(s, count, results, #results) ? (action) : (void)0, \
            leave_list(s, true, count, results))                               \
         : leave_list(s, false, count, results))

#endif
