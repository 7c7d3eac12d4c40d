/* Rows whose values stay in private arrays from one pass to the next. */
#ifndef CLT_CODEGEN_KEPT_H
#define CLT_CODEGEN_KEPT_H

#include "codegen/emitter.h"

/* Whether node n is a result of the pass. The one after the last reduction stores. */
static inline bool is_sink(const struct emitter *e, int n, int pass)
{
    const struct node *node = node_at(e, n);
    if (pass == e->pass_count)
        return node->op == NODE_STORE && e->facts[n].on_rows;
    return is_row_reduction(node) && e->facts[n].pass == pass + 1;
}

/* Before the first pass of a kernel with a bound on its steps: declares the arrays, and may load some. */
void clt__keep_values(struct emitter *e);

/* Emits the work for `step`, which if `ordered` comes after all that the work-item has taken. */
typedef void step_emitter(struct emitter *e, const void *data, bool ordered);

/* Unrolled loops over a GPU member's steps, each of which has a `slot` in those arrays. */
void clt__emit_slots(struct emitter *e, step_emitter *emit, const void *data);

#endif
